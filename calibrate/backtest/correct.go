package backtest

import (
	"cmp"
	"math"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Correct carries a measured profile to production. Each result is nil if there is none.
func (t Task) Correct(measured model.Profile, limit units.Cores) (*model.Rescaling, *result.Disagreement) {
	const clearly = 0.15                   // assumed: over twice what two load tests differ by
	own, _ := measured.Rescale(nil, limit) // only a reading can be refused
	tested := measured
	if own != nil {
		tested = own.Apply(measured)
	}
	var found result.Disagreement
	busy := t.busy()
	if busy != nil {
		cores, _ := tested.CPUAt(min(busy.Rate, tested.Capacity.RPS))
		cores *= units.Cores(max(1, busy.Rate/tested.Capacity.RPS))
		if cores > 0 && math.Abs(math.Log(float64(busy.CPU/cores))) > clearly {
			found.Rate, found.CPU, found.Measured = busy.Rate, busy.CPU, cores
		}
	}
	rescaling, err := measured.Rescale(busy, limit)
	if err != nil {
		rescaling = own
	}
	if from := t.missedFrom(); from > 0 {
		r := *cmp.Or(rescaling, &model.Rescaling{Rates: 1, Usage: 1})
		if capacity := measured.Capacity.Low * units.Rate(r.Rates); from < capacity {
			// A request costs what it did, and the limit comes sooner.
			r.Rates *= float64(from / capacity)
			r.Usage *= float64(from / capacity)
			rescaling, found.Limit, found.Capacity = &r, from, capacity
		}
	}
	if found == (result.Disagreement{}) {
		return rescaling, nil
	}
	return rescaling, &found
}

// busy is what a replica uses at a high load of production's, or nil if no CPU was recorded.
func (t Task) busy() *model.Observation {
	const high = 0.9 // assumed
	steady := t.steady(t.History.Rows)
	if len(steady) == 0 || t.Spec.CPURequest == 0 {
		return nil
	}
	steady = t.sinceRelease(steady)
	rate := quantile(each(steady, history.Row.Load), high)
	return &model.Observation{Rate: rate, CPU: t.Spec.CPURequest * units.Cores(t.regress(steady).at(rate)/100)}
}

// missedFrom is the load from which production mostly missed its SLO, having met it below. It is zero if there is none.
func (t Task) missedFrom() units.Rate {
	rows := t.History.Rows
	missed := func(row history.Row) bool { return row.Missed(t.Spec.SLO) }
	limit := t.limitSeen(rows, history.Row.Load, missed)
	metBelow := func(row history.Row) bool { return row.Rate > 0 && row.Load() < limit && !missed(row) }
	if math.IsInf(float64(limit), 1) || !slices.ContainsFunc(rows, metBelow) {
		return 0
	}
	return limit
}
