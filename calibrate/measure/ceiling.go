package measure

import (
	"slices"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// ceiling reads the rate, the replica count and the cause from the fleets, the
// last of which showed that more replicas do not help.
func ceiling(fleets []model.Fleet) *model.Ceiling {
	last := fleets[len(fleets)-1]
	first, best := model.Scaling{Fleets: fleets}.Knee()

	c := &model.Ceiling{
		Source: model.Measured, RPS: best.Saturation, Replicas: first.Replicas, Cause: model.UnknownCause,
	}
	for _, f := range []model.Fleet{first, best, last} {
		if d := outOfCPU(f); d != nil && !f.Refused {
			c.Evidence = d
			c.Cause = d.OutOfCPU()
			return c
		}
	}
	if d := outOfConnections(last); d != nil {
		c.Evidence = d
		c.Cause = model.DatabaseConnections
	}
	return c
}

// extrapolated is the rate at which the first dependency would run out of CPU, by what a request costs it.
// It is nil if none has a limit.
func extrapolated(p model.Profile) (lowest *model.Ceiling) {
	for _, cost := range p.Costs() {
		if cost.CPULimit == 0 || lowest != nil && lowest.RPS <= cost.Limit() {
			continue
		}
		lowest = &model.Ceiling{
			Source: model.Measured, From: cost.Rate, Cause: cost.OutOfCPU(), Evidence: &cost.Dependency,
			RPS: max(cost.Limit(), cost.Rate), Replicas: units.Ceil(float64(cost.Limit() / p.Saturation)),
		}
	}
	return lowest
}

// kneeSize is the fleet that should just reach the ceiling.
func kneeSize(fleets []model.Fleet) int {
	c := ceiling(fleets)
	last := fleets[len(fleets)-1]
	if pools := connections(fleets); last.Refused && pools != nil && c.Cause == model.DatabaseConnections {
		return min(pools.Limit/pools.PerReplica, last.Replicas)
	}
	return min(c.Replicas, units.Ceil(model.Near*float64(c.RPS/fleets[0].Saturation)))
}

func outOfCPU(f model.Fleet) *model.Dependency {
	return findDependency(f, func(d model.Dependency) bool {
		return d.CPULimit > 0 && d.CPU >= model.Near*d.CPULimit
	})
}

func outOfConnections(f model.Fleet) *model.Dependency {
	return findDependency(f, func(d model.Dependency) bool {
		return d.Connections != nil && *d.Connections >= d.ConnectionLimit
	})
}

func findDependency(f model.Fleet, atLimit func(model.Dependency) bool) *model.Dependency {
	if i := slices.IndexFunc(f.Dependencies, atLimit); i >= 0 {
		return &f.Dependencies[i]
	}
	return nil
}

// connections takes a replica's pool to be the most that it was seen to hold.
// Pools grow when the database is slow, so every fleet is looked at.
func connections(fleets []model.Fleet) (tightest *model.Connections) {
	for _, f := range fleets {
		for _, d := range f.Dependencies {
			if d.Connections == nil || *d.Connections == 0 {
				continue
			}
			pool := units.Ceil(float64(*d.Connections) / float64(f.Replicas))
			c := model.Connections{Dependency: d.Name, Limit: d.ConnectionLimit, PerReplica: pool}
			if tightest == nil || c.Limit*tightest.PerReplica < tightest.Limit*c.PerReplica {
				tightest = &c
			}
		}
	}
	return tightest
}
