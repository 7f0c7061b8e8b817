package tune

import (
	"cmp"
	"slices"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// rounding is a difference that is only floating-point error.
const rounding = 1e-9

// bounds lists the limits that apply. The last always does.
func bounds(p model.Profile, limits spec.Limits) (all []model.ReplicaBound) {
	if p.Ceiling != nil {
		all = append(all, ceilingBound(p.Ceiling, limits))
	}
	if c := p.Connections; c != nil {
		all = append(all, model.ReplicaBound{Kind: model.BoundByConnections, Replicas: c.Room(), Connections: c})
	}
	if p.Partitions > 0 {
		all = append(all, model.ReplicaBound{Kind: model.BoundByPartitions, Replicas: p.Partitions})
	}
	if limits.MaxReplicas > 0 {
		return append(all, model.ReplicaBound{Kind: model.BoundByMaxReplicas, Replicas: limits.MaxReplicas})
	}
	return append(all, model.ReplicaBound{Kind: model.BoundByLargestFleet, Replicas: spec.MostReplicas})
}

func ceilingBound(c *model.Ceiling, limits spec.Limits) model.ReplicaBound {
	return model.ReplicaBound{Kind: model.BoundByCeiling, Replicas: max(c.Replicas, limits.MinReplicas), Ceiling: c}
}

func tightestBound(p model.Profile, limits spec.Limits) model.ReplicaBound {
	return slices.MinFunc(bounds(p, limits), func(a, b model.ReplicaBound) int {
		return cmp.Compare(a.Replicas, b.Replicas)
	})
}

// firmBound is the tightest that is evidence enough to lower the user's own max. An extrapolated ceiling is not.
func (pr problem) firmBound() model.ReplicaBound {
	p := pr.profile
	p.Ceiling = p.Reached()
	return tightestBound(p, pr.Limits)
}

// ownMax is the user's, as far as the evidence allows. It is zero for none.
func (pr problem) ownMax(own int) int {
	firm := pr.firmBound()
	if own == 0 && firm.Kind == model.BoundByLargestFleet {
		return 0
	}
	return max(1, min(cmp.Or(own, firm.Replicas), firm.Replicas))
}

// MostReplicas is the largest fleet that the dependencies and the limits allow.
func MostReplicas(p model.Profile, limits spec.Limits) int {
	return max(1, tightestBound(p, limits).Replicas)
}

// size is how large the fleet must be, and may be.
type size struct {
	// peak is the highest rate to serve, with the surge where peakLoad must hold one.
	peak     units.Rate
	peakLoad spec.Load
	// bound is the tightest, and served as much of the peak as it allows.
	bound  model.ReplicaBound
	served units.Rate
	// need is the fewest replicas that serve the peak, or else the most that help.
	need int
	// each is what one replica serves at the SLO in a fleet of up to that size.
	each units.Rate
}

func (pr problem) sized() size {
	s := size{bound: tightestBound(pr.profile, pr.Limits), need: 1}
	for _, l := range pr.loads {
		peak := loadgen.Peak(pr.demand(l))
		if l.Everyday {
			peak *= units.Rate(1 + pr.Surge)
		}
		if peak > s.peak {
			s.peak, s.peakLoad = peak, l
		}
	}
	most := MostReplicas(pr.profile, pr.Limits)
	s.served = min(s.peak, pr.profile.BestCapacity(most))
	for s.need < most && pr.profile.FleetCapacity(s.need) < s.served*(1-rounding) {
		s.need++
	}
	s.each = min(pr.profile.Capacity.Low, pr.profile.FleetCapacity(s.need)/units.Rate(s.need))
	return s
}

func (pr problem) peakDemand() text.PeakDemand {
	peak := text.PeakDemand{Load: pr.size.peakLoad.Name, Rate: pr.size.peak}
	if pr.size.peakLoad.Everyday {
		peak.Surge = pr.Surge
	}
	return peak
}
