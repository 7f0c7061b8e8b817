package result

import (
	"slices"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Prediction is the twin's account of a live run, made from the profile alone.
type Prediction struct {
	// Seeds is how many times the twin played it.
	Seeds int `json:"seeds"`
	// Verdict is the one that most of those had.
	Verdict Verdict `json:"verdict"`
	Errors  []Error `json:"errors"`
	// Miss says how the twin was further out than chance explains, and Parted is when
	// the two drew apart. They are absent when it was not.
	Miss     string         `json:"miss,omitzero"`
	Parted   *units.Seconds `json:"partedSeconds,omitempty"`
	Timeline []Predicted    `json:"timeline"`
}

// Missed reports whether any figure was further out than chance explains.
func (p *Prediction) Missed() bool { return slices.ContainsFunc(p.Errors, Error.Missed) }

// Gaps are those figures.
func (p *Prediction) Gaps() (all []model.Gap) {
	for _, e := range p.Errors {
		if e.Missed() {
			gap := model.Gap{Figure: string(e.Figure), Live: e.Live, Twin: e.Twin, Low: e.Low, High: e.High}
			all = append(all, gap)
		}
	}
	return all
}

// Error sets a live figure beside the twin's.
type Error struct {
	Figure Figure  `json:"figure"`
	Live   float64 `json:"live"`
	// Twin is the median of its seeds, and Low to High is what chance and the profile's uncertainty made of it.
	Twin float64 `json:"twin"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Allowed is the twin's stated error.
	Allowed float64 `json:"allowed"`
}

// Missed reports whether the stated error and chance together fall short of the gap.
// Times move in whole periods, so a gap of just the stated error is common.
func (e Error) Missed() bool {
	const digits = 4 // assumed: few enough that floating-point error cannot make such a gap a miss
	outside := max(e.Low-e.Live, e.Live-e.High)
	return units.Round(outside, digits) > units.Round(e.Allowed, digits)
}

// Predicted is the twin's median at one tick of a live run, and its range of ready replicas.
type Predicted struct {
	T       units.Seconds `json:"t"`
	Served  units.Rate    `json:"served"`
	Ready   int           `json:"ready"`
	Fewest  int           `json:"fewestReady"`
	Most    int           `json:"mostReady"`
	Latency units.Seconds `json:"latencySeconds,omitzero"`
}
