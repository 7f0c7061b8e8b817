// Package aws models EC2 Auto Scaling, and Application Auto Scaling for ECS.
package aws

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Config implements controller.Config.
type Config struct {
	// Platform is EC2, which paces itself by warm-up, or ECS, which has cooldowns.
	Platform model.Platform
	Min, Max int
	// Warmup is the group's default, or Unset. Cooldown is its default cooldown.
	Warmup, Cooldown time.Duration

	Tracking   []Tracking
	Steps      []StepPolicy
	Actions    []Action
	added      []model.Schedule
	Predictive *Predictive
	Pool       *Pool
	Assumed
}

// Unset is a time that falls back on another.
const Unset time.Duration = -time.Second

// Assumed is what AWS does not publish, or what is set on other resources.
type Assumed struct {
	// CPU is published once a CPUPeriod, other metrics once a minute, and all after a Lag.
	CPUPeriod, Lag time.Duration
	// Target tracking scales out after High minutes above its target, and in after
	// Low minutes under a share of it.
	High, Low int
	LowShare  units.Share
	Resume    time.Duration
}

// Metric is a CloudWatch metric for each instance.
type Metric struct {
	controller.Metric
	Name string
}

// Tracking is a target-tracking policy.
type Tracking struct {
	Metric
	Target    float64
	NoScaleIn bool
	// Warmup is for EC2, and the cooldowns for ECS.
	Warmup, OutCooldown, InCooldown time.Duration
}

// value is the target in its signal's units.
func (t *Tracking) value() float64 { return units.Round(t.Target/t.Scale, controller.TargetDigits) }

func (t *Tracking) setValue(v float64) {
	if v != t.value() {
		t.Target = units.Round(v*t.Scale, controller.TargetDigits)
	}
}

// StepPolicy is a step or a simple policy, with its alarm.
type StepPolicy struct {
	Alarm
	Simple           bool
	Steps            []controller.Step
	Warmup, Cooldown time.Duration
}

// Alarm rings when Breaching of its last Points periods are beyond its threshold.
type Alarm struct {
	Metric
	// Total is set for a metric of the whole group.
	Total             bool
	Threshold         float64
	Above, OrEqual    bool
	Period            time.Duration
	Points, Breaching int
}

func (a *Alarm) breachedBy(v float64) bool {
	if v == a.Threshold {
		return a.OrEqual
	}
	return (v > a.Threshold) == a.Above
}

// noSize is AWS's way to give none.
const noSize = -1

// Action is a scheduled one. Where it has noSize, it leaves the group's as it is.
type Action struct {
	At                controller.Cron
	Min, Max, Desired int
}

// Predictive scales out ahead of each hour's forecast.
type Predictive struct {
	// Its target is that of the first tracking policy, unless it has its own.
	Metric
	Target float64
	Lead   time.Duration
	// Raise lets it lift max to Buffer percent over the forecast.
	Raise  bool
	Buffer int
}

// Most is the max in force under a forecast.
func (p *Predictive) Most(forecast, most int) int {
	if p == nil || !p.Raise {
		return most
	}
	return max(most, units.Ceil(float64(forecast*(100+p.Buffer))/100))
}

// Pool is a warm pool. Prepared is noSize where it is the group's max.
type Pool struct {
	Min, Prepared int
	State         string
}

// stopped is the state of a pool whose instances have yet to boot.
const stopped = "Stopped"

// Size is how many instances the pool holds.
func (p *Pool) Size(desired, most int) int {
	if p == nil {
		return 0
	}
	if p.Prepared >= 0 {
		most = p.Prepared
	}
	return max(p.Min, most-desired)
}

// AWS's documented values.
const (
	defaultCooldown = 5 * time.Minute
	// A predictive policy's lead must be under an hour.
	defaultLead = 5 * time.Minute
	longestLead = 59 * time.Minute
	// The time between an instance's CPU points, by its kind of monitoring.
	detailedMonitoring = time.Minute
	basicMonitoring    = 5 * time.Minute
)

