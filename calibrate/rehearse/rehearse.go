// Package rehearse decides what is played live: the tightest moments of each load, in true time, on
// as many real replicas as there is room for.
package rehearse

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Planner has what is the same for every play.
type Planner struct {
	Spec spec.Spec
	// Profile is that of the machine that plays. Production is set if the scenario's rates are for another.
	Profile    model.Profile
	Production *model.Rescaling
	Room       Room
	// Budget is the most time for all the moments.
	Budget time.Duration
	// Speed, if set, has each load played whole, that many times faster than true time.
	Speed float64
	Seed  uint64
}

// Config is an autoscaler to try, and whose it is.
type Config struct {
	Whose result.Config
	controller.Config
}

// CheckSupported says why a twin cannot play it. A recommendation may keep a signal that cannot be
// read, since it does not rest on it.
func (c Config) CheckSupported(sim *twin.Twin) error {
	if c.Whose == result.Recommended {
		return nil
	}
	return sim.CheckSupported(c.Config)
}

// Play is one live run to come.
type Play struct {
	Load string
	// Config is as it was given, and Lead has it as it is played.
	Config Config
	// Lead is played on the twin up to its From, where the live fleet takes over for Length.
	Lead   twin.Trial
	Length time.Duration
	// Spec has the SLO as it is played.
	Spec spec.Spec
	// Moment is nil for a whole load.
	Moment    *result.Moment
	Rehearsal result.Rehearsal
	StandIns  loop.StandIns

	expect  model.Expect
	excerpt *score.Excerpt
	// tightness is the load on a useful replica at its worst, as a share of capacity.
	tightness float64
	// optional marks one that is played only if time is left.
	optional bool
	// unmodelled is set if the twin cannot play its config, and so cannot judge the load in its place.
	unmodelled bool
}

// Shape is the load that the live fleet gets.
func (p Play) Shape() loadgen.Shape { return loadgen.Excerpt(p.Lead.Shape, p.Lead.From, p.Length) }

// Faults are those that the live fleet meets, on its own clock.
func (p Play) Faults() (all []model.Fault) {
	for _, f := range p.Lead.Faults {
		f.At -= units.InSeconds(p.Lead.From)
		if (f.At > 0 || p.Lead.From == 0) && f.At.Duration() < p.Length {
			all = append(all, f)
		}
	}
	return all
}

// Scorer judges the play, live or on the twin.
func (p Play) Scorer(of model.Profile) *score.Scorer {
	return score.New(score.Terms{
		Shape: p.Shape(), Expect: p.expect, SLO: p.Spec.SLO, Profile: of,
		Faults: p.Faults(), Speed: p.Lead.Speed, Excerpt: p.excerpt,
	})
}

// Run plays the lead on a twin, and the rest on the plant that next makes.
func (p Play) Run(ctx context.Context, lead *twin.Twin, next func(loop.State) (loop.Plant, error)) (loop.Record, error) {
	state := loop.State{Ready: p.Lead.Replicas, Backlog: lead.Standing(p.Lead.Config, p.Lead.Start, p.Lead.Replicas)}
	relay := loop.NewRelay(lead.Plant(p.Lead), state, p.Lead.From, next)
	record, err := loop.Run(ctx, relay, p.Lead.Setup)
	return record, cmp.Or(relay.Err, err)
}

// Simulate has a twin take the live fleet's place.
func (p Play) Simulate(ctx context.Context, lead, sim *twin.Twin, scorer *score.Scorer, seed uint64) (result.Run, loop.Record, error) {
	record, err := p.Run(ctx, lead, func(s loop.State) (loop.Plant, error) { return sim.Plant(p.OnTwin(s, seed)), nil })
	if err != nil {
		return result.Run{}, record, err
	}
	run := scorer.Run(record)
	scorer.Explain(&run, record)
	return run, record, nil
}

// OnTwin is the trial in which a twin takes the live fleet's place.
func (p Play) OnTwin(from loop.State, seed uint64) twin.Trial {
	t := p.Lead
	t.Shape, t.From, t.Seed, t.Sampled = p.Shape(), 0, seed, true
	t.Replicas, t.Backlog = from.Ready, &from.Backlog
	if !p.StandIns.Whole {
		t.StandIns = p.StandIns.For(from.Ready, 0)
	}
	return t
}

// Longer has twice the time, as far as the load lasts.
func (p Play) Longer() Play {
	p.Length = min(2*p.Length, p.Lead.Shape.Duration()-p.Lead.From)
	return p
}

// Plan lists the plays for some configs. The last config is the one that is judged, and has first call on the time.
func (pl Planner) Plan(ctx context.Context, loads []spec.Load, configs []Config) (all []Play, err error) {
	var byConfig [][]Play
	for _, c := range slices.Backward(configs) {
		var plays []Play
		for _, l := range loads {
			found, err := pl.plays(ctx, pl.fit(l, c, configs))
			if err != nil {
				return nil, err
			}
			plays = append(plays, found...)
		}
		byConfig = append(byConfig, plays)
	}
	return pl.within(byConfig), nil
}

// within takes the judged config's two tightest plays and each other config's tightest while they fit
// the budget, then the rest within half of it, and the optional ones within a third.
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
	take(rest, pl.Budget/2)
	take(optional, pl.Budget/3)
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
	moment := max(before+traits.Detection+startup+after, pl.shortest(model.Hold))
	var guesses []Play
	for _, l := range loads {
		whole := Play{Length: l.Shape.Duration()}
		if pl.Speed > 0 {
			whole.Length = units.Times(whole.Length, 1/pl.Speed)
		}
		if pl.Speed > 0 || pl.short(whole) {
			guesses = append(guesses, whole)
		} else {
			guesses = append(guesses, Play{Length: min(moment, pl.Budget)})
		}
		if pl.Speed == 0 && !pl.short(whole) {
			guesses = append(guesses, Play{Length: before + traits.Period + after, optional: true})
		}
	}
	byConfig := slices.Repeat([][]Play{guesses}, configs)
	for _, p := range pl.within(byConfig) {
		plays++
		total += p.Length
	}
	return plays, total
}

// short reports whether a load is played whole for being no longer than a moment.
func (pl Planner) short(p Play) bool { return p.Length <= pl.Budget/4 }
