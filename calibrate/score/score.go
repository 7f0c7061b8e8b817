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
	variant variant
	// needed is the replicas that the load asks for, and work the replica time that it takes at capacity.
	needed Counts
	work   units.Seconds
}

// New works out the load's demand.
func New(t Terms) *Scorer {
	// These limits keep a long trace quick to score, and still follow each of its minutes.
	const mostSteps, longestStep = 200_000, 20 * time.Second
	s := &Scorer{Terms: t, variant: variantOf(t.SLO)}
	end := t.Shape.Duration()
	step := min(max(resolution, (end/mostSteps).Round(resolution)), longestStep)
	demand := Demand(t.Shape, t.SLO)
	capacity := t.Profile.Capacity
	for at := time.Duration(0); at < end; at += step {
		rate := demand.Rate(at + step/2)
		s.needed = s.needed.then(at, units.Ceil(float64(rate/capacity.RPS)))
		s.work += units.Seconds(rate.Count(min(step, end-at)) / float64(capacity.RPS))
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
	by = t.Shape.PeakEnd()
	if len(t.Faults) > 0 && from >= by {
		by = t.Shape.Duration()
	}
	return from, by
}

// Ideal is the replica time of a fleet that always just meets demand.
func (s *Scorer) Ideal() units.Seconds { return s.variant.ideal(s) }

// Run fills in the figures of a run and its verdict.
func (s *Scorer) Run(r loop.Record) result.Run {
	all := loadgen.Merge(r.Windows)
	if r.Account != nil { // a job that was taken and never done has failed
		lost := min(r.Account.Lost, all.Good)
		all.Good -= lost
		all.Failed += lost
	}
	run := result.Run{
		Expect:      s.Expect,
		Faults:      s.Faults,
		Duration:    units.InSeconds(all.Length),
		Requests:    all.Offered,
		Bad:         all.BadShare(),
		Failed:      all.FailedShare(),
		Failures:    failures(all),
		Retried:     all.Retried,
		MostUnready: all.Unready,
		Sent:        r.Sampled,
		Decisions:   r.Decisions,
		Standby:     units.InSeconds(r.Standby),
		Dropped:     r.Dropped,
		StandIns:    r.StandIns,
		Simulated:   r.Simulated,
	}
	s.scoreSLO(&run, r.Windows, all)
	s.scoreFleet(&run, r.History, all)
	verdict.Decide(verdict.Evidence{Run: &run, SLO: s.SLO}).Record(&run)
	return run
}

// scoreSLO fills in a run's breaches, and whether it held and recovered. all is the sum of its windows.
func (s *Scorer) scoreSLO(run *result.Run, windows []loadgen.Window, all loadgen.Window) {
	whole := loadgen.Window{Offered: all.Offered, Good: all.Good, Failed: all.Failed, Unsent: all.Unsent}
	if s.Excerpt != nil {
		whole.Add(&s.Excerpt.Rest)
		run.WithRest = &result.Shares{Bad: whole.BadShare(), Failed: whole.FailedShare()}
	}
	_, deadline := s.Recovery()
	run.Recovered = true
	for _, b := range s.breaches(windows) {
		run.Breaches = append(run.Breaches, result.Breach{Start: units.InSeconds(b.start), End: units.InSeconds(b.end)})
		run.Breach += units.InSeconds(b.end - b.start)
		run.Longest = max(run.Longest, units.InSeconds(s.trueLength(b.end-b.start)))
		run.Recovered = run.Recovered && b.end < deadline
	}
	run.Held = s.SLO.Met(whole.BadShare(), whole.FailedShare()) && run.Longest <= s.SLO.MaxBreach
	// Failures too few for a breach can still be far too many for the SLO.
	if len(run.Breaches) == 0 {
		run.Recovered = run.Held
	}
}

// scoreFleet fills in how quickly and how closely the replicas followed demand, and what they cost.
func (s *Scorer) scoreFleet(run *result.Run, h loop.History, all loadgen.Window) {
	if parts, ok := reaction(h.Lives, s.Terms); ok {
		run.Reaction = new(parts.Total())
		run.ReactionParts = &parts
	}
	if took, ok := settling(h.Lives, s.Terms, s.needed.most()); ok {
		run.Settling = &took
	}
	end := all.Length
	needed := s.needed.before(end)
	desired := Desired(h.Lives).before(end)
	useful := census(h.Lives, s.useful, resolution).before(end)
	run.ReplicaSeconds = units.Seconds(desired.total(end))
	run.MostNeeded, run.MostDesired = needed.most(), desired.most()
	run.Reversals = max(0, desired.turns()-needed.turns())
	run.Elasticity = Elasticity(against(needed, useful, end))
	run.Jobs = s.variant.jobFigures(all, needed, desired, h.Account)
	for _, l := range h.Lives {
		if l.Replacement && l.Ordered >= 0 {
			run.Crashes++
		}
	}
}

// Unfinished reports whether a part of a load passed only because it ended during a breach.
func (s *Scorer) Unfinished(run result.Run) bool {
	if s.Excerpt == nil || run.Verdict != result.Passed || len(run.Breaches) == 0 {
		return false
	}
	const blip = 2 * SpanTime // a breach no longer than that is assumed to be about to end
	last := run.Breaches[len(run.Breaches)-1]
	return last.End >= run.Duration && (last.End-last.Start).Duration() > blip
}

// useful is when a replica starts to count. One that was there before the load
// was warmed then.
func (t Terms) useful(l loop.Life) time.Duration {
	if l.Ready < 0 {
		return l.Ready
	}
	return l.Ready + t.Profile.Warming().Duration()
}

// unsent is the cause under which the requests that the generator gave up on are listed.
const unsent = "not sent"

func failures(w loadgen.Window) (list []result.Failure) {
	for _, cause := range slices.Sorted(maps.Keys(w.Failures)) {
		list = append(list, result.Failure{Cause: cause, Count: w.Failures[cause]})
	}
	if w.Unsent > 0 {
		list = append(list, result.Failure{Cause: unsent, Count: w.Unsent})
	}
	slices.SortStableFunc(list, func(a, b result.Failure) int { return cmp.Compare(b.Count, a.Count) })
	return list
}