// The defaults of what is assumed. Those of the alarms follow the listings that users have published.
const (
	assumedLag         = time.Minute
	assumedResume      = 30 * time.Second
	assumedHighMinutes = 3
	assumedLowMinutes  = 15
	assumedLowShareEC2 = 0.7
	assumedLowShareECS = 0.9
	// releaseMargin is the minutes that a scale-in is assumed to take beyond its alarm.
	releaseMargin = 2
)

// Default has no policy yet, and detailed monitoring.
func Default(platform model.Platform) *Config {
	c := &Config{Platform: platform, Min: 1, Warmup: Unset, Cooldown: defaultCooldown}
	c.Assumed = Assumed{
		CPUPeriod: detailedMonitoring,
		Lag:       assumedLag,
		High:      assumedHighMinutes,
		Low:       assumedLowMinutes,
		LowShare:  assumedLowShareEC2,
		Resume:    assumedResume,
	}
	if c.ecs() {
		c.LowShare = assumedLowShareECS
	}
	return c
}

func (c *Config) ecs() bool { return c.Platform == model.ECS }

// warmup is a policy's own, or else the group's, or else the group's cooldown.
func (c *Config) warmup(own time.Duration) time.Duration {
	switch {
	case own != Unset:
		return own
	case c.Warmup != Unset:
		return c.Warmup
	}
	return c.Cooldown
}

func (c *Config) tracks(s model.Signal) bool {
	return slices.ContainsFunc(c.Tracking, func(t Tracking) bool { return t.Signal == s })
}

// Settings implements controller.Config. On ECS, warm-up stands for the scale-out
// cooldown and the scale-in window for the scale-in cooldown.
func (c *Config) Settings() model.Settings {
	s := model.Settings{Platform: c.Platform, Min: c.Min, Max: c.Max, Schedules: c.added}
	s.Predictive = c.predicts() || c.Predictive != nil && len(c.Tracking) == 0
	warmup, window := c.pace()
	s.Warmup = units.InSeconds(warmup)
	if c.ecs() {
		s.ScaleInWindow = units.InSeconds(window)
	}
	if len(c.Steps) > 0 {
		s.Signal = c.Steps[0].Signal
	}
	var targets []model.Target
	for _, t := range c.Tracking {
		targets = append(targets, model.Target{Signal: t.Signal, Value: t.value()})
	}
	s.SetTargets(targets)
	if c.Pool != nil {
		s.WarmPool = max(1, c.Pool.Size(c.Min, c.Max))
	}
	return s
}

func freshTracking(s model.Signal) Tracking {
	t := Tracking{
		Metric:      Metric{Metric: controller.Is(s), Name: string(s)},
		Warmup:      Unset,
		OutCooldown: defaultCooldown,
		InCooldown:  defaultCooldown,
	}
	if s == model.RPS {
		t.Scale = time.Minute.Seconds() // requests are counted by the minute
	}
	return t
}

// With implements controller.Config.
func (c *Config) With(s model.Settings) controller.Config {
	out := *c
	out.Min, out.Max = s.Min, s.Max
	out.added = s.Schedules
	signalOf := func(t Tracking) model.Signal { return t.Signal }
	out.Tracking = controller.Retarget(c.Tracking, s.Targets(), signalOf, freshTracking, (*Tracking).setValue)

	out.setPace(c, s)
	if s.Predictive && c.Predictive == nil {
		out.Predictive = &Predictive{Lead: max(defaultLead, min(controller.RoundUp(s.Warmup), longestLead))}
	}
	if !c.ecs() && s.WarmPool > 0 && c.Pool == nil {
		out.Pool = &Pool{Min: s.WarmPool, Prepared: s.WarmPool, State: stopped}
	}
	return &out
}

