// Setpoint measures a service under load and recommends its autoscaler's settings.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/reports"
)

func main() {
	// A closed pipe must not end a run before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(int(code))
}

// exitCode is the program's answer to a script.
type exitCode int

const (
	fine         exitCode = 0
	failed       exitCode = 1
	badInput     exitCode = 2
	inconclusive exitCode = 3
)

// exitError ends the program with a code. Any other error is bad input.
type exitError struct {
	code exitCode
	// cause is nil when the summary has said all there is to say.
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

// version is set by `make dist`. Other builds have the one that Go stamps.
var version string

func rootCommand(stdout, stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:   "setpoint",
		Short: "Measure a service under load and recommend its autoscaler's settings",
		Long: `Setpoint measures a service under load and recommends its autoscaler's settings.

Exit codes: 0 fine; 1 a load did not do what it expects, or no setting can;
2 bad input; 3 could not measure, or inconclusive.`,
		Example:       "  setpoint demo\n  setpoint init compose.yaml\n  setpoint calibrate scenario.yaml",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = cmp.Or(version, build.Main.Version, "(devel)")
	}
	root.AddCommand(
		demoCommand(), initCommand(), calibrateCommand(), compareCommand(),
		measureCommand(), tuneCommand(), simulateCommand(), runCommand(), planCommand(),
		backtestCommand(), surveyCommand(), exploreCommand(), reportCommand(), inspectCommand(), schemaCommand(),
		cleanCommand(), sampleCommand(), generatorCommand(),
	)
	root.SetOut(stdout)
	root.SetErr(stderr)
	addHelpAndCompletion(root)
	return root
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) exitCode {
	root := rootCommand(stdout, stderr)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return fine
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{badInput, err}
	}
	if exit.cause != nil {
		_, _ = fmt.Fprintln(stderr, "setpoint:", reports.Plain(exit.cause.Error()))
	}
	return exit.code
}

// arguments wants n of them, and names what is missing, which cobra's own check does not.
func arguments(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// into makes a flag's setter of a parser.
func into[T any](v *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*v, err = parse(text)
		return err
	}
}
