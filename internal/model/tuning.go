package model

import "time"

// The ways in which settings fail a trial of the search. Name is the load's.
const (
	SearchEndsInBreach  ReasonCode = "search-ends-in-breach"
	SearchBreachTooLong ReasonCode = "search-breach-too-long"
	SearchTooManyBad    ReasonCode = "search-too-many-bad"
	SearchTooManyFailed ReasonCode = "search-too-many-failed"
	// SearchSurgeBreach has seen the surge's share, and the rate and the count of replicas when it came.
	SearchSurgeBreach ReasonCode = "search-surge-breach"
	// SearchOscillates counts reversals. If some were large, its Cause is SearchSwings and counts those.
	SearchOscillates ReasonCode = "search-oscillates"
	SearchSwings     ReasonCode = "search-swings"
)

// The reasons that a signal cannot be given a target.
const (
	TargetHasNoReadings ReasonCode = "target-has-no-readings"
	TargetFailsCheck    ReasonCode = "target-fails-check"
	TargetOnPlateau     ReasonCode = "target-on-plateau"
)

// What sets the lowest min that the search may try.
const (
	MinFromLimits       ReasonCode = "min-from-limits"
	MinIsOwn            ReasonCode = "min-is-own"
	MinCannotWake       ReasonCode = "min-cannot-wake"
	MinColdStartUnknown ReasonCode = "min-cold-start-unknown"
	MinColdStartTooSlow ReasonCode = "min-cold-start-too-slow"
	MinColdStartFits    ReasonCode = "min-cold-start-fits"
)

// ReplicaBound is a limit on the size of a fleet.
type ReplicaBound struct {
	Kind     BoundKind
	Replicas int
	// Ceiling and Connections are each set for that kind.
	Ceiling     *Ceiling
	Connections *Connections
}

// OfConnections reports whether it is connections that run out, be that counted or measured as a ceiling.
func (b ReplicaBound) OfConnections() bool {
	return b.Kind == BoundByConnections || b.Kind == BoundByCeiling && b.Ceiling.Cause == DatabaseConnections
}

// BoundKind is what sets a ReplicaBound.
type BoundKind int

// The kinds of bound.
const (
	BoundByLargestFleet BoundKind = iota // the most that Setpoint plans
	BoundByMaxReplicas
	BoundByConnections
	BoundByCeiling
	BoundByPartitions
)

// TunedSetting is one that the search may change, besides target and min.
type TunedSetting int

// The tuned settings.
const (
	TunedScaleInWindow TunedSetting = iota
	TunedScaleInStep
	TunedScaleOutStep
	TunedWarmup
	TunedMax
	TunedWindow
	TunedSustain
)

// HasCapacity reports whether the size could be measured and can serve.
// A stored one says so only by giving no reason.
func (s Size) HasCapacity() bool { return s.Why == "" }

// TimeOfDayAt reads a time's clock, in its own zone.
func TimeOfDayAt(t time.Time) TimeOfDay { return TimeOfDay(60*t.Hour() + t.Minute()) }
