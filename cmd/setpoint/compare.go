package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/compare"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/scenarios"
)

func compareCommand() *cobra.Command {
	var f stageFlags
	var gate calibrate.Gate
	var tolerance string
	cmd := &cobra.Command{
		Use:   "compare BASE NEW",
		Short: "Judge whether a change makes the service scale worse",
		Long: `Judge whether a change makes the service scale worse.

Two scenarios are measured in turns on this machine. Two results, or two scenarios
that have a profile, are judged as they are, and nothing starts. The output folder
gets comparison.md, comparison.json and junit.xml.`,
		Example: "  setpoint compare base/scenario.yaml scenario.yaml\n  setpoint compare old/result.json new/result.json --tolerance 5%",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("usage: %s", cmd.UseLine())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if gate.Tolerance, err = units.ParseShare(tolerance); err != nil || gate.Tolerance < 0.01 || gate.Tolerance > 0.9 {
				return fmt.Errorf("--tolerance is %q: want 1%% to 90%%, with its sign", tolerance)
			}
			if cmd.Flags().Changed("pairs") && (gate.Pairs < compare.LeastPairs || gate.Pairs > 100) {
				return fmt.Errorf("--pairs is %d: want %d to 100", gate.Pairs, compare.LeastPairs)
			}
			return f.compare(cmd, args, gate)
		},
	}
	f.registerTwin(cmd)
	cmd.Flags().StringVar(&f.effort, "effort", measure.Quick.Name, "quick compares what settles fast; normal or thorough adds capacity, the ceiling and the loads")
	cmd.Flags().StringVar(&tolerance, "tolerance", "10%", "the change that does not count")
	cmd.Flags().IntVar(&gate.Pairs, "pairs", 0, "how many turns each side takes (default: 6, and 10 if those leave doubt)")
	return cmd
}

func (f *stageFlags) compare(cmd *cobra.Command, args []string, gate calibrate.Gate) error {
	o, err := f.options(cmd)
	if err != nil {
		return err
	}
	// An earlier verdict must not pass for that of a comparison that fails to finish.
	if err := reports.ClearComparison(f.dir); err != nil {
		return err
	}
	base, baseErr := readSide(args[0])
	other, otherErr := readSide(args[1])
	if err := errors.Join(baseErr, otherErr, f.writable()); err != nil {
		return err
	}
	c, err := calibrate.Compare(cmd.Context(), base, other, gate, o)
	if err != nil {
		return exitError{codeOf(result.Passed, err), err}
	}
	c.Base, c.New = args[0], args[1]
	if err := reports.WriteComparison(f.dir, c); err != nil {
		return exitError{inconclusive, err}
	}
	if err := f.print(cmd, c.JSON, reports.Comparison(c)+"\nReport: "+filepath.Join(f.dir, "comparison.md")); err != nil {
		return exitError{inconclusive, err}
	}
	if code := map[result.Outcome]exitCode{result.Worse: failed, result.Unsettled: inconclusive}[c.Outcome]; code != fine {
		return exitError{code: code}
	}
	return nil
}

// readSide takes a folder or a .json file as a result, and any other file as a scenario.
func readSide(path string) (*scenarios.Scenario, error) {
	if info, err := os.Stat(path); filepath.Ext(path) != ".json" && (err != nil || !info.IsDir()) {
		return scenarios.Read(path, os.LookupEnv)
	}
	r, err := result.Read(path)
	if err != nil {
		return nil, err
	}
	s, err := scenarios.FromResult(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}
