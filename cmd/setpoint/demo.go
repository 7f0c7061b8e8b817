package main

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets/docker"
	"github.com/setpoint/setpoint/targets/process"
	"github.com/setpoint/setpoint/targets/sample"
)

func demoCommand() *cobra.Command {
	var f stageFlags
	var local bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Calibrate the built-in sample service",
		Long: `Calibrate the built-in sample service, in about five minutes.

It runs in Docker with PostgreSQL when an engine answers and the images can be had,
and otherwise as local processes with SQLite.`,
		Example: "  setpoint demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := f.options(cmd); err != nil {
				return err
			}
			dir, err := process.TempDir()
			if err != nil {
				return exitError{inconclusive, err}
			}
			defer func() { _ = os.RemoveAll(dir) }() // `setpoint clean` can try again
			s, err := demoScenario(cmd, dir, local)
			if err != nil {
				return exitError{inconclusive, err}
			}
			return f.perform(cmd, s, calibrate.Calibrate)
		},
	}
	f.register(cmd, measure.Quick)
	f.registerSpeed(cmd)
	cmd.Flags().BoolVar(&local, "local", false, "use local processes even if Docker is there")
	return cmd
}

func demoScenario(cmd *cobra.Command, dir string, local bool) (*scenarios.Scenario, error) {
	if !local {
		obstacle := dockerObstacle(cmd.Context(), dir)
		if obstacle == "" {
			cmd.PrintErrln("Running the sample in Docker, with PostgreSQL.")
			return scenarios.SampleInDocker(dir)
		}
		cmd.PrintErrf("Running the sample as local processes, because %s.\n", obstacle)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return scenarios.SampleAsProcesses(dir, self)
}

// dockerObstacle readies the images, or says in a phrase why the demo cannot use Docker.
func dockerObstacle(ctx context.Context, dir string) string {
	engine, err := docker.Connect(ctx)
	if err != nil {
		return err.Error()
	}
	if err := sample.WriteImageContext(dir); err != nil {
		return err.Error()
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	if _, err := engine.PostgresImage(ctx); err != nil {
		return "Docker has no PostgreSQL image and could not pull one (`make images` builds one)"
	}
	return ""
}
