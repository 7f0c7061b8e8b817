package rehearse

import (
	"cmp"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// These divide the budget, and are assumed. The plays that matter less get only a half of it, and
// the optional ones a third. A load that takes up to a quarter is played whole.
const (
	forTheRest  = 2
	forOptional = 3
	forAWhole   = 4
)

// usuallyFilled is the most of the budget that real plays were seen to fill, as few fit it exactly.
const usuallyFilled = 0.85

// within takes the judged config's two tightest plays and each other config's tightest while they fit
// the budget, then the rest and the optional ones within their parts of it.
// A load that only a live run can judge always gets one.
func (pl Planner) within(byConfig [][]Play) (chosen []Play) {
	if pl.Speed > 0 {
		return slices.Concat(byConfig...)
	}
	var needed, first, rest, optional []Play
	for i, plays := range byConfig {
		slices.SortStableFunc(plays, byWorth)
		judged := i == 0
		for rank, p := range plays {
			firstOfLoad := rank == slices.IndexFunc(plays, func(other Play) bool { return other.Load == p.Load })
			switch {
			case judged && (rank == 0 || p.unmodelled && firstOfLoad):
				needed = append(needed, p)
			case rank == 0, judged && rank == 1 && !p.optional:
				first = append(first, p)
			case p.optional:
				optional = append(optional, p)
			default:
				rest = append(rest, p)
			}
		}
	}
	var total time.Duration
	take := func(plays []Play, budget time.Duration) {
		for _, p := range plays {
			if total+p.Length <= budget {
				chosen = append(chosen, p)
				total += p.Length
			}
		}
	}
	take(needed, loop.Never)
	take(first, pl.Budget)
	take(rest, pl.Budget/forTheRest)
	take(optional, pl.Budget/forOptional)
	return chosen
}

// byWorth puts a surge first, since it is what sets the target, and then the tighter.
func byWorth(a, b Play) int {
	rank := func(p Play) int {
		switch {
		case p.optional:
			return 2
		case p.Moment != nil && p.Moment.Kind == result.AtSurge:
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.tightness, a.tightness))
}

// Roughly is how many plays there will be and their time, before a profile is known.
func (pl Planner) Roughly(loads []spec.Load, configs int, startup time.Duration) (plays int, total time.Duration) {
	traits := pl.Spec.Autoscaler.Base.Traits()
	moment := max(leadIn+traits.Detection+startup+leadOut, pl.shortest(model.Hold))
	var guesses []Play
	for _, l := range loads {
		whole := Play{Length: l.Shape.Duration()}
		if pl.Speed > 0 {
			whole.Length = units.Times(whole.Length, 1/pl.Speed)
		}
		if pl.Speed > 0 || pl.short(whole) {
			guesses = append(guesses, whole)
			continue
		}
		guesses = append(guesses, Play{Length: min(moment, pl.Budget)})
		guesses = append(guesses, Play{Length: leadIn + traits.Period + leadOut, optional: true})
	}
	byConfig := slices.Repeat([][]Play{guesses}, configs)
	for _, p := range pl.within(byConfig) {
		plays++
		total += p.Length
	}
	if pl.Speed > 0 {
		return plays, total
	}
	return plays, min(total, units.Times(pl.Budget, usuallyFilled))
}

// short reports whether a load is played whole for being no longer than a moment.
func (pl Planner) short(p Play) bool { return p.Length <= pl.Budget/forAWhole }
