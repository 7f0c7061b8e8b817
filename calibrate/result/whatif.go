package result

import "github.com/setpoint/setpoint/internal/model"

// Question is a what-if. What it leaves out is as recommended.
type Question struct {
	Load     string
	Platform Platform
	Signal   model.Signal
	Dials    map[string]float64
}

// Answer is a what-if on the twin, and the further ones that can be asked.
type Answer struct {
	Name string    `json:"name"`
	SLO  model.SLO `json:"slo"`

	Load      string         `json:"load"`
	Platform  Platform       `json:"platform"`
	Signal    model.Signal   `json:"signal"`
	Loads     []string       `json:"loads"`
	Platforms []Platform     `json:"platforms"`
	Signals   []model.Signal `json:"signals"`
	Dials     []Dial         `json:"dials"`
	// Thrash is the query of a question that makes the fleet oscillate.
	Thrash string `json:"thrash"`

	// Tried and Recommended face the same load, spike and start-up.
	Tried       Run `json:"tried"`
	Recommended Run `json:"recommended"`
	// Each is set if that fleet earns the finding of oscillation.
	TriedOscillates       bool `json:"triedOscillates"`
	RecommendedOscillates bool `json:"recommendedOscillates"`

	Config File     `json:"config"`
	Notes  []string `json:"notes,omitempty"`
}

// Dial is a number that can be moved.
type Dial struct {
	Key   string  `json:"key"`
	Label string  `json:"label"`
	Unit  string  `json:"unit"`
	Value float64 `json:"value"`
	Least float64 `json:"least"`
	Most  float64 `json:"most"`
	Step  float64 `json:"step"`
	// On, if set, makes it a switch: off at zero, and at this when it is switched on.
	On float64 `json:"on,omitzero"`
	// Under names the switch without which it does nothing.
	Under string `json:"under,omitzero"`
}
