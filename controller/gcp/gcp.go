// Package gcp models the autoscaler of a Google Compute Engine managed instance group.
package gcp

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Config implements controller.Config.
type Config struct {
	Min, Max                      int
	Mode                          Mode
	Initialization, Stabilization time.Duration
	Signals                       []Signal
	Predictive                    bool
	Control                       *Control
	Schedules                     []controller.Floor
	added                         []model.Schedule

	// Google publishes none of these.
	Period, Window, Lag time.Duration
	Tolerance           units.Share
}

// Mode says which ways it may scale.
type Mode string

// The modes.
const (
	On      Mode = "ON"
	OnlyOut Mode = "ONLY_SCALE_OUT"
	Off     Mode = "OFF"
)

// Kind is the block in which a signal is written.
type Kind string

// The kinds of signal.
const (
	CPU      Kind = "cpu_utilization"
	Balancer Kind = "load_balancing_utilization"
	Custom   Kind = "metric"
)

// Signal is one that recommends a size.
type Signal struct {
	controller.Metric
	Kind   Kind
	Name   string
	Target float64
	// Assigned marks a metric of the whole group, of which Target is one VM's share.
	Assigned bool
}

func (s Signal) value() float64 { return units.Round(s.Target/s.Scale, 6) }

// Control keeps the group within a reduction, in VMs or percent, of its peak size in a window.
type Control struct {
	Reduction int
	Percent   bool
	Window    time.Duration
}

// Floor is the smallest size allowed after a peak.
func (c Control) Floor(peak int) int {
	if c.Percent {
		return peak - peak*c.Reduction/100
	}
	return peak - c.Reduction
}

// Default has no signal yet.
func Default() *Config {
	return &Config{
		Min: 1, Mode: On, Initialization: time.Minute, Stabilization: 10 * time.Minute,
		Period: 15 * time.Second, Window: time.Minute, Lag: 30 * time.Second,
	}
}

// Settings implements controller.Config.
func (c *Config) Settings() model.Settings {
	s := model.Settings{
		Platform: model.GCP, Min: c.Min, Max: c.Max, Warmup: units.InSeconds(c.Initialization), ScaleInWindow: units.InSeconds(c.Stabilization),
		Schedules: c.added, Predictive: c.Predictive,
	}
	var targets []model.Target
	for _, signal := range c.Signals {
		targets = append(targets, model.Target{Signal: signal.Signal, Value: signal.value()})
	}
	if s.SetTargets(targets); c.Control != nil && !c.Control.Percent {
		s.ScaleInStep = c.Control.Reduction
	}
	return s
}

// balancerShare is the utilization that an export aims at, as Google's default does.
const balancerShare = 0.8

// With implements controller.Config.
func (c *Config) With(s model.Settings) controller.Config {
	out := *c
	out.Min, out.Max, out.added = s.Min, s.Max, s.Schedules
	out.Initialization, out.Stabilization = controller.RoundUp(s.Warmup), min(time.Hour, controller.RoundUp(s.ScaleInWindow))
	out.Signals = controller.Retarget(c.Signals, s.Targets(), func(s Signal) model.Signal { return s.Signal }, fresh, func(s *Signal, v float64) {
		if s.Scale == 0 {
			s.Scale = balancerShare / v
		}
		if v != s.value() {
			s.Target = units.RoundDown(v*s.Scale, 4)
		}
		if s.Kind != Custom {
			s.Target = min(1, s.Target)
		}
	})
	out.Predictive = s.Predictive && (len(out.Signals) == 0 || slices.ContainsFunc(out.Signals, func(s Signal) bool { return s.Kind == CPU }))
	if s.ScaleInStep > 0 && (c.Control == nil || !c.Control.Percent) {
		if out.Control = (&Control{Reduction: s.ScaleInStep, Window: 10 * time.Minute}); c.Control != nil {
			out.Control.Window = c.Control.Window
		}
	}
	return &out
}

// ownPrefix begins the custom metrics of an export, each named after its signal.
const ownPrefix = "custom.googleapis.com/setpoint/"

func fresh(s model.Signal) Signal {
	switch s {
	case model.CPU:
		return Signal{Metric: controller.Metric{Signal: s, Scale: 0.01}, Kind: CPU}
	case model.RPS:
		return Signal{Metric: controller.Metric{Signal: s}, Kind: Balancer}
	}
	return Signal{Metric: controller.Is(s), Kind: Custom, Name: ownPrefix + string(s), Assigned: s == model.Backlog}
}

