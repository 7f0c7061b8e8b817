package rehearse

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// A moment starts a span before its trouble, and ends two after the twin has it over.
const (
	before = score.SpanTime
	after  = 2 * score.SpanTime
)

// longestLead bounds the part of a trace that is searched, and simulated before each moment.
const longestLead = 7 * 24 * time.Hour

// event is a time of a load at which a fleet may fall short.
type event struct {
	kind      result.MomentKind
	at, until time.Duration
	optional  bool
}

// plays are the whole of a load if it is short or asked for whole, and otherwise its moments.
func (pl Planner) plays(ctx context.Context, f fitted) (all []Play, err error) {
	whole := pl.Speed > 0 || pl.short(f.Play)
	if whole {
		play, err := pl.tried(ctx, f, f.Play)
		if err != nil {
			return nil, err
		}
		all = append(all, play)
	} else {
		f = f.busiest(pl.Seed)
		if all, err = pl.moments(ctx, f); err != nil {
			return nil, err
		}
	}
	if pl.Speed > 0 || !f.load.Everyday || f.Spec.Surge == 0 {
		return all, nil
	}
	surge, err := pl.surge(ctx, f)
	return append(all, surge), err
}

// busiest keeps a long trace to the week around its peak.
func (f fitted) busiest(seed uint64) fitted {
	start := f.load.Start
	f.load = f.load.Busiest(longestLead)
	f.skipped = f.load.Start.Sub(start)
	lead := f.sim.Trial(f.load, f.load.Begin(), f.Lead.Config, seed)
	lead.Most = f.Lead.Most
	lead.Replicas = min(lead.Replicas, lead.Most)
	f.Lead = lead
	return f
}

func (pl Planner) moments(ctx context.Context, f fitted) (all []Play, err error) {
	record, err := f.sim.Play(ctx, f.Lead)
	if err != nil {
		return nil, err
	}
	_, deadline := f.sim.Scorer(f.load).Recovery()
	for _, e := range events(f, record) {
		play, err := pl.around(ctx, f, f.Play, e)
		if err != nil {
			return nil, err
		}
		from := play.Moment.At.Duration()
		play.excerpt.Rest = f.rest(record.Windows, from, from+play.Length)
		play.excerpt.Deadline = deadline - from
		play.Moment.At += units.InSeconds(f.skipped)
		all = append(all, play)
	}
	return all, nil
}

// events lists a load's rise or its steepest climb, its faults, its peak and a scale-in. Beside a
// surge, an everyday load's own are optional, unless the twin has a breach there.
func events(f fitted, record loop.Record) (all []event) {
	shape := f.load.Shape
	at, sharp := shape.Rise()
	surged := f.load.Everyday && f.Spec.Surge > 0
	breaches := f.sim.Scorer(f.load).Run(record).Breaches
	switch {
	case sharp:
		all = append(all, event{kind: result.AtRise, at: at, until: at})
	case len(breaches) > 0 && len(f.load.Faults) == 0:
		longest := slices.MaxFunc(breaches, func(a, b result.Breach) int { return cmp.Compare(a.End-a.Start, b.End-b.Start) })
		all = append(all, event{kind: result.AtClimb, at: longest.Start.Duration(), until: longest.Start.Duration()})
	default:
		if at, climbs := steepest(f); climbs {
			all = append(all, event{kind: result.AtClimb, at: at, until: at, optional: surged})
		}
	}
	for _, fault := range f.load.Faults {
		all = append(all, event{kind: result.AtFault, at: fault.At.Duration(), until: fault.End().Duration()})
	}
	if !sharp {
		peak := min(loadgen.PeakTime(shape), max(0, shape.Duration()-time.Minute))
		all = append(all, event{kind: result.AtPeak, at: peak, until: peak, optional: surged || len(all) > 0})
	}
	left := loop.Never
	for _, l := range record.Lives {
		if l.Left > shape.PeakEnd() {
			left = min(left, l.Left)
		}
	}
	if left < shape.Duration()-after {
		all = append(all, event{kind: result.AtScaleIn, at: left, until: left, optional: true})
	}
	return all
}

