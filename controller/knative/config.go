// Package knative models the Knative Pod Autoscaler.
package knative

import (
	"cmp"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Config implements controller.Config.
type Config struct {
	Signal model.Signal
	// It aims at Utilization percent of Target, which for concurrency is at most Hard.
	Target, Utilization, Hard float64
	// Max is zero for no limit.
	Min, Max, Activation int

	Window                  time.Duration
	PanicWindow, PanicAt    float64 // percent
	Delay, Retention, Grace time.Duration
	UpRate, DownRate        float64
}

// Knative's documented defaults and limits. Those of utilization and of panic are in percent.
const (
	period = 2 * time.Second

	defaultConcurrency = 100
	defaultRPS         = 200
	defaultUtilization = 70
	defaultWindow      = time.Minute
	defaultPanicWindow = 10
	defaultPanicAt     = 200
	defaultGrace       = 30 * time.Second
	defaultUpRate      = 1000
	defaultDownRate    = 2
	// defaultTimeout is a request's, in seconds.
	defaultTimeout = 300

	leastTarget    = 0.01
	shortestWindow = 6 * time.Second
	longestTime    = time.Hour
	leastPanicAt   = 110
	mostPanicAt    = 1000
)

// writtenDigits is the precision that a new target is assumed to need.
const writtenDigits = 3

// Default has no target yet. It aims at all of the one that it is given, so that an export has the same number.
func Default() *Config {
	return &Config{
		Utilization: 100,
		Window:      defaultWindow,
		PanicWindow: defaultPanicWindow,
		PanicAt:     defaultPanicAt,
		Grace:       defaultGrace,
		UpRate:      defaultUpRate,
		DownRate:    defaultDownRate,
	}
}

// aim is what each pod is kept at.
func (c *Config) aim() float64 {
	base := c.Target
	if c.Signal == model.Concurrency && c.Hard > 0 {
		base = min(base, c.Hard)
	}
	return max(leastTarget, base*(c.Utilization/100))
}

// Settings implements controller.Config.
func (c *Config) Settings() model.Settings {
	s := model.Settings{
		Platform:      model.Knative,
		Signal:        c.Signal,
		Min:           c.Min,
		Max:           c.Max,
		ScaleInWindow: units.InSeconds(c.Delay),
	}
	if c.Target > 0 {
		s.Target = units.Round(c.aim(), controller.TargetDigits)
	}
	return s
}

// With implements controller.Config. There is room for only one signal.
func (c *Config) With(s model.Settings) controller.Config {
	out := *c
	out.Min, out.Max = s.Min, s.Max
	// It is refused outside the bounds, and does nothing at 1 or under min.
	out.Activation = min(c.Activation, cmp.Or(s.Max, c.Activation))
	if out.Activation < max(2, s.Min) {
		out.Activation = 0
	}
	out.Delay = min(longestTime, controller.RoundUp(s.ScaleInWindow))
	if was := c.Settings(); s.Target > 0 && (s.Signal != was.Signal || s.Target != was.Target) {
		out.Signal = s.Signal
		out.Target = max(leastTarget, units.RoundDown(s.Target*100/c.Utilization, writtenDigits))
	}
	return &out
}

// Traits implements controller.Config. A rise too small for a panic takes the whole stable window.
func (c *Config) Traits() controller.Traits {
	return controller.Traits{
		Period:    period,
		Detection: c.Window + period,
		How:       "the stable window and a decision",
		Release:   2*c.Window + c.Delay,
		Signals:   []model.Signal{model.RPS, model.Concurrency},
		OneSignal: true,
		Knobs:     []controller.Knob{controller.ScaleInWindow, controller.Zero},
		Holds:     true,
	}
}

// Assumptions implements controller.Config.
func (c *Config) Assumptions() []controller.Assumption {
	return []controller.Assumption{{
		Key: "scaleToZeroGrace", What: "the cluster's grace period before zero",
		Value: controller.Time{Of: &c.Grace},
	}, {
		Key: "maxScaleUpRate", What: "the most that the cluster multiplies ready pods by at once",
		Value: controller.Factor{Of: &c.UpRate},
	}, {
		Key: "maxScaleDownRate", What: "the most that it divides them by",
		Value: controller.Factor{Of: &c.DownRate},
	}}
}
