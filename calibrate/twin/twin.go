// Package twin is a simulated fleet, built from a profile and from nothing else. It
// is a plant for the same loop as the live fleet, and its cost follows the time
// simulated, not the requests in it.
//
// A Twin holds what the profile says of one replica: its queue, its startup, its signals and its health.
// For each Trial it makes a plant, which is a requestPlant or a jobPlant. Both are built on a fleet, whose
// replicas are grouped by age into cohorts. A plant advances by steps, each cut into slices, and a recorder
// turns the steps into the windows that are scored.
//
// Saturation is a replica's service rate μ, and utilization ρ is its arrival rate as a share of that.
// Capacity is the lower rate at which it just meets the SLO.
package twin

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// End is a place in the profile's uncertainty.
type End int

// The ends.
const (
	Likely      End = iota
	Pessimistic     // the low end of capacity, and the slowest start
	Optimistic
)

// atEnd is the one of three figures that belongs to an end.
func atEnd[T any](end End, likely, pessimistic, optimistic T) T {
	switch end {
	case Pessimistic:
		return pessimistic
	case Optimistic:
		return optimistic
	}
	return likely
}

// Twin is safe for concurrent use.
type Twin struct {
	spec    spec.Spec
	profile model.Profile
	variant variant
	queue   queue
	start   startup
	signals signals
	supply  controller.Supply
	health  health

	dependencies []dependency
	// connections is the signal of the database that has room for the fewest replicas.
	connections model.Signal
}

// New needs a profile with a capacity.
func New(s spec.Spec, p model.Profile, end End) *Twin {
	t := &Twin{
		spec:         s,
		profile:      p,
		variant:      variantOf(s.SLO),
		supply:       s.Autoscaler.Supply,
		health:       newHealth(s.Checks, p.Overload),
		dependencies: newDependencies(p),
	}
	t.queue = newQueue(p, s.SLO, t.likelySaturation(), s.Traffic.Timeout)
	t.start = newStartup(p, &t.queue, end)
	t.signals = newSignals(p, t.queue.saturation)
	t.signals.drainRate = t.variant.drainRate(t.queue.saturation)
	if p.Connections != nil {
		t.connections = model.Downstream(p.Connections.Dependency, model.ItsConnections)
	}
	// This comes last, since all of the above is fitted to the likely saturation.
	capacity := atEnd(end, p.Capacity.RPS, p.Capacity.Low, p.Capacity.High)
	if p.FromHistory() {
		t.queue.fillRecorded(p, capacity)
	} else {
		t.queue.saturation *= float64(capacity / p.Capacity.RPS)
	}
	return t
}

// Variation has factors on what the profile says of a replica.
type Variation struct {
	// Speed is on what it completes for the same CPU, and Start on the time that it takes to be useful.
	Speed, Start float64
	// Reading is on its signals below their highest.
	Reading float64
}

// Varied has a replica that differs from the profile's.
func (t *Twin) Varied(v Variation) *Twin {
	out := *t
	out.queue.saturation *= v.Speed
	out.start = t.start.slower(v.Start)
	if w := t.profile.Warmup; w != nil {
		factor := units.Seconds(v.Start)
		out.profile.Warmup = &model.Warmup{
			Ready:      factor * w.Ready,
			Useful:     factor * w.Useful,
			UsefulHigh: factor * w.UsefulHigh,
		}
	}
	out.signals = t.signals.varied(v)
	return &out
}

// Quicker has every wait from ordering a replica until it is useful cut to a share of itself.
func (t *Twin) Quicker(share float64) *Twin {
	out := t.Varied(Variation{Speed: 1, Start: share, Reading: 1})
	out.supply.Provisioning = units.Times(t.supply.Provisioning, share)
	out.supply.Probe.Delay = units.Times(t.supply.Probe.Delay, share)
	if nodes := t.supply.Nodes; nodes != nil {
		delay := units.Times(nodes.Delay, share)
		out.supply.Nodes = &controller.Nodes{Spare: nodes.Spare, Pods: nodes.Pods, Delay: delay}
	}
	return out
}

// Floor is the shares of requests that are bad, and that fail, however large the fleet.
func (t *Twin) Floor() (bad, failed units.Share) {
	baseline := t.queue.baseline
	return units.Share(baseline.late + baseline.failed), units.Share(baseline.failed)
}
