package main

import (
	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
)

func tuneCommand() *cobra.Command {
	var f stageFlags
	cmd := &cobra.Command{
		Use:   "tune SCENARIO",
		Short: "Find the cheapest safe settings in a simulation of the service",
		Long: `Find the cheapest safe settings in a simulation of the service.

It starts nothing. The profile comes from the scenario, or else from the output
folder if the result there is of the same service.`,
		Example: "  setpoint tune scenario.yaml",
		Args:    arguments(1),
		RunE:    f.fromFile(calibrate.Tune),
	}
	f.registerTwin(cmd)
	return cmd
}
