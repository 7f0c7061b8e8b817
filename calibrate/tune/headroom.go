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

// A load's shape is looked at this many times, and for its rises at least this often. Both are assumed.
const (
	shapeSamples    = 4000
	longestRiseStep = 30 * time.Second
)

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

func (r rise) ofLoad() bool { return r.load != "" }

// surgeFactor is the one by which a surge grows during the reaction time.
func (pr problem) surgeFactor() float64 {
	return 1 + float64(pr.Surge)*min(1, float64(pr.reaction)/float64(surgeTime))
}

func (pr problem) surgeAlone() rise { return rise{from: 1, to: 1, surge: pr.surgeFactor()} }

// mustHold is also true of a load whose peak is over before a fleet could recover.
func (pr problem) mustHold(l spec.Load) bool {
	at, sharp := l.Shape.Rise()
	return l.Expect == model.Hold || sharp && at+pr.reaction+pr.Traffic.Timeout >= l.Shape.PeakEnd()
}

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
			surge = pr.surgeFactor()
		}
		demand := pr.demand(l)
		step := min(l.Shape.Duration()/shapeSamples, longestRiseStep)
		for i := range l.Shape.Duration() / step {
			at := i * step
			r := rise{load: l.Name, from: demand.Rate(at), to: demand.Highest(at, at+step+pr.reaction), surge: surge}
			if r.to > r.from {
				all = append(all, r)
			}
		}
	}
	return all
}

func (pr problem) cheapestPlan() plan {
	if pr.onBacklog() {
		return pr.backlogPlan()
	}
	rises := pr.rises()
	everyday := pr.everydayRates()
	most := MostReplicas(pr.profile, pr.Limits)
	least := min(pr.fewest, most)
	best := plan{cost: math.Inf(1)}
	for n := least; n <= max(least, pr.size.need) && float64(n) < best.cost; n++ {
		pl := plan{min: n, worst: pr.steepestUncovered(rises, n)}
		pl.top = min(pr.size.each/units.Rate(pl.worst.factor()), pr.highestTop)
		if pl.top == 0 {
			continue // a rise from nothing, which only a higher min can hold
		}
		target := pr.target(model.RPS, pl)
		for _, rate := range everyday {
			replicas := min(max(n, units.Ceil(float64(rate)/target)), most)
			pl.cost += float64(replicas) / float64(len(everyday))
		}
		if pl.cost < best.cost-rounding {
			best = pl
		}
	}
	return best
}

// everydayRates samples each of those loads evenly.
func (pr problem) everydayRates() (all []units.Rate) {
	for _, l := range pr.loads {
		if !l.Everyday {
			continue
		}
		for i := range costSamples {
			at := units.Times(l.Shape.Duration(), (float64(i)+0.5)/costSamples)
			all = append(all, l.Shape.Rate(at))
		}
	}
	return all
}

// steepestUncovered is the worst of the surge and of the rises that go beyond what some replicas serve.
func (pr problem) steepestUncovered(rises []rise, replicas int) rise {
	worst := pr.surgeAlone()
	if replicas >= pr.size.need {
		return worst // what even the largest fleet cannot serve, no headroom will hold
	}
	served := units.Rate(replicas) * pr.size.each * (1 + rounding)
	for _, r := range rises {
		covered := r.to*units.Rate(r.surge) <= served
		if !covered && r.factor() > worst.factor() {
			worst = r
		}
	}
	return worst
}
