package calibrate

import (
	"context"

	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// loads are the scenario's own, or the defaults.
func (c *calibration) loads() []spec.Load { return loadsOf(c.spec, c.result.Profile) }

func loadsOf(s spec.Spec, p model.Profile) []spec.Load {
	if s.HasLoads() {
		return s.Loads(p.Capacity.RPS)
	}
	// The default peak is assumed: ten replicas at capacity, or a share of what the limits allow
	// that leaves room for a surge.
	const replicas, ofLimit, surgedOfLimit = 10, 0.7, 0.95
	share := min(ofLimit, surgedOfLimit/units.Rate(1+s.Surge))
	allowed := p.BestCapacity(tune.MostReplicas(p, s.Limits))
	return s.DefaultLoads(min(share*allowed, replicas*p.Capacity.RPS), p.Startup())
}

// current is the scenario's own autoscaler.
func (c *calibration) current() rehearse.Config {
	config := c.spec.Autoscaler.Current
	if c.spec.Autoscaler.OwnWarmup {
		settings := config.Settings()
		settings.Warmup = units.InSeconds(c.result.Profile.Startup())
		config = config.With(settings)
	}
	return rehearse.Config{Whose: result.Current, Config: config}
}

// tune recommends settings, and plays them on the twin after the scenario's own. It returns those configs.
func (c *calibration) tune(ctx context.Context, loads []spec.Load) (tried []rehearse.Config, err error) {
	c.stage(text.StageTuning)
	c.result.Recommendation, c.result.Runs = nil, nil
	c.result.Judged = result.Recommended
	c.noteAutoscaler()
	task := c.task(loads)
	if c.spec.Autoscaler.Current != nil {
		current := c.current()
		tried = append(tried, current)
		if err := c.checkSupported(current); err != nil {
			c.note(text.OwnConfigNotSimulated(err))
		} else {
			task.Current = current.Config
		}
	}
	recommendation, config, err := tune.Recommend(ctx, task)
	if err != nil {
		return nil, err
	}
	c.result.Recommendation = recommendation
	config = c.export(config)
	if recommendation.Keep {
		tried = nil // they are the recommended ones
	}
	if err := c.tuneElsewhere(ctx); err != nil {
		return nil, err
	}
	tried = append(tried, rehearse.Config{Whose: result.Recommended, Config: config})
	return tried, c.simulate(ctx, loads, tried...)
}

func (c *calibration) task(loads []spec.Load) tune.Task {
	task := tune.Task{Spec: c.spec, Profile: c.result.Profile, Loads: loads, Seed: c.Seed, Say: c.sayf}
	if b := c.result.Backtest; b != nil {
		task.Error = new(max(b.ReplicaSecondsError, -b.ReplicaSecondsError))
	}
	return task
}

func (c *calibration) twin(end twin.End) *twin.Twin { return twin.New(c.spec, c.result.Profile, end) }

func (c *calibration) checkSupported(config rehearse.Config) error {
	return config.CheckSupported(c.twin(twin.Likely))
}

// simulate plays each load at true scale against each config that the twin can play.
func (c *calibration) simulate(ctx context.Context, loads []spec.Load, configs ...rehearse.Config) error {
	c.result.Modelled = c.twin(twin.Likely).Assumptions()
	for _, config := range configs {
		if c.checkSupported(config) != nil {
			continue
		}
		for _, l := range loads {
			run, err := c.simulateLoad(ctx, l, config)
			if err != nil {
				return err
			}
			c.result.Add(run)
		}
	}
	return c.judgeConnections(ctx, loads)
}

// simulateLoad gives the likely figures. Its verdict also rests on the end of the profile that could overturn it.
func (c *calibration) simulateLoad(ctx context.Context, l spec.Load, config rehearse.Config) (result.Run, error) {
	run, err := c.twin(twin.Likely).Run(ctx, l, config.Config, c.Seed)
	if err != nil {
		return run, err
	}
	other, err := c.twin(twin.OtherEnd(run.Verdict)).Run(ctx, l, config.Config, c.Seed)
	if err != nil {
		return run, err
	}
	run.Config = config.Whose
	run.Memory = c.twin(twin.Likely).MemoryCost(ctx, l, config.Config, c.Seed, run)
	verdict.Decide(verdict.Evidence{
		Run: &run, SLO: c.spec.SLO, OtherEnd: &other,
		FromHistory: c.result.Profile.FromHistory(), HeldInProduction: c.heldInProduction(config.Settings()),
	}).Record(&run)
	return run, nil
}
