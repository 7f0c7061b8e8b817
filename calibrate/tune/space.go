package tune

import (
	"slices"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// The extent and the grain of a space. All are assumed.
const (
	// highestMinPercent is of the replicas that the peak needs. A peak that lasts is
	// held with a margin only by more than the fewest that serve it.
	highestMinPercent = 150

	// targetsApart is the least ratio of one target to the last, and rateStep that of the rates scanned for them.
	targetsApart = 1.015
	rateStep     = 1.002
	// The lowest target is at the lower of the rule's rate and capacity, each divided by its number here.
	// One on the backlog, which stands for a wait, is divided again.
	belowRule       = 3
	belowCapacity   = 8
	belowForBacklog = 3

	// costSamples is how many moments of each everyday load an estimate of cost looks at.
	costSamples = 500
	// leastCostSlack keeps leastCost under the true cost of a fleet that runs a little over its dead band.
	leastCostSlack = 0.97
	// leastCostLag is how many reaction times a fleet may be behind a rising load.
	leastCostLag = 2
)

// space is the settings that a platform has on one signal, in values that a person would type.
type space struct {
	rule
	// tops has, for each target in rising order, the rate at the top of its dead band.
	tops                  []units.Rate
	lowestMin, highestMin int
	knobs                 []knob
	// origin is the rule's point.
	origin point
	// everyday samples those loads, for leastCost.
	everyday []sample
}

type sample struct {
	rate    units.Rate
	seconds float64
}

// point is one set of settings. Target is an index into the space's tops, and each of knobs into that knob's values.
type point struct {
	target, min int
	knobs       [mostKnobs]uint8
}

func (p point) withTarget(target int) point {
	p.target = target
	return p
}

func (p point) withMin(n int) point {
	p.min = n
	return p
}

func (p point) withKnob(knob, value int) point {
	p.knobs[knob] = uint8(value)
	return p
}

func newSpace(r rule) *space {
	most := MostReplicas(r.profile, r.Limits)
	s := &space{rule: r, lowestMin: min(r.fewest, most), tops: r.targetTops(), knobs: r.knobsToTry()}
	s.highestMin = max(s.lowestMin, min(most, r.size.need*highestMinPercent/100+1))
	s.origin = point{target: slices.Index(s.tops, r.plan.top), min: r.plan.min}
	for _, l := range r.loads {
		if l.Everyday {
			s.everyday = append(s.everyday, r.lagging(l)...)
		}
	}
	return s
}

// targetTops lists the rule's target and others, from far under it up to capacity.
func (r rule) targetTops() []units.Rate {
	capacity := r.highestTop
	lowest := min(r.plan.top/belowRule, capacity/belowCapacity)
	if r.onBacklog() {
		lowest /= belowForBacklog
	}
	tops := []units.Rate{r.plan.top}
	own := r.target(r.signal, r.plan)
	var last float64
	for top := lowest; top < capacity*rateStep; top *= rateStep {
		pl := plan{top: min(top, capacity)}
		target := r.target(r.signal, pl)
		if target >= last*targetsApart && target != own && r.flaw(r.signal, pl) == nil {
			tops = append(tops, pl.top)
			last = target
		}
	}
	slices.Sort(tops)
	return r.writable(tops)
}

// writable leaves out a target that the platform would hold as it does the next higher, as at the end of its range.
func (r rule) writable(tops []units.Rate) (kept []units.Rate) {
	written := func(top units.Rate) []model.Target {
		return r.Autoscaler.Base.With(r.settings(plan{top: top})).Settings().Targets()
	}
	for i, top := range tops {
		if top == r.plan.top || i+1 == len(tops) || !slices.Equal(written(top), written(tops[i+1])) {
			kept = append(kept, top)
		}
	}
	return kept
}

// lagging samples the rate that even a fleet that is slow to follow a load is sized for.
func (pr problem) lagging(l spec.Load) (all []sample) {
	demand := pr.demand(l)
	step := l.Shape.Duration() / costSamples
	for t := step / 2; t < l.Shape.Duration(); t += step {
		rate := min(demand.Rate(t), demand.Rate(t-leastCostLag*pr.reaction))
		all = append(all, sample{rate: rate, seconds: step.Seconds()})
	}
	return all
}

func (s *space) planAt(p point) plan { return plan{min: p.min, top: s.tops[p.target]} }

func (s *space) settingsAt(p point) model.Settings {
	settings := s.settings(s.planAt(p))
	if settings.Pacing != nil {
		settings.Pacing = new(*settings.Pacing)
	}
	for i, k := range s.knobs {
		s.set(&settings, k.setting, k.values[p.knobs[i]])
	}
	return settings
}

func (s *space) configAt(p point) controller.Config { return s.Autoscaler.Base.With(s.settingsAt(p)) }

// leastCost is under the cost of a point: that of a fleet that is always at the top of its dead band.
func (s *space) leastCost(p point) float64 {
	var replicaSeconds, seconds float64
	for _, sample := range s.everyday {
		needed := units.Ceil(leastCostSlack * float64(sample.rate/s.tops[p.target]))
		if s.onBacklog() {
			needed = int(sample.rate / max(s.profile.Saturation, s.profile.Capacity.High))
		}
		replicas := max(p.min, min(needed, s.size.bound.Replicas))
		replicaSeconds += float64(replicas) * sample.seconds
		seconds += sample.seconds
	}
	return replicaSeconds / seconds
}

// distance counts the targets from the rule's to a point's.
func (s *space) distance(p point) int { return max(p.target-s.origin.target, s.origin.target-p.target) }
