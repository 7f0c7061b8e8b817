// Package builtin is Setpoint's own controller: target tracking, with steps,
// schedules, prediction, a warm pool and guardrails.
package builtin

import (
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Config implements controller.Config. The shared settings are its own terms.
type Config struct{ settings model.Settings }

// DefaultPeriod is the period that is assumed for a scenario that sets none.
const DefaultPeriod = 10 * time.Second

// The other defaults, with times in periods. All are assumed.
const (
	defaultTolerance = 0.1

	windowPeriods           = 2
	sustainPeriods          = 1
	scaleOutCooldownPeriods = 2
	scaleInCooldownPeriods  = 3
	scaleInWindowPeriods    = 9

	// scaleInSteps is how many it takes to remove all of max, where no step is set.
	scaleInSteps = 4
)

// Default derives the other times from the period.
func Default(period time.Duration) *Config {
	p := units.InSeconds(period)
	return &Config{settings: model.Settings{
		Platform:      model.Builtin,
		ScaleInWindow: scaleInWindowPeriods * p,
		Pacing: &model.Pacing{
			Period:           p,
			Window:           windowPeriods * p,
			Tolerance:        defaultTolerance,
			Sustain:          sustainPeriods * p,
			ScaleOutCooldown: scaleOutCooldownPeriods * p,
			ScaleInCooldown:  scaleInCooldownPeriods * p,
		},
	}}
}

// Settings implements controller.Config.
func (c *Config) Settings() model.Settings { return c.settings }

// With implements controller.Config.
func (c *Config) With(s model.Settings) controller.Config {
	s.SetTargets(controller.Retarget(c.settings.Targets(), s.Targets(),
		func(t model.Target) model.Signal { return t.Signal },
		func(s model.Signal) model.Target { return model.Target{Signal: s} },
		func(t *model.Target, v float64) { t.Value = v }))
	return &Config{settings: s}
}

// Traits implements controller.Config.
func (c *Config) Traits() controller.Traits {
	s := c.settings
	sustain := units.Seconds(units.Ceil(float64(s.Sustain/s.Period))) * s.Period
	return controller.Traits{
		Period:    s.Period.Duration(),
		Detection: (s.Window + s.Period + sustain).Duration(),
		How:       "window, period and sustain",
		Release:   (s.Window + s.ScaleInWindow + 2*s.ScaleInCooldown).Duration(),
		Tolerance: s.Tolerance,
		Young:     s.Warmup.Duration(),
		Signals:   []model.Signal{model.RPS, model.CPU, model.Concurrency, model.Backlog},
		Custom:    true,
		Knobs: []controller.Knob{
			controller.Warmup, controller.ScaleInWindow, controller.ScaleInStep,
			controller.Schedules, controller.Predictive, controller.WarmPool,
		},
		Booted: true,
	}
}

// Assumptions implements controller.Config.
func (*Config) Assumptions() []controller.Assumption { return nil }
