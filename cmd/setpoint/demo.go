package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
	"github.com/setpoint/setpoint/targets/docker"
	"github.com/setpoint/setpoint/targets/process"
	"github.com/setpoint/setpoint/targets/sample"
)

type demoFlags struct {
	stageFlags
	local, list, cure, show bool
}

func demoCommand() *cobra.Command {
	var f demoFlags
	cmd := &cobra.Command{
		Use:   "demo [NAME]",
		Short: "Calibrate the built-in sample, or watch a way in which autoscaling hurts",
		Long: `Calibrate the built-in sample service, in about five minutes.

With a NAME from --list, calibrate its queue workers, or watch a way in which
autoscaling hurts. Each of those takes about a minute, ends with exit code 1 and
a finding, and has a cure.

It runs in Docker when an engine answers and the images can be had, and otherwise as
local processes with SQLite.`,
		Example: "  setpoint demo\n" +
			"  setpoint demo --list\n" +
			"  setpoint demo oscillation\n" +
			"  setpoint demo oscillation --cure",
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	for _, d := range scenarios.Demos() {
		cmd.ValidArgs = append(cmd.ValidArgs, d.Name)
	}
	f.register(cmd, measure.Quick)
	f.registerSpeed(cmd)
	cmd.Flags().BoolVar(&f.local, "local", false, "use local processes even if Docker is there")
	cmd.Flags().BoolVar(&f.list, "list", false, "list the demos")
	cmd.Flags().BoolVar(&f.cure, "cure", false, "run the demo with its fault put right")
	cmd.Flags().BoolVar(&f.show, "show", false, "print the demo's scenario, and run nothing")
	return cmd
}

func (f *demoFlags) run(cmd *cobra.Command, args []string) error {
	demos := scenarios.Demos()
	if f.list {
		return listDemos(cmd, demos)
	}
	name := demos[0].Name
	if len(args) > 0 {
		name = args[0]
	}
	i := slices.IndexFunc(demos, func(d scenarios.Demo) bool { return d.Name == name })
	if i < 0 {
		return fmt.Errorf("there is no demo named %q: want one of %s", name, strings.Join(cmd.ValidArgs, ", "))
	}
	demo := demos[i]
	cure, hurts := demo.Cure()
	switch {
	case f.cure && !hurts:
		return fmt.Errorf("%s has no fault to cure", name)
	case f.cure:
		demo = cure
	}
	if f.show {
		_, err := cmd.OutOrStdout().Write(demo.Text())
		return err
	}
	if !hurts {
		return f.play(cmd, demo, calibrate.Calibrate)
	}
	cmd.PrintErrln(demo.About())
	if !cmd.Flags().Changed("speed") {
		f.speed = trueTime // a moment would leave some findings to the twin
	}
	err := f.play(cmd, demo, calibrate.Run)
	if exit, _ := errors.AsType[exitError](err); exit.code == failed && !f.cure {
		cmd.PrintErrf("Cure: setpoint demo %s --cure\n", name)
	}
	return err
}

func listDemos(cmd *cobra.Command, demos []scenarios.Demo) error {
	var list strings.Builder
	for _, d := range demos {
		fmt.Fprintf(&list, "%-22s %s\n", d.Name, d.About())
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), list.String())
	return err
}

func (f *demoFlags) play(cmd *cobra.Command, demo scenarios.Demo, do stage) error {
	if _, err := f.options(cmd); err != nil {
		return err
	}
	dir, err := process.TempDir()
	if err != nil {
		return exitError{inconclusive, err}
	}
	defer func() { _ = os.RemoveAll(dir) }() // `setpoint clean` can try again
	s, err := f.scenario(cmd, demo, dir)
	if err != nil {
		return exitError{inconclusive, err}
	}
	return f.perform(cmd, s, do)
}

func (f *demoFlags) scenario(cmd *cobra.Command, demo scenarios.Demo, dir string) (*scenarios.Scenario, error) {
	if !f.local {
		s, obstacle := inDocker(cmd.Context(), demo, dir)
		if obstacle == nil {
			cmd.PrintErrln("Running the sample in Docker.")
			return s, nil
		}
		if demo.Postgres {
			return nil, fmt.Errorf("this demo needs Docker, and %w", obstacle)
		}
		cmd.PrintErrf("Running the sample as local processes, because %s.\n", obstacle)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return demo.AsProcesses(dir, self)
}

// pullTimeout is how long the demo waits for its images. Assumed.
const pullTimeout = 2 * time.Minute

var stockImageNames = map[string]string{targets.PostgresImage: "PostgreSQL", targets.RedisImage: "Redis"}

// inDocker readies the images, or says in a phrase why the demo cannot use Docker.
func inDocker(ctx context.Context, demo scenarios.Demo, dir string) (*scenarios.Scenario, error) {
	engine, err := docker.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := sample.WriteImageContext(dir); err != nil {
		return nil, err
	}
	s, err := demo.InDocker(dir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	for _, d := range s.Fleet.Dependencies {
		if _, err := engine.StockImage(ctx, d.Image); err != nil {
			return nil, fmt.Errorf("the engine has no %s image and could not pull one (`make images` builds one)",
				stockImageNames[d.Image])
		}
	}
	return s, nil
}
