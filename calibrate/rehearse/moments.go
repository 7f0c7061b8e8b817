package rehearse

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// longestLead is a limit on the part of a trace that is searched, and simulated before each moment.
const longestLead = 7 * 24 * time.Hour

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
		all, err = pl.moments(ctx, f)
		if err != nil {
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
	f.Lead = heldTo(f.Lead.Most, lead)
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

// rest is the twin's requests outside a moment. They cannot fail it by themselves, since the twin's
// own run speaks for them.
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
	const alike = 0.97 // the share of the tightest that is assumed to be about as tight
	task := tune.Task{Spec: f.Spec, Profile: pl.Profile, Seed: pl.Seed}
	var all []Play
	var tightest float64
	for _, s := range tune.Surges(ctx, task, f.load, f.Lead.Config) {
		play := f.Play
		play.Lead = heldTo(f.Lead.Most, s.Trial)
		play.expect = model.Hold
		at, _ := s.Shape.Rise()
		play, err := pl.around(ctx, f, play, event{kind: result.AtSurge, at: at, until: at})
		if err != nil {
			return play, err
		}
		play.Moment.At = units.InSeconds(f.skipped + max(0, s.At-leadIn))
		// It is one of a day's minutes, so only the length of a breach can fail it.
		const countless = 1e9
		play.excerpt.Rest = loadgen.Window{Offered: countless, Good: countless}
		all = append(all, play)
		tightest = max(tightest, play.tightness)
	}
	all = slices.DeleteFunc(all, func(p Play) bool { return p.tightness < alike*tightest })
	if len(all) == 0 {
		return Play{}, context.Cause(ctx)
	}
	return slices.MaxFunc(all, func(a, b Play) int { return cmp.Compare(a.Lead.Replicas, b.Lead.Replicas) }), nil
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
	const fewestTicks = 5 // derived: the seconds of a span
	shape := p.Shape()
	ticks := min(len(run.Timeline), max(fewestTicks, int(p.Spec.SLO.MaxBreach)))
	for first := range len(run.Timeline) - ticks + 1 {
		var sum float64
		for _, tick := range run.Timeline[first : first+ticks] {
			sum += float64(shape.Rate(tick.T.Duration())/pl.Profile.Capacity.RPS) / float64(max(1, tick.Useful))
		}
		worst = max(worst, sum/float64(ticks))
	}
	return worst
}
