package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/prove"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
)

// loads are the scenario's own, or the defaults for what the fleet can serve here.
func (j *job) loads() []scenarios.Load { return loadsOf(j.scenario, j.result.Profile) }

func loadsOf(s *scenarios.Scenario, p profile.Profile) []scenarios.Load {
	if s.HasLoads() {
		return s.Loads(p.Capacity.RPS)
	}
	most := tune.MostReplicas(p, s.Limits)
	if p.Scaling != nil {
		most = min(most, p.Scaling.Largest().Replicas)
	}
	share := min(0.7, 0.95/units.Rate(1+s.Surge))
	return s.DefaultLoads(min(share*p.BestCapacity(most), 10*p.Capacity.RPS), p.Startup())
}

// contender is a config to try.
type contender struct {
	whose result.Config
	controller.Config
}

// current is the scenario's own autoscaler.
func (j *job) current() contender {
	a := j.scenario.Autoscaler
	if !a.OwnWarmup {
		return contender{result.Current, a.Current}
	}
	settings := a.Current.Settings()
	settings.Warmup = units.InSeconds(j.result.Profile.Startup())
	return contender{result.Current, a.Current.With(settings)}
}

// run plays each load against a fresh controller of each contender.
func (j *job) run(ctx context.Context, loads []scenarios.Load, contenders ...contender) error {
	if j.rig == nil {
		j.Progress.Expect(j.roughLoadTime())
	}
	if err := j.start(ctx); err != nil {
		return err
	}
	p := j.result.Here()
	here := roomHere(p, j.rig.Cores(), freeMemory())
	if c := j.scenario.Fleet.Cluster; c != nil {
		here = roomOn(*c, p)
	}
	var stagings []staging
	var left time.Duration
	for _, l := range loads {
		for _, s := range j.stageLoad(l, contenders, here) {
			stagings, left = append(stagings, s), left+s.shape.Duration()+p.Startup()+time.Second
		}
	}
	for _, s := range stagings {
		j.Progress.Expect(left)
		left -= s.shape.Duration() + p.Startup() + time.Second
		j.stage(fmt.Sprintf("Running %s with the %s settings", s.load.Name, s.whose))
		run, err := j.play(ctx, s)
		if err != nil {
			return err
		}
		prove.Judge(&run, j.result.Find(run.Load, run.Config, result.Simulated), j.lacks(s.contender))
		seen := fmt.Sprintf("%s of %s bad, %s in breach", run.Bad, units.Count(run.Requests, j.scenario.SLO.Unit()), run.Breach)
		if run.Rehearsal != nil && run.Verdict != result.Inconclusive {
			j.say("%s, as the twin predicted; at true scale on the twin it %s", seen, run.Verdict)
		} else {
			j.say("%s: %s", run.Verdict, seen)
		}
		j.result.Runs = append(j.result.Runs, run)
	}
	return nil
}

func (j *job) play(ctx context.Context, s staging) (result.Run, error) {
	p, first, traits := j.result.Here(), s.shape.Rate(0), s.setup.Config.Traits()
	model := twin.New(s.scenario, p, twin.Likely)
	replicas, spares := min(s.Max, model.Settled(s.setup.Config, s.setup.Start, first)), 0
	if traits.Booted {
		spares = min(s.setup.Config.Settings().WarmPool, s.Max-replicas)
	}
	j.say("%s to %s for %s, from %s", first, loadgen.Peak(s.shape), units.InSeconds(s.shape.Duration()), units.Count(replicas, "replica"))
	if scaled := s.Describe(units.InSeconds(s.shape.Duration())); scaled != "" {
		j.say("as a rehearsal: %s", scaled)
	}
	scorer := score.New(score.Terms{Shape: s.shape, Expect: s.load.Expect, SLO: s.scenario.SLO, Profile: p, Faults: s.setup.Faults, Speed: s.Speed})
	var forecast *prove.Forecast
	if j.lacks(s.contender) == "" {
		trial := twin.Trial{Shape: s.shape, Retry: s.load.Retry, Setup: s.setup, Replicas: replicas, Seed: j.Seed, Sampled: true}
		trial.Keep = func(from, to int) bool { return from != to }
		predicted, err := prove.Predict(ctx, model, trial, scorer)
		if forecast = &predicted; err != nil {
			return result.Run{}, err
		}
	}
	for _, f := range s.setup.Faults {
		j.say("at %s there will be a fault: %s", f.At, f)
	}
	var err error
	handedOver, warming := j.scenario.Autoscaler.Real, p.Warming().Duration()+time.Second
	if handedOver {
		j.say("waiting for the cluster to measure them")
		err = j.rig.HandOver(ctx, replicas, first, warming)
	} else {
		err = j.rig.Settle(ctx, replicas, spares, first, warming)
	}
	if err != nil {
		return result.Run{}, err
	}

	plant, err := j.rig.Play(ctx, loadgen.Plan{
		Shape: s.shape, Hold: traits.Holds, Retry: s.load.Retry, Latency: s.scenario.SLO.Latency.Duration(), Ahead: model.Standing(s.setup.Config, s.setup.Start, replicas),
	})
	if err != nil {
		return result.Run{}, err
	}
	var said units.Seconds
	s.setup.Keep = func(int, int) bool { return true }
	s.setup.Hear = func(d result.Decision) {
		switch {
		case d.To != d.From:
			j.say("at %s, %d → %d: %s", d.T, d.From, d.To, d.Reason)
		case d.T-said >= 30:
			j.say("at %s, still %d: %s", d.T, d.To, d.Reason)
		default:
			return
		}
		said = d.T
	}
	if handedOver {
		if err := plant.Apply(s.setup.Config.Export(j.workload())[0].Content, s.setup.Hear); err != nil {
			return result.Run{}, err
		}
		s.setup.Hear = nil
	}
	record, err := loop.Run(ctx, plant, s.setup)
	if err = cmp.Or(err, plant.Err); err != nil {
		return result.Run{}, err
	}
	run := scorer.Run(record)
	run.Load, run.Mode, run.Config, run.Settings = s.load.Name, result.Live, s.whose, s.Settings()
	run.Retry, run.Mix, run.Void = s.load.Retry, measure.Requests(record.ByName, s.scenario.SLO), plant.Void(record.Windows)
	if handedOver {
		run.Real, run.Decisions = true, plant.Real
	} else if j.rig.Grain > targets.Stale && run.Verdict == result.Failed && slices.Contains(run.Settings.Signals(), profile.CPU) {
		run.Verdict = result.Inconclusive
		run.Why += fmt.Sprintf(", but the cluster reads CPU only every %s, which holds a modelled controller up: use controller: cluster", units.InSeconds(j.rig.Grain))
	}
	if spoiled := loadgen.Merge(record.Windows).Spoiled; spoiled != "" {
		run.Verdict, run.Why = result.Inconclusive, spoiled
	}
	if scorer.Explain(&run, record); forecast != nil {
		if run.Prediction = forecast.Against(run); handedOver {
			run.Modelled = forecast.Decisions()
		}
	}
	if record.Capped {
		s.Capped = s.setup.Most
	}
	if s.Describe(run.Duration) != "" {
		run.Rehearsal = &s.Rehearsal
	}
	return run, nil
}