// Traits implements controller.Config.
func (c *Config) Traits() controller.Traits {
	seen := c.Window + c.Lag + c.Period
	t := controller.Traits{
		Period: c.Period, Detection: seen, Release: seen + c.Stabilization, How: "the metric's window and lag, and an evaluation", Tolerance: c.Tolerance, NoScaleIn: c.Mode != On,
		Signals: []model.Signal{model.CPU, model.RPS, model.Concurrency, model.Backlog}, Custom: true, Young: c.Initialization,
		Knobs: []controller.Knob{controller.Warmup, controller.ScaleInWindow, controller.Schedules, controller.Predictive},
	}
	if c.Control == nil || !c.Control.Percent {
		t.Knobs = append(t.Knobs, controller.ScaleInStep)
	}
	return t
}

// Assumptions implements controller.Config.
func (c *Config) Assumptions() []controller.Assumption {
	return []controller.Assumption{
		{Key: "period", What: "the time between evaluations", Value: controller.Time{Of: &c.Period, Least: time.Second}},
		{Key: "metricWindow", What: "the span over which a signal is averaged", Value: controller.Time{Of: &c.Window, Least: time.Second}},
		{Key: "metricLag", What: "the delay in delivering it", Value: controller.Time{Of: &c.Lag}},
		{Key: "tolerance", What: "the dead band", Value: controller.Share{Of: &c.Tolerance}},
	}
}

type autoscaler struct {
	*Config
	ticker controller.Ticker
	// Each signal is summed over the initialized VMs, and over all.
	initialized, all []controller.Series
	needs, sizes     controller.Peak
	floors           controller.Floors
	forecast         *controller.Forecast
	started          bool
}

// New implements controller.Config.
func (c *Config) New(start controller.Start) controller.Controller {
	m := &autoscaler{Config: c, ticker: start.Every(c.Period), needs: controller.Peak{Span: c.Stabilization}, floors: start.Floors(c.Schedules, c.added)}
	for range c.Signals {
		series := controller.Series{Keep: c.Window + c.Lag}
		m.initialized, m.all = append(m.initialized, series), append(m.all, series)
	}
	if c.Control != nil {
		m.sizes.Span = c.Control.Window
	}
	if c.Predictive {
		m.forecast = start.Forecast(10*time.Minute, 3)
	}
	return m
}

func (m *autoscaler) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	current := o.Desired()
	if !m.started {
		m.needs.Add(now, current)
		m.started = true
	}
	for i, s := range m.Signals {
		v, complete := o.Total(s.Signal, m.Initialization)
		m.initialized[i].Add(now, v, complete)
		v, complete = o.Total(s.Signal, 0)
		m.all[i].Add(now, v, complete)
		if m.forecast != nil && s.Kind == CPU {
			m.forecast.Learn(now, o, s.Signal, s.value())
		}
	}
	if !m.ticker.Due(now) {
		return controller.Decision{}, false
	}
	d := m.recommend(now, current)
	d = d.AtLeast(m.needs.Add(now, min(d.Replicas, m.Max)), "needed %d within the stabilization period")
	d = d.AtLeast(m.floors.At(now), "a schedule keeps %d")
	if m.forecast != nil {
		d = d.AtLeast(m.forecast.Need(m.Initialization), "the forecast needs %d")
	}
	if m.Control != nil {
		d = d.AtLeast(min(current, m.Control.Floor(m.sizes.Add(now, current))), "the scale-in control keeps %d")
	}
	if m.Mode == Off || m.Mode == OnlyOut && d.Replicas < current {
		return controller.Decision{Replicas: current, Reason: controller.Reason{Rule: "its mode forbids a change"}}, true
	}
	return d.Bounded(max(1, m.Min), m.Max), true
}

// recommend scales out on the initialized VMs alone, and in on all of them.
func (m *autoscaler) recommend(now time.Duration, current int) (d controller.Decision) {
	for i, s := range m.Signals {
		out, _ := m.initialized[i].Mean(now-m.Lag, m.Window)
		total, complete := m.all[i].Mean(now-m.Lag, m.Window)
		target, size := s.value(), float64(current)
		own := controller.Decision{Replicas: current, Reason: controller.Reason{Signal: s.Signal, Value: total / max(1, size), Target: target, Rule: "no change"}}
		switch {
		case out/target > size*float64(1+m.Tolerance)+1e-9:
			own.Replicas = controller.Proportional(1, out, target)
		case !complete:
			own.Reason = controller.Missing(s.Signal).So("no change", 0)
		case total/target < size*float64(1-m.Tolerance):
			own.Replicas = controller.Proportional(1, total, target)
		}
		if own.Replicas != current {
			own.Reason = own.Reason.So("needs %d", own.Replicas)
		}
		if i == 0 || own.Replicas > d.Replicas {
			d = own
		}
	}
	return d
}
