// Package score is the one scorer: it turns the record of a run into its figures.
package score

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Terms are what a record is judged against.
type Terms struct {
	// Shape is the load as it was played.
	Shape   loadgen.Shape
	SLO     profile.SLO
	Profile profile.Profile
	// Speed is that of the controller's clock: 1 in true time.
	Speed float64
}

// Run fills in the figures of a run, but not its name or its verdict.
func Run(r loop.Record, t Terms) result.Run {
	all := loadgen.Merge(r.Windows)
	run := result.Run{
		Duration: units.InSeconds(all.Length), Requests: all.Offered,
		Bad: all.BadShare(), Failed: all.FailedShare(), Failures: failures(all),
		Timeline: timeline(r, t), Decisions: r.Decisions, Standby: units.InSeconds(r.Standby),
		Held: t.SLO.Met(all.BadShare(), all.FailedShare()), Recovered: true,
	}
	for _, b := range breaches(r.Windows, t) {
		run.Breaches = append(run.Breaches, result.Span{Start: units.InSeconds(b.start), End: units.InSeconds(b.end)})
		run.Breach += units.InSeconds(b.end - b.start)
		run.Held = run.Held && t.trueLength(b.end-b.start) <= t.SLO.MaxBreach.Duration()
		run.Recovered = run.Recovered && b.end < t.Shape.PeakEnd()
	}
	// Failures too few for a breach can still be far too many for the SLO.
	if len(run.Breaches) == 0 {
		run.Recovered = run.Held
	}
	if parts, ok := reaction(r.Lives, t); ok {
		run.Reaction, run.ReactionParts = new(parts.Total()), &parts
	}
	if took, ok := settling(r.Lives, t); ok {
		run.Settling = &took
	}

	var needed, desired []int
	var steps []Step
	for i, tick := range run.Timeline {
		needed, desired = append(needed, tick.Needed), append(desired, tick.Desired)
		steps = append(steps, Step{r.Windows[i].Length, tick.Needed, tick.Useful})
		run.ReplicaSeconds += units.Seconds(tick.Desired) * units.InSeconds(r.Windows[i].Length)
	}
	run.Reversals = max(0, turns(desired)-turns(needed))
	run.Elasticity = Elasticity(steps)
	for _, l := range r.Lives {
		if l.Replacement && l.Ordered >= 0 {
			run.Crashes++
		}
	}
	return run
}

func (t Terms) demand(rate units.Rate) int { return units.Ceil(float64(rate / t.Profile.Capacity.RPS)) }

// useful is when a replica starts to count. One that was there before the load
// was warmed then.
func (t Terms) useful(l loop.Life) time.Duration {
	if l.Ready < 0 {
		return l.Ready
	}
	return l.Ready + t.Profile.Warming().Duration()
}

func timeline(r loop.Record, t Terms) (ticks []result.Tick) {
	for _, w := range r.Windows {
		middle := w.Start + w.Length/2
		tick := result.Tick{
			T: units.InSeconds(w.Start), Offered: w.OfferedRate(), Served: w.ServedRate(),
			Needed:  t.demand(t.Shape.Rate(middle)),
			Desired: count(r.Lives, middle, func(l loop.Life) time.Duration { return l.Ordered }),
			Ready:   count(r.Lives, middle, func(l loop.Life) time.Duration { return l.Ready }),
			Useful:  count(r.Lives, middle, t.useful),
		}
		if w.Offered > 0 {
			tick.Latency, tick.Bad = units.InSeconds(w.Latency(t.SLO.Quantile())), new(w.BadShare())
		}
		ticks = append(ticks, tick)
	}
	return ticks
}

// count is how many replicas have reached a moment of their life, and not left.
func count(lives []loop.Life, now time.Duration, moment func(loop.Life) time.Duration) (n int) {
	for _, l := range lives {
		if moment(l) <= now && now < l.Left {
			n++
		}
	}
	return n
}

// turns counts the changes of direction.
func turns(counts []int) (n int) {
	direction := 0
	for i := 1; i < len(counts); i++ {
		if d := cmp.Compare(counts[i], counts[i-1]); d != 0 {
			if d == -direction {
				n++
			}
			direction = d
		}
	}
	return n
}

func failures(w loadgen.Window) (list []result.Failure) {
	for _, cause := range slices.Sorted(maps.Keys(w.Failures)) {
		list = append(list, result.Failure{Cause: cause, Count: w.Failures[cause]})
	}
	if w.Unsent > 0 {
		list = append(list, result.Failure{Cause: "not sent", Count: w.Unsent})
	}
	slices.SortStableFunc(list, func(a, b result.Failure) int { return cmp.Compare(b.Count, a.Count) })
	return list
}
