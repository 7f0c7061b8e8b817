// Package score is the one scorer: it turns the record of a run into its figures.
package score

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Terms are what a record is judged against.
type Terms struct {
	// Shape is the load as it was played.
	Shape   loadgen.Shape
	Expect  model.Expect
	SLO     model.SLO
	Profile model.Profile
	Faults  []model.Fault
	// Speed is that of the controller's clock: 1 in true time.
	Speed float64
	// Excerpt is set if Shape is only a part of a load.
	Excerpt *Excerpt
}

// Excerpt is what the verdict on a part of a load must know of the whole.
type Excerpt struct {
	// Rest has the requests outside it, which count towards the SLO too.
	Rest loadgen.Window
	// Deadline is the whole's for recovering, from the start of the part.
	Deadline time.Duration
}

// Scorer scores any number of runs of one load.
type Scorer struct {
	Terms
	needed Counts
	work   units.Seconds
}

// New works out the load's demand.
func New(t Terms) *Scorer {
	s, end := &Scorer{Terms: t}, t.Shape.Duration()
	step := min(max(grain, (end/200_000).Round(grain)), 20*time.Second)
	rates := Demand(t.Shape, t.SLO)
	for at := time.Duration(0); at < end; at += step {
		s.needed = s.needed.then(at, t.demand(rates.Rate(at+step/2)))
		s.work += units.Seconds(rates.Rate(at+step/2).Count(min(step, end-at)) / float64(t.Profile.Capacity.RPS))
	}
	return s
}

// Demand is the rate that a fleet must serve. A queue spreads a rise over the wait that it allows.
func Demand(s loadgen.Shape, slo model.SLO) loadgen.Shape {
	if buffer := slo.Buffer(); buffer > 0 {
		return loadgen.Averaged(s, buffer)
	}
	return s
}

// Recovery is when the last trouble starts or ends, and the moment by which a breach must
// be over: the end of the peak, or of the load where a fault outlasts the peak.
func (t Terms) Recovery() (from, by time.Duration) {
	from, _ = t.Shape.Rise()
	for _, f := range t.Faults {
		from = max(from, f.End().Duration())
	}
	if t.Excerpt != nil {
		return from, t.Excerpt.Deadline
	}
	if by = t.Shape.PeakEnd(); len(t.Faults) > 0 && from >= by {
		by = t.Shape.Duration()
	}
	return from, by
}

// Ideal is the replica time of a fleet that always just meets demand. Workers can
// take turns to, so for them it is that of the work alone.
func (s *Scorer) Ideal() units.Seconds {
	if s.SLO.Queue {
		return s.work
	}
	return units.Seconds(s.needed.total(s.Shape.Duration()))
}

// Run fills in the figures of a run and its verdict.
func (s *Scorer) Run(r loop.Record) result.Run {
	all := loadgen.Merge(r.Windows)
	if r.Account != nil { // a job that was taken and never done has failed
		lost := min(r.Account.Lost, all.Good)
		all.Good, all.Failed = all.Good-lost, all.Failed+lost
	}
	run := result.Run{
		Expect: s.Expect, Duration: units.InSeconds(all.Length), Requests: all.Offered, Sent: r.Sampled,
		Bad: all.BadShare(), Failed: all.FailedShare(), Failures: failures(all),
		Decisions: r.Decisions, Standby: units.InSeconds(r.Standby), Recovered: true,
		Retried: all.Retried, Dropped: r.Dropped, Faults: s.Faults,
		MostUnready: all.Unready, StandIns: r.StandIns, Simulated: r.Simulated,
	}
	whole := loadgen.Window{Offered: all.Offered, Good: all.Good, Failed: all.Failed, Unsent: all.Unsent}
	if s.Excerpt != nil {
		whole.Add(&s.Excerpt.Rest)
		run.WithRest = &result.Shares{Bad: whole.BadShare(), Failed: whole.FailedShare()}
	}
	_, deadline := s.Recovery()
	for _, b := range breaches(r.Windows, s.Terms) {
		run.Breaches = append(run.Breaches, result.Breach{Start: units.InSeconds(b.start), End: units.InSeconds(b.end)})
		run.Breach += units.InSeconds(b.end - b.start)
		run.Longest = max(run.Longest, units.InSeconds(s.trueLength(b.end-b.start)))
		run.Recovered = run.Recovered && b.end < deadline
	}
	// Failures too few for a breach can still be far too many for the SLO.
	if run.Held = s.SLO.Met(whole.BadShare(), whole.FailedShare()) && run.Longest <= s.SLO.MaxBreach; len(run.Breaches) == 0 {
		run.Recovered = run.Held
	}
	if parts, ok := reaction(r.Lives, s.Terms); ok {
		run.Reaction, run.ReactionParts = new(parts.Total()), &parts
	}
	if took, ok := settling(r.Lives, s.Terms, s.needed.most()); ok {
		run.Settling = &took
	}

	needed, desired := s.needed.before(all.Length), Desired(r.Lives).before(all.Length)
	run.ReplicaSeconds = units.Seconds(desired.total(all.Length))
	run.MostNeeded, run.MostDesired = needed.most(), desired.most()
	run.Reversals = max(0, desired.turns()-needed.turns())
	if s.SLO.Queue {
		swings := max(0, desired.swings()-needed.turns())
		run.Jobs = &result.Jobs{MostBacklog: all.Backlog, LongestWait: units.InSeconds(all.Longest), Swings: swings, Account: r.Account}
	}
	run.Elasticity = Elasticity(against(needed, census(r.Lives, s.useful, grain).before(all.Length), all.Length))
	for _, l := range r.Lives {
		if l.Replacement && l.Ordered >= 0 {
			run.Crashes++
		}
	}
	verdict.Decide(verdict.Evidence{Run: &run, SLO: s.SLO}).Record(&run)
	return run
}

// Unfinished reports whether a part of a load passed only because it ended during a breach.
func (s *Scorer) Unfinished(run result.Run) bool {
	if s.Excerpt == nil || run.Verdict != result.Passed || len(run.Breaches) == 0 {
		return false
	}
	last := run.Breaches[len(run.Breaches)-1]
	return last.End >= run.Duration && (last.End-last.Start).Duration() > 2*SpanTime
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
