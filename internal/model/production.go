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
	cores := func(rate units.Rate) float64 {
		v, _ := p.CPUAt(rate)
		return float64(v)
	}
	most := max(p.Saturation, p.Capacity.RPS)
	flatOut, allowed := cores(most), float64(limit)
	if flatOut == 0 {
		return Rescaling{}, errors.New("the profile has no readings of CPU to set it against")
	}
	if limit == 0 {
		allowed = max(1, flatOut)
	}
	r := Rescaling{Observation: o}
	if flatOut < 0.7*allowed {
		r.Usage = float64(o.CPU) / cores(min(o.Rate, most)) * min(1, float64(most/o.Rate))
		r.Rates = min(1, allowed/(r.Usage*flatOut))
		r.Usage *= r.Rates
		return r, nil
	}
	if share := float64(o.CPU) / flatOut; share < 0.1 || share > Near {
		return r, fmt.Errorf("want a reading between %s and %s of CPU, where it follows the rate: a replica here uses %s flat out",
			units.Cores(0.1*flatOut), units.Cores(Near*flatOut), units.Cores(flatOut))
	}
	here := most
	for cores(here) > float64(o.CPU) {
		here *= 0.999
	}
	r.Rates, r.Usage = float64(o.Rate/here), 1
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
	p.Rate, p.CPU, p.Signals = p.Rate*units.Rate(r.Rates), p.CPU*units.Cores(r.Usage), maps.Clone(p.Signals)
	for s := range p.Signals {
		p.Signals[s] *= r.Factor(s)
	}
	return p
}

func (r Rescaling) stress(s Stress) Stress {
	s.Served *= units.Rate(r.Rates)
	return s
}

// Apply gives the profile in production's terms. The dependencies are taken to be
// as they are here, and start-up to be no quicker.
func (r Rescaling) Apply(p Profile) Profile {
	k := units.Rate(r.Rates)
	p.Capacity = &Capacity{Assumed, k * p.Capacity.RPS, k * p.Capacity.Low, k * p.Capacity.High}
	p.Saturation *= k
	p = p.withPoints(r.point)
	p.Overload, p.Outage = changed(p.Overload, r.stress), changed(p.Outage, r.stress)
	p.Warmup = changed(p.Warmup, func(w Warmup) Warmup {
		if w.Rate *= k; k < 1 {
			w.Source, w.Starts = Assumed, nil
			for _, t := range []*units.Seconds{&w.Started, &w.Ready, &w.Useful, &w.UsefulLow, &w.UsefulHigh, &w.BootCPU, &w.Idle} {
				*t /= units.Seconds(k)
			}
		}
		return w
	})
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
		out.Fleets = append(out.Fleets, Fleet{Replicas: n, Saturation: min(units.Rate(n)*rescaled.Saturation, here.completes(like))})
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

// replicas is the fleet that does the work of n here, to within 1%.
func (r Rescaling) replicas(n int) int { return units.Ceil(0.99 * float64(n) / r.Rates) }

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
	p.CPURequest = request
	return p.withPoints(point)
}

func (p Profile) withPoints(change func(Point) Point) Profile {
	stress := func(s Stress) Stress { s.Point = change(s.Point); return s }
	p.Curve = slices.Clone(p.Curve)
	for i := range p.Curve {
		p.Curve[i] = change(p.Curve[i])
	}
	p.AtCapacity, p.Pair = changed(p.AtCapacity, change), changed(p.Pair, change)
	p.Overload, p.Outage = changed(p.Overload, stress), changed(p.Outage, stress)
	return p
}
