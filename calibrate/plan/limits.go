package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

const (
	// rounding is a difference that is only floating-point error.
	rounding = 1e-9
	// duringDeploy is how many times the fleet runs in a rolling deploy: Kubernetes' default maxSurge is 25%.
	duringDeploy = 1.25
)

// limit is one cap on the fleet, taken as if the others were lifted.
type limit struct {
	model.ReplicaBound
	// allows is the rate that can be served within it at the SLO.
	allows units.Rate
}

var limitKinds = map[model.BoundKind]result.LimitKind{
	model.BoundByCeiling:     result.Throughput,
	model.BoundByConnections: result.Connections,
	model.BoundByMaxReplicas: result.Quota,
}

func limitsOf(p model.Profile, given spec.Limits) (all []limit) {
	add := func(p model.Profile, b model.ReplicaBound) {
		all = append(all, limit{ReplicaBound: b, allows: p.BestCapacity(b.Replicas)})
	}
	// A ceiling that connections set is listed as their limit, if that is known.
	if c := p.Ceiling; c != nil && (c.Cause != model.DatabaseConnections || p.Connections == nil) {
		add(p, model.ReplicaBound{Kind: model.BoundByCeiling, Replicas: c.Replicas, Ceiling: c})
	}
	lifted := withoutCeiling(p)
	if c := p.Connections; c != nil {
		add(lifted, model.ReplicaBound{Kind: model.BoundByConnections, Replicas: max(1, c.Room()), Connections: c})
	}
	if given.MaxReplicas > 0 {
		add(lifted, model.ReplicaBound{Kind: model.BoundByMaxReplicas, Replicas: given.MaxReplicas})
	}
	return all
}

// withoutCeiling also drops the scaling that a ceiling held back.
func withoutCeiling(p model.Profile) model.Profile {
	if p.Ceiling != nil {
		p.Ceiling, p.Scaling = nil, nil
	}
	return p
}

// fewest is the smallest fleet that serves a rate, of up to a number, or zero.
func fewest(p model.Profile, rate units.Rate, most int) int {
	for n := 1; n <= most; n++ {
		if p.FleetCapacity(n) >= rate*(1-rounding) {
			return n
		}
	}
	return 0
}

// toServe is how many times as much of a limit a rate takes, and that in the limit's own terms.
func (p *planner) toServe(rate units.Rate, l limit) (factor float64, needs string) {
	if l.Kind == model.BoundByCeiling {
		factor = float64(rate / l.allows)
		return factor, text.PlanNeedsCeiling(*l.Ceiling, factor)
	}
	replicas := fewest(withoutCeiling(p.Profile), rate, spec.MostReplicas)
	if replicas == 0 {
		replicas = units.Ceil(float64(rate / p.Profile.Capacity.Low))
	}
	if l.Kind == model.BoundByConnections {
		connections := units.Ceil(duringDeploy*float64(replicas)) * l.Connections.PerReplica
		return float64(connections) / float64(l.Connections.Limit), text.PlanNeedsConnections(connections, replicas)
	}
	return float64(replicas) / float64(l.Replicas), text.PlanNeedsQuota(replicas)
}

// firstReached is the limit that is reached first. All of them together allow no more than tuning does.
func (p *planner) firstReached() limit {
	first := limit{
		ReplicaBound: model.ReplicaBound{Kind: model.BoundByLargestFleet, Replicas: spec.MostReplicas},
		allows:       p.Profile.BestCapacity(spec.MostReplicas),
	}
	if len(p.limits) > 0 {
		first = slices.MinFunc(p.limits, func(a, b limit) int { return cmp.Compare(a.allows, b.allows) })
	}
	first.allows = min(first.allows, p.Profile.BestCapacity(p.mostReplicas()))
	return first
}

// mostReplicas is the largest fleet that may run. Beyond a ceiling, more do no harm and no good.
func (p *planner) mostReplicas() int {
	most := spec.MostReplicas
	for _, l := range p.limits {
		if l.Kind != model.BoundByCeiling {
			most = min(most, l.Replicas)
		}
	}
	return most
}

// needed is the smallest fleet that serves a rate, or zero if the limits allow none.
func (p *planner) needed(rate units.Rate) int {
	if rate > p.tightest.allows {
		return 0
	}
	return fewest(p.Profile, rate, p.mostReplicas())
}

// forZone spreads a fleet as evenly as it goes, and loses the zone that has most.
func (p *planner) forZone(rate units.Rate) int {
	needed := p.needed(rate)
	if needed == 0 {
		return 0
	}
	for n := needed; n <= p.mostReplicas(); n++ {
		lost := units.Ceil(float64(n) / float64(p.Zones))
		if n-lost >= needed {
			return n
		}
	}
	return 0
}

// ownMax is that of the autoscaler that runs today, which the plan takes to be raised.
func (p *planner) ownMax() *result.OwnMax {
	current := p.Spec.Autoscaler.Current
	if current == nil || current.Settings().Max == 0 {
		return nil
	}
	most := current.Settings().Max
	own := &result.OwnMax{Max: most, Allows: p.Profile.BestCapacity(most)}
	if m := slices.IndexFunc(p.Months, func(m result.Month) bool { return m.Peak > own.Allows }); m >= 0 {
		own.Month = &m
	}
	return own
}

// reached says when a limit is, and what it would take to last the plan.
func (p *planner) reached(l limit) result.PlanLimit {
	out := result.PlanLimit{
		Kind:       limitKinds[l.Kind],
		Of:         text.PlanLimitOwner(l.ReplicaBound),
		What:       text.PlanLimitSize(l.ReplicaBound),
		Allows:     l.allows,
		Month:      p.firstMonthOver(l, p.Growth.Rate, 0),
		SurgeMonth: p.firstMonthOver(l, p.Growth.Rate, p.Surge),
	}
	if p.Growth.Low < p.Growth.High {
		out.Earliest = p.firstMonthOver(l, p.Growth.High, 0)
		out.Latest = p.firstMonthOver(l, p.Growth.Low, 0)
	}
	if out.SurgeMonth != nil {
		highest := max(p.Months[0].Peak, p.Months[len(p.Months)-1].Peak)
		out.Factor, out.More = p.toServe(p.withSurge(highest), l)
		out.Factor = math.Ceil(100*out.Factor) / 100
	}
	return out
}

// firstMonthOver is nil if the peak and a surge stay within a limit for the whole plan.
func (p *planner) firstMonthOver(l limit, growth, surge units.Share) *int {
	for m := range p.Months {
		if p.peak*units.Rate(grown(growth, m)*float64(1+surge)) > l.allows {
			return &m
		}
	}
	return nil
}
