// Package keda models a KEDA ScaledObject: an HPA, and around it activation, zero,
// fallback and cron triggers.
package keda

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/hpa"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Config implements controller.Config.
type Config struct {
	// HPA has a metric for each of the Triggers, and a min that may be zero.
	HPA      *hpa.Config
	Triggers []Trigger
	Crons    []controller.Floor
	added    []model.Schedule

	Polling, Cooldown, InitialCooldown time.Duration
	// Idle sends the fleet to zero though its min is higher.
	Idle     bool
	Fallback *Fallback
}

// Trigger is what KEDA knows of a metric beside the HPA.
type Trigger struct {
	// Activation is in the metric's own units.
	Activation float64
	Cached     bool
	// Kind and Metadata say what it measures, for an export.
	Kind     string
	Metadata map[string]string
	// Authentication names its TriggerAuthentication, if it has one.
	Authentication string
}

// Fallback is what to aim at once a metric has failed more than a number of times.
type Fallback struct {
	Threshold, Replicas int
	Behavior            FallbackBehavior
}

// FallbackBehavior says how the current count bears on it.
type FallbackBehavior string

// The fallback behaviors.
const (
	Static   FallbackBehavior = "static"
	Current  FallbackBehavior = "currentReplicas"
	IfHigher FallbackBehavior = "currentReplicasIfHigher"
	IfLower  FallbackBehavior = "currentReplicasIfLower"
)

// Aim is the count that the HPA is steered to.
func (f Fallback) Aim(current int) int {
	switch f.Behavior {
	case Current:
		return current
	case IfHigher:
		return max(current, f.Replicas)
	case IfLower:
		return min(current, f.Replicas)
	}
	return f.Replicas
}

// Default has no trigger yet.
func Default() *Config {
	c := &Config{HPA: hpa.Default(), Polling: 30 * time.Second, Cooldown: 5 * time.Minute}
	c.HPA.Min = 0
	return c
}

// Settings implements controller.Config.
func (c *Config) Settings() model.Settings {
	s := c.HPA.Settings()
	s.Platform, s.Schedules = model.KEDA, c.added
	return s
}

// With implements controller.Config.
func (c *Config) With(s model.Settings) controller.Config {
	out := *c
	out.HPA, out.added = c.HPA.Tuned(s, hpa.External), s.Schedules
	out.Triggers = append(slices.Clone(c.Triggers), make([]Trigger, len(out.HPA.Metrics)-len(c.Triggers))...)
	for i := len(c.Triggers); i < len(out.Triggers); i++ {
		out.HPA.Metrics[i].Direct = out.HPA.Metrics[i].Signal == model.Backlog
	}
	return &out
}

// Traits implements controller.Config.
func (c *Config) Traits() controller.Traits {
	t := c.HPA.Traits()
	t.Signals = []model.Signal{model.RPS, model.CPU, model.Concurrency, model.Backlog}
	t.Knobs, t.Period, t.Wake = append(t.Knobs, controller.Schedules, controller.Zero), min(t.Period, c.Polling), c.Polling
	if slices.ContainsFunc(c.Triggers, func(t Trigger) bool { return t.Cached }) {
		t.Detection += c.Polling
	}
	return t
}

// Assumptions implements controller.Config.
func (c *Config) Assumptions() []controller.Assumption { return c.HPA.Assumptions() }

type autoscaler struct {
	*Config
	hpa    *hpa.Model
	poll   controller.Ticker
	floors controller.Floors

	polled     []hpa.Answer
	failures   []int
	lastActive time.Duration
	started    bool
}

// New implements controller.Config. KEDA's HPA sees all the cron triggers as one more metric.
func (c *Config) New(start controller.Start) controller.Controller {
	inner := *c.HPA
	inner.Min = max(1, inner.Min)
	if len(c.Crons)+len(c.added) > 0 {
		inner.Metrics = append(slices.Clip(inner.Metrics), hpa.Metric{Metric: controller.Metric{Scale: 1}, Source: hpa.External, Type: hpa.AverageValue, Target: 1000})
	}
	return &autoscaler{
		Config: c, hpa: hpa.NewModel(&inner, start), poll: start.Every(c.Polling), floors: start.Floors(c.Crons, c.added),
		polled: make([]hpa.Answer, len(c.Triggers)), failures: make([]int, len(c.Triggers)), lastActive: controller.Never,
	}
}

func (m *autoscaler) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	in, sync := m.hpa.Observe(now, o)
	current := o.Desired()
	if !m.started && current > 0 {
		m.lastActive = 0 // a run starts settled
	}
	if m.poll.Due(now) || !m.started {
		m.started = true
		if d, decided := m.activate(now, current); decided {
			return d, true
		}
	}
	if !sync {
		return controller.Decision{}, false
	}
	fallback := false
	for i, t := range m.Triggers {
		metric, a := m.HPA.Metrics[i], &in.Answers[i]
		if metric.Source == hpa.Resource {
			continue
		}
		if t.Cached {
			*a = m.polled[i]
		}
		if m.failures[i]++; !a.Failed {
			m.failures[i] = 0
		}
		if m.Fallback != nil && m.failures[i] > m.Fallback.Threshold {
			if *a, fallback = (hpa.Answer{Value: metric.Target * int64(m.Fallback.Aim(current))}), true; metric.Type == hpa.Value {
				a.Value /= int64(max(1, in.Ready))
			}
		}
	}
	if cron := len(m.Triggers); cron < len(in.Answers) {
		in.Answers[cron] = hpa.Answer{Value: 1000 * int64(m.floors.At(now))}
	}
	d := m.hpa.Decide(now, in)
	if fallback {
		d.Reason = controller.Reason{Rule: "metrics are failing, so it falls back towards %d", N: m.Fallback.Aim(current)}
	} else if d.Reason.Signal == "" && d.Reason.Target > 0 {
		d.Reason.Rule = "a cron trigger: " + d.Reason.Rule
	}
	return d, true
}

// activate moves the fleet to and from zero, which the HPA cannot.
func (m *autoscaler) activate(now time.Duration, current int) (controller.Decision, bool) {
	active, failing, able := m.floors.At(now) > 0, false, len(m.Crons)+len(m.added) > 0
	for i, t := range m.Triggers {
		if metric := m.HPA.Metrics[i]; metric.Source != hpa.Resource {
			v, ok := m.hpa.Read(i)
			v = units.Round(v*metric.Scale, 9)
			m.polled[i] = hpa.Answer{Failed: !ok, Value: int64(1000 * v)}
			able, failing, active = true, failing || !ok, active || ok && v > t.Activation
		}
	}
	rests := able && (m.HPA.Min == 0 || m.Idle)
	switch {
	case active || !rests:
		if m.lastActive = now; current == 0 {
			return controller.Decision{Replicas: max(1, m.HPA.Min), Reason: controller.Reason{Rule: "a trigger is active"}}, true
		}
	case failing && (m.Fallback == nil || m.Fallback.Replicas > 0):
	case current > 0 && now > m.lastActive+m.Cooldown && (m.lastActive != controller.Never || now > m.InitialCooldown):
		return controller.Decision{Reason: controller.Reason{Rule: "no trigger was active during the cooldown"}}, true
	}
	return controller.Decision{}, false
}
