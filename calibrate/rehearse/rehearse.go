// Package rehearse decides what is played live: the tightest moments of each load, in true time, on
// as many real replicas as there is room for.
package rehearse

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
)

// Planner has what is the same for every play.
type Planner struct {
	Scenario *scenarios.Scenario
	// Profile is that of the machine that plays. Production is set if the scenario's rates are for another.
	Profile    profile.Profile
	Production *profile.Rescaling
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

// Play is one live run to come.
type Play struct {
	Load string
	// Config is as it was given, and Lead has it as it is played.
	Config Config
	// Lead is played on the twin up to its From, where the live fleet takes over for Length.
	Lead   twin.Trial
	Length time.Duration
	// Scenario has the SLO as it is played.
	Scenario *scenarios.Scenario
	// Moment is nil for a whole load.
	Moment    *result.Moment
	Rehearsal result.Rehearsal
	StandIns  loop.StandIns

	expect  result.Expect
	excerpt *score.Excerpt
	// tightness is the load on a useful replica at its worst, as a share of capacity.
	tightness float64
	// optional marks one that is played only if time is left.
	optional bool
}

// Shape is the load that the live fleet gets.
func (p Play) Shape() loadgen.Shape { return loadgen.Excerpt(p.Lead.Shape, p.Lead.From, p.Length) }

// Faults are those that the live fleet meets, on its own clock.
func (p Play) Faults() (all []result.Fault) {
	for _, f := range p.Lead.Faults {
		f.At -= units.InSeconds(p.Lead.From)
		if (f.At > 0 || p.Lead.From == 0) && f.At.Duration() < p.Length {
			all = append(all, f)
		}
	}
	return all
}

// Scorer judges the play, live or on the twin.
func (p Play) Scorer(of profile.Profile) *score.Scorer {
	return score.New(score.Terms{
		Shape: p.Shape(), Expect: p.expect, SLO: p.Scenario.SLO, Profile: of,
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
func (pl Planner) Plan(ctx context.Context, loads []scenarios.Load, configs []Config) (all []Play, err error) {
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
	if pl.Speed > 0 {
		return slices.Concat(byConfig...), nil
	}
	return pl.within(byConfig), nil
}

// within takes plays in order of their worth while they fit the budget: the judged config's two
// tightest, each other config's tightest, and then the rest.
func (pl Planner) within(byConfig [][]Play) (chosen []Play) {
	var first, rest []Play
	for i, plays := range byConfig {
		slices.SortStableFunc(plays, byWorth)
		best := 1
		if i == 0 && len(plays) > 1 && !plays[1].optional {
			best = 2
		}
		best = min(best, len(plays))
		first = append(first, plays[:best]...)
		rest = append(rest, plays[best:]...)
	}
	var total time.Duration
	for _, p := range slices.Concat(first, rest) {
		budget := pl.Budget
		if p.optional {
			budget /= 2
		}
		if len(chosen) == 0 || total+p.Length <= budget {
			chosen = append(chosen, p)
			total += p.Length
		}
	}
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

// Roughly is the time that the loads will be played for, before a profile is known.
func (pl Planner) Roughly(loads []scenarios.Load, configs int, startup time.Duration) (total time.Duration) {
	traits := pl.Scenario.Autoscaler.Base.Traits()
	each := max(before+traits.Detection*3/2+startup+after, pl.shortest(result.Hold)*3/4)
	for _, l := range loads {
		whole := l.Shape.Duration()
		if pl.Speed > 0 {
			total += units.Times(whole, 1/pl.Speed)
		} else {
			total += min(whole, each)
		}
	}
	total *= time.Duration(configs)
	if pl.Speed > 0 {
		return total
	}
	return min(total, pl.Budget*9/10)
}
