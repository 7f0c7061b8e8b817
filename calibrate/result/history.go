package result

import (
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// History is what production's recording shows by itself.
type History struct {
	// Source is its file's name, or its server's address. Queries are what that was asked, by column.
	Source  string            `json:"source"`
	Queries map[string]string `json:"queries,omitempty"`
	// Start is absent if it has only elapsed times. Gaps are within its Length.
	Start  time.Time     `json:"start,omitzero"`
	Length units.Seconds `json:"seconds"`
	Gaps   units.Seconds `json:"gapSeconds,omitzero"`

	MeanReplicas float64 `json:"meanReplicas"`
	// CPU is the fleet's mean use of what it requests.
	CPU units.Share `json:"cpuShare,omitzero"`
	// AtMax is the time for which the autoscaler wanted more than its max, and AtMin that spent at its min.
	AtMax units.Seconds `json:"atMaxSeconds,omitzero"`
	AtMin units.Seconds `json:"atMinSeconds,omitzero"`
	// Missed is the time in breaches longer than the SLO allows. It is absent without latency or errors.
	Missed *units.Seconds `json:"missedSloSeconds,omitempty"`
	// HasLatency is set if that shows late requests, and not only failed ones.
	HasLatency bool `json:"hasLatency,omitzero"`
	// Held is set if it is the only load, and today's settings met the SLO throughout it.
	Held bool `json:"heldByCurrent,omitzero"`
	// Flaps counts the times that the fleet grew again soon after it had shrunk.
	Flaps int `json:"flaps,omitzero"`
	// Running has the settings at its end, if they differ from the user's file.
	Running *model.RecordedSettings `json:"otherSettings,omitempty"`
	// Disagreement is set if it contradicts a measured profile.
	Disagreement *Disagreement `json:"disagreement,omitempty"`

	// CSV is set if it was read from a server, and goes into a file of its own.
	CSV []byte `json:"-"`
}

// Disagreement is production beside a load test.
type Disagreement struct {
	// CPU is what a replica uses in production at a Rate, and Measured what it used in the test.
	Rate     units.Rate  `json:"rps,omitzero"`
	CPU      units.Cores `json:"cpuCores,omitzero"`
	Measured units.Cores `json:"measuredCpuCores,omitzero"`
	// Limit is the rate from which production missed its SLO, if that is under the test's Capacity.
	Limit    units.Rate `json:"limitRps,omitzero"`
	Capacity units.Rate `json:"measuredCapacityRps,omitzero"`
}

// Backtest is the twin beside the real autoscaler, on the same traffic.
type Backtest struct {
	// ReplicaSecondsError is negative if the twin used less. MeanReplicaError is in replicas.
	ReplicaSecondsError units.Share `json:"replicaSecondsError"`
	MeanReplicaError    float64     `json:"meanReplicaError"`
	// FormulaError and FormulaReplicaError are the same for the highest count that the targets
	// call for within the scale-in window.
	FormulaError        units.Share `json:"formulaReplicaSecondsError"`
	FormulaReplicaError float64     `json:"formulaMeanReplicaError"`
	// The mean fleets are over the time that is judged. Low and High are the twin's 90% interval.
	Real float64 `json:"realMeanReplicas"`
	Twin float64 `json:"twinMeanReplicas"`
	Low  float64 `json:"twinMeanReplicasLow"`
	High float64 `json:"twinMeanReplicasHigh"`
	// Judged is that time, and Resizes counts the real fleet's in it.
	Judged  units.Seconds `json:"judgedSeconds"`
	Resizes int           `json:"resizes"`

	// Partings are the largest first.
	Partings []Parting `json:"partings,omitempty"`
	Changes  []Change  `json:"changes,omitempty"`
	// Timeline has each row that is judged. Fitted has those before it, on which the profile was fitted.
	Timeline []Counts `json:"timeline"`
	Fitted   []Counts `json:"fittedTimeline,omitempty"`
}

// Counts are the replicas at one row of a history.
type Counts struct {
	T    units.Seconds `json:"t"`
	Rate units.Rate    `json:"rps"`
	Real int           `json:"real"`
	Twin int           `json:"twin"`
	Low  int           `json:"low"`
	High int           `json:"high"`
}

// Parting is a stretch in which the two fleets were far apart.
type Parting struct {
	Start units.Seconds `json:"start"`
	End   units.Seconds `json:"end"`
	// Real and Twin are the counts where they were furthest.
	Real int `json:"real"`
	Twin int `json:"twin"`
	// OutOfBounds is set if the real one was outside min and max.
	OutOfBounds bool `json:"outOfBounds,omitzero"`
	// CPU is how much more production used than the profile has for its load, if that differs clearly.
	CPU units.Share `json:"cpuExcessShare,omitzero"`
}

// Change is one of the autoscaler's settings within a history.
type Change struct {
	T    units.Seconds          `json:"t"`
	From model.RecordedSettings `json:"from"`
	To   model.RecordedSettings `json:"to"`
	// Real is the mean fleet after it, and Without what the old settings would have kept on that traffic.
	Real    float64 `json:"realMeanReplicas"`
	Without float64 `json:"meanReplicasWithout"`
	// Saved is the share of CPU requests that it really saved, and Predicted what the twin says of that.
	Saved     units.Share `json:"savedShare"`
	Predicted units.Share `json:"predictedShare"`
}
