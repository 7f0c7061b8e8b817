package hpa

import (
	"cmp"
	"math"
	"time"

	"github.com/setpoint/setpoint/controller"
)

// Input is what one sync reads.
type Input struct {
	// Current is spec.replicas, and Status status.replicas.
	Current, Status, Ready int
	// Answers has one for each of the config's metrics.
	Answers []Answer
}

// Answer is what a metrics API gave: pods with their samples, or one value.
type Answer struct {
	Failed bool
	Pods   []Pods
	Value  int64
}

// Autoscaler is the controller's memory of one HPA.
type Autoscaler struct {
	*Config
	tolerance tolerance
	up, down  Rules

	// targets are the metrics', in their signals' units.
	targets []float64

	seen bool
	// most and least are of the recent proposals, the second negated.
	most, least   controller.Peak
	grown, shrunk []resize
	// proposal is the last sync's before windows and limits, or noProposal.
	proposal int
}

const noProposal = -1

// On the legacy path, as in the real controller, a sync may multiply the fleet by a factor, or take it to a count.
const (
	legacyFactor = 2
	legacyCount  = 4
)

// largestRatio is a limit for the sake of a reason, since a fleet of none has an infinite one.
const largestRatio = 1e9

type resize struct {
	at time.Duration
	by int
}

// NewAutoscaler has seen nothing yet.
func NewAutoscaler(c *Config) *Autoscaler {
	a := &Autoscaler{Config: c}
	for _, m := range c.Metrics {
		a.targets = append(a.targets, m.value())
	}
	a.up, a.down = c.rules()
	a.tolerance = tolerance{down: *a.down.Tolerance, up: *a.up.Tolerance}
	a.most.Span = *a.down.Window
	a.least.Span = *a.up.Window
	if c.Behavior == nil {
		a.most.Span++ // the legacy window includes its far edge
	}
	return a
}

// Sync is one pass of the controller.
func (a *Autoscaler) Sync(now time.Duration, in Input) controller.Decision {
	if !a.seen {
		a.seen = true
		a.stabilize(now, in.Current, in.Current)
	}
	a.proposal = noProposal
	if in.Current == 0 && a.Min > 0 {
		return controller.ByRule(0, "at zero, scaling is off")
	}
	d := controller.ByRule(min(max(in.Current, a.Min), a.Max), "outside the bounds")
	if d.Replicas == in.Current {
		a.proposal, d.Reason = a.propose(in)
		if a.proposal != noProposal {
			d = a.normalize(now, in.Current, d.Reason)
		}
	}
	a.record(now, d.Replicas-in.Current)
	return d
}

// propose takes the most that any metric asks for. While one fails, the others cannot shrink the fleet.
func (a *Autoscaler) propose(in Input) (most int, why controller.Reason) {
	most = noProposal
	var failed *Metric
	for i := range a.Metrics {
		m, answer := &a.Metrics[i], &in.Answers[i]
		var proposal int
		var ratio float64
		ok := !answer.Failed
		if ok && m.perPod() {
			proposal, ratio, ok = m.fromPods(in.Current, answer.Pods, a.tolerance)
		} else if ok {
			proposal, ratio = m.fromValue(in, answer.Value, a.tolerance)
		}
		if !ok {
			failed = m
		} else if proposal > most {
			most = proposal
			target := a.targets[i]
			why = controller.Reason{Signal: m.Signal, Value: min(ratio, largestRatio) * target, Target: target}
		}
	}
	if failed != nil && most < in.Current {
		return noProposal, controller.Missing(failed.Signal).So("no change", 0)
	}
	return most, why
}

// normalize puts the proposal through the stabilization windows and then the limits.
func (a *Autoscaler) normalize(now time.Duration, current int, why controller.Reason) controller.Decision {
	stable := a.stabilize(now, current, a.proposal)
	n := a.limit(now, current, stable)
	switch {
	case n != stable && n != a.Min && n != a.Max:
		why = why.So("needs %d, limited by the scaling policy", stable)
	case n != stable:
		return controller.Decision{Replicas: stable, Reason: why}.Bounded(n, n)
	case stable != a.proposal:
		why = why.So("proposes %d, held by the stabilization window", a.proposal)
	case n == current:
		why = why.So("no change", 0)
	default:
		why = why.So("needs %d", n)
	}
	return controller.Decision{Replicas: n, Reason: why}
}

func (a *Autoscaler) stabilize(now time.Duration, current, proposal int) int {
	most, least := a.most.Add(now, proposal), -a.least.Add(now, -proposal)
	if a.Behavior == nil {
		return most
	}
	return min(max(current, least), most)
}

func (a *Autoscaler) limit(now time.Duration, current, stable int) int {
	switch {
	case a.Behavior == nil:
		return min(max(stable, a.Min), a.Max, max(legacyFactor*current, legacyCount))
	case stable > current:
		return min(stable, a.Max, max(a.reach(now, current, a.up, +1), current))
	case stable < current:
		return max(stable, a.Min, min(a.reach(now, current, a.down, -1), current))
	}
	return current
}

// reach is the furthest count that a direction's policies allow.
func (a *Autoscaler) reach(now time.Duration, current int, r Rules, sign int) (furthest int) {
	if r.Select == Disabled {
		return current
	}
	for i, p := range r.Policies {
		limit := p.limit(current-a.resizedWithin(now, p.Period), sign)
		further := cmp.Compare(limit, furthest) == sign
		if i == 0 || further == (r.Select == Max) {
			furthest = limit
		}
	}
	return furthest
}

// resizedWithin is the net change that it has on record for the last period.
func (a *Autoscaler) resizedWithin(now, period time.Duration) (by int) {
	for _, list := range [][]resize{a.grown, a.shrunk} {
		for _, past := range list {
			if now-past.at < period {
				by += past.by
			}
		}
	}
	return by
}

// limit is the furthest count in a direction from that at the start of its period.
func (p Policy) limit(start, sign int) int {
	switch {
	case p.Percent && sign > 0:
		return int(math.Ceil(float64(start) * (1 + float64(p.Value)/100)))
	case p.Percent:
		return int(float64(start) * (1 - float64(p.Value)/100))
	}
	return start + sign*p.Value
}

// record overwrites a resize that its own direction has no more use for, though the
// other direction may. The real controller does the same.
func (a *Autoscaler) record(now time.Duration, by int) {
	if by == 0 || a.Behavior == nil {
		return
	}
	list, rules := &a.grown, a.up
	if by < 0 {
		list, rules = &a.shrunk, a.down
	}
	var longest time.Duration
	for _, p := range rules.Policies {
		longest = max(longest, p.Period)
	}
	for i := len(*list) - 1; i >= 0; i-- {
		if now-(*list)[i].at > longest {
			(*list)[i] = resize{at: now, by: by}
			return
		}
	}
	*list = append(*list, resize{at: now, by: by})
}
