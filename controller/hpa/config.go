// Package hpa models the Kubernetes HorizontalPodAutoscaler.
package hpa

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Config implements controller.Config.
type Config struct {
	Min, Max int
	Metrics  []Metric
	// Behavior is nil on the legacy path, which an empty one does not take.
	Behavior *Behavior
	Cluster

	// old marks an API version that has no behavior, and cpuOnly the one that has
	// no other metric either.
	old, cpuOnly bool
}

// Cluster is what is set for all of a cluster's HPAs.
type Cluster struct {
	SyncPeriod, Downscale time.Duration
	Tolerance             units.Share
	// Metrics are scraped once a Resolution and served after a Lag. A custom one is
	// a mean over a Window.
	Resolution, Lag, Window time.Duration
}

// Source is where a metric comes from. A Resource here is always CPU.
type Source string

// The sources.
const (
	Resource Source = "Resource"
	PerPod   Source = "Pods"
	Object   Source = "Object"
	External Source = "External"
)

// TargetType is how a metric's target is meant.
type TargetType string

// The types of target.
const (
	Utilization  TargetType = "Utilization"
	AverageValue TargetType = "AverageValue"
	Value        TargetType = "Value"
)

// Metric is one of an HPA's.
type Metric struct {
	controller.Metric
	// Container names the one whose CPU counts, if not all do.
	Name, Container string
	Source          Source
	Type            TargetType
	// Target is a percentage for Utilization, and otherwise in thousandths.
	Target int64
	// Window replaces the cluster's, if the metric's query has one.
	Window time.Duration
	// Direct is set when each sync asks the source itself, with no scrape between.
	Direct bool
}

func (m Metric) perPod() bool { return m.Source == Resource || m.Source == PerPod }

// unit is the metric's integer units in one of its signal's.
func (m Metric) unit() float64 {
	if m.Type == Utilization {
		return m.Scale
	}
	return 1000 * m.Scale
}

func (m Metric) value() float64 { return units.Round(float64(m.Target)/m.unit(), 6) }

// Behavior has the rules for each direction.
type Behavior struct{ Up, Down Rules }

// Rules leave to the defaults what is nil or empty.
type Rules struct {
	Window    *time.Duration
	Select    Select
	Policies  []Policy
	Tolerance *float64
}

// Select is which of several policies counts.
type Select string

// The ways to select.
const (
	Max      Select = "Max"
	Min      Select = "Min"
	Disabled Select = "Disabled"
)

// Policy limits the change within a period, in pods or in percent.
type Policy struct {
	Percent bool
	Value   int
	Period  time.Duration
}

// Default is an HPA with no metric yet, in a stock cluster.
func Default() *Config {
	return &Config{Min: 1, Cluster: Cluster{
		SyncPeriod: 15 * time.Second, Downscale: 5 * time.Minute, Tolerance: 0.1, Resolution: 15 * time.Second, Lag: 5 * time.Second, Window: time.Minute,
	}}
}

// rules fills in the defaults.
func (c *Config) rules() (up, down Rules) {
	const period = 15 * time.Second
	fill := func(r Rules, window time.Duration, policies ...Policy) Rules {
		if len(r.Policies) > 0 {
			policies = r.Policies
		}
		return Rules{cmp.Or(r.Window, &window), cmp.Or(r.Select, Max), policies, cmp.Or(r.Tolerance, new(float64(c.Tolerance)))}
	}
	b := cmp.Or(c.Behavior, new(Behavior))
	return fill(b.Up, 0, Policy{false, 4, period}, Policy{true, 100, period}), fill(b.Down, c.Downscale, Policy{true, 100, period})
}

// step is the scale-in step, and whether the policies are plain enough to have one.
func (c *Config) step() (pods int, plain bool) {
	if c.Behavior == nil || len(c.Behavior.Down.Policies) == 0 {
		return 0, !c.old
	}
	if p := c.Behavior.Down.Policies; len(p) == 1 && !p[0].Percent {
		return p[0].Value, true
	}
	return 0, false
}

// outStep is the pods that a lone policy adds at once, or zero.
func (c *Config) outStep() int {
	if up, _ := c.rules(); len(up.Policies) == 1 && !up.Policies[0].Percent {
		return up.Policies[0].Value
	}
	return 0
}

// Settings implements controller.Config.
func (c *Config) Settings() model.Settings {
	_, down := c.rules()
	s := model.Settings{Platform: model.HPA, Min: c.Min, Max: c.Max, ScaleInWindow: units.InSeconds(*down.Window)}
	s.ScaleInStep, _ = c.step()
	s.ScaleOutStep = c.outStep()
	var targets []model.Target
	for _, m := range c.Metrics {
		targets = append(targets, model.Target{Signal: m.Signal, Value: m.value()})
	}
	s.SetTargets(targets)
	return s
}

