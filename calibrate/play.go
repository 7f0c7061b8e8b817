package calibrate

import (
	"cmp"
	"context"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/prove"
	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// attempt is one playing of a live run, and the evidence on it beside its figures.
type attempt struct {
	run              result.Run
	disturbance      live.Disturbance
	generatorFailure *model.Reason
}

// play has the twin predict a run, and then plays it live.
func (c *calibration) play(ctx context.Context, play rehearse.Play) (attempt, error) {
	handedOver := c.spec.Autoscaler.Real
	if handedOver {
		play.Lead.Start.Scraped = live.Scraped
	}
	forecast, err := c.predict(ctx, play)
	if err != nil {
		return attempt{}, err
	}
	if !handedOver {
		play.Lead.OnDecision = c.narrator()
	}
	record, evidence, err := c.playLive(ctx, play)
	if err != nil {
		return attempt{}, err
	}

	run := c.score(play, record)
	run.Untried = evidence.Untried
	if handedOver {
		run.Real = true
		run.Decisions = evidence.Decisions
	}
	if forecast != nil {
		run.Prediction = forecast.Against(run)
	}
	if forecast != nil && handedOver {
		run.Modelled = forecast.Decisions()
	}
	failure := loadgen.Merge(record.Windows).GeneratorFailure
	return attempt{run: run, disturbance: evidence.Disturbance, generatorFailure: failure}, nil
}

// predict is nil for a config that the twin cannot play.
func (c *calibration) predict(ctx context.Context, play rehearse.Play) (*prove.Forecast, error) {
	if c.checkSupported(play.Config) != nil {
		return nil, nil
	}
	forecast, err := prove.Predict(ctx, play, c.result.UnscaledProfile())
	return &forecast, err
}

// playLive runs the one control loop: on the twin up to the moment, and from there on the real fleet.
func (c *calibration) playLive(ctx context.Context, play rehearse.Play) (loop.Record, live.Evidence, error) {
	play.Lead.Keep = func(int, int) bool { return true }
	sim := twin.New(play.Spec, c.result.UnscaledProfile(), twin.Likely)
	var run live.Run
	record, err := play.Run(ctx, sim, func(from loop.State) (_ loop.Plant, err error) {
		run, err = c.takeOver(ctx, play, sim, from)
		return run, err
	})
	if err != nil {
		return record, live.Evidence{}, err
	}
	evidence, err := run.Evidence(record.Windows)
	return record, evidence, err
}

// takeOver brings the real fleet to the twin's state, and starts the load on it.
func (c *calibration) takeOver(
	ctx context.Context, play rehearse.Play, sim *twin.Twin, from loop.State,
) (live.Run, error) {
	c.announce(play, from)
	config := play.Lead.Config
	load := live.Load{
		Plan: loadgen.Plan{
			Shape: play.Shape(), Hold: config.Traits().Holds, Retry: play.Lead.Retry,
			Latency: play.Spec.SLO.Latency.Duration(), Ahead: from.Backlog, Clients: play.Spec.Clients,
		},
		Profile:  c.result.UnscaledProfile(),
		StandIns: play.StandIns,
		Simulate: func(shape loadgen.Shape) loop.Plant {
			trial := play.OnTwin(loop.State{}, c.Seed)
			trial.Shape = shape
			return sim.Plant(trial)
		},
	}
	if c.spec.Autoscaler.Real {
		c.say(text.WaitingForCluster)
		load.Manifest = config.Export(c.workload())[0].Content
		load.OnDecision = c.narrator()
	}
	if err := c.fleet.Settle(ctx, c.settled(play, from)); err != nil {
		return nil, err
	}
	return c.fleet.Play(ctx, load)
}

// settled is the real fleet that stands for the twin's.
func (c *calibration) settled(play rehearse.Play, from loop.State) live.Settled {
	p := c.result.UnscaledProfile()
	s := live.Settled{
		Replicas: from.Ready, Running: play.StandIns.For(from.Ready, 0), Rate: play.Shape().Rate(0),
		Warm: c.measurer(&p).Warm, Warming: p.Warming().Duration(),
	}
	if config := play.Lead.Config; config.Traits().Booted && play.StandIns.Whole {
		most := min(play.Rehearsal.Max, cmp.Or(play.StandIns.Most, play.Rehearsal.Max))
		s.Spares = max(0, min(config.Settings().WarmPool, most-s.Running))
	}
	return s
}

func (c *calibration) announce(play rehearse.Play, from loop.State) {
	shape, length := play.Shape(), units.InSeconds(play.Length)
	running := play.StandIns.For(from.Ready, 0)
	c.say(text.LoadAhead(shape.Rate(0), loadgen.Peak(shape), length, from.Ready, running))
	if play.Rehearsal.Scales() {
		c.say(text.AsARehearsal(play.Rehearsal, length))
	}
	for _, f := range play.Faults() {
		c.say(text.FaultAhead(f))
	}
}

// narrator tells of each change of the fleet, and now and then of none.
func (c *calibration) narrator() func(result.Decision) {
	const quiet units.Seconds = 30
	var said units.Seconds
	return func(d result.Decision) {
		if d.To != d.From || d.T-said >= quiet {
			c.say(text.ControllerDecided(d))
			said = d.T
		}
	}
}

func (c *calibration) score(play rehearse.Play, record loop.Record) result.Run {
	scorer := play.Scorer(c.result.UnscaledProfile())
	run := scorer.Run(record)
	scorer.Explain(&run, record)
	run.Load = play.Load
	run.Mode = result.Live
	run.Config = play.Config.Whose
	run.Settings = play.Config.Settings()
	run.Retry = play.Lead.Retry
	run.Mix = measure.Requests(record.ByName, play.Spec.SLO)
	if play.Moment != nil {
		run.Moment = new(*play.Moment)
		run.Moment.Unfinished = run.Moment.Unfinished || scorer.Unfinished(run)
	}
	rehearsal := play.Rehearsal
	if record.Capped {
		rehearsal.Capped = play.Lead.Most
	}
	if rehearsal.Scales() {
		run.Rehearsal = &rehearsal
	}
	return run
}
