package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/scenarios"
)

func inspectCommand() *cobra.Command {
	var q controller.Query
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "inspect FILE",
		Short:   "Show what is read from an autoscaler config",
		Example: "  setpoint inspect deploy/hpa.yaml\n  setpoint inspect terraform/ --name web --json",
		Args:    oneArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := scenarios.ReadConfig(args[0], q)
			if err != nil {
				return err
			}
			config := calibrate.Describe(file.Source)
			if asJSON {
				out := json.NewEncoder(cmd.OutOrStdout())
				out.SetIndent("", "  ")
				return out.Encode(config)
			}
			_, err = cmd.OutOrStdout().Write([]byte(reports.Config(config)))
			return err
		},
	}
	cmd.Flags().StringVar(&q.Name, "name", "", "which of several autoscalers to read")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print it as JSON")
	return cmd
}
