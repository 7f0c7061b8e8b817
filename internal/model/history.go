package model

import (
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// RecordedSettings are those of an HPA that production records. Each is zero if it was not.
type RecordedSettings struct {
	// Target is for CPU, in percent of Request.
	Target  float64     `json:"target,omitzero"`
	Min     int         `json:"min,omitzero"`
	Max     int         `json:"max,omitzero"`
	Request units.Cores `json:"cpuRequestCores,omitzero"`
}

// Fit says what a profile that comes from production's history rests on.
type Fit struct {
	// Length is the time that it was fitted on.
	Length units.Seconds `json:"seconds"`
	// Signal is the one that has a curve. It is Inferred from the fleet's size if it was not recorded.
	Signal   Signal `json:"signal,omitzero"`
	Inferred bool   `json:"inferred,omitzero"`
	// Spread is the standard deviation of the logarithm of what a request costs, from one day to another.
	Spread float64 `json:"spread"`
	// Held says what shows that a replica holds its capacity.
	Held Held `json:"held"`
	// LimitSeen is set if production was mostly past its SLO at the high end of capacity.
	LimitSeen bool `json:"limitSeen,omitzero"`
	// LastHour tells the history that it was fitted on from any other.
	LastHour HourOfHistory `json:"lastHour,omitzero"`
}

// HourOfHistory has the means of one.
type HourOfHistory struct {
	End      time.Time `json:"end"`
	Rate     float64   `json:"rps"`
	Replicas float64   `json:"replicas"`
}

// Held is the evidence for a capacity that was not measured.
type Held string

// The kinds of evidence.
const (
	HeldSLO    Held = "met-slo"       // latency was recorded, and met the SLO
	HeldTarget Held = "within-target" // it was not, and the autoscaler was content
	NeverHeld  Held = "never"
)

// Unsteady is what moves a replica's CPU apart from its load.
type Unsteady struct {
	// Noise is the standard deviation of the fleet's mean reading, as a share of it.
	Noise units.Share `json:"noiseShare,omitzero"`
	// Resize is on every replica after a change of size, as when caches or connections are shared out anew.
	Resize Surcharge `json:"resize,omitzero"`
	// Start is on a replica that has just turned ready, as when it compiles its code.
	Start Surcharge `json:"start,omitzero"`
}

// Surcharge is CPU that is used for a time, in percent of the request.
type Surcharge struct {
	Percent float64       `json:"cpuPercent"`
	For     units.Seconds `json:"seconds"`
}

// FromHistory reports whether capacity is only what production was seen to hold.
func (p Profile) FromHistory() bool { return p.Fit != nil }

// LatencyAt is that at the SLO's percentile, as far as the curve goes, and zero if it has none.
func (p Profile) LatencyAt(rate units.Rate) units.Seconds {
	read := func(point Point) (float64, bool) { return float64(point.Latency), point.Latency > 0 }
	v, _ := p.along(Tail, read, rate)
	return units.Seconds(v)
}
