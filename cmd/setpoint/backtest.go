package main

import (
	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
)

func backtestCommand() *cobra.Command {
	var f stageFlags
	cmd := &cobra.Command{
		Use:   "backtest SCENARIO",
		Short: "Replay production's history in the simulation, beside what really happened",
		Long: `Replay production's history in the simulation, beside what the real autoscaler did.

It starts nothing, and only reads from Prometheus. With no profile, it fits one to
the first half of the history, and is judged on the second. A profile that the
scenario gives is judged as it is, on all of the history.`,
		Example: "  setpoint backtest scenario.yaml",
		Args:    arguments(1),
		RunE:    f.fromFile(calibrate.Backtest),
	}
	f.registerTwin(cmd)
	return cmd
}
