package calibrate

import (
	"context"

	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/internal/spec"
)

// tune recommends settings, and plays them on the twin after the scenario's own.
// It returns those configs.
func (j *job) tune(ctx context.Context, loads []spec.Load) (tried []rehearse.Config, err error) {
	j.stage("Tuning on the twin")
	j.result.Recommendation, j.result.Runs, j.result.Judged = nil, nil, result.Recommended
	j.noteAutoscaler()
	task := j.task(loads)
	if j.scenario.Autoscaler.Current != nil {
		current := j.current()
		if tried = append(tried, current); j.checkSupported(current) == nil {
			task.Current = current.Config
		} else {
			j.note("Your own config is not simulated, because %s.", j.checkSupported(current))
		}
	}
	recommendation, config, err := tune.Recommend(ctx, task)
	if err != nil {
		return nil, err
	}
	j.result.Recommendation = recommendation
	j.export(config)
	if err := j.elsewhere(ctx); err != nil {
		return nil, err
	}
	tried = append(tried, rehearse.Config{Whose: result.Recommended, Config: config})
	return tried, j.simulate(ctx, loads, tried...)
}

func (j *job) task(loads []spec.Load) tune.Task {
	return tune.Task{Spec: j.scenario.Spec, Profile: j.result.Profile, Loads: loads, Seed: j.Seed, Say: j.say}
}

func (j *job) twin(end twin.End) *twin.Twin { return twin.New(j.scenario.Spec, j.result.Profile, end) }

func (j *job) checkSupported(c rehearse.Config) error { return c.CheckSupported(j.twin(twin.Likely)) }

// simulate plays each load at true scale against each config that the twin can play.
// The figures are the likely ones, and a verdict stands only if the profile's other end agrees.
func (j *job) simulate(ctx context.Context, loads []spec.Load, configs ...rehearse.Config) error {
	likely, pessimistic, optimistic := j.twin(twin.Likely), j.twin(twin.Pessimistic), j.twin(twin.Optimistic)
	j.result.Modelled = likely.Assumptions()
	for _, c := range configs {
		if j.checkSupported(c) != nil {
			continue
		}
		for _, l := range loads {
			run, err := likely.Run(ctx, l, c.Config, j.Seed)
			if err != nil {
				return err
			}
			other := pessimistic
			if run.Verdict == result.Failed {
				other = optimistic
			}
			check, err := other.Run(ctx, l, c.Config, j.Seed)
			if err != nil {
				return err
			}
			run.Config = c.Whose
			verdict.Decide(verdict.Evidence{Run: &run, SLO: j.scenario.SLO, OtherEnd: &check}).Record(&run)
			j.result.Runs = append(j.result.Runs, run)
		}
	}
	return nil
}
