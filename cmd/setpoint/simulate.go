package main

import (
	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
)

func simulateCommand() *cobra.Command {
	var f stageFlags
	cmd := &cobra.Command{
		Use:   "simulate SCENARIO",
		Short: "Try the scenario's own autoscaler on its loads, in a simulation",
		Long: `Try the scenario's own autoscaler on its loads, in a simulation.

It starts nothing. The profile comes from the scenario, or else from the output
folder if the result there is of the same service.`,
		Example: "  setpoint simulate scenario.yaml --json",
		Args:    arguments(1),
		RunE:    f.fromFile(calibrate.Simulate),
	}
	f.registerTwin(cmd)
	return cmd
}
