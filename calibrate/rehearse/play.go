package rehearse

import (
	"cmp"
	"context"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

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
func (p Play) Run(
	ctx context.Context, lead *twin.Twin, next func(loop.State) (loop.Plant, error),
) (loop.Record, error) {
	state := loop.State{Ready: p.Lead.Replicas, Backlog: lead.Standing(p.Lead.Config, p.Lead.Start, p.Lead.Replicas)}
	relay := loop.NewRelay(lead.Plant(p.Lead), state, p.Lead.From, next)
	record, err := loop.Run(ctx, relay, p.Lead.Setup)
	return record, cmp.Or(relay.Err, err)
}

// Simulate has a twin take the live fleet's place.
func (p Play) Simulate(
	ctx context.Context, lead, sim *twin.Twin, scorer *score.Scorer, seed uint64,
) (result.Run, loop.Record, error) {
	takeOver := func(s loop.State) (loop.Plant, error) { return sim.Plant(p.OnTwin(s, seed)), nil }
	record, err := p.Run(ctx, lead, takeOver)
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
	t.Shape = p.Shape()
	t.From = 0
	t.Seed = seed
	t.Sampled = true
	t.Replicas = from.Ready
	t.Backlog = &from.Backlog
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
