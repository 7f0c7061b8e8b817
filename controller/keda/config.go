// Package keda models a KEDA ScaledObject: an HPA, and around it activation, zero,
// fallback and cron triggers.
package keda

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/hpa"
	"github.com/setpoint/setpoint/internal/model"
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
	// Most is the replicas beyond which it asks for no more, as at a topic's partitions. It is zero for no limit.
	Most int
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

// KEDA's documented defaults.
const (
	defaultPolling  = 30 * time.Second
	defaultCooldown = 5 * time.Minute
	defaultMax      = 100
)

// Default has no trigger yet.
func Default() *Config {
	c := &Config{HPA: hpa.Default(), Polling: defaultPolling, Cooldown: defaultCooldown}
	c.HPA.Min = 0
	return c
}

func (c *Config) hasCrons() bool { return len(c.Crons)+len(c.added) > 0 }

// goesToZero reports whether the fleet is meant to have no replica while no trigger is active.
func (c *Config) goesToZero() bool { return c.HPA.Min == 0 || c.Idle }

// Settings implements controller.Config.
func (c *Config) Settings() model.Settings {
	s := c.HPA.Settings()
	s.Platform = model.KEDA
	s.Schedules = c.added
	for _, t := range c.Triggers {
		if c.goesToZero() {
			s.Activation = max(s.Activation, t.Activation)
		}
	}
	return s
}

// With implements controller.Config.
func (c *Config) With(s model.Settings) controller.Config {
	out := *c
	out.HPA = c.HPA.Tuned(s, hpa.External)
	out.added = s.Schedules
	out.Triggers = make([]Trigger, len(out.HPA.Metrics))
	copy(out.Triggers, c.Triggers)
	for i := range c.Triggers {
		if out.goesToZero() {
			out.Triggers[i].Activation = min(out.Triggers[i].Activation, s.Activation)
		}
	}
	for i := len(c.Triggers); i < len(out.Triggers); i++ {
		out.HPA.Metrics[i].Direct = out.HPA.Metrics[i].Signal == model.Backlog
	}
	return &out
}

// Traits implements controller.Config.
func (c *Config) Traits() controller.Traits {
	t := c.HPA.Traits()
	t.Signals = []model.Signal{model.RPS, model.CPU, model.Concurrency, model.Backlog, model.Memory}
	t.Knobs = append(t.Knobs, controller.Schedules, controller.Zero)
	t.Period = min(t.Period, c.Polling)
	t.Wake = c.Polling
	if slices.ContainsFunc(c.Triggers, func(t Trigger) bool { return t.Cached }) {
		t.Detection += c.Polling
	}
	return t
}

// Assumptions implements controller.Config.
func (c *Config) Assumptions() []controller.Assumption { return c.HPA.Assumptions() }