// With implements controller.Config.
func (c *Config) With(s model.Settings) controller.Config { return c.Tuned(s, PerPod) }

// Tuned is With, given the source for a new metric other than CPU. It adds a
// behavior only if that is needed, since having one changes how the fleet grows.
func (c *Config) Tuned(s model.Settings, custom Source) *Config {
	out, was := *c, c.Settings()
	out.Min, out.Max = s.Min, s.Max
	out.Metrics = controller.Retarget(c.Metrics, s.Targets(), func(m Metric) model.Signal { return m.Signal },
		func(s model.Signal) Metric { return fresh(s, custom) },
		func(m *Metric, v float64) {
			if v != m.value() {
				// A target for the whole fleet cannot say what each replica should have.
				m.Type = map[TargetType]TargetType{Utilization: Utilization, AverageValue: AverageValue, Value: AverageValue}[m.Type]
				m.Target = max(1, int64(math.Floor(v*m.unit()+1e-6)))
			}
		})
	b := *cmp.Or(c.Behavior, new(Behavior))
	if window := min(time.Hour, controller.RoundUp(s.ScaleInWindow)); !c.old && s.ScaleInWindow != was.ScaleInWindow {
		b.Down.Window, out.Behavior = &window, &b
	}
	if _, plain := c.step(); plain && s.ScaleInStep > 0 && s.ScaleInStep != was.ScaleInStep {
		policy := append(slices.Clone(b.Down.Policies), Policy{Period: time.Minute})[0]
		policy.Value = s.ScaleInStep
		b.Down.Policies, out.Behavior = []Policy{policy}, &b
	}
	if was.ScaleOutStep > 0 && s.ScaleOutStep > 0 {
		b.Up.Policies, out.Behavior = []Policy{{Value: s.ScaleOutStep, Period: b.Up.Policies[0].Period}}, &b
	}
	return &out
}

func fresh(s model.Signal, custom Source) Metric {
	m := Metric{Metric: controller.Is(s), Source: custom, Type: AverageValue}
	selector, _ := s.Selector()
	m.Name, _, _ = strings.Cut(selector, "{")
	switch s {
	case model.CPU:
		m.Source, m.Type = Resource, Utilization
	case model.RPS:
		m.Name = "http_requests_per_second"
	case model.Concurrency:
		m.Name = "http_requests_in_flight"
	case model.Backlog:
		m.Name, m.Source = "queue_backlog", External
	}
	return m
}

// Traits implements controller.Config.
func (c *Config) Traits() controller.Traits {
	up, down := c.rules()
	seen, how := c.SyncPeriod, "a sync"
	if len(c.Metrics) == 0 || slices.ContainsFunc(c.Metrics, func(m Metric) bool { return !m.Direct }) {
		window := c.Resolution
		for _, m := range c.Metrics {
			window = max(window, c.window(m))
		}
		seen, how = window+c.Resolution+c.Lag+c.SyncPeriod, "the metric's window, scrape and lag, and a sync"
	}
	t := controller.Traits{
		Period: c.SyncPeriod, Detection: seen + *up.Window, Release: seen + *down.Window, How: how,
		Tolerance: units.Share(*up.Tolerance), Signals: []model.Signal{model.CPU}, NoScaleIn: down.Select == Disabled,
		Young: 2*c.Resolution + c.Lag,
	}
	if !c.cpuOnly {
		t.Signals, t.Custom = append(t.Signals, model.RPS, model.Concurrency, model.Backlog), true
	}
	if !c.old {
		t.Knobs = append(t.Knobs, controller.ScaleInWindow)
	}
	if _, plain := c.step(); plain {
		t.Knobs = append(t.Knobs, controller.ScaleInStep)
	}
	if c.outStep() > 0 {
		t.Knobs = append(t.Knobs, controller.ScaleOutStep)
	}
	return t
}

func (c *Config) window(m Metric) time.Duration {
	if m.Source == Resource {
		return c.Resolution
	}
	return cmp.Or(m.Window, c.Window)
}

// Assumptions implements controller.Config.
func (c *Config) Assumptions() []controller.Assumption {
	return []controller.Assumption{
		{Key: "syncPeriod", What: "the time between syncs", Value: controller.Time{Of: &c.SyncPeriod, Least: time.Second}},
		{Key: "tolerance", What: "the cluster's tolerance", Value: controller.Share{Of: &c.Tolerance}},
		{Key: "downscaleStabilization", What: "the cluster's scale-down window", Value: controller.Time{Of: &c.Downscale}},
		{Key: "metricPeriod", What: "the time between scrapes", Value: controller.Time{Of: &c.Resolution, Least: time.Second}},
		{Key: "metricLag", What: "a sample's age when it is first served", Value: controller.Time{Of: &c.Lag}},
		{Key: "metricWindow", What: "the span over which a custom metric is averaged", Value: controller.Time{Of: &c.Window, Least: time.Second}},
	}
}
