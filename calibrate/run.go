package calibrate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
)

// loads are the scenario's own, or the defaults for what the fleet can serve here.
func (j *job) loads() []scenarios.Load {
	s, p := j.scenario, j.result.Profile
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

// run plays each load against a fresh controller.
func (j *job) run(ctx context.Context, loads []scenarios.Load, c controller.Config, whose result.Config) error {
	if j.rig == nil {
		j.Progress.Expect(j.roughLoadTime())
	}
	if err := j.start(ctx); err != nil {
		return err
	}
	p := j.result.Here()
	here := roomHere(p, j.rig.Cores(), freeMemory())
	var stagings []staging
	var left time.Duration
	for _, l := range loads {
		s := j.stageLoad(l, c, here)
		stagings, left = append(stagings, s), left+s.shape.Duration()+p.Startup()+time.Second
	}
	for _, s := range stagings {
		j.Progress.Expect(left)
		left -= s.shape.Duration() + p.Startup() + time.Second
		j.stage(fmt.Sprintf("Running %s with the %s settings", s.load.Name, whose))
		run, err := j.play(ctx, s)
		if err != nil {
			return err
		}
		run.Config = whose
		judge(&run, j.scenario.SLO, j.result.Profile, c.Max)
		j.say("%s: %s of %s bad, %s in breach", run.Verdict, run.Bad, units.Count(run.Requests, "request"), run.Breach)
		j.result.Runs = append(j.result.Runs, run)
	}
	return nil
}

func (j *job) play(ctx context.Context, s staging) (result.Run, error) {
	p, first := j.result.Here(), s.shape.Rate(0)
	replicas := settled(p, s.config, first)
	j.say("%s to %s for %s, from %s", first, loadgen.Peak(s.shape), units.InSeconds(s.shape.Duration()), units.Count(replicas, "replica"))
	if scaled := s.Describe(units.InSeconds(s.shape.Duration())); scaled != "" {
		j.say("as a rehearsal: %s", scaled)
	}
	if err := j.rig.Settle(ctx, replicas, first, p.Warming().Duration()+time.Second); err != nil {
		return result.Run{}, err
	}

	plant := j.rig.Play(ctx, s.shape, units.Times(j.scenario.Autoscaler.Provisioning, 1/s.Speed))
	var said units.Seconds
	record, err := loop.Run(ctx, plant, controller.NewBuiltin(s.config), s.Speed, func(d result.Decision) {
		switch {
		case d.To != d.From:
			j.say("at %s, %d → %d: %s", d.T, d.From, d.To, d.Reason)
		case d.T-said >= 30:
			j.say("at %s, still %d: %s", d.T, d.To, d.Reason)
		default:
			return
		}
		said = d.T
	})
	if err != nil {
		return result.Run{}, err
	}
	run := score.Run(record, score.Terms{Shape: s.shape, SLO: j.scenario.SLO, Profile: p, Speed: s.Speed})
	run.Load, run.Expect, run.Mode, run.Settings = s.load.Name, s.load.Expect, result.Live, s.config.Settings(j.scenario.Autoscaler.Provisioning)
	run.Mix = measure.Requests(record.ByName, j.scenario.SLO)
	if !run.Held {
		run.Void = plant.Void(record.Windows)
	}
	if s.capped && slices.ContainsFunc(run.Timeline, func(t result.Tick) bool { return t.Desired == s.config.Max }) {
		s.Capped = s.config.Max
	}
	if s.Describe(run.Duration) != "" {
		run.Rehearsal = &s.Rehearsal
	}
	return run, nil
}
