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
	"github.com/setpoint/setpoint/scenarios"
)

func measureCommand() *cobra.Command {
	var f stageFlags
	var only string
	var parts []measure.Part
	cmd := &cobra.Command{
		Use:     "measure SCENARIO",
		Short:   "Measure a service's capacity, warm-up, ceiling and draining",
		Example: "  setpoint measure scenario.yaml --only capacity,warmup",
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
			return calibrate.Measure(ctx, s, parts, o)
		}),
	}
	f.register(cmd, measure.Normal)
	cmd.Flags().StringVar(&only, "only", "capacity,warmup,scaling,drain", "the parts to measure")
	return cmd
}
