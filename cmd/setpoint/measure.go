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
		Use:     "measure SCENARIO",
		Short:   "Measure a service's capacity, warm-up, ceiling and draining",
		Example: "  setpoint measure scenario.yaml --only capacity,warmup\n  setpoint measure scenario.yaml --sizes 250m,500m,1",
		Args:    oneArgument,
		PreRunE: func(*cobra.Command, []string) error {
			for name := range strings.SplitSeq(only, ",") {
				part := measure.Part(strings.TrimSpace(name))
				if !slices.Contains(measure.Parts(), part) {
					return fmt.Errorf("--only has %q: want capacity, warmup, scaling or drain", name)
				}
				parts = append(parts, part)
			}
			return nil
		},
		RunE: f.fromFile(func(ctx context.Context, s *scenarios.Scenario, o calibrate.Options) (*result.Result, error) {
			o.Sizes = sizes
			return calibrate.Measure(ctx, s, parts, o)
		}),
	}
	f.register(cmd, measure.Normal)
	cmd.Flags().StringVar(&only, "only", "capacity,warmup,scaling,drain", "the parts to measure")
	cmd.Flags().Func("sizes", "also measure capacity at each of these `limits` on a replica's CPU, for a plan to compare", func(text string) error {
		const most = 8
		for size := range strings.SplitSeq(text, ",") {
			cpu, err := units.ParseCores(size)
			if sizes = append(sizes, cpu); err != nil {
				return err
			}
		}
		if len(sizes) > most {
			return fmt.Errorf("want at most %d", most)
		}
		return nil
	})
	return cmd
}
