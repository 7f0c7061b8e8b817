package calibrate

import (
	"context"
	"errors"
	"slices"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/targets"
)

// planner has no Room until the fleet has started.
func (c *calibration) planner() rehearse.Planner {
	p := c.result.UnscaledProfile()
	planner := rehearse.Planner{Spec: c.spec, Profile: p, Budget: c.Effort.Moments, Speed: c.Speed, Seed: c.Seed}
	if production := c.result.Production; production != nil {
		planner.Production = &production.Rescaling
	}
	return planner
}

// run plays the tightest moments of the loads against some configs, the last of which is judged.
func (c *calibration) run(ctx context.Context, loads []spec.Load, configs ...rehearse.Config) error {
	if c.fleet == nil {
		c.expectMeasuring(c.measurer(new(c.result.UnscaledProfile())), nil)
	}
	if err := c.startFleet(ctx); err != nil {
		return err
	}
	planner := c.planner()
	resources := c.fleet.Facts().Resources
	planner.Room = rehearse.RoomIn(resources, planner.Profile, c.spec.SLO.Work(), c.spec.Limits.LiveReplicas)
	if c.spec.Clients.Count > 0 {
		planner.Room.Busy = 0 // replicas with other clients get other loads, so none can stand for the rest
	}
	plays, err := planner.Plan(ctx, loads, configs)
	if err != nil {
		return err
	}
	failed := map[result.Config]bool{}
	for i, play := range plays {
		whose := play.Config.Whose
		if play.Moment != nil && failed[whose] {
			continue // another moment could not change the verdict
		}
		c.expectPlaying(plays[i:], i == 0)
		c.stage(text.StageRunning(result.Run{Load: play.Load, Moment: play.Moment, Config: whose}))
		run, err := c.playUntilDecided(ctx, play)
		if err != nil {
			return err
		}
		c.result.Add(run)
		failed[whose] = failed[whose] || run.Verdict == result.Failed
	}
	return nil
}

// playUntilDecided plays a run again for as long as its verdict asks for that.
func (c *calibration) playUntilDecided(ctx context.Context, play rehearse.Play) (result.Run, error) {
	var earlier []result.Attempt
	for {
		a, err := c.play(ctx, play)
		if err != nil {
			return result.Run{}, err
		}
		run := a.run
		run.Earlier = earlier
		decision := verdict.Decide(verdict.Evidence{Run: &run, SLO: play.Spec.SLO, Live: c.liveEvidence(play, a)})
		if !decision.Again {
			decision.Record(&run)
			c.say(text.RunDecided(run, c.spec.SLO.Unit()))
			return run, nil
		}
		c.say(text.PlayingAgain(run, c.spec.SLO.Unit(), decision.Reason))
		first := result.Attempt{Verdict: run.Verdict, Reason: decision.Reason}
		if run.Prediction != nil {
			first.Errors = run.Prediction.Errors
		}
		earlier = append(earlier, first)
		play = fitAgain(play, a)
	}
}

func (c *calibration) liveEvidence(play rehearse.Play, a attempt) *verdict.Live {
	unread, _ := errors.AsType[twin.UnreadError](c.checkSupported(play.Config))
	e := &verdict.Live{
		GeneratorFailure: a.generatorFailure,
		Disturbance:      a.disturbance.Reason,
		Simulated:        c.result.Find(play.Load, play.Config.Whose, result.Simulated),
		Unread:           unread.Signal,
		Repeatable:       play.Length <= c.Effort.Moments,
	}
	modelReadsCPU := !a.run.Real && slices.Contains(a.run.Settings.Signals(), model.CPU)
	if interval := c.fleet.Facts().SampleInterval; interval > targets.Stale && modelReadsCPU {
		e.StaleCPU = units.InSeconds(interval)
	}
	return e
}

// fitAgain has fewer real replicas after a run that filled the machine, and more time after one that was cut short.
func fitAgain(play rehearse.Play, last attempt) rehearse.Play {
	if last.disturbance.Ours && play.StandIns.Most > 0 {
		ran := min(play.StandIns.Most, last.run.MostDesired)
		play.StandIns = loop.StandIns{Most: max(1, ran/2)}
	}
	if last.run.Moment != nil && last.run.Moment.Unfinished {
		play = play.Longer()
	}
	return play
}
