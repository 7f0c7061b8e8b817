package result

import (
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Conditions are what the twin needs beside the profile, so that a result can be
// simulated again without its scenario.
type Conditions struct {
	Loads []Load `json:"loads"`
	// MadeUp is set if those are the default ones.
	MadeUp bool `json:"defaultLoads,omitzero"`

	Timeout units.Seconds `json:"timeoutSeconds"`
	Surge   units.Share   `json:"surge"`
	Even    bool          `json:"evenArrivals,omitzero"`

	// Connections is set if clients keep theirs, and Balance then says how they are spread.
	Connections model.Clients `json:"connections,omitzero"`
	Balance     model.Balance `json:"balance,omitzero"`

	MinReplicas int `json:"minReplicas"`
	MaxReplicas int `json:"maxReplicas,omitzero"`
	// Current is the scenario's own autoscaler, and Platform its kind even if there is none.
	Platform Platform    `json:"platform"`
	Current  *Autoscaler `json:"current,omitempty"`
	Supply   Supply      `json:"supply"`
	Expect   Expected    `json:"expect,omitzero"`

	Checks model.HealthChecks `json:"healthChecks,omitzero"`
}

// Autoscaler is a config in the shared terms, and in its platform's unless it is the built-in one.
type Autoscaler struct {
	Settings
	File *File `json:"file,omitempty"`
}

// Supply is what stands between ordering a replica and its being seen to be ready.
type Supply struct {
	Provisioning units.Seconds `json:"provisioningSeconds"`
	ProbeDelay   units.Seconds `json:"probeDelaySeconds,omitzero"`
	ProbePeriod  units.Seconds `json:"probePeriodSeconds,omitzero"`
	SparePods    int           `json:"sparePods,omitzero"`
	NodePods     int           `json:"nodePods,omitzero"`
	NodeDelay    units.Seconds `json:"nodeDelaySeconds,omitzero"`
}

// Load has absolute rates, and one of the three shapes.
type Load struct {
	Name     string    `json:"name"`
	Expect   Expect    `json:"expect"`
	Everyday bool      `json:"everyday,omitzero"`
	Start    time.Time `json:"start"`
	Faults   []Fault   `json:"faults,omitempty"`
	Retry    Retry     `json:"retry,omitzero"`

	Ramps []Ramp `json:"ramps,omitempty"`
	// Wave runs from the trough to the crest and back in its time.
	Wave *Ramp `json:"wave,omitempty"`
	// Rates are the means of the steps of a trace.
	Step  units.Seconds `json:"stepSeconds,omitzero"`
	Rates []units.Rate  `json:"rates,omitempty"`
}

// Ramp is two rates and a time.
type Ramp struct {
	From units.Rate    `json:"from"`
	To   units.Rate    `json:"to"`
	For  units.Seconds `json:"seconds"`
	// Batch is the part of the rate that comes as an exact number of jobs.
	Batch units.Rate `json:"batch,omitzero"`
}

// Expectation is one of those, and how it turned out.
type Expectation struct {
	Figure  Figure        `json:"figure"`
	Limit   float64       `json:"limit"`
	Verdict Verdict       `json:"verdict"`
	Reason  *model.Reason `json:"reason,omitempty"`
	Why     string        `json:"why"`
}

// Name says what was expected.
func (e Expectation) Name() string {
	side := " at most "
	if e.Figure == Capacity {
		side = " at least "
	}
	return e.Figure.Name() + side + e.Figure.Format(e.Limit)
}
