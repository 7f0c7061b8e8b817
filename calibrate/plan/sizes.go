package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// All of these are assumed.
const (
	// costSamples is how many moments of each load the cost of a size is worked out from.
	costSamples = 500
	// The memory to request is memoryPercent of the most seen, rounded up to a multiple of memoryStep.
	memoryPercent = 125
	memoryStep    = 16 << 20
)

// sizes compares the sizes that were measured. Each is given the share of its capacity that
// the plan's own settings leave a replica, and the same capacity at min.
func (p *planner) sizes() (all []result.Size) {
	if p.CPU == 0 || p.Profile.AtCapacity == nil {
		return nil
	}
	first := p.Months[0]
	utilization := p.Profile.RateAt(first.Signal, first.Target) / p.Profile.Capacity.Low
	measured := append([]model.Size{{CPU: p.CPU, Profile: p.Profile}}, p.Profile.Sizes...)
	slices.SortFunc(measured, func(a, b model.Size) int { return cmp.Compare(a.CPU, b.CPU) })
	for _, s := range measured {
		all = append(all, p.size(s, utilization))
	}
	cheapest := p.markCheapest(all, utilization)
	if c := p.Profile.Connections; c != nil && cheapest.CPU < p.CPU {
		p.note(text.PlanSmallerReplicas(c.Dependency))
	}
	return all
}

// size is what the plan takes in replicas that each run at a share of the low end of their capacity.
func (p *planner) size(s model.Size, utilization units.Rate) result.Size {
	if !s.HasCapacity() {
		return result.Size{CPU: s.CPU, Why: s.Why}
	}
	capacity := *s.Profile.Capacity
	used, _ := s.Profile.CPUAt(utilization * capacity.Low)
	if s.CPU != p.CPU { // the plan's own is at production's speed already
		faster := units.Rate(cmp.Or(p.Faster, 1))
		capacity.RPS *= faster
		capacity.Low *= faster
		capacity.High *= faster
	}
	coreHours := math.Round(p.coreHours(s.CPU, utilization, capacity.Low))
	return result.Size{
		CPU:       s.CPU,
		Capacity:  &capacity,
		CoreHours: coreHours,
		Cost:      p.Price.For(coreHours / float64(p.CPU)),
		Memory:    memoryRequest(s.Profile),
		Rate:      utilization * capacity.Low,
		Busy:      units.Share(used / s.CPU),
	}
}

// markCheapest also marks the sizes that would cost no more at the high end of their capacity.
func (p *planner) markCheapest(all []result.Size, utilization units.Rate) *result.Size {
	var usable []*result.Size // the plan's own always is
	for i := range all {
		if all[i].Capacity != nil {
			usable = append(usable, &all[i])
		}
	}
	cheapest := slices.MinFunc(usable, func(a, b *result.Size) int { return cmp.Compare(a.CoreHours, b.CoreHours) })
	cheapest.Cheapest = true
	for _, s := range usable {
		s.Tied = s != cheapest && p.coreHours(s.CPU, utilization, s.Capacity.High) <= cheapest.CoreHours
	}
	return cheapest
}

// coreHours is the mean for a month, of a fleet that follows the load with no delay and no limit.
func (p *planner) coreHours(cpu units.Cores, utilization, capacity units.Rate) float64 {
	var replicaSeconds, seconds float64
	for _, l := range p.costing {
		demand := score.Demand(l.Shape, p.Spec.SLO)
		length := l.Shape.Duration()
		for _, m := range p.Months {
			least := p.minAtCapacity(m.Min, capacity)
			for i := range costSamples {
				at := units.Times(length, (float64(i)+0.5)/costSamples)
				rate := demand.Rate(at) * m.Peak / p.peak
				replicas := max(least, units.Ceil(float64(rate/(utilization*capacity))))
				replicaSeconds += length.Seconds() * float64(replicas)
				seconds += length.Seconds()
			}
		}
	}
	return replicaSeconds / seconds * float64(cpu) * result.HoursInAMonth
}

// minAtCapacity is the like of a month's min in replicas of another capacity. One that the limits set stays.
func (p *planner) minAtCapacity(monthMin int, capacity units.Rate) int {
	least := p.Spec.Limits.MinReplicas
	if monthMin <= max(1, least) {
		return least
	}
	return max(least, units.Ceil(float64(monthMin)*float64(p.Profile.Capacity.Low/capacity)))
}

// memoryRequest goes by the most seen, in overload too.
func memoryRequest(p model.Profile) units.Bytes {
	var most units.Bytes
	for _, point := range p.Curve {
		most = max(most, point.Memory)
	}
	if p.Overload != nil {
		most = max(most, p.Overload.Memory)
	}
	wanted := most * memoryPercent / 100
	return (wanted + memoryStep - 1) / memoryStep * memoryStep
}