// Traits implements controller.Config.
func (c *Config) Traits() controller.Traits {
	stale := time.Minute + c.Lag
	if c.tracks(model.CPU) {
		stale = 2*c.CPUPeriod - time.Minute + c.Lag
	}
	ownKnob := controller.WarmPool
	if c.ecs() {
		ownKnob = controller.ScaleInWindow
	}
	scalesIn := slices.ContainsFunc(c.Tracking, func(t Tracking) bool { return !t.NoScaleIn }) ||
		slices.ContainsFunc(c.Steps, StepPolicy.removes)
	t := controller.Traits{
		Period:    time.Minute,
		Stale:     stale,
		Detection: stale + time.Duration(c.High)*time.Minute,
		How:       "the metric's period and lag, and the minutes in alarm",
		Release:   stale + time.Duration(c.Low+releaseMargin)*time.Minute,
		Signals:   []model.Signal{model.RPS, model.CPU, model.Concurrency, model.Backlog, model.Memory},
		Custom:    true,
		Knobs:     []controller.Knob{controller.Warmup, controller.Schedules, controller.Predictive, ownKnob},
		NoScaleIn: len(c.Steps)+len(c.Tracking) > 0 && !scalesIn,
		Resume:    c.Resume,
		Booted:    c.Pool != nil && c.Pool.State != stopped,
	}
	if detection, found := c.stepDetection(); found && len(c.Tracking) == 0 {
		t.Detection = detection
	}
	for _, p := range c.Tracking {
		t.Young = max(t.Young, c.warmup(p.Warmup))
	}
	for _, p := range c.Steps {
		t.Young = max(t.Young, c.warmup(p.Warmup))
	}
	for _, a := range c.Actions {
		if a.Max >= 0 {
			t.Caps = append(t.Caps, a.Max)
		}
	}
	return t
}

// Assumptions implements controller.Config.
func (c *Config) Assumptions() []controller.Assumption {
	all := []controller.Assumption{{
		Key: "metricLag", What: "CloudWatch's delay in delivering a point",
		Value: controller.Time{Of: &c.Lag},
	}, {
		Key: "highMinutes", What: "the minutes above target before a scale-out",
		Value: controller.Count{Of: &c.High},
	}, {
		Key: "lowMinutes", What: "the minutes under the low alarm before a scale-in",
		Value: controller.Count{Of: &c.Low},
	}, {
		Key: "lowThreshold", What: "the low alarm as a share of the target",
		Value: controller.Share{Of: &c.LowShare},
	}}
	if c.ecs() {
		return all
	}
	return append(all, controller.Assumption{
		Key: "metricPeriod", What: "the time between CPU points: 1m with detailed monitoring, 5m without",
		Value: controller.Time{Of: &c.CPUPeriod, Least: detailedMonitoring},
	}, controller.Assumption{
		Key: "poolResume", What: "the time for an instance to leave a warm pool",
		Value: controller.Time{Of: &c.Resume},
	})
}

// actions are the config's own, and two for each schedule.
func (c *Config) actions() []Action {
	all := slices.Clone(c.Actions)
	for _, f := range controller.AllFloors(nil, c.added) {
		raised := min(c.Max, max(c.Min, f.Min))
		all = append(all,
			Action{At: f.Start, Min: raised, Max: noSize, Desired: noSize},
			Action{At: f.End, Min: c.Min, Max: noSize, Desired: noSize})
	}
	return all
}

// predefinable reports whether AWS has a metric of its own for the signal.
func predefinable(m Metric) bool { return m.Signal == model.CPU || m.Signal == model.RPS }

// predicts reports whether there is a predictive policy, and a metric for it.
func (c *Config) predicts() bool {
	if c.Predictive == nil {
		return false
	}
	return c.Predictive.Target > 0 || len(c.Tracking) > 0 && predefinable(c.Tracking[0].Metric)
}

// predicted is the metric and target that a forecast is sized by.
func (c *Config) predicted() (Metric, float64) {
	if p := c.Predictive; p.Target > 0 {
		return p.Metric, p.Target
	}
	return c.Tracking[0].Metric, c.Tracking[0].Target
}
