package model

import "github.com/setpoint/setpoint/internal/units"

// Cost is what a dependency used while the fleet completed a rate.
type Cost struct {
	Dependency
	Rate units.Rate
}

// Costs are read from the fleet that completed the most.
func (p Profile) Costs() (all []Cost) {
	if p.Scaling == nil {
		return nil
	}
	_, best := p.Scaling.Knee()
	for _, d := range best.Dependencies {
		if d.CPU > 0 {
			all = append(all, Cost{Dependency: d, Rate: best.Saturation})
		}
	}
	return all
}

// Limit is the rate at which it would use all the CPU that it may, and zero if it has no limit. That errs
// low, since what it spends when idle is put down to the requests.
func (c Cost) Limit() units.Rate { return c.Rate * units.Rate(c.CPULimit/c.CPU) }

// At is the CPU that it would use at a rate.
func (c Cost) At(rate units.Rate) units.Cores { return c.CPU * units.Cores(rate/c.Rate) }

// OutOfCPU is the cause of a ceiling at its CPU limit.
func (d Dependency) OutOfCPU() Cause {
	if d.ConnectionLimit > 0 {
		return DatabaseCPU
	}
	return DependencyCPU
}
