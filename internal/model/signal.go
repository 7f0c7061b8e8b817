package model

import (
	"strings"

	"github.com/setpoint/setpoint/internal/units"
)

// Signal is a per-replica reading that an autoscaler tracks.
type Signal string

// The signals that need nothing from the service.
const (
	RPS         Signal = "rps"         // requests a second
	CPU         Signal = "cpu"         // percent of the CPU request
	Concurrency Signal = "concurrency" // requests in flight
	Backlog     Signal = "backlog"     // jobs waiting
	Memory      Signal = "memory"      // percent of the memory request
)

// Tail is the whole fleet's latency at the SLO's percentile, in seconds. It is only ever a backstop.
const Tail Signal = "latency"

// Resource is something of which a dependency has a limited amount.
type Resource string

// The resources.
const (
	ItsCPU         Resource = "cpu"
	ItsConnections Resource = "connections"
)

// Downstream is the signal of a dependency's use of a resource, in percent of its limit.
func Downstream(dependency string, r Resource) Signal { return Signal(dependency + "." + string(r)) }

// Downstream splits such a signal.
func (s Signal) Downstream() (dependency string, r Resource, ok bool) {
	dependency, resource, _ := strings.Cut(string(s), ".")
	_, scraped := s.Selector()
	r = Resource(resource)
	return dependency, r, !scraped && dependency != "" && (r == ItsCPU || r == ItsConnections)
}

// Used yields the downstream signals that the usage has a reading and a limit for.
func (d Dependency) Used(yield func(Signal, float64) bool) {
	if d.CPULimit > 0 && d.CPU > 0 {
		share := float64(d.CPU / d.CPULimit)
		if !yield(Downstream(d.Name, ItsCPU), 100*min(1, share)) {
			return
		}
	}
	if d.ConnectionLimit > 0 && d.Connections != nil {
		share := float64(*d.Connections) / float64(d.ConnectionLimit)
		yield(Downstream(d.Name, ItsConnections), 100*min(1, share))
	}
}

// OfFleet reports whether the signal is one reading for all the replicas.
func (s Signal) OfFleet() bool {
	_, _, downstream := s.Downstream()
	return downstream || s == Tail
}

const metricPrefix = "metric:"

// Scraped is the signal read by a selector from each replica's Prometheus endpoint.
func Scraped(selector string) Signal { return Signal(metricPrefix + selector) }

// Selector gives the Prometheus selector of a scraped signal.
func (s Signal) Selector() (string, bool) { return strings.CutPrefix(string(s), metricPrefix) }

// Counts reports whether the signal is a rate of events: requests, or a scraped counter.
func (s Signal) Counts() bool {
	name, _, _ := strings.Cut(string(s), "{")
	return s == RPS || strings.HasSuffix(name, "_total") || strings.HasSuffix(name, "_count")
}

// Format shows a value of the signal with its unit.
func (s Signal) Format(v float64) string {
	_, _, downstream := s.Downstream()
	switch {
	case s == RPS:
		return units.Rate(v).String()
	case s == CPU, s == Memory, downstream:
		return units.Number(v) + "%"
	case s == Tail:
		return units.Seconds(v).String()
	case s == Backlog && v == 1:
		return "1 job"
	case s == Backlog:
		return units.Number(v) + " jobs"
	case s == Concurrency:
		return units.Number(v) + " in flight"
	default:
		return units.Number(v)
	}
}
