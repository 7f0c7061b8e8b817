package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/prove"
	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// played is a live run with the scorer's verdict, and the rest of the evidence on it.
type played struct {
	result.Run
	evidence      verdict.Live
	filledMachine bool
}

// play has the twin predict a run, and then plays it live.
func (j *job) play(ctx context.Context, play rehearse.Play) (played, error) {
	p, handedOver := j.result.UnscaledProfile(), j.scenario.Autoscaler.Real
	if handedOver {
		play.Lead.Start.Scraped = live.Scraped
	}
	var forecast *prove.Forecast
	if j.checkSupported(play.Config) == nil {
		predicted, err := prove.Predict(ctx, play, p)
		if err != nil {
			return played{}, err
		}
		forecast = &predicted
	}
	play.Lead.Keep = func(int, int) bool { return true }
	if !handedOver {
		play.Lead.OnDecision = j.narrator()
	}
	sim := twin.New(play.Spec, p, twin.Likely)
	var plant *live.Plant
	record, err := play.Run(ctx, sim, func(from loop.State) (_ loop.Plant, err error) {
		plant, err = j.takeOver(ctx, play, sim, from)
		return plant, err
	})
	if err == nil {
		err = plant.Err
	}
	if err != nil {
		return played{}, err
	}

	run := j.scored(play, record)
	run.Untried = plant.Untried()
	if handedOver {
		run.Real, run.Decisions = true, plant.Real
	}
	if forecast != nil {
		run.Prediction = forecast.Against(run)
	}
	if forecast != nil && handedOver {
		run.Modelled = forecast.Decisions()
	}
	disturbance := plant.Disturbance(record.Windows)
	evidence := verdict.Live{GeneratorFailure: loadgen.Merge(record.Windows).GeneratorFailure, Disturbance: disturbance.Evidence}
	if j.runner.SampleInterval > targets.Stale && !run.Real && slices.Contains(run.Settings.Signals(), model.CPU) {
		evidence.StaleCPU = units.InSeconds(j.runner.SampleInterval)
	}
	return played{Run: run, evidence: evidence, filledMachine: disturbance.Ours}, nil
}

// takeOver brings the real fleet to the twin's state, and starts the load on it.
func (j *job) takeOver(ctx context.Context, play rehearse.Play, sim *twin.Twin, from loop.State) (*live.Plant, error) {
	j.announce(play, from)
	if err := j.settle(ctx, play, from); err != nil {
		return nil, err
	}
	config := play.Lead.Config
	plant, err := j.runner.Play(ctx, live.Load{
		Plan: loadgen.Plan{
			Shape: play.Shape(), Hold: config.Traits().Holds, Retry: play.Lead.Retry,
			Latency: play.Spec.SLO.Latency.Duration(), Ahead: from.Backlog,
		},
		Profile: j.result.UnscaledProfile(), StandIns: play.StandIns,
		Simulate: func(shape loadgen.Shape) loop.Plant {
			trial := play.OnTwin(loop.State{}, j.Seed)
			trial.Shape = shape
			return sim.Plant(trial)
		},
	})
	if err == nil && j.scenario.Autoscaler.Real {
		err = plant.Apply(config.Export(j.workload())[0].Content, j.narrator())
	}
	return plant, err
}

func (j *job) settle(ctx context.Context, play rehearse.Play, from loop.State) error {
	p, rate := j.result.UnscaledProfile(), play.Shape().Rate(0)
	if j.scenario.Autoscaler.Real {
		j.say("waiting for the cluster to measure them")
		return j.runner.HandOver(ctx, from.Ready, rate, p.Warming().Duration()+time.Second)
	}
	warmer := j.measurer(&p)
	warmer.Bench = j.runner
	fleet := live.Settled{Replicas: from.Ready, Running: play.StandIns.For(from.Ready, 0), Rate: rate, Warm: warmer.Warm}
	if config := play.Lead.Config; config.Traits().Booted && play.StandIns.Whole {
		room := min(play.Rehearsal.Max, cmp.Or(play.StandIns.Most, play.Rehearsal.Max)) - fleet.Running
		fleet.Spares = max(0, min(config.Settings().WarmPool, room))
	}
	return j.runner.Settle(ctx, fleet)
}

func (j *job) announce(play rehearse.Play, from loop.State) {
	shape, length := play.Shape(), units.InSeconds(play.Length)
	fleet := units.Count(from.Ready, "replica")
	if running := play.StandIns.For(from.Ready, 0); running < from.Ready {
		fleet += fmt.Sprintf(", of which %d will really run", running)
	}
	j.say("%s to %s for %s, from %s", shape.Rate(0), loadgen.Peak(shape), length, fleet)
	if scaled := play.Rehearsal.Describe(length); scaled != "" {
		j.say("as a rehearsal: %s", scaled)
	}
	for _, f := range play.Faults() {
		j.say("at %s there will be a fault: %s", f.At, f)
	}
}

// narrator tells of each change of the fleet, and now and then of none.
func (j *job) narrator() func(result.Decision) {
	const quiet units.Seconds = 30
	var said units.Seconds
	return func(d result.Decision) {
		switch {
		case d.To != d.From:
			j.say("at %s, %d → %d: %s", d.T, d.From, d.To, d.Reason)
		case d.T-said >= quiet:
			j.say("at %s, still %d: %s", d.T, d.To, d.Reason)
		default:
			return
		}
		said = d.T
	}
}

func (j *job) scored(play rehearse.Play, record loop.Record) result.Run {
	scorer := play.Scorer(j.result.UnscaledProfile())
	run := scorer.Run(record)
	scorer.Explain(&run, record)
	run.Load, run.Mode, run.Config = play.Load, result.Live, play.Config.Whose
	run.Settings, run.Retry = play.Config.Settings(), play.Lead.Retry
	run.Mix = measure.Requests(record.ByName, play.Spec.SLO)
	if play.Moment != nil {
		run.Moment = new(*play.Moment)
		run.Moment.Unfinished = run.Moment.Unfinished || scorer.Unfinished(run)
	}
	cut := play.Rehearsal
	if record.Capped {
		cut.Capped = play.Lead.Most
	}
	if cut.Describe(run.Duration) != "" {
		run.Rehearsal = &cut
	}
	return run
}