// steepest is when a load grows by the largest factor in the time that it takes to notice.
func steepest(f fitted) (at time.Duration, climbs bool) {
	const samples = 10_000
	shape, ahead := f.load.Shape, f.Lead.Config.Traits().Detection
	// Growth that one replica absorbs says nothing, however steep.
	floor, most := loadgen.Peak(shape)/10, units.Rate(1)
	for t := time.Duration(0); t+ahead < shape.Duration(); t += max(loop.Step, shape.Duration()/samples) {
		if growth := shape.Highest(t, t+ahead) / max(floor, shape.Rate(t)); growth > most {
			at, most = t, growth
		}
	}
	return at, most > 1
}

// rest is the twin's requests outside a moment. They cannot fail it by themselves, since the twin's own run speaks for them.
func (f fitted) rest(windows []loadgen.Window, from, to time.Duration) (rest loadgen.Window) {
	for _, w := range windows {
		if middle := w.Start + w.Length/2; middle < from || middle >= to {
			rest.Add(&loadgen.Window{Offered: w.Offered, Good: w.Good, Failed: w.Failed})
		}
	}
	if f.unmodelled || !f.Spec.SLO.Met(rest.BadShare(), rest.FailedShare()) {
		return loadgen.Window{Offered: rest.Offered, Good: rest.Offered}
	}
	return rest
}

// surge is the tightest of those that the search tries. Of several that are about as tight it is
// the one with the most replicas, which asks the most of the dependencies.
func (pl Planner) surge(ctx context.Context, f fitted) (Play, error) {
	const alike = 0.97
	task := tune.Task{Spec: f.Spec, Profile: pl.Profile, Seed: pl.Seed}
	var all []Play
	var tightest float64
	for _, s := range tune.Surges(ctx, task, f.load, f.Lead.Config) {
		play := f.Play
		play.Lead, play.expect = s.Trial, model.Hold
		play.Lead.Most = f.Lead.Most
		play.Lead.Replicas = min(s.Replicas, f.Lead.Most)
		at, _ := s.Shape.Rise()
		play, err := pl.around(ctx, f, play, event{kind: result.AtSurge, at: at, until: at})
		if err != nil {
			return play, err
		}
		play.Moment.At = units.InSeconds(f.skipped + max(0, s.At-before))
		// It is one of a day's minutes, so only the length of a breach can fail it.
		const aDays = 1e9
		play.excerpt.Rest = loadgen.Window{Offered: aDays, Good: aDays}
		all = append(all, play)
		tightest = max(tightest, play.tightness)
	}
	all = slices.DeleteFunc(all, func(p Play) bool { return p.tightness < alike*tightest })
	if len(all) == 0 {
		return Play{}, context.Cause(ctx)
	}
	return slices.MaxFunc(all, func(a, b Play) int { return cmp.Compare(a.Lead.Replicas, b.Lead.Replicas) }), nil
}

// around cuts a play to an event and its aftermath, as the twin has that at the low end of the profile.
func (pl Planner) around(ctx context.Context, f fitted, p Play, e event) (Play, error) {
	p.Lead.From = max(0, e.at-before).Truncate(loop.Step)
	p.Moment = &result.Moment{Kind: e.kind, At: units.InSeconds(p.Lead.From)}
	p.excerpt = &score.Excerpt{Deadline: loop.Never}
	p.optional = e.optional
	p.Length = min(pl.Budget, p.Lead.Shape.Duration()-p.Lead.From)
	until := e.until - p.Lead.From
	if f.Spec.Autoscaler.Real || f.unmodelled {
		p = f.withoutLead(p)
	}
	run, record, err := pl.simulate(ctx, f.sim, f.pessimistic, p)
	if err != nil {
		return p, err
	}
	wanted := pl.over(p, run, record, until) + after
	if !e.optional {
		wanted = max(wanted, pl.shortest(p.expect))
	}
	// Jobs that are cut off wait for a fleet that no longer grows.
	p.Moment.Unfinished = f.Spec.SLO.Queue && wanted > pl.Budget
	wanted = max(wanted, pl.evident(p, run))
	p.Length = min(p.Length, (wanted + score.SpanTime - 1).Truncate(score.SpanTime))
	return pl.tried(ctx, f, p)
}

