// Package history has what a fleet did in production: its traffic, its size, and what else was recorded.
// A history is read from a table, which package prometheus can make.
package history

import (
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// History is a recording.
type History struct {
	Start time.Time
	// Undated marks times that were only elapsed ones, so that Start is made up.
	Undated bool
	// Traffic has its gaps bridged. Rows leave them out, and are in order of time.
	Traffic loadgen.Recorded
	Rows    []Row
	Provenance
}

// Provenance is how a history was read.
type Provenance struct {
	// Queries are what a server was asked.
	Queries map[Column]string
	// Notes are sentences on what to beware of.
	Notes []string
}

// From adds how the table that it was parsed from had been made.
func (h *History) From(p Provenance) {
	h.Queries = p.Queries
	h.Notes = slices.Concat(p.Notes, h.Notes)
}

// Row is the fleet at one time. Each figure that was not recorded is Unknown.
type Row struct {
	// T counts from the start.
	T        time.Duration
	Rate     units.Rate
	Replicas int
	Ready    float64
	// CPU is a replica's mean, in percent of its request.
	CPU float64
	// Latency is at the SLO's percentile or a higher one.
	Latency units.Seconds
	Errors  units.Share
	model.RecordedSettings
}

// Unknown is a figure that was not recorded. No comparison with it is true.
var Unknown = math.NaN()

// Known tells a figure from Unknown.
func Known[T ~float64](v T) bool { return !math.IsNaN(float64(v)) }

// Serving is the replicas that shared the traffic.
func (r Row) Serving() float64 {
	if Known(r.Ready) {
		return r.Ready
	}
	return float64(r.Replicas)
}

// Load is the rate that each of them had.
func (r Row) Load() units.Rate { return r.Rate / units.Rate(max(1, r.Serving())) }

// Missed reports whether it shows that an SLO was missed.
func (r Row) Missed(slo model.SLO) bool { return r.Latency > slo.Latency || r.Errors > slo.Errors }

// HasCPU reports whether any row has it.
func HasCPU(rows []Row) bool {
	return slices.ContainsFunc(rows, func(r Row) bool { return Known(r.CPU) })
}

// HasLatency reports whether any row has it.
func HasLatency(rows []Row) bool {
	return slices.ContainsFunc(rows, func(r Row) bool { return Known(r.Latency) })
}

// LoadName is that of the load that a history is.
const LoadName = "history"

// Load is the traffic, as one to tune for.
func (h *History) Load() spec.Load {
	l := spec.Load{Name: LoadName, Shape: h.Traffic, Expect: model.Hold, Everyday: true, Start: h.Start}
	if !h.Undated {
		l.Until = h.Start.Add(h.Traffic.Duration())
	}
	return l
}

// Time is how long some of its rows stand for.
func (h *History) Time(rows int) time.Duration { return time.Duration(rows) * h.Traffic.Step }

// Last is the row of its end.
func (h *History) Last() Row { return h.Rows[len(h.Rows)-1] }
