package model

import "github.com/setpoint/setpoint/internal/units"

// Reason is why something was decided, as a code with its numbers. Package text puts it into words.
type Reason struct {
	Code ReasonCode `json:"code"`
	// Name and Signal are what it is about, where the code leaves that open.
	Name   string `json:"name,omitzero"`
	Signal Signal `json:"signal,omitzero"`
	// Seen is what was found, and Limit what that was held to.
	Seen  Amounts `json:"seen,omitzero"`
	Limit Amounts `json:"limit,omitzero"`
	// Gaps are the figures on which the twin missed a live run.
	Gaps []Gap `json:"gaps,omitempty"`
	// Cause is the reason that this one qualifies, and Disturbance what casts doubt on it.
	Cause       *Reason `json:"cause,omitempty"`
	Disturbance *Reason `json:"disturbance,omitempty"`
}

// Amounts has a field for each kind of number. A code uses only some.
type Amounts struct {
	Count int           `json:"count,omitzero"`
	Share units.Share   `json:"share,omitzero"`
	Time  units.Seconds `json:"seconds,omitzero"`
	Rate  units.Rate    `json:"rps,omitzero"`
}

// Gap sets a figure of a live run beside the twin's median and range.
type Gap struct {
	Figure string  `json:"figure"`
	Live   float64 `json:"live"`
	Twin   float64 `json:"twin"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// ReasonCode is the stable name of a kind of reason.
type ReasonCode string

// The reasons that a run's own figures give.
const (
	TooFewRequests ReasonCode = "too-few-requests"
	StillInBreach  ReasonCode = "still-in-breach"
	TooManyFailed  ReasonCode = "too-many-failed"
	TooManyBad     ReasonCode = "too-many-bad"
	BreachTooLong  ReasonCode = "breach-too-long"
)

// The reasons that other runs give.
const (
	FailsAtLowEnd    ReasonCode = "fails-at-low-end"
	HotterThanSeen   ReasonCode = "hotter-than-seen"
	PassesAtHighEnd  ReasonCode = "passes-at-high-end"
	FailedThenPassed ReasonCode = "failed-then-passed"
	PassedBefore     ReasonCode = "passed-before"
	Unpredicted      ReasonCode = "unpredicted"
	TwinMissed       ReasonCode = "twin-missed"
	SpedUp           ReasonCode = "sped-up"
	NeedsTwin        ReasonCode = "needs-twin"
	AtTrueScale      ReasonCode = "at-true-scale"
	Disturbed        ReasonCode = "disturbed"
	StaleReadings    ReasonCode = "stale-readings"
)

// The ways in which the harness or its machine can make a trial or a run invalid.
const (
	GeneratorLate        ReasonCode = "generator-late"
	GeneratorStartedLate ReasonCode = "generator-started-late"
	GeneratorLost        ReasonCode = "generator-lost"
	OutOfSockets         ReasonCode = "out-of-sockets"
	CPUStolen            ReasonCode = "cpu-stolen"
	HostFull             ReasonCode = "host-full"
	HostCrowded          ReasonCode = "host-crowded"
	SpeedChanged         ReasonCode = "speed-changed"
)

// The reasons for a verdict on a scenario's expectation.
const (
	SaturatesBelow ReasonCode = "saturates-below"
	NoCapacity     ReasonCode = "no-capacity"
	CapacityAbove  ReasonCode = "capacity-above"
	CapacityBelow  ReasonCode = "capacity-below"
	CapacityUnsure ReasonCode = "capacity-unsure"
	NoLoads        ReasonCode = "no-loads"
	NoReaction     ReasonCode = "no-reaction"
	WorstReaction  ReasonCode = "worst-reaction"
	MostReversals  ReasonCode = "most-reversals"
)

// The problems of a config that need no run to be seen. Each is also the code of its finding.
const (
	// FixedCount has the name of a field that sets the fleet's size, and its count.
	FixedCount ReasonCode = "fixed-replica-count"
	// TwoAutoscalers and VerticalAutoscaler have the name of the other one.
	TwoAutoscalers     ReasonCode = "two-autoscalers"
	VerticalAutoscaler ReasonCode = "vertical-autoscaler"
	// ScalingOff has the name of the field that stops it from scaling out.
	ScalingOff ReasonCode = "scaling-switched-off"
	// ScalesOnSidecar has the name of the container, and OldRevision that of a revision that is sent traffic.
	ScalesOnSidecar ReasonCode = "scales-on-sidecar"
	OldRevision     ReasonCode = "traffic-on-old-revision"
	// UnreadVariables and UnreadValues have the names of the files, for Terraform and for Helm.
	UnreadVariables ReasonCode = "variables-not-read"
	UnreadValues    ReasonCode = "values-not-read"
	// MinLowered has seen the min that is in force, and the one that is written as its limit.
	MinLowered ReasonCode = "min-not-in-force"
	// NoRequest has the container, and the signal that it requests none of.
	NoRequest ReasonCode = "no-resource-request"
	// AveragedQuery and ActivationTooHigh have the name of a trigger, and the second its threshold as a count.
	AveragedQuery     ReasonCode = "query-divided-twice"
	ActivationTooHigh ReasonCode = "activation-too-high"
	// NotABacklog has the name of a trigger. Its Cause has what that counts as a name.
	NotABacklog ReasonCode = "not-a-backlog"
	// OverPartitions has seen a max, and the partitions as its limit.
	OverPartitions ReasonCode = "max-over-partitions"
)
