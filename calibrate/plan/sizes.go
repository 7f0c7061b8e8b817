package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// sizes compares the sizes that were measured. Each is given the share of its capacity that
// the plan's own settings leave a replica, and the same capacity at min.
func (p *planner) sizes() (all []result.Size) {
	if p.CPU == 0 || p.Profile.AtCapacity == nil {
		return nil
	}
	load, lowest := p.Profile.RateAt(p.Months[0].Signal, p.Months[0].Target)/p.Profile.Capacity.Low, math.Inf(1)
	var hopes []float64
	for _, s := range slices.SortedFunc(slices.Values(append([]model.Size{{CPU: p.CPU, Profile: p.Profile}}, p.Profile.Sizes...)), func(a, b model.Size) int { return cmp.Compare(a.CPU, b.CPU) }) {
		size, hope := result.Size{CPU: s.CPU, Why: s.Why}, math.Inf(1)
		if s.Why == "" {
			faster := units.Rate(1)
			if s.CPU != p.CPU {
				faster = units.Rate(cmp.Or(p.Faster, 1))
			}
			c := *s.Profile.Capacity
			used, _ := s.Profile.CPUAt(load * c.Low)
			c.RPS, c.Low, c.High = faster*c.RPS, faster*c.Low, faster*c.High
			size.Capacity, size.Memory, size.Rate, size.Busy = &c, memory(s.Profile), load*c.Low, units.Share(used/s.CPU)
			size.CoreHours, hope = math.Round(p.coreHours(s.CPU, load, c.Low)), p.coreHours(s.CPU, load, c.High)
			size.Cost, lowest = p.Price.For(size.CoreHours/float64(p.CPU)), min(lowest, size.CoreHours)
		}
		all, hopes = append(all, size), append(hopes, hope)
	}
	cheapest := slices.IndexFunc(all, func(s result.Size) bool { return s.Why == "" && s.CoreHours == lowest })
	for i := range all {
		all[i].Cheapest, all[i].Tied = i == cheapest, i != cheapest && hopes[i] <= lowest
	}
	if c := p.Profile.Connections; c != nil && all[cheapest].CPU < p.CPU {
		p.Notes = append(p.Notes, fmt.Sprintf("Smaller replicas are more replicas, each with its pool, so the connections on %s would run out sooner.", c.Dependency))
	}
	return all
}

// coreHours is the mean for a month, of a fleet that follows the load with no delay and no limit.
func (p *planner) coreHours(cpu units.Cores, load, capacity units.Rate) float64 {
	const samples = 500
	var replicas, seconds float64
	for _, l := range p.costing {
		demand, length := score.Demand(l.Shape, p.Spec.SLO), l.Shape.Duration()
		for _, m := range p.Months {
			least := p.Spec.Limits.MinReplicas
			if m.Min > max(1, least) {
				least = max(least, units.Ceil(float64(m.Min)*float64(p.Profile.Capacity.Low/capacity)))
			}
			for i := range samples {
				rate := demand.Rate(units.Times(length, (float64(i)+0.5)/samples)) * m.Peak / p.peak
				replicas, seconds = replicas+length.Seconds()*float64(max(least, units.Ceil(float64(rate/(load*capacity))))), seconds+length.Seconds()
			}
		}
	}
	return replicas / seconds * float64(cpu) * result.HoursInAMonth
}

// memory is a quarter more than the most seen, in overload too, in steps of 16 MiB.
func memory(p model.Profile) (most units.Bytes) {
	const step = 16 << 20
	for _, point := range p.Curve {
		most = max(most, point.Memory)
	}
	if p.Overload != nil {
		most = max(most, p.Overload.Memory)
	}
	return (most*5/4 + step - 1) / step * step
}
