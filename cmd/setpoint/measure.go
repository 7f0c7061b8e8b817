package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

func measureCommand() *cobra.Command {
	var f stageFlags
	var only string
	var parts []measure.Part
	var sizes []units.Cores
	cmd := &cobra.Command{
		Use:   "measure SCENARIO",
		Short: "Measure a service's capacity, warm-up, ceiling and draining",
		Example: "  setpoint measure scenario.yaml --only capacity,warmup\n" +
			"  setpoint measure scenario.yaml --sizes 250m,500m,1",
		Args: arguments(1),
		PreRunE: func(*cobra.Command, []string) (err error) {
			parts, err = parseParts(only)
			return err
		},
		RunE: f.fromFile(func(ctx context.Context, s *scenarios.Scenario, o calibrate.Options) (*result.Result, error) {
			o.Sizes = sizes
			return calibrate.Measure(ctx, s, parts, o)
		}),
	}
	f.register(cmd, measure.Normal)
	cmd.Flags().StringVar(&only, "only", "capacity,warmup,scaling,drain", "the parts to measure")
	cmd.Flags().Func("sizes",
		"also measure capacity at each of these `limits` on a replica's CPU, for a plan to compare",
		func(text string) (err error) {
			sizes, err = appendSizes(sizes, text)
			return err
		})
	return cmd
}

func parseParts(text string) (parts []measure.Part, err error) {
	for name := range strings.SplitSeq(text, ",") {
		part := measure.Part(strings.TrimSpace(name))
		if !slices.Contains(measure.Parts(), part) {
			return nil, fmt.Errorf("--only has %q: want capacity, warmup, scaling or drain", name)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// appendSizes adds those of one --sizes, which may be given again.
func appendSizes(sizes []units.Cores, text string) ([]units.Cores, error) {
	const most = 8 // a stated limit
	for size := range strings.SplitSeq(text, ",") {
		cpu, err := units.ParseCores(size)
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, cpu)
	}
	if len(sizes) > most {
		return nil, fmt.Errorf("want at most %d", most)
	}
	return sizes, nil
}
