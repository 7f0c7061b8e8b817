// Package compare judges whether one side scales worse than another, with few false alarms.
package compare

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// A figure is worse when its change is beyond the tolerance and beyond chance. It is
// the same when even the bad end of its interval is within the tolerance.
const (
	// falseAlarms is the chance, over all the figures and all the looks at them, that
	// chance alone passes for a change.
	falseAlarms = 0.02
	// sure is the confidence with which "same" rules out a change beyond the tolerance.
	sure = 0.9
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
	// Pairs is how many it was taken from in turns.
	Pairs int
	// BaseAtLeast marks a side whose figure is only a lower bound, and so does NewAtLeast.
	BaseAtLeast, NewAtLeast bool
}

// Terms are what a comparison is judged by.
type Terms struct {
	Tolerance units.Share
	// Looks is how many times the samples may be judged as they grow.
	Looks int
}

func quantile(freedom, p float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: min(max(freedom, 1), 1000)}.Quantile(p)
}

// margins are how far the truth may be from the estimate, in logarithms: to rule a change
// out, and to rule one in among this many figures.
func (t Terms) margins(c Change, figures int) (out, in float64) {
	confidence := 1 - falseAlarms/float64(figures*max(1, t.Looks))
	return c.Error * quantile(c.Freedom, sure), math.Hypot(c.Error*quantile(c.Freedom, confidence), c.Unsteady*quantile(exact, confidence))
}

// Judge gives each change its outcome.
func (t Terms) Judge(changes []Change) (all []result.Compared) {
	for _, c := range changes {
		all = append(all, t.judge(c, len(changes)))
	}
	return all
}

func (t Terms) judge(c Change, figures int) result.Compared {
	row := result.Compared{Figure: c.Figure, Source: c.Source, Outcome: result.Unsettled}
	if c.Base == 0 || c.New == 0 {
		side := "the base"
		if c.Base > 0 {
			row.Base, side = rounded(c.Base), "the new side"
		} else if c.New > 0 {
			row.New = rounded(c.New)
		}
		row.Why = "there are no samples of it on " + side + ": measure it on both"
		return row
	}
	spread := math.Exp(c.Error * quantile(c.Freedom, 0.95))
	row.Base, row.New, row.Low, row.High = rounded(c.Base), rounded(c.New), rounded(c.New/spread), rounded(c.New*spread)

	share := max(float64(t.Tolerance), c.Slack/c.Base)
	harm, allowed := math.Log(c.New/c.Base), math.Log(1+share)
	if c.Figure.MoreIsBetter() {
		harm, allowed = -harm, -math.Log(1-min(share, 0.99))
	}
	const rounding = 1e-9
	out, in := t.margins(c, figures)
	switch {
	case harm > max(allowed, in)+rounding:
		row.Outcome = result.Worse
	case -harm > max(allowed, in)+rounding:
		row.Outcome = result.Better
	case harm+out <= allowed+rounding:
		row.Outcome = result.Same
	default:
		row.Why = t.remedy(c, harm, allowed, out, in)
	}
	if c.NewAtLeast && row.Outcome == result.Worse || c.BaseAtLeast && row.Outcome == result.Better {
		row.Outcome, row.Why = result.Unsettled, "only one side reached it: measure on a larger machine, or with a higher limits.maxReplicas"
	}
	return row
}

// remedy says what would settle a figure if its estimate stayed where it is.
func (t Terms) remedy(c Change, harm, allowed, out, in float64) string {
	narrower := out / (allowed - harm)
	if harm >= allowed {
		narrower = in / harm
	}
	const most = 50
	switch pairs := units.Ceil(float64(c.Pairs) * narrower * narrower); {
	case c.Pairs == 0:
		return "one measurement of each side is too rough: compare the two scenarios, so that they are measured in turns, or measure with more --effort"
	case pairs > most:
		return fmt.Sprintf("it is too near the tolerance of %s for %d pairs to settle: use a quieter machine, or another --tolerance", t.Tolerance, most)
	default:
		return fmt.Sprintf("about %d pairs would settle it: --pairs %[1]d", max(pairs, c.Pairs+2))
	}
}

func rounded(v float64) *float64 { return new(units.Round(v, 6)) }

func find(changes []Change, f result.Figure) Change {
	if i := slices.IndexFunc(changes, func(c Change) bool { return c.Figure == f && c.Base > 0 && c.New > 0 }); i >= 0 {
		return changes[i]
	}
	return Change{}
}
