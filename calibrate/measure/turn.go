package measure

import (
	"context"
	"errors"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Turn is the figures of one new replica. What was not read is zero.
type Turn struct {
	Startup, CPUPerRequest, Latency units.Seconds
	Saturation, Capacity, Ceiling   units.Rate
}

// Shared are the terms on which two services take turns.
type Shared struct {
	// Rate is the one at which latency and start-up are taken.
	Rate units.Rate
	// Useful is set if both meet the SLO there. Otherwise start-up ends at ready.
	Useful bool
	// Knee, if set, is the share of saturation near which capacity is looked for.
	Knee units.Rate
	// Ceiling has each side's best fleet stretched too.
	Ceiling bool
}

// Share finds terms that both sides can bear. It measures their saturation if it is unknown.
func Share(ctx context.Context, base, other *Measurer) (s Shared, err error) {
	for _, m := range []*Measurer{base, other} {
		if m.Profile.Saturation == 0 {
			if _, err := m.saturate(ctx); err != nil {
				return s, err
			}
		}
		if err := m.Bench.Resize(ctx, 0); err != nil {
			return s, err
		}
	}
	s.Ceiling = base.Profile.Reached() != nil || other.Profile.Reached() != nil
	if a, b := base.Profile, other.Profile; a.Capacity != nil && b.Capacity != nil {
		s.Knee = min(0.97, (a.Capacity.RPS/a.Saturation+b.Capacity.RPS/b.Saturation)/2)
	}
	s.Rate = 0.4 * min(base.Profile.Saturation, other.Profile.Saturation)
	// A tight SLO is met only far below saturation.
	for _, m := range []*Measurer{base, other} {
		for _, lighter := range []units.Rate{1, 0.5, 0.5} {
			s.Rate *= lighter
			if s.Useful, err = m.meets(ctx, s.Rate); err != nil || s.Useful {
				break
			}
		}
		if err != nil || !s.Useful {
			return s, err
		}
	}
	return s, nil
}

// meets warms a replica, and reports whether it then meets the SLO at a rate.
func (m *Measurer) meets(ctx context.Context, rate units.Rate) (bool, error) {
	if err := m.Bench.Resize(ctx, 1); err != nil {
		return false, err
	}
	if _, err := m.Bench.Trial(ctx, m.saturationPlan(1, m.Profile.Saturation, max(brief, m.warmupTime).Round(Interval))); err != nil {
		return false, err
	}
	t, err := m.trial(ctx, Plan{Rate: rate, Duration: lasting(brief, m.Profile.Saturation)})
	w := loadgen.Merge(t.Windows)
	return w.Bad() <= 1 || w.BadShare() <= m.SLO.AllowedBad(), errors.Join(err, m.Bench.Resize(ctx, 0))
}

// Turn leaves the profile as it is, and no replica running.
func (m *Measurer) Turn(ctx context.Context, s Shared) (turn Turn, err error) {
	own, scratch := *m, *m.Profile
	own.Profile, own.warmupTime, own.Effort, own.Progress, scratch.Curve = &scratch, 0, Quick, func(string, ...any) {}, nil
	if !s.Useful {
		own.SLO.Percentile = 0 // any answer will do
	}
	start, err := own.coldStart(ctx, s.Rate)
	if turn.Startup, own.SLO = start.Useful, m.SLO; err != nil {
		return turn, err
	}
	saturated, err := own.steady(ctx, m.Profile.Saturation)
	if err != nil {
		return turn, err
	}
	turn.Saturation = scratch.Saturation
	var cores units.Cores
	var served units.Rate
	for _, trial := range saturated {
		if p := own.usagePoint(trial.Trial, trial.served); p.CPU > 0 {
			cores, served = cores+p.CPU, served+trial.served
			turn.CPUPerRequest = units.Seconds(float64(cores) / float64(served))
		}
	}
	e := &evidence{slo: m.SLO, timeout: m.Timeout}
	e.addSaturated(saturated...)
	t, err := own.open(ctx, e, Plan{Rate: s.Rate, Duration: lasting(brief, scratch.Saturation)})
	if err != nil {
		return turn, err
	}
	// A worker's wait at a light load is less than can be measured, and its capacity follows its saturation.
	if !m.SLO.Queue {
		turn.Latency = units.InSeconds(loadgen.Merge(t.Windows).Latency(m.SLO.Quantile()))
	} else if c := m.Profile.Capacity; c != nil {
		turn.Capacity = c.RPS / m.Profile.Saturation * turn.Saturation
	}
	// A short search of its own, since the machine drifts during a long one.
	for i, aim := 0, s.Knee*turn.Saturation; aim > 0 && !m.SLO.Queue && i < m.Effort.Trials/4; i++ {
		plan := Plan{Rate: aim, Duration: m.lasting(m.Effort.Trial, aim)}
		plan.Enough = own.hopeless(plan)
		if _, err := own.open(ctx, e, plan); err != nil {
			return turn, err
		}
		aim = e.fit().quantile(0.5)
		turn.Capacity = aim
	}
	if s.Ceiling {
		_, best := scratch.Scaling.Knee()
		fleet, err := own.fleet(ctx, best.Replicas, best)
		if turn.Ceiling = fleet.served; err != nil {
			return turn, err
		}
	}
	return turn, m.Bench.Resize(ctx, 0)
}
