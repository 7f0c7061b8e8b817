package main

import (
	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/measure"
)

func calibrateCommand() *cobra.Command {
	var f stageFlags
	cmd := &cobra.Command{
		Use:     "calibrate SCENARIO",
		Short:   "Measure a service, recommend settings, and try them live",
		Example: "  setpoint calibrate scenario.yaml --effort quick -o out",
		Args:    arguments(1),
		RunE:    f.fromFile(calibrate.Calibrate),
	}
	f.register(cmd, measure.Normal)
	f.registerSpeed(cmd)
	return cmd
}
