package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/setpoint/setpoint/internal/units"
)

// Observation is the CPU that one replica uses at one rate in production.
type Observation struct {
	Rate units.Rate  `json:"rps,omitzero"`
	CPU  units.Cores `json:"cpuCores,omitzero"`
}

// Rescaling carries a profile from this machine to production.
type Rescaling struct {
	// Observation is zero if only the replica's own limit is restored.
	Observation
	// Rates and Usage are the factors on a replica's rates, and on its CPU at like load.
	Rates float64 `json:"rates"`
	Usage float64 `json:"usage"`
}

// Rescale carries a profile to the replica's own limit, and on to production if that was observed.
// It is nil if there is nothing to carry.
func (p Profile) Rescale(o *Observation, limit units.Cores) (*Rescaling, error) {
	if p.Reduced == nil && o == nil {
		return nil, nil
	}
	restored := Rescaling{Rates: 1, Usage: 1}
	if p.Reduced != nil {
		factor := float64(p.Reduced.Usable / p.Reduced.CPU)
		restored = Rescaling{Rates: factor, Usage: factor}
		p = restored.Apply(p)
	}
	if o == nil {
		return &restored, nil
	}
	r, err := p.Compare(*o, limit)
	r.Rates *= restored.Rates
	r.Usage *= restored.Usage
	return &r, err
}

// Compare works out the rescaling. A faster CPU raises the rates only of a replica
// that was short of CPU here. Any other just uses less of it, or more until it is short.
func (p Profile) Compare(o Observation, limit units.Cores) (Rescaling, error) {
	const (
		shortOfCPU = 0.7   // assumed: a replica that uses this share of its CPU flat out is limited by it
		leastShare = 0.1   // assumed: below this share of flat out, idling hides what requests cost
		searchStep = 0.999 // assumed: finds the rate to a thousandth
	)
	cores := func(rate units.Rate) float64 {
		v, _ := p.CPUAt(rate)
		return float64(v)
	}
	most := max(p.Saturation, p.Capacity.RPS)
	flatOut := cores(most)
	if flatOut == 0 {
		return Rescaling{}, errors.New("the profile has no readings of CPU to set it against")
	}
	allowed := float64(limit)
	if limit == 0 {
		allowed = max(1, flatOut)
	}
	r := Rescaling{Observation: o}
	if flatOut < shortOfCPU*allowed {
		r.Usage = float64(o.CPU) / cores(min(o.Rate, most)) * min(1, float64(most/o.Rate))
		r.Rates = min(1, allowed/(r.Usage*flatOut))
		r.Usage *= r.Rates
		return r, nil
	}
	if share := float64(o.CPU) / flatOut; share < leastShare || share > Near {
		return r, fmt.Errorf("want a reading between %s and %s of CPU, where it follows the rate: "+
			"a replica here uses %s flat out",
			units.Cores(leastShare*flatOut), units.Cores(Near*flatOut), units.Cores(flatOut))
	}
	rateHere := most
	for cores(rateHere) > float64(o.CPU) {
		rateHere *= searchStep
	}
	r.Rates = float64(o.Rate / rateHere)
	r.Usage = 1
	return r, nil
}

// Factor is what the rescaling does to a signal's reading at like load.
func (r Rescaling) Factor(s Signal) float64 {
	switch {
	case s == CPU:
		return r.Usage
	case s.Counts(), s == Backlog:
		return r.Rates
	}
	return 1
}

func (r Rescaling) point(p Point) Point {
	p.Rate *= units.Rate(r.Rates)
	p.CPU *= units.Cores(r.Usage)
	p.Signals = maps.Clone(p.Signals)
	for s := range p.Signals {
		p.Signals[s] *= r.Factor(s)
	}
	return p
}

func (r Rescaling) stress(s Stress) Stress {
	s.Served *= units.Rate(r.Rates)
	return s
}

