package result

import (
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Inspected is what was read from an autoscaler's config.
type Inspected struct {
	Platform Platform `json:"platform"`
	Workload string   `json:"workload,omitzero"`
	// Min is absent when the bounds are in some other file, and Max also when there is none.
	Min     *int              `json:"min,omitempty"`
	Max     int               `json:"max,omitzero"`
	Signals []InspectedSignal `json:"signals"`

	Warmup        *units.Seconds `json:"warmupSeconds,omitempty"`
	ScaleInWindow *units.Seconds `json:"scaleInWindowSeconds,omitempty"`
	Detection     units.Seconds  `json:"detectionSeconds"`
	Predictive    bool           `json:"predictive,omitzero"`
	WarmPool      int            `json:"warmPool,omitzero"`
	CPURequest    units.Cores    `json:"cpuRequestCores,omitzero"`
	ProbeDelay    units.Seconds  `json:"probeDelaySeconds,omitzero"`
	ProbePeriod   units.Seconds  `json:"probePeriodSeconds,omitzero"`

	NoScaleIn bool `json:"noScaleIn,omitzero"`
	// Rules describes the schedules, steps and limits that are modelled too.
	Rules       []string     `json:"rules,omitempty"`
	Unmodelled  []string     `json:"unmodelled,omitempty"`
	Findings    []Finding    `json:"findings,omitempty"`
	Assumptions []Assumption `json:"assumptions,omitempty"`
	// Notes say what was taken for granted in reading it.
	Notes []string `json:"notes,omitempty"`
}

// InspectedSignal is one thing that a config scales on. If it is not modelled, its
// signal is the metric's name and its target is as written. Steps have no target.
type InspectedSignal struct {
	Signal   model.Signal `json:"signal"`
	Target   float64      `json:"target,omitzero"`
	Metric   string       `json:"metric"`
	Written  float64      `json:"written,omitzero"`
	Modelled bool         `json:"modelled"`
	// Custom marks one that a scenario can map to a signal.
	Custom bool `json:"-"`
}

// InspectedTrace is what was read from a traffic export.
type InspectedTrace struct {
	Step units.Seconds `json:"stepSeconds"`
	Peak units.Rate    `json:"peakRps"`
	// Mean leaves out the gaps that were bridged.
	Mean   units.Rate `json:"meanRps"`
	PeakAt time.Time  `json:"peakAt"`
	Start  time.Time  `json:"start"`
	End    time.Time  `json:"end"`
	// ZoneAssumed marks times that had no zone and were taken as UTC.
	ZoneAssumed bool `json:"zoneAssumed,omitzero"`

	// Series is absent when each row is a request. Values then counts those.
	Series string `json:"series,omitzero"`
	Values int    `json:"values"`
	Unit   string `json:"unit"`
	// Evidence is what in the file shows the unit. Without it, the unit is the one given.
	Evidence string `json:"unitShownBy,omitzero"`

	Gaps    int           `json:"gaps"`
	Missing units.Seconds `json:"gapSeconds"`
	Notes   []string      `json:"notes,omitempty"`
}

// Assumption is a parameter of a platform's model that its config does not give.
type Assumption struct {
	// Key sets it, under autoscaler.assume.
	Key   string `json:"key"`
	What  string `json:"what"`
	Value string `json:"value"`
}
