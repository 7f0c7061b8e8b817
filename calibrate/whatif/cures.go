package whatif

import (
	"context"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/parallel"
	"github.com/setpoint/setpoint/reports/text"
)

// calmValues are the least at which each dial is tried against thrashing. They are assumed, as usual defaults.
var calmValues = map[string]float64{model.DialScaleInWindow: 300, model.DialWindow: 60, model.DialTolerance: 10}

// findCures moves each of those dials alone, and marks any that takes away most of a run's reversals.
func (p posed) findCures(ctx context.Context, run result.Run) (found bool) {
	const most = 2 // assumed: a cure leaves fewer than one in this many
	var candidates []int
	for i, d := range p.dials.all {
		if _, tried := calmValues[d.Key]; tried && d.Value < d.Most {
			candidates = append(candidates, i)
		}
	}
	cures := parallel.Map(candidates, func(i int) *result.Cure {
		moved := *p.dials
		moved.all = slices.Clone(moved.all)
		dial := &moved.all[i]
		dial.Value = min(dial.Most, max(calmValues[dial.Key], 2*dial.Value))
		calmer, _, err := p.play(ctx, twin.Likely, p.base.With(moved.settings(p.base)))
		if err != nil || most*calmer.Reversals >= run.Reversals {
			return nil
		}
		return &result.Cure{Value: dial.Value, Why: text.WhatIfCure(*dial, run.Reversals, calmer.Reversals)}
	})
	for n, i := range candidates {
		p.dials.all[i].Cure = cures[n]
		found = found || cures[n] != nil
	}
	return found
}
