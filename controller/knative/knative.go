// Package knative models the Knative Pod Autoscaler.
package knative

import (
	"math"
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

const period = 2 * time.Second

// Default has no target yet.
func Default() *Config {
	return &Config{Utilization: 100, Window: time.Minute, PanicWindow: 10, PanicAt: 200, Grace: 30 * time.Second, UpRate: 1000, DownRate: 2}
}

func (c *Config) aim() float64 {
	base := c.Target
	if c.Signal == model.Concurrency && c.Hard > 0 {
		base = min(base, c.Hard)
	}
	return max(0.01, base*(c.Utilization/100))
}

// Settings implements controller.Config.
func (c *Config) Settings() model.Settings {
	s := model.Settings{Platform: model.Knative, Signal: c.Signal, Min: c.Min, Max: c.Max, ScaleInWindow: units.InSeconds(c.Delay)}
	if c.Target > 0 {
		s.Target = units.Round(c.aim(), 6)
	}
	return s
}

// With implements controller.Config. There is room for only one signal.
func (c *Config) With(s model.Settings) controller.Config {
	out := *c
	out.Min, out.Max, out.Delay = s.Min, s.Max, min(time.Hour, controller.RoundUp(s.ScaleInWindow))
	if was := c.Settings(); s.Target > 0 && (s.Signal != was.Signal || s.Target != was.Target) {
		out.Signal, out.Target = s.Signal, max(0.01, units.RoundDown(s.Target*100/c.Utilization, 3))
	}
	return &out
}

// Traits implements controller.Config. A rise too small for a panic takes the whole stable window.
func (c *Config) Traits() controller.Traits {
	return controller.Traits{
		Period: period, Detection: c.Window + period, Release: 2*c.Window + c.Delay, How: "the stable window and a decision",
		Signals: []model.Signal{model.RPS, model.Concurrency}, Knobs: []controller.Knob{controller.ScaleInWindow, controller.Zero},
		Holds: true, OneSignal: true,
	}
}

// Assumptions implements controller.Config.
func (c *Config) Assumptions() []controller.Assumption {
	return []controller.Assumption{
		{Key: "scaleToZeroGrace", What: "the cluster's grace period before zero", Value: controller.Time{Of: &c.Grace}},
		{Key: "maxScaleUpRate", What: "the most that the cluster multiplies ready pods by at once", Value: controller.Factor{Of: &c.UpRate}},
		{Key: "maxScaleDownRate", What: "the most that it divides them by", Value: controller.Factor{Of: &c.DownRate}},
	}
}

// Decider turns the two windows' means into a count, before bounds and the wait for zero.
type Decider struct {
	*Config
	panicking bool
	// panicked is when the panic test last held, and most the highest count since it began.
	panicked time.Duration
	most     int
	delayed  controller.Peak
}

// NewDecider starts outside panic.
func NewDecider(c *Config) *Decider {
	return &Decider{Config: c, delayed: controller.Peak{Span: c.Delay}}
}

// Decide takes totals for the whole revision.
func (d *Decider) Decide(now time.Duration, ready int, stable, recent float64) controller.Decision {
	pods, aim := float64(max(1, ready)), d.aim()
	limited := func(raw float64) int {
		n := int(min(max(raw, math.Floor(pods/d.DownRate)), math.Ceil(pods*d.UpRate), math.MaxInt32))
		if raw > 0 {
			return max(n, d.Activation)
		}
		return n
	}
	rawPanic := math.Ceil(recent / aim)
	if rawPanic/pods >= d.PanicAt/100 {
		d.panicking, d.panicked = true, now
	} else if d.panicking && now-d.panicked > d.Window {
		d.panicking, d.most = false, 0
	}
	n := limited(math.Ceil(stable / aim))
	out := controller.Decision{Replicas: n, Reason: controller.Reason{Signal: d.Signal, Value: stable / pods, Target: aim, Rule: "needs %d", N: n}}
	if d.panicking {
		d.most = max(d.most, n, limited(rawPanic))
		out.Replicas, out.Reason.Value = d.most, max(stable, recent)/pods
		out.Reason = out.Reason.So("in panic, keeps %d", d.most)
	}
	return out.AtLeast(d.delayed.Add(now, out.Replicas), "needed %d within the scale-down delay")
}

type autoscaler struct {
	*Decider
	ticker controller.Ticker
	totals controller.Series

	started bool
	// active is when it last left zero, and idle since when it has wanted none.
	active, idle time.Duration
}

// New implements controller.Config.
func (c *Config) New(start controller.Start) controller.Controller {
	return &autoscaler{Decider: NewDecider(c), ticker: start.Every(period), totals: controller.Series{Keep: c.Window}, active: controller.Never, idle: controller.Never}
}

func (m *autoscaler) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	current, ready := o.Desired(), o.Warm(0)
	if !m.started && ready > 1 {
		m.panicking, m.panicked, m.most = true, now, ready
	}
	m.started = true
	total, complete := o.Total(m.Signal, 0)
	m.totals.Add(now, total, complete)
	// The activator asks for a decision as soon as it holds a request.
	if due := m.ticker.Due(now); !due && (current > 0 || total == 0) {
		return controller.Decision{}, false
	}
	// Means cover only the time that has passed.
	stable, complete := m.totals.Mean(now, min(now, m.Window))
	recent, _ := m.totals.Mean(now, min(now, max(time.Second, units.Times(m.Window, m.PanicWindow/100).Round(time.Second))))
	d := m.Decide(now, ready, stable, recent)
	if !complete && d.Replicas < current {
		d = controller.Decision{Replicas: current, Reason: controller.Missing(m.Signal).So("no change", 0)}
	}
	switch d = d.Bounded(m.Min, m.Max); {
	case d.Replicas > 0:
		if m.idle = controller.Never; current == 0 {
			m.active = now
		}
	case current > 0:
		if m.idle == controller.Never {
			m.idle = max(now, m.active+m.Window)
		}
		if now < m.idle+max(m.Grace, m.Retention) {
			d = d.AtLeast(1, "keeps %d until the grace period is over")
		}
	}
	return d, true
}
