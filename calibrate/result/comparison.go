package result

import (
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Comparison is the content of comparison.json.
type Comparison struct {
	Version int `json:"version"`
	// Base and New are as they were named on the command line.
	Base      string      `json:"base"`
	New       string      `json:"new"`
	Seed      uint64      `json:"seed"`
	Tolerance units.Share `json:"tolerance"`
	// Pairs is how many times the two were measured in turns.
	Pairs   int     `json:"pairs,omitzero"`
	Outcome Outcome `json:"outcome"`
	// Unlike says why the two cannot be held against each other.
	Unlike       string        `json:"unlike,omitzero"`
	Figures      []Compared    `json:"figures"`
	Expectations []Expectation `json:"expectations,omitempty"`
	Notes        []string      `json:"notes,omitempty"`
}

// Outcome is how the new side stands to the base.
type Outcome string

// The outcomes. Same means no worse than the tolerance, and not clearly better by it.
const (
	Better    Outcome = "better"
	Same      Outcome = "same"
	Worse     Outcome = "worse"
	Unsettled Outcome = "inconclusive"
)

// Compared is one figure on both sides.
type Compared struct {
	Figure Figure       `json:"figure"`
	Load   string       `json:"load,omitzero"`
	Source model.Source `json:"source"`
	// Base and New are absent where a side has no samples.
	Base *float64 `json:"base,omitempty"`
	New  *float64 `json:"new,omitempty"`
	// Low to High is the 90% interval of New, taking Base as it is.
	Low     *float64 `json:"low,omitempty"`
	High    *float64 `json:"high,omitempty"`
	Outcome Outcome  `json:"outcome"`
	// Why says what would settle an inconclusive one.
	Why string `json:"why,omitzero"`
}

// Name is unique in a comparison.
func (c Compared) Name() string {
	if c.Load == "" {
		return c.Figure.Name()
	}
	return c.Load + ": " + c.Figure.Name()
}

// Change is how far New is from Base, as a share of Base. There is none if a side is missing
// or Base is zero, nor for a count of reversals or a share of passes.
func (c Compared) Change() (share float64, ok bool) {
	if c.Base == nil || c.New == nil || *c.Base <= 0 || c.Figure == Passes || c.Figure == Reversals {
		return 0, false
	}
	return c.changeTo(*c.New), true
}

// ChangeInterval is the 90% interval of Change, where it has one of any width.
func (c Compared) ChangeInterval() (low, high float64, ok bool) {
	_, changes := c.Change()
	if !changes || c.Low == nil || c.High == nil || *c.Low >= *c.High {
		return 0, 0, false
	}
	return c.changeTo(*c.Low), c.changeTo(*c.High), true
}

func (c Compared) changeTo(value float64) float64 { return value / *c.Base - 1 }

// Conclude sets the outcome. A regression outweighs doubt, and no figures are never a pass.
func (c *Comparison) Conclude() {
	has := map[Outcome]bool{}
	for _, f := range c.Figures {
		has[f.Outcome] = true
	}
	for _, e := range c.Expectations {
		has[e.Verdict.Outcome()] = true
	}
	switch {
	case has[Worse]:
		c.Outcome = Worse
	case has[Unsettled] || len(c.Figures) == 0 || c.Unlike != "":
		c.Outcome = Unsettled
	case has[Better]:
		c.Outcome = Better
	default:
		c.Outcome = Same
	}
}

// Outcome is what a verdict comes to in a comparison.
func (v Verdict) Outcome() Outcome {
	switch v {
	case Passed:
		return Same
	case Failed:
		return Worse
	case Inconclusive:
		return Unsettled
	}
	return ""
}

// JSON is the content of the comparison's file.
func (c Comparison) JSON() ([]byte, error) {
	c.Figures = append([]Compared{}, c.Figures...)
	return fileJSON(c)
}
