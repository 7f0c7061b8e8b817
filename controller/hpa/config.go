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
	// Others are those that are not modelled, which an export must keep.
	Others []Metric
	// Grace is that of its pods, if they are in its file.
	Grace time.Duration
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

// Source is where a metric comes from. A Resource is CPU or memory.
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

// Milli is the thousandths in one: the controller counts in whole thousandths.
const Milli = 1000

// Metric is one of an HPA's.
type Metric struct {
	controller.Metric
	// Container names the one whose CPU counts, if not all do.
	Name, Container string
	Source          Source
	Type            TargetType
	// Selector and Described say which series it is, as the JSON of those fields.
	Selector, Described string
	// Mean is set if a metric of the whole fleet is worked out as the mean of its pods.
	Mean bool
	// Target is a percentage for Utilization, and otherwise in thousandths.
	Target int64
	// Window replaces the cluster's, if the metric's query has one.
	Window time.Duration
	// Direct is set when each sync asks the source itself, with no scrape between.
	Direct bool
}

func (m Metric) perPod() bool { return m.Source == Resource || m.Source == PerPod }

// wakes reports whether it can be read with no pod running.
func (m Metric) wakes() bool { return !m.perPod() }

// unit is the metric's integer units in one of its signal's.
func (m Metric) unit() float64 {
	if m.Type == Utilization {
		return m.Scale
	}
	return Milli * m.Scale
}

// value is the target in its signal's units.
func (m Metric) value() float64 {
	return units.Round(float64(m.Target)/m.unit(), controller.TargetDigits)
}

// perReplica is the type that a target takes when it is changed. One for the whole fleet cannot say
// what each replica should have.
var perReplica = map[TargetType]TargetType{Utilization: Utilization, AverageValue: AverageValue, Value: AverageValue}

// floorSlack is assumed to keep the error of floating point from costing a whole target a unit.
const floorSlack = 1e-6

func (m *Metric) setValue(v float64) {
	if v != m.value() {
		m.Type = perReplica[m.Type]
		if m.Mean {
			m.Type = Value
		}
		m.Target = max(1, int64(math.Floor(v*m.unit()+floorSlack)))
	}
}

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

// The documented values of Kubernetes.
const (
	defaultCPUPercent = 80
	defaultSyncPeriod = 15 * time.Second
	defaultDownscale  = 5 * time.Minute
	defaultTolerance  = 0.1
	// defaultResolution is what metrics-server's stock manifest sets.
	defaultResolution = 15 * time.Second

	// A behavior's default policies allow this percentage in this period, or going up, this many pods.
	defaultPolicyPercent = 100
	defaultPolicyPeriod  = 15 * time.Second
	defaultPolicyPods    = 4

	longestWindowSeconds = 3600
	longestPolicySeconds = 1800
)

// The defaults of what is assumed.
const (
	assumedLag    = 5 * time.Second
	assumedWindow = time.Minute
	// assumedStepPeriod is for the policy that a new scale-in step becomes.
	assumedStepPeriod = time.Minute
)

// Default is an HPA with no metric yet, in a stock cluster.
func Default() *Config {
	return &Config{Min: 1, Cluster: Cluster{
		SyncPeriod: defaultSyncPeriod,
		Downscale:  defaultDownscale,
		Tolerance:  defaultTolerance,
		Resolution: defaultResolution,
		Lag:        assumedLag,
		Window:     assumedWindow,
	}}
}

// rules fills in the defaults.
func (c *Config) rules() (up, down Rules) {
	fill := func(r Rules, window time.Duration, policies ...Policy) Rules {
		if len(r.Policies) > 0 {
			policies = r.Policies
		}
		return Rules{
			Window:    cmp.Or(r.Window, &window),
			Select:    cmp.Or(r.Select, Max),
			Policies:  policies,
			Tolerance: cmp.Or(r.Tolerance, new(float64(c.Tolerance))),
		}
	}
	b := cmp.Or(c.Behavior, new(Behavior))
	pods := Policy{Value: defaultPolicyPods, Period: defaultPolicyPeriod}
	percent := Policy{Percent: true, Value: defaultPolicyPercent, Period: defaultPolicyPeriod}
	return fill(b.Up, 0, pods, percent), fill(b.Down, c.Downscale, percent)
}

