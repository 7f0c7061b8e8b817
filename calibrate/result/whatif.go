package result

import "github.com/setpoint/setpoint/internal/model"

// Question is a what-if. What it leaves out is as recommended.
type Question struct {
	Load     string
	Platform Platform
	Signal   model.Signal
	// From is the config that the dials change.
	From  Config
	Dials map[string]float64
}

// Answer is a what-if on the twin, and the further ones that can be asked.
type Answer struct {
	Name string    `json:"name"`
	SLO  model.SLO `json:"slo"`
	// Objective, Advice and Settings are in words.
	Objective string `json:"objective"`
	Advice    string `json:"advice"`
	Settings  string `json:"settings"`

	Load      string         `json:"load"`
	Platform  Platform       `json:"platform"`
	Signal    model.Signal   `json:"signal"`
	Loads     []string       `json:"loads"`
	Platforms []Platform     `json:"platforms"`
	Signals   []model.Signal `json:"signals"`
	Dials     []Dial         `json:"dials"`
	// Thrash is the query of a question that makes the fleet oscillate.
	Thrash string `json:"thrash"`

	// HasToday is set if a question can start from today's settings.
	HasToday bool `json:"hasToday"`

	// Tried is the load that was asked for. Desired and Ready are its fleet at each change, as seconds and replicas.
	Tried   Run          `json:"tried"`
	Desired [][2]float64 `json:"desired"`
	Ready   [][2]float64 `json:"ready"`
	// Thrashes is set if that fleet earns the finding of oscillation.
	Thrashes     bool    `json:"thrashes"`
	MeanReplicas float64 `json:"meanReplicas"`
	// Test is the verdict of the test that a report gives each of its rows, and Outcome has both in words.
	Test    Verdict `json:"test"`
	Outcome string  `json:"outcome"`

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
	// Cure is set if moving it would calm a fleet that thrashes.
	Cure *Cure `json:"cure,omitempty"`
}

// Cure is a dial's value that was simulated, and what came of it in words.
type Cure struct {
	Value float64 `json:"value"`
	Why   string  `json:"why"`
}
