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
	// oldProvider is set for a file that may be applied with one that lacks the stabilization period.
	oldProvider bool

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
	// Filter picks the series of a custom metric from a file.
	Filter string
	// Assigned marks a metric of the whole group, of which Target is one VM's share.
	Assigned bool
}

// value is the target in its signal's units.
func (s Signal) value() float64 { return units.Round(s.Target/s.Scale, controller.TargetDigits) }

// writtenDigits is the precision that a new target is assumed to need.
const writtenDigits = 4

func (s *Signal) setValue(v float64) {
	if s.Scale == 0 { // a new balancer: its full rate is made to suit the default share
		s.Scale = defaultBalancerShare / v
	}
	if v != s.value() {
		s.Target = units.RoundDown(v*s.Scale, writtenDigits)
	}
	if s.Kind != Custom {
		s.Target = min(1, s.Target)
	}
}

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

// Google's documented values.
const (
	defaultInitialization = time.Minute
	defaultStabilization  = 10 * time.Minute
	longestStabilization  = time.Hour
	defaultCPUShare       = 0.6
	defaultBalancerShare  = 0.8
	// shortestSchedule is in seconds.
	shortestSchedule = 300
)

// The version of the Terraform provider that brought the stabilization period.
const stabilizationMajor, stabilizationMinor = 7, 33

// The defaults of what is assumed.
const (
	assumedPeriod = 15 * time.Second
	assumedWindow = time.Minute
	assumedLag    = 30 * time.Second
	// assumedControlWindow is for a scale-in control that gives none.
	assumedControlWindow = 10 * time.Minute
)

// Default has no signal yet.
func Default() *Config {
	return &Config{
		Min:            1,
		Mode:           On,
		Initialization: defaultInitialization,
		Stabilization:  defaultStabilization,
		Period:         assumedPeriod,
		Window:         assumedWindow,
		Lag:            assumedLag,
	}
}

// takesStep reports whether a scale-in step can be set, which a control in percent rules out.
func (c *Config) takesStep() bool { return c.Control == nil || !c.Control.Percent }

// Settings implements controller.Config.
func (c *Config) Settings() model.Settings {
	s := model.Settings{
		Platform:      model.GCP,
		Min:           c.Min,
		Max:           c.Max,
		Warmup:        units.InSeconds(c.Initialization),
		ScaleInWindow: units.InSeconds(c.Stabilization),
		Schedules:     c.added,
		Predictive:    c.Predictive,
	}
	var targets []model.Target
	for _, signal := range c.Signals {
		targets = append(targets, model.Target{Signal: signal.Signal, Value: signal.value()})
	}
	s.SetTargets(targets)
	if c.Control != nil && !c.Control.Percent {
		s.ScaleInStep = c.Control.Reduction
	}
	return s
}

// With implements controller.Config.
func (c *Config) With(s model.Settings) controller.Config {
	out := *c
	out.Min, out.Max = s.Min, s.Max
	out.added = s.Schedules
	out.Initialization = controller.RoundUp(s.Warmup)
	if !c.oldProvider {
		out.Stabilization = min(longestStabilization, controller.RoundUp(s.ScaleInWindow))
	}
	signalOf := func(s Signal) model.Signal { return s.Signal }
	out.Signals = controller.Retarget(c.Signals, s.Targets(), signalOf, fresh, (*Signal).setValue)
	onCPU := slices.ContainsFunc(out.Signals, func(s Signal) bool { return s.Kind == CPU })
	out.Predictive = s.Predictive && (onCPU || len(out.Signals) == 0)
	if s.ScaleInStep > 0 && c.takesStep() {
		out.Control = &Control{Reduction: s.ScaleInStep, Window: assumedControlWindow}
		if c.Control != nil {
			out.Control.Window = c.Control.Window
		}
	}
	return &out
}

// ownPrefix begins the custom metrics of an export, each named after its signal.
const ownPrefix = "custom.googleapis.com/setpoint/"

func fresh(s model.Signal) Signal {
	switch s {
	case model.CPU: // a fraction, where the signal is in percent
		return Signal{Metric: controller.Metric{Signal: s, Scale: 0.01}, Kind: CPU}
	case model.RPS:
		return Signal{Metric: controller.Metric{Signal: s}, Kind: Balancer}
	}
	return Signal{Metric: controller.Is(s), Kind: Custom, Name: ownPrefix + string(s), Assigned: s == model.Backlog}
}

// Traits implements controller.Config.
func (c *Config) Traits() controller.Traits {
	seen := c.Window + c.Lag + c.Period
	knobs := []controller.Knob{controller.Warmup, controller.Schedules, controller.Predictive}
	if !c.oldProvider {
		knobs = append(knobs, controller.ScaleInWindow)
	}
	if c.takesStep() {
		knobs = append(knobs, controller.ScaleInStep)
	}
	return controller.Traits{
		Period:    c.Period,
		Detection: seen,
		How:       "the metric's window and lag, and an evaluation",
		Release:   seen + c.Stabilization,
		Young:     c.Initialization,
		Tolerance: c.Tolerance,
		Signals:   []model.Signal{model.CPU, model.RPS, model.Concurrency, model.Backlog},
		Custom:    true,
		Knobs:     knobs,
		NoScaleIn: c.Mode != On,
	}
}

// Assumptions implements controller.Config.
func (c *Config) Assumptions() []controller.Assumption {
	return []controller.Assumption{{
		Key: "period", What: "the time between evaluations",
		Value: controller.Time{Of: &c.Period, Least: time.Second},
	}, {
		Key: "metricWindow", What: "the span over which a signal is averaged",
		Value: controller.Time{Of: &c.Window, Least: time.Second},
	}, {
		Key: "metricLag", What: "the delay in delivering it",
		Value: controller.Time{Of: &c.Lag},
	}, {
		Key: "tolerance", What: "the dead band",
		Value: controller.Share{Of: &c.Tolerance},
	}}
}
