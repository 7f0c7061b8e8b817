package twin

import (
	"cmp"
	"sort"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// Settled is the fleet that a controller keeps at a steady rate when a run starts.
// Where that cannot be known, it is one that is comfortable.
func (t *Twin) Settled(c controller.Config, start controller.Start, rate units.Rate) int {
	s := c.Settings()
	floors := start.Floors(nil, s.Schedules)
	forAnyLoad := min(1, units.Ceil(float64(rate)))
	most := cmp.Or(s.Max, spec.MostReplicas)
	least := min(most, max(s.Min, floors.At(0), forAnyLoad))
	if least == 0 {
		return 0
	}
	targets := s.Targets()
	return least + sort.Search(most-least, func(more int) bool {
		return t.withinTargets(targets, rate/units.Rate(least+more))
	})
}

// withinTargets reports whether a controller would leave a replica at a steady rate.
func (t *Twin) withinTargets(targets []model.Target, rate units.Rate) bool {
	const (
		rounding = 1e-9
		// comfortable is the share of capacity that is assumed when no signal can be read.
		comfortable = 0.8
	)
	var anyKnown bool
	for _, target := range targets {
		reading, known := t.signals.at(target.Signal, rate)
		if reading > target.Value*(1+rounding) {
			return false
		}
		anyKnown = anyKnown || known
	}
	return anyKnown || rate <= comfortable*t.profile.Capacity.Low
}

// Standing is the backlog that keeps a settled fleet at its size, where that is above min.
func (t *Twin) Standing(c controller.Config, start controller.Start, replicas int) int {
	s := c.Settings()
	floors := start.Floors(nil, s.Schedules)
	if len(s.Targets()) != 1 || s.Signal != model.Backlog || replicas <= max(1, s.Min, floors.At(0)) {
		return 0
	}
	// This is the middle of the backlogs that round up to that many.
	return int((float64(replicas) - 0.5) * s.Target)
}
