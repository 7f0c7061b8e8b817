package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// limit is one cap on the fleet, taken as if the others were lifted.
type limit struct {
	kind       result.LimitKind
	name, what string
	allows     units.Rate
	// replicas is the most that may run, and zero if more do no harm and no good.
	replicas int
	// more says what it takes to serve a rate, and how many times as much that is.
	more func(units.Rate) (float64, string)
}

const database = "the database"

// fewest is the smallest fleet that serves a rate, of up to a number, or zero.
func fewest(p model.Profile, rate units.Rate, most int) int {
	for n := 1; n <= most; n++ {
		if p.FleetCapacity(n) >= rate*(1-1e-9) {
			return n
		}
	}
	return 0
}

func limits(p model.Profile, given spec.Limits) (all []limit) {
	lifted := p
	if c := p.Ceiling; c != nil {
		lifted.Ceiling, lifted.Scaling = nil, nil
		if c.Cause != model.DatabaseConnections || p.Connections == nil {
			all = append(all, throughput(p, *c))
		}
	}
	replicas := func(rate units.Rate) int {
		return cmp.Or(fewest(lifted, rate, spec.MostReplicas), units.Ceil(float64(rate/p.Capacity.Low)))
	}
	if c := p.Connections; c != nil {
		room := max(1, c.Room())
		all = append(all, limit{
			result.Connections, "the connection limit", fmt.Sprintf("%d connections on %s, for %s with pools of %d and a quarter more in a deploy", c.Limit, c.Dependency, units.Count(room, "replica"), c.PerReplica),
			lifted.BestCapacity(room), room, func(rate units.Rate) (float64, string) {
				n := replicas(rate)
				connections := units.Ceil(1.25*float64(n)) * c.PerReplica
				return float64(connections) / float64(c.Limit), fmt.Sprintf("%d connections, for %d replicas, or smaller pools", connections, n)
			},
		})
	}
	if most := given.MaxReplicas; most > 0 {
		all = append(all, limit{result.Quota, "the quota", units.Count(most, "replica"), lifted.BestCapacity(most), most, func(rate units.Rate) (float64, string) {
			return float64(replicas(rate)) / float64(most), units.Count(replicas(rate), "replica")
		}})
	}
	return all
}

func throughput(p model.Profile, c model.Ceiling) limit {
	l := limit{kind: result.Throughput, name: database, what: fmt.Sprintf("%s at any latency: %s", c.RPS, c.Explain()), allows: p.BestCapacity(c.Replicas)}
	switch {
	case c.Cause == model.DependencyCPU && c.Evidence != nil:
		l.name = c.Evidence.Name
	case c.Cause == model.UnknownCause && c.Source == model.Measured:
		l.name = "what the replicas share"
	}
	l.more = func(rate units.Rate) (float64, string) {
		factor := float64(rate / l.allows)
		text := fmt.Sprintf("a ceiling of %s", c.RPS*units.Rate(factor))
		if d := c.Evidence; d != nil && d.CPULimit > 0 {
			text += fmt.Sprintf(", which is %s for %s if its throughput follows its CPU", d.CPULimit*units.Cores(factor), d.Name)
		}
		return factor, text
	}
	return l
}

// firstReached is the limit that is reached first. All of them together allow no more than tuning does.
func (p *planner) firstReached() limit {
	most := limit{name: "the largest fleet that Setpoint plans", allows: p.Profile.BestCapacity(spec.MostReplicas)}
	if len(p.caps) > 0 {
		most = slices.MinFunc(p.caps, func(a, b limit) int { return cmp.Compare(a.allows, b.allows) })
	}
	most.allows = min(most.allows, p.Profile.BestCapacity(p.most()))
	return most
}

// most is the largest fleet that may run.
func (p *planner) most() int {
	most := spec.MostReplicas
	for _, c := range p.caps {
		most = min(most, cmp.Or(c.replicas, most))
	}
	return most
}

func (p *planner) needed(rate units.Rate) int {
	if rate > p.tightest.allows {
		return 0
	}
	return fewest(p.Profile, rate, p.most())
}

// forZone spreads a fleet as evenly as it goes, and loses the zone that has most.
func (p *planner) forZone(rate units.Rate) int {
	needed := p.needed(rate)
	for n := needed; needed > 0 && n <= p.most(); n++ {
		if n-units.Ceil(float64(n)/float64(p.Zones)) >= needed {
			return n
		}
	}
	return 0
}

// own is the max of the autoscaler that runs today, which the plan takes to be raised.
func (p *planner) own() *result.OwnMax {
	current := p.Spec.Autoscaler.Current
	if current == nil || current.Settings().Max == 0 {
		return nil
	}
	own := &result.OwnMax{Max: current.Settings().Max, Allows: p.Profile.BestCapacity(current.Settings().Max)}
	if m := slices.IndexFunc(p.Months, func(m result.Month) bool { return m.Peak > own.Allows }); m >= 0 {
		own.Month = &m
	}
	return own
}

func (p *planner) reached(l limit) result.PlanLimit {
	last := len(p.Months) - 1
	first := func(growth, surge units.Share) *int {
		for m := range last + 1 {
			if p.peak*units.Rate(grown(growth, m)*float64(1+surge)) > l.allows {
				return &m
			}
		}
		return nil
	}
	out := result.PlanLimit{Kind: l.kind, What: l.what, Allows: l.allows, Month: first(p.Growth.Rate, 0), SurgeMonth: first(p.Growth.Rate, p.Surge)}
	if l.kind == result.Throughput && l.name != database {
		out.Of = l.name
	}
	if p.Growth.Low < p.Growth.High {
		out.Earliest, out.Latest = first(p.Growth.High, 0), first(p.Growth.Low, 0)
	}
	if out.SurgeMonth != nil {
		out.Factor, out.More = l.more(max(p.Months[0].Peak, p.Months[last].Peak) * units.Rate(1+p.Surge))
		out.Factor = math.Ceil(100*out.Factor) / 100
	}
	return out
}