// inStep is the scale-in step, and whether the policies are plain enough to have one.
func (c *Config) inStep() (pods int, plain bool) {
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
	s.ScaleInStep, _ = c.inStep()
	s.ScaleOutStep = c.outStep()
	s.Grace = units.InSeconds(c.Grace)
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
	was := c.Settings()
	out := *c
	out.Min, out.Max = s.Min, s.Max
	out.Grace = controller.RoundUp(s.Grace)
	signalOf := func(m Metric) model.Signal { return m.Signal }
	newMetric := func(s model.Signal) Metric { return fresh(s, custom) }
	out.Metrics = controller.Retarget(c.Metrics, s.Targets(), signalOf, newMetric, (*Metric).setValue)

	b := *cmp.Or(c.Behavior, new(Behavior))
	if !c.old && s.ScaleInWindow != was.ScaleInWindow {
		b.Down.Window = new(min(longestWindowSeconds*time.Second, controller.RoundUp(s.ScaleInWindow)))
		out.Behavior = &b
	}
	if _, plain := c.inStep(); plain && s.ScaleInStep > 0 && s.ScaleInStep != was.ScaleInStep {
		period := assumedStepPeriod
		if len(b.Down.Policies) > 0 {
			period = b.Down.Policies[0].Period
		}
		b.Down.Policies = []Policy{{Value: s.ScaleInStep, Period: period}}
		out.Behavior = &b
	}
	if was.ScaleOutStep > 0 && s.ScaleOutStep > 0 {
		b.Up.Policies = []Policy{{Value: s.ScaleOutStep, Period: b.Up.Policies[0].Period}}
		out.Behavior = &b
	}
	return &out
}

func fresh(s model.Signal, custom Source) Metric {
	m := Metric{Metric: controller.Is(s), Source: custom, Type: AverageValue}
	selector, _ := s.Selector()
	m.Name, _, _ = strings.Cut(selector, "{")
	switch s {
	case model.CPU, model.Memory:
		m.Name = string(s)
		m.Source, m.Type = Resource, Utilization
	case model.RPS:
		m.Name = "http_requests_per_second"
	case model.Concurrency:
		m.Name = "http_requests_in_flight"
	case model.Backlog:
		m.Name = "queue_backlog"
		m.Source = External
	}
	return m
}

// Traits implements controller.Config.
func (c *Config) Traits() controller.Traits {
	up, down := c.rules()
	seen, how := c.detection()
	t := controller.Traits{
		Period:    c.SyncPeriod,
		Detection: seen + *up.Window,
		How:       how,
		Release:   seen + *down.Window,
		Young:     2*c.Resolution + c.Lag,
		Tolerance: units.Share(*up.Tolerance),
		Signals:   []model.Signal{model.CPU},
		NoScaleIn: down.Select == Disabled,
	}
	if !c.cpuOnly {
		t.Signals = append(t.Signals, model.RPS, model.Concurrency, model.Backlog, model.Memory)
		t.Custom = true
	}
	// Few clusters allow it yet, so only a config that has zero already is taken to.
	if c.Min == 0 && (len(c.Metrics) == 0 || slices.ContainsFunc(c.Metrics, Metric.wakes)) {
		t.Knobs = append(t.Knobs, controller.Zero)
		t.Wake = t.Detection
	}
	if !c.old {
		t.Knobs = append(t.Knobs, controller.ScaleInWindow)
	}
	if _, plain := c.inStep(); plain {
		t.Knobs = append(t.Knobs, controller.ScaleInStep)
	}
	if c.outStep() > 0 {
		t.Knobs = append(t.Knobs, controller.ScaleOutStep)
	}
	return t
}

// detection is the longest until a sync sees all of a change, and what that time is made of.
func (c *Config) detection() (seen time.Duration, how string) {
	scraped := func(m Metric) bool { return !m.Direct }
	if len(c.Metrics) > 0 && !slices.ContainsFunc(c.Metrics, scraped) {
		return c.SyncPeriod, "a sync"
	}
	window := c.Resolution
	for _, m := range c.Metrics {
		window = max(window, c.window(m))
	}
	return window + c.Resolution + c.Lag + c.SyncPeriod, "the metric's window, scrape and lag, and a sync"
}

func (c *Config) window(m Metric) time.Duration {
	if m.Source == Resource {
		return c.Resolution
	}
	return cmp.Or(m.Window, c.Window)
}

// Assumptions implements controller.Config.
func (c *Config) Assumptions() []controller.Assumption {
	return []controller.Assumption{{
		Key: "syncPeriod", What: "the time between syncs",
		Value: controller.Time{Of: &c.SyncPeriod, Least: time.Second},
	}, {
		Key: "tolerance", What: "the cluster's tolerance",
		Value: controller.Share{Of: &c.Tolerance},
	}, {
		Key: "downscaleStabilization", What: "the cluster's scale-down window",
		Value: controller.Time{Of: &c.Downscale},
	}, {
		Key: "metricPeriod", What: "the time between scrapes",
		Value: controller.Time{Of: &c.Resolution, Least: time.Second},
	}, {
		Key: "metricLag", What: "a sample's age when it is first served",
		Value: controller.Time{Of: &c.Lag},
	}, {
		Key: "metricWindow", What: "the span over which a custom metric is averaged",
		Value: controller.Time{Of: &c.Window, Least: time.Second},
	}}
}
