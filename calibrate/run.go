package calibrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
)

// loads are the scenario's own, or the defaults: for ten replicas at capacity, or what the limits allow.
func (j *job) loads() []spec.Load { return loadsOf(j.scenario, j.result.Profile) }

func loadsOf(s *scenarios.Scenario, p model.Profile) []spec.Load {
	if s.HasLoads() {
		return s.Loads(p.Capacity.RPS)
	}
	most := tune.MostReplicas(p, s.Limits)
	share := min(0.7, 0.95/units.Rate(1+s.Surge))
	return s.DefaultLoads(min(share*p.BestCapacity(most), 10*p.Capacity.RPS), p.Startup())
}

// current is the scenario's own autoscaler.
func (j *job) current() rehearse.Config {
	a := j.scenario.Autoscaler
	if !a.OwnWarmup {
		return rehearse.Config{Whose: result.Current, Config: a.Current}
	}
	settings := a.Current.Settings()
	settings.Warmup = units.InSeconds(j.result.Profile.Startup())
	return rehearse.Config{Whose: result.Current, Config: a.Current.With(settings)}
}

// planner has no Room until the fleet has started.
func (j *job) planner() rehearse.Planner {
	pl := rehearse.Planner{Spec: j.scenario.Spec, Profile: j.result.UnscaledProfile(), Budget: j.Effort.Moments, Speed: j.Speed, Seed: j.Seed}
	if production := j.result.Production; production != nil {
		pl.Production = &production.Rescaling
	}
	return pl
}

func (j *job) room() rehearse.Room {
	s, p := j.scenario, j.result.UnscaledProfile()
	if c := s.Fleet.Cluster; c != nil {
		return rehearse.OnCluster(*c, p, s.Limits.LiveReplicas)
	}
	return rehearse.Local(rehearse.Machine{Cores: j.runner.Cores(), FreeMemory: freeMemory()}, p, s.SLO, s.Limits.LiveReplicas)
}

// run plays the tightest moments of the loads against some configs, the last of which is judged.
func (j *job) run(ctx context.Context, loads []spec.Load, configs ...rehearse.Config) error {
	if j.runner == nil {
		j.Progress.Expect(j.roughLoadTime(j.measurer(new(j.result.UnscaledProfile()))))
	}
	if err := j.start(ctx); err != nil {
		return err
	}
	planner := j.planner()
	planner.Room = j.room()
	plays, err := planner.Plan(ctx, loads, configs)
	if err != nil {
		return err
	}
	failed := map[result.Config]bool{}
	for i, play := range plays {
		if play.Moment != nil && failed[play.Config.Whose] {
			continue // another moment could not change the verdict
		}
		j.Progress.Expect(j.timeFor(plays[i:], i == 0))
		name := result.Run{Load: play.Load, Moment: play.Moment}.Name()
		j.stage(fmt.Sprintf("Running %s with the %s settings", name, play.Config.Whose))
		run, err := j.attempts(ctx, play)
		if err != nil {
			return err
		}
		j.result.Runs = append(j.result.Runs, run)
		failed[run.Config] = failed[run.Config] || run.Verdict == result.Failed
	}
	return nil
}

// settling is about what a play takes beside its own length, as measured on five applications.
const settling = 7 * time.Second

// timeFor allows the first play a start and a warm-up too.
func (j *job) timeFor(plays []rehearse.Play, cold bool) (total time.Duration) {
	for _, play := range plays {
		total += play.Length + settling
	}
	if cold {
		total += j.measurer(new(j.result.UnscaledProfile())).StartTime()
	}
	return total
}

// attempts plays a run until its verdict stands.
func (j *job) attempts(ctx context.Context, play rehearse.Play) (result.Run, error) {
	var earlier []result.Attempt
	for {
		a, err := j.play(ctx, play)
		if err != nil {
			return result.Run{}, err
		}
		run := a.Run
		run.Earlier = earlier
		unread, _ := errors.AsType[twin.UnreadError](j.checkSupported(play.Config))
		a.evidence.Unread = unread.Signal
		a.evidence.Simulated = j.result.Find(run.Load, run.Config, result.Simulated)
		a.evidence.Repeatable = play.Length <= j.Effort.Moments
		judged := verdict.Decide(verdict.Evidence{Run: &run, SLO: play.Spec.SLO, Live: &a.evidence})
		seen := fmt.Sprintf("%s of %s bad, %s in breach", run.Bad, units.Count(run.Requests, j.scenario.SLO.Unit()), run.Breach)
		if !judged.Again {
			j.say("%s: %s", judged.Verdict, seen)
			judged.Record(&run)
			return run, nil
		}
		j.say("%s; playing it again, because %s", seen, text.Why(judged.Reason))
		attempt := result.Attempt{Verdict: run.Verdict, Reason: judged.Reason}
		if run.Prediction != nil {
			attempt.Errors = run.Prediction.Errors
		}
		earlier = append(earlier, attempt)
		if a.filledMachine && play.StandIns.Most > 0 {
			play.StandIns = loop.StandIns{Most: max(1, min(play.StandIns.Most, run.MostDesired)/2)}
		}
		if run.Moment != nil && run.Moment.Unfinished {
			play = play.Longer()
		}
	}
}