// warmup slows a start with a slower CPU, and leaves it as it is with a faster one.
func (r Rescaling) warmup(w Warmup) Warmup {
	w.Rate *= units.Rate(r.Rates)
	if r.Rates < 1 {
		w.Source = Assumed
		w.Starts = nil
		times := []*units.Seconds{&w.Started, &w.Ready, &w.Useful, &w.UsefulLow, &w.UsefulHigh, &w.BootCPU, &w.Idle}
		for _, t := range times {
			*t /= units.Seconds(r.Rates)
		}
		w.Speeds = slices.Clone(w.Speeds)
		for i := range w.Speeds {
			w.Speeds[i].Until /= units.Seconds(r.Rates)
		}
	}
	return w
}

// Apply gives the profile in production's terms. The dependencies are taken to be
// as they are here, and start-up to be no quicker.
func (r Rescaling) Apply(p Profile) Profile {
	k := units.Rate(r.Rates)
	p.Capacity = &Capacity{Source: Assumed, RPS: k * p.Capacity.RPS, Low: k * p.Capacity.Low, High: k * p.Capacity.High}
	p.Saturation *= k
	p = p.withPoints(r.point)
	p.Overload = changed(p.Overload, r.stress)
	p.Outage = changed(p.Outage, r.stress)
	p.Warmup = changed(p.Warmup, r.warmup)
	p.Ceiling = changed(p.Ceiling, func(c Ceiling) Ceiling {
		c.Replicas = r.replicas(c.Replicas)
		return c
	})
	p.Scaling = changed(p.Scaling, func(s Scaling) Scaling { return r.scaling(s, p) })
	return p
}

// scaling has a fleet load its dependencies as a k times larger one did here.
func (r Rescaling) scaling(s Scaling, rescaled Profile) Scaling {
	here := Profile{Capacity: &Capacity{Low: s.Fleets[0].Saturation}, Scaling: &s}
	out := Scaling{Source: Assumed, End: s.End}
	sizes := []int{1}
	for _, f := range s.sound() {
		sizes = append(sizes, r.replicas(f.Replicas))
	}
	for _, n := range slices.Compact(sizes) {
		like := float64(n) * r.Rates
		saturation := min(units.Rate(n)*rescaled.Saturation, here.completes(like))
		out.Fleets = append(out.Fleets, Fleet{Replicas: n, Saturation: saturation})
	}
	out.Fit()
	return out
}

// changed is a changed copy of what may be absent.
func changed[T any](v *T, change func(T) T) *T {
	if v == nil {
		return nil
	}
	return new(change(*v))
}

// replicas is the fleet that does the work of n here.
func (r Rescaling) replicas(n int) int {
	const nearly = 0.99 // assumed: a shortfall of 1% is not worth a replica
	return units.Ceil(nearly * float64(n) / r.Rates)
}

// WithRequest has CPU read as a percentage of another request.
func (p Profile) WithRequest(request units.Cores) Profile {
	point := func(point Point) Point {
		if point.CPU > 0 && point.Signals != nil {
			point.Signals = maps.Clone(point.Signals)
			point.Signals[CPU] = 100 * float64(point.CPU/request)
		}
		return point
	}
	if request == 0 || request == p.CPURequest {
		return p
	}
	if p.CPURequest > 0 {
		p.Unsteady.Resize.Percent *= float64(p.CPURequest / request)
		p.Unsteady.Start.Percent *= float64(p.CPURequest / request)
	}
	p.CPURequest = request
	return p.withPoints(point)
}

func (p Profile) withPoints(change func(Point) Point) Profile {
	stress := func(s Stress) Stress {
		s.Point = change(s.Point)
		return s
	}
	p.Curve = slices.Clone(p.Curve)
	for i := range p.Curve {
		p.Curve[i] = change(p.Curve[i])
	}
	p.AtCapacity = changed(p.AtCapacity, change)
	p.Pair = changed(p.Pair, change)
	p.Overload = changed(p.Overload, stress)
	p.Outage = changed(p.Outage, stress)
	return p
}
