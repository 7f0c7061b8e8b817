package result

import "github.com/setpoint/setpoint/internal/units"

// Figure is something that is predicted, compared or expected.
type Figure string

// The figures of a profile.
const (
	Capacity      Figure = "capacityRps"
	Saturation    Figure = "saturationRps"
	Ceiling       Figure = "ceilingRps"
	CPUPerRequest Figure = "cpuSecondsPerRequest"
	Latency       Figure = "latencySeconds"
	Startup       Figure = "usefulSeconds"
)

// The figures of a run.
const (
	ReplicaSeconds Figure = "replicaSeconds"
	ReplicaHours   Figure = "replicaHours"
	BadShare       Figure = "badShare"
	Reaction       Figure = "reactionSeconds"
	LongestBreach  Figure = "longestBreachSeconds"
	Reversals      Figure = "reversals"
	// Passes is the share of seeds on which a load does what it expects.
	Passes Figure = "passedShare"
)

var figureNames = map[Figure]string{
	Capacity:       "capacity",
	Saturation:     "top throughput",
	Ceiling:        "throughput limit",
	CPUPerRequest:  "CPU per request",
	Latency:        "latency",
	Startup:        "start-up time",
	ReplicaSeconds: "replica-seconds",
	ReplicaHours:   "replica-hours",
	BadShare:       "share late or failed",
	Reaction:       "reaction time",
	LongestBreach:  "longest miss of the SLO",
	Reversals:      "reversals",
	Passes:         "runs that pass",
}

// Name is the figure's in a sentence.
func (f Figure) Name() string { return figureNames[f] }

// Format shows a value of the figure with its unit.
func (f Figure) Format(v float64) string {
	switch f {
	case Capacity, Saturation, Ceiling:
		return units.Rate(v).String()
	case ReplicaSeconds, ReplicaHours, Reversals:
		return units.Number(v)
	case BadShare, Passes:
		return units.Share(v).String()
	}
	return units.Seconds(v).String()
}

// MoreIsBetter reports which way is an improvement.
func (f Figure) MoreIsBetter() bool {
	return f == Capacity || f == Saturation || f == Ceiling || f == Passes
}

// Of reads the figure from a run, and reports whether the run has it.
func (f Figure) Of(r Run) (float64, bool) {
	switch {
	case f == ReplicaSeconds:
		return float64(r.ReplicaSeconds), true
	case f == ReplicaHours:
		return float64(r.ReplicaSeconds+r.Standby) / 3600, true
	case f == BadShare:
		return float64(r.Bad), true
	case f == Reaction && r.Reaction != nil:
		return float64(*r.Reaction), true
	case f == LongestBreach:
		return float64(r.Longest), true
	case f == Reversals:
		return float64(r.Reversals), true
	case f == Passes && r.Verdict == Passed:
		return 1, true
	case f == Passes && r.Verdict == Failed:
		return 0, true
	}
	return 0, false
}
