package twin

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
)

// dependency is one whose CPU has a limit. Its loads are shares of that limit.
type dependency struct {
	name   string
	signal model.Signal
	// request is what one a second takes, and boot what a replica does while it starts.
	request, boot float64
}

func newDependencies(p model.Profile) (all []dependency) {
	for _, d := range p.Costs() {
		if d.CPULimit == 0 {
			continue
		}
		known := dependency{name: d.Name, signal: model.Downstream(d.Name, model.ItsCPU), request: float64(1 / d.Limit())}
		if w := p.Warmup; w != nil && w.Ready > 0 {
			known.boot = float64(w.DependencyCPU[d.Name]/w.Ready) / float64(d.CPULimit)
		}
		all = append(all, known)
	}
	return all
}

func (t *Twin) knows(name string) bool {
	return slices.ContainsFunc(t.dependencies, func(d dependency) bool { return d.name == name })
}

// reads reports whether there is a model of a downstream signal.
func (t *Twin) reads(s model.Signal) bool {
	name, resource, downstream := s.Downstream()
	if c := t.profile.Connections; resource == model.ItsConnections {
		return c != nil && c.Dependency == name
	}
	return downstream && t.knows(name)
}

// kept is the share of its CPU that a dependency has now.
func (f *fleet) kept(name string) float64 {
	for _, fault := range f.injected {
		if fault.Kind == model.Slow && fault.Dependency == name && f.now < fault.End().Duration() {
			return float64(fault.Share)
		}
	}
	return 1
}

// pausedFor is how much longer, from a time, a dependency stands still. Every request is taken to need it.
func (f *fleet) pausedFor(at time.Duration) (left time.Duration) {
	for _, fault := range f.injected {
		if fault.Kind == model.Pause && at >= fault.At.Duration() {
			left = max(left, fault.End().Duration()-at)
		}
	}
	return left
}

func (f *fleet) booting() (n float64) {
	for _, c := range f.cohorts {
		if c.launched <= f.now && f.now < c.ready {
			n += float64(c.count)
		}
	}
	return n
}

// within is what a fleet can complete beside the faults, and the replicas that are starting.
// A dependency that is asked for more than it has shares it out in proportion.
func (f *fleet) within(usual, rate float64) float64 {
	most := usual
	for _, d := range f.dependencies {
		if has, boot := f.kept(d.name), d.boot*f.booting(); has < 1 || boot > 0 {
			asked := d.request * max(rate, 1e-3)
			most = min(most, max(has-boot, has*asked/(asked+boot))/d.request)
		}
	}
	for _, fault := range f.injected {
		if has := f.kept(fault.Dependency); has < 1 && !f.knows(fault.Dependency) {
			whole := usual
			if c := f.profile.Ceiling; c != nil {
				whole = float64(c.RPS)
			}
			most = min(most, has*whole)
		}
	}
	return most
}

// meter gives a window the dependencies' usage, where anyone will look at it.
func (f *fleet) meter(w *loadgen.Window, completed float64) {
	if f.Keep == nil && !f.guarded {
		return
	}
	f.usage = f.usage[:0]
	for _, d := range f.dependencies {
		used := (d.request*completed/w.Length.Seconds() + d.boot*f.booting()) / f.kept(d.name)
		f.usage = append(f.usage, loadgen.Using(d.signal, 100*min(1, used), w.Length))
	}
	if c := f.profile.Connections; c != nil {
		// Pools are taken to be full, as they are once the database is slow.
		used := float64(c.PerReplica*f.readyAt(f.now)) / float64(c.Limit)
		f.usage = append(f.usage, loadgen.Using(f.connections, 100*min(1, used), w.Length))
	}
	w.Usage = f.usage
}
