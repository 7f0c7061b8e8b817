// Package compare judges whether one side scales worse than another, with few false alarms.
package compare

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// A figure is worse when its change is beyond the tolerance and beyond chance. It is
// the same when even the bad end of its interval is within the tolerance.
// Both of these are stated limits, which docs/method/comparing.md promises.
const (
	// falseAlarms is the chance, over all the figures and all the looks at them, that
	// chance alone passes for a change.
	falseAlarms = 0.02
	// sure is the confidence with which "same" rules out a change beyond the tolerance.
	sure = 0.9
)

// Changes that are assumed to be too small to matter to an autoscaler.
const (
	startupSlack = 0.5  // seconds
	cpuSlack     = 0.01 // cores, at saturation
)

// Change is how a figure of the profile moved.
type Change struct {
	Figure result.Figure
	Source model.Source
	// Base is zero if that side has no samples, and so is New.
	Base, New float64
	// Error is the standard error of the logarithm of New over Base, on Freedom degrees.
	Error, Freedom float64
	// Unsteady is a further error, from a machine that was seen to wander, which a change must stand out from.
	Unsteady float64
	// Slack is a change too small to matter, whatever share it is.
	Slack float64
	// Pairs is how many it was taken from in turns, and Took how long all the turns lasted.
	Pairs int
	Took  time.Duration
	// BaseAtLeast marks a side whose figure is only a lower bound, and so does NewAtLeast.
	BaseAtLeast, NewAtLeast bool
}

// Terms are what a comparison is judged by.
type Terms struct {
	Tolerance units.Share
}

// exact is the degrees of freedom of an error that is known rather than estimated.
var exact = math.Inf(1)

// studentT is a quantile of Student's t.
func studentT(freedom, p float64) float64 {
	const nearlyNormal = 1000 // a limit, which keeps the degrees of freedom finite
	return distuv.StudentsT{Sigma: 1, Nu: min(max(freedom, 1), nearlyNormal)}.Quantile(p)
}

// margins are how far the truth may be from the estimate, in logarithms.
type margins struct {
	// ruleOut is for saying that a figure is the same, and ruleIn for saying that it has changed.
	ruleOut, ruleIn float64
}

// margins are those of one change among a number of figures.
func (t Terms) margins(c Change, figures int) margins {
	chances := figures
	if c.Pairs > 0 {
		chances *= looksAsOne
	}
	confidence := 1 - falseAlarms/float64(chances)
	return margins{
		ruleOut: c.Error * studentT(c.Freedom, sure),
		ruleIn:  math.Hypot(c.byChance(confidence), c.Unsteady*studentT(exact, confidence)),
	}
}

// byChance is the largest change that chance makes. A few pairs say so little of their own scatter that even a
// doubling would be in doubt, so what they show is also pooled with what a busy machine is known to do.
func (c Change) byChance(confidence float64) float64 {
	const busyScatter, busyFreedom = 0.15, 6 // assumed, for one pair
	own := c.Error * studentT(c.Freedom, confidence)
	if c.Pairs == 0 {
		return own
	}
	busy := busyScatter * busyScatter / float64(c.Pairs)
	variance := stat.Mean([]float64{busy, c.Error * c.Error}, []float64{busyFreedom, c.Freedom})
	return min(own, math.Sqrt(variance)*studentT(busyFreedom+c.Freedom, confidence))
}

// Judge gives each change its outcome.
func (t Terms) Judge(changes []Change) (all []result.Compared) {
	for _, c := range changes {
		all = append(all, t.judge(c, len(changes)))
	}
	return all
}

func (t Terms) judge(c Change, figures int) result.Compared {
	if c.Base == 0 || c.New == 0 {
		return oneSided(c)
	}
	const upperEnd = 0.95 // derived: that of a 90% interval
	spread := math.Exp(c.Error * studentT(c.Freedom, upperEnd))
	row := result.Compared{
		Figure: c.Figure, Source: c.Source,
		Base: rounded(c.Base), New: rounded(c.New), Low: rounded(c.New / spread), High: rounded(c.New * spread),
	}
	h := t.harmOf(c, figures)
	row.Outcome = h.outcome()
	switch {
	case row.Outcome == result.Unsettled:
		row.Why = t.remedy(c, h)
	case row.Outcome == result.Worse && c.NewAtLeast, row.Outcome == result.Better && c.BaseAtLeast:
		row.Outcome = result.Unsettled
		row.Why = text.ChangeOfLowerBound()
	}
	return row
}

// oneSided is the row of a figure that a side has no samples of.
func oneSided(c Change) result.Compared {
	row := result.Compared{Figure: c.Figure, Source: c.Source, Outcome: result.Unsettled}
	if c.Base > 0 {
		row.Base = rounded(c.Base)
		row.Why = text.ChangeLacksNew()
		return row
	}
	if c.New > 0 {
		row.New = rounded(c.New)
	}
	row.Why = text.ChangeLacksBase()
	return row
}

// harm is how far a figure moved the wrong way, beside what it is held to. All are in logarithms.
type harm struct {
	size, allowed float64
	margins
}

func (t Terms) harmOf(c Change, figures int) harm {
	const mostLoss = 0.99 // a limit, since the loss of all has no logarithm
	share := max(float64(t.Tolerance), c.Slack/c.Base)
	h := harm{size: math.Log(c.New / c.Base), allowed: math.Log(1 + share), margins: t.margins(c, figures)}
	if c.Figure.MoreIsBetter() {
		h.size = -h.size
		h.allowed = -math.Log(1 - min(share, mostLoss))
	}
	return h
}

func (h harm) outcome() result.Outcome {
	const rounding = 1e-9 // so that a change of exactly the tolerance is within it
	beyond := max(h.allowed, h.ruleIn) + rounding
	switch {
	case h.size > beyond:
		return result.Worse
	case -h.size > beyond:
		return result.Better
	case h.size+h.ruleOut <= h.allowed+rounding:
		return result.Same
	}
	return result.Unsettled
}

// remedy says what would settle a figure if its estimate stayed where it is.
func (t Terms) remedy(c Change, h harm) string {
	const longest = 30 * time.Minute // a limit on what is worth suggesting
	if c.Pairs == 0 {
		return text.ChangeNeedsTurns()
	}
	narrower := h.ruleOut / (h.allowed - h.size)
	if h.size >= h.allowed {
		narrower = h.ruleIn / h.size
	}
	// An error falls as the square root of the time.
	minutes := c.Took.Minutes() * narrower * narrower
	if minutes > longest.Minutes() {
		return text.ChangeNearTolerance(t.Tolerance, longest)
	}
	return text.ChangeNeedsTime(units.Ceil(max(minutes, c.Took.Minutes()+1)))
}

func rounded(v float64) *float64 { return new(units.Round(v, 6)) }

// withSamples drops the figures that neither side has.
func withSamples(changes []Change) []Change {
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Base == 0 && c.New == 0 })
}
