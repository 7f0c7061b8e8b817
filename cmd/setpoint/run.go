package main

import (
	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/measure"
)

func runCommand() *cobra.Command {
	var f stageFlags
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Try the scenario's own autoscaler on its loads, live",
		Long: `Try the scenario's own autoscaler on its loads, live.

The profile comes from the scenario, or else from the output folder if the result
there is of the same service. What is still unknown is measured first.`,
		Example: "  setpoint run scenario.yaml --speed 1",
		Args:    arguments(1),
		RunE:    f.fromFile(calibrate.Run),
	}
	f.register(cmd, measure.Normal)
	f.registerSpeed(cmd)
	return cmd
}
