package twin

import (
	"context"
	"math"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Trial is one load against one config.
type Trial struct {
	Shape loadgen.Shape
	Retry model.Retry
	loop.Setup
	// Replicas are warm and ready when it starts.
	Replicas int
	Seed     uint64
	// Sampled has a replica's own signals read as the live plant must read them: from samples
	// a second apart, which a sped-up clock makes stale.
	Sampled bool
	// StandIns, if set, is the most replicas of one age that are followed, as in a live run.
	StandIns int
	// Backlog, if set, is the jobs that wait when it starts.
	Backlog *int
	// Patience, if set, ends the run once a breach has lasted that long.
	Patience time.Duration
}

// Trial is a load at true scale, from a settled fleet. The seed also sets the
// phase of the controller's clock.
func (t *Twin) Trial(l spec.Load, start controller.Start, c controller.Config, seed uint64) Trial {
	start.Phase = phaseOf(seed)
	return Trial{
		Shape:    l.Shape,
		Retry:    l.Retry,
		Replicas: t.Settled(c, start, l.Shape.Rate(0)),
		Seed:     seed,
		Setup: loop.Setup{
			Config: c,
			Start:  start,
			Supply: t.supply,
			Boot:   t.start.boot,
			Speed:  1,
			Most:   spec.MostReplicas,
			Faults: l.Faults,
		},
	}
}

// phaseOf spreads seeds in a row evenly from 0 to 1, as the multiples of the golden ratio are.
func phaseOf(seed uint64) float64 {
	const phases = 1024 // a limit, so that a large seed still leaves a fraction
	_, phase := math.Modf(float64(seed%phases) * math.Phi)
	return phase
}

// Play runs a trial.
func (t *Twin) Play(ctx context.Context, trial Trial) (loop.Record, error) {
	return loop.Run(ctx, t.Plant(trial), trial.Setup)
}

// Plant is the fleet at the start of a trial.
func (t *Twin) Plant(trial Trial) loop.Plant { return t.variant.newPlant(t, trial) }

// Scorer is for a load at true scale.
func (t *Twin) Scorer(l spec.Load) *score.Scorer { return t.ScorerAt(l, t.profile.Capacity.RPS) }

// ScorerAt counts demand by another capacity.
func (t *Twin) ScorerAt(l spec.Load, capacity units.Rate) *score.Scorer {
	return score.New(score.Terms{
		Shape:   l.Shape,
		Expect:  l.Expect,
		SLO:     t.spec.SLO,
		Profile: model.Profile{Capacity: &model.Capacity{RPS: capacity}, Warmup: t.profile.Warmup},
		Faults:  l.Faults,
		Speed:   1,
	})
}

// OtherEnd is the end of the profile that could overturn a verdict at its likely figures.
func OtherEnd(v result.Verdict) End {
	if v == result.Failed {
		return Optimistic
	}
	return Pessimistic
}

// Run plays a load at true scale, and keeps what a report shows of it.
func (t *Twin) Run(ctx context.Context, l spec.Load, c controller.Config, seed uint64) (result.Run, error) {
	const mostDecisions = 500 // a limit on the size of a result
	run, _, err := t.Report(ctx, l, t.Trial(l, l.Begin(), c, seed), mostDecisions)
	return run, err
}

// Report is Run for a trial of the load. It keeps the first changes of the fleet, up to a number.
func (t *Twin) Report(
	ctx context.Context, l spec.Load, trial Trial, mostDecisions int,
) (result.Run, loop.Record, error) {
	var changes int
	trial.Keep = func(from, to int) bool {
		if from == to {
			return false
		}
		changes++
		return changes <= mostDecisions
	}
	record, err := t.Play(ctx, trial)
	if err != nil {
		return result.Run{}, record, err
	}
	scorer := t.Scorer(l)
	run := scorer.Run(record)
	scorer.Explain(&run, record)
	run.Load = l.Name
	run.Mode = result.Simulated
	run.Settings = trial.Config.Settings()
	run.Retry = l.Retry
	return run, record, nil
}
