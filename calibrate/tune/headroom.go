package tune

import (
	"math"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// No replica is added in time for the load that arrives during the reaction time,
// so running ones must hold it: either min covers it, or each runs far enough
// under its capacity. A higher min buys a higher target, and the search is over that.

// plan is a min, and the headroom that is needed with it.
type plan struct {
	min int
	// worst is the steepest rise that min does not cover.
	worst rise
	// top is the most that a replica may be serving when that rise starts.
	top units.Rate
	// cost is the mean number of replicas on the everyday loads.
	cost float64
}

// rise is the growth of a load within one reaction time.
type rise struct {
	load     string // empty for the surge alone
	from, to units.Rate
	surge    float64 // a further factor, or 1
}

func (r rise) factor() float64 { return r.surge * float64(r.to/r.from) }

// surge is the factor by which it grows during the reaction time.
func (pr problem) surge() float64 {
	return 1 + float64(pr.Surge)*min(1, float64(pr.reaction)/float64(surgeTime))
}

// mustHold is also true of a load whose peak is over before a fleet could recover.
func (pr problem) mustHold(l spec.Load) bool {
	at, sharp := l.Shape.Rise()
	return l.Expect == model.Hold || sharp && at+pr.reaction+pr.Traffic.Timeout >= l.Shape.PeakEnd()
}

const samples = 4000

// rises lists the growth from each sampled moment of the loads that must be held.
// Each looks one sample further than the reaction time, so that none is missed.
func (pr problem) rises() (all []rise) {
	for _, l := range pr.loads {
		if !pr.mustHold(l) {
			continue
		}
		// A surge comes on top of a day's growth, but is not timed to hit a step.
		surge := 1.0
		if _, sharp := l.Shape.Rise(); l.Everyday && !sharp {
			surge = pr.surge()
		}
		step, demand := min(l.Shape.Duration()/samples, 30*time.Second), pr.demand(l)
		for i := range l.Shape.Duration() / step {
			r := rise{l.Name, demand.Rate(i * step), demand.Highest(i*step, (i+1)*step+pr.reaction), surge}
			if r.to > r.from {
				all = append(all, r)
			}
		}
	}
	return all
}

func (pr problem) cheapest() plan {
	if pr.onBacklog() {
		return pr.backlogPlan()
	}
	rises := pr.rises()
	var everyday []units.Rate
	for _, l := range pr.loads {
		const points = 500
		for i := 0; l.Everyday && i < points; i++ {
			everyday = append(everyday, l.Shape.Rate(units.Times(l.Shape.Duration(), (float64(i)+0.5)/points)))
		}
	}
	most := MostReplicas(pr.profile, pr.Limits)
	least := min(pr.fewest, most)
	best := plan{cost: math.Inf(1)}
	for n := least; n <= max(least, pr.size.need) && float64(n) < best.cost; n++ {
		pl := plan{min: n, worst: rise{from: 1, to: 1, surge: pr.surge()}}
		for _, r := range rises {
			// What even the largest fleet cannot serve, no headroom will hold.
			covered := n >= pr.size.need || r.to*units.Rate(r.surge) <= units.Rate(n)*pr.size.each*(1+1e-9)
			if !covered && r.factor() > pl.worst.factor() {
				pl.worst = r
			}
		}
		if pl.top = pr.size.each / units.Rate(pl.worst.factor()); pl.top == 0 {
			continue // a rise from nothing, which only a higher min can hold
		}
		target := pr.target(model.RPS, pl)
		for _, rate := range everyday {
			pl.cost += float64(min(max(n, units.Ceil(float64(rate)/target)), most)) / float64(len(everyday))
		}
		if pl.cost < best.cost-1e-9 {
			best = pl
		}
	}
	return best
}
