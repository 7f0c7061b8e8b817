package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/scenarios"
)

func planCommand() *cobra.Command {
	f := stageFlags{plans: true}
	var changes []func(*spec.Plan)
	cmd := &cobra.Command{
		Use:   "plan SCENARIO",
		Short: "Write a capacity plan, from a profile",
		Long: `Write a capacity plan as plan.html, plan.md and plan.csv.

It starts nothing. The profile comes from the scenario, or else from the output
folder if the result there is of the same service. Each flag overrides the key of
its name under plan in the scenario, which also takes events.`,
		Example: "  setpoint plan scenario.yaml --growth 8%/month --months 12 --price '0.04 USD'",
		Args:    arguments(1),
		RunE: f.fromFile(func(ctx context.Context, s *scenarios.Scenario, o calibrate.Options) (*result.Result, error) {
			for _, change := range changes {
				change(&s.Plan)
			}
			return calibrate.Plan(ctx, s, o)
		}),
	}
	f.registerTwin(cmd)
	// A flag is checked at once, and set when the scenario has been read.
	flag := func(name, usage string, set func(*spec.Plan, string) error) {
		cmd.Flags().Func(name, usage, func(text string) error {
			changes = append(changes, func(p *spec.Plan) { _ = set(p, text) })
			return set(new(spec.Plan), text)
		})
	}
	flag("growth", "the `rate` at which the loads grow, such as 8%/month "+
		"(default: the trend of a trace of 8 weeks or more)", setGrowth)
	flag("start", "the `month` that the loads are of, such as 2027-03 (default: this one)", setStart)
	flag("months", "the `number` of months to plan (default 12)", setMonths)
	flag("zones", "the `number` of zones, of which one may be lost (default 3)", setZones)
	return cmd
}

func setGrowth(p *spec.Plan, text string) error {
	growth, err := scenarios.ParseGrowth(text)
	p.Growth = &growth
	return err
}

func setStart(p *spec.Plan, text string) (err error) {
	p.Start, err = scenarios.ParseMonth(text)
	return err
}

func setMonths(p *spec.Plan, text string) (err error) {
	p.Months, err = parseBetween(text, 1, scenarios.MostMonths)
	return err
}

func setZones(p *spec.Plan, text string) (err error) {
	const leastZones = 2 // derived: one may be lost
	p.Zones, err = parseBetween(text, leastZones, scenarios.MostZones)
	return err
}

func parseBetween(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("want a whole number from %d to %d", least, most)
	}
	return n, nil
}