// evident is how long it takes for the real replicas to be sent the requests that a verdict needs.
func (pl Planner) evident(p Play, run result.Run) time.Duration {
	const wanted = 1.25 * score.MinRequests // chance takes off less than that
	standIns := pl.standIns(p, run)
	var sent float64
	for _, tick := range run.Timeline {
		if sent >= wanted {
			return tick.T.Duration()
		}
		share := 1.0
		if !standIns.Whole {
			share = float64(standIns.For(max(1, tick.Ready), 0)) / float64(max(1, tick.Ready))
		}
		sent += share * tick.Offered.Count(run.Duration.Duration()) / float64(len(run.Timeline))
	}
	return p.Length
}

// withoutLead starts a moment from a settled fleet, for a controller whose history the twin cannot make.
func (f fitted) withoutLead(p Play) Play {
	t := p.Lead
	t.Shape = loadgen.Excerpt(t.Shape, t.From, t.Shape.Duration()-t.From)
	t.Start, t.Faults, t.From = t.Start.Later(t.From), p.Faults(), 0
	if p.Moment.Kind != result.AtSurge || f.unmodelled {
		t.Replicas = min(t.Most, f.sim.Settled(t.Config, t.Start, t.Shape.Rate(0)))
	}
	p.Lead = t
	return p
}

// shortest is the least in which a moment could be seen to fail.
func (pl Planner) shortest(expect model.Expect) time.Duration {
	if expect == model.Recover {
		return before + after
	}
	return before + pl.Spec.SLO.MaxBreach.Duration() + after + score.SpanTime
}

// over is when the replicas that an event called for are useful, and its breach has ended or is too long already.
func (pl Planner) over(p Play, run result.Run, record loop.Record, eventEnd time.Duration) time.Duration {
	traits := p.Lead.Config.Traits()
	over := eventEnd + before + traits.Detection
	if p.optional {
		over = eventEnd + traits.Period
	}
	over += p.Spec.SLO.Buffer()
	noticed := over
	for _, l := range record.Lives {
		if l.Ordered >= 0 && l.Ordered <= noticed && l.Ready < loop.Never {
			over = max(over, l.Ready+pl.Profile.Warming().Duration())
		}
	}
	for _, b := range run.Breaches {
		if b.Start.Duration() > over {
			break
		}
		if tooLong := (b.Start + 2*p.Spec.SLO.MaxBreach).Duration(); p.expect == model.Hold {
			over = max(over, min(b.End.Duration(), tooLong))
		} else {
			over = max(over, b.End.Duration())
		}
	}
	return over
}

// tried adds what the twin's run of a play says of it.
func (pl Planner) tried(ctx context.Context, f fitted, p Play) (Play, error) {
	run, _, err := pl.simulate(ctx, f.sim, f.sim, p)
	p.StandIns = pl.standIns(p, run)
	p.tightness = pl.tightness(p, run)
	return p, err
}

func (pl Planner) simulate(ctx context.Context, lead, sim *twin.Twin, p Play) (result.Run, loop.Record, error) {
	p.StandIns = loop.StandIns{Whole: true}
	p.Lead.Keep = func(int, int) bool { return false }
	return p.Simulate(ctx, lead, sim, p.Scorer(pl.Profile), p.Lead.Seed)
}

// tightness is the mean, over the worst stretch as long as a breach may be, of the load on a useful replica.
func (pl Planner) tightness(p Play, run result.Run) (worst float64) {
	shape := p.Shape()
	ticks := min(len(run.Timeline), max(5, int(p.Spec.SLO.MaxBreach)))
	for first := range len(run.Timeline) - ticks + 1 {
		var sum float64
		for _, tick := range run.Timeline[first : first+ticks] {
			sum += float64(shape.Rate(tick.T.Duration())/pl.Profile.Capacity.RPS) / float64(max(1, tick.Useful))
		}
		worst = max(worst, sum/float64(ticks))
	}
	return worst
}
