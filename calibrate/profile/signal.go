package profile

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
)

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
	switch s {
	case RPS:
		return units.Rate(v).String()
	case CPU:
		return units.Number(v) + "%"
	case Concurrency:
		return units.Number(v) + " in flight"
	default:
		return units.Number(v)
	}
}
