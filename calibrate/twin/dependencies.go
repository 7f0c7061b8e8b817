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
	// perRequest is what one a second takes, and perBoot what a replica does while it starts.
	perRequest, perBoot float64
}

func newDependencies(p model.Profile) (all []dependency) {
	for _, d := range p.Costs() {
		if d.CPULimit == 0 {
			continue
		}
		known := dependency{
			name:       d.Name,
			signal:     model.Downstream(d.Name, model.ItsCPU),
			perRequest: float64(1 / d.Limit()),
		}
		if w := p.Warmup; w != nil && w.Ready > 0 {
			known.perBoot = float64(w.DependencyCPU[d.Name]/w.Ready) / float64(d.CPULimit)
		}
		all = append(all, known)
	}
	return all
}

func (t *Twin) knows(name string) bool {
	return slices.ContainsFunc(t.dependencies, func(d dependency) bool { return d.name == name })
}

// readsDownstream reports whether there is a model of a downstream signal.
func (t *Twin) readsDownstream(s model.Signal) bool {
	name, resource, downstream := s.Downstream()
	if resource == model.ItsConnections {
		c := t.profile.Connections
		return c != nil && c.Dependency == name
	}
	return downstream && t.knows(name)
}

// cpuLeft is the share of its CPU that a dependency has now.
func (f *fleet) cpuLeft(name string) float64 {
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

// throughputLimit is what a fleet can complete beside the faults, and the replicas that are starting.
// A dependency that is asked for more than it has shares it out in proportion.
func (f *fleet) throughputLimit(usual, rate float64) float64 {
	const leastRate = 1e-3 // a limit, so that an idle fleet's share is not zero
	limit := usual
	for _, d := range f.dependencies {
		available := f.cpuLeft(d.name)
		forBoots := d.perBoot * f.booting()
		if available < 1 || forBoots > 0 {
			asked := d.perRequest * max(rate, leastRate)
			forRequests := max(available-forBoots, available*asked/(asked+forBoots))
			limit = min(limit, forRequests/d.perRequest)
		}
	}
	// One whose costs are unknown is taken to be what limits the fleet.
	for _, fault := range f.injected {
		if available := f.cpuLeft(fault.Dependency); available < 1 && !f.knows(fault.Dependency) {
			whole := usual
			if c := f.profile.Ceiling; c != nil {
				whole = float64(c.RPS)
			}
			limit = min(limit, available*whole)
		}
	}
	return limit
}

// meter gives a window the dependencies' usage, where anyone will look at it.
func (f *fleet) meter(w *loadgen.Window, completed float64) {
	if f.Keep == nil && !f.guarded {
		return
	}
	f.usage = f.usage[:0]
	for _, d := range f.dependencies {
		used := (d.perRequest*completed/w.Length.Seconds() + d.perBoot*f.booting()) / f.cpuLeft(d.name)
		f.usage = append(f.usage, loadgen.Using(d.signal, 100*min(1, used), w.Length))
	}
	if c := f.profile.Connections; c != nil {
		// Pools are taken to be full, as they are once the database is slow.
		used := float64(c.PerReplica*f.readyAt(f.now)) / float64(c.Limit)
		f.usage = append(f.usage, loadgen.Using(f.connections, 100*min(1, used), w.Length))
	}
	w.Usage = f.usage
}
