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
	"github.com/setpoint/setpoint/internal/outdir"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/scenarios"
)

// The stated limits on a comparison's flags.
const (
	leastTolerance units.Share = 0.01
	mostTolerance  units.Share = 0.9
	leastPairs                 = 3
)

func compareCommand() *cobra.Command {
	var f stageFlags
	var gate calibrate.Gate
	var tolerance string
	cmd := &cobra.Command{
		Use:   "compare BASE NEW",
		Short: "Judge whether a change makes the service scale worse",
		Long: `Judge whether a change makes the service scale worse.

Two scenarios are measured against each other on this machine. Two results, or two scenarios
that have a profile, are judged as they are, and nothing starts. The output folder
gets comparison.md, comparison.json and junit.xml.`,
		Example: "  setpoint compare base/scenario.yaml scenario.yaml\n" +
			"  setpoint compare old/result.json new/result.json --tolerance 5%",
		Args: arguments(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			share, err := units.ParseShare(tolerance)
			if err != nil || share < leastTolerance || share > mostTolerance {
				return fmt.Errorf("--tolerance is %q: want 1%% to 90%%, with its sign", tolerance)
			}
			gate.Tolerance = share
			if cmd.Flags().Changed("pairs") && (gate.Pairs < leastPairs || gate.Pairs > compare.MostRounds) {
				return fmt.Errorf("--pairs is %d: want %d to %d", gate.Pairs, leastPairs, compare.MostRounds)
			}
			if cmd.Flags().Changed("time") && gate.Time <= 0 {
				return fmt.Errorf("--time is %s: want a time such as 5m", gate.Time)
			}
			return f.compare(cmd, args, gate)
		},
	}
	f.registerSimulated(cmd)
	f.registerYes(cmd)
	cmd.Flags().StringVar(&f.effort, "effort", measure.Quick.Name,
		"quick compares what settles fast; normal or thorough adds capacity, the ceiling and the loads")
	cmd.Flags().StringVar(&tolerance, "tolerance", "10%", "the change that does not count")
	cmd.Flags().IntVar(&gate.Pairs, "pairs", 0,
		"measure each side on exactly this many new replicas, however long it takes")
	cmd.Flags().DurationVar(&gate.Time, "time", 0,
		"how long to go on while the answer is in doubt (default: 3m, and 12m at normal effort)")
	cmd.MarkFlagsMutuallyExclusive("pairs", "time")
	return cmd
}

func (f *stageFlags) compare(cmd *cobra.Command, args []string, gate calibrate.Gate) error {
	o, err := f.options(cmd)
	if err != nil {
		return err
	}
	folder, err := outdir.Open(f.dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Refuse(comparisonFiles, comparisonFiles.Drawn...); err != nil {
		return err
	}
	// An earlier verdict must not pass for that of a comparison that fails to finish.
	if err := folder.Replace(comparisonFiles, nil, spareNone); err != nil {
		return err
	}
	base, baseErr := readSide(args[0])
	other, otherErr := readSide(args[1])
	if err := errors.Join(baseErr, otherErr); err != nil {
		return err
	}
	c, err := calibrate.Compare(cmd.Context(), base, other, gate, o)
	if err != nil {
		return exitError{codeOf(result.Passed, err), err}
	}
	c.Base, c.New = args[0], args[1]
	files, err := reports.ComparisonFiles(c)
	if err := errors.Join(err, folder.Replace(comparisonFiles, files, spareNone)); err != nil {
		return exitError{inconclusive, err}
	}
	summary := reports.Comparison(c) + "\nReport: " + filepath.Join(f.dir, reports.ComparisonMarkdown) + keptText(folder)
	if err := f.print(cmd, c.JSON, summary); err != nil {
		return exitError{inconclusive, err}
	}
	switch c.Outcome {
	case result.Worse:
		return exitError{code: failed}
	case result.Unsettled:
		return exitError{code: inconclusive}
	}
	return nil
}

// readSide takes a folder or a .json file as a result, and any other file as a scenario.
func readSide(path string) (*scenarios.Scenario, error) {
	if filepath.Ext(path) != ".json" && !isFolder(path) {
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
