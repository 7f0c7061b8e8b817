// Package aws models EC2 Auto Scaling, and Application Auto Scaling for ECS.
package aws

import (
	"cmp"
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

// Action is a scheduled one. A size of -1 is left as it is.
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

// Pool is a warm pool. Prepared is -1 where it is the group's max.
type Pool struct {
	Min, Prepared int
	State         string
}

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

const defaultCooldown = 5 * time.Minute

// Default has no policy yet, and detailed monitoring.
func Default(platform model.Platform) *Config {
	c := &Config{Platform: platform, Min: 1, Warmup: Unset, Cooldown: defaultCooldown,
		Assumed: Assumed{CPUPeriod: time.Minute, Lag: time.Minute, High: 3, Low: 15, LowShare: 0.7, Resume: 30 * time.Second}}
	if c.ecs() {
		c.LowShare = 0.9
	}
	return c
}

func (c *Config) ecs() bool { return c.Platform == model.ECS }

func (c *Config) warmup(own time.Duration) time.Duration {
	for _, d := range []time.Duration{own, c.Warmup} {
		if d != Unset {
			return d
		}
	}
	return c.Cooldown
}

// Settings implements controller.Config. On ECS, warm-up stands for the scale-out
// cooldown and the scale-in window for the scale-in cooldown.
func (c *Config) Settings() model.Settings {
	s := model.Settings{Platform: c.Platform, Min: c.Min, Max: c.Max, Schedules: c.added, Predictive: c.predicts() || c.Predictive != nil && len(c.Tracking) == 0}
	first := append(slices.Clip(c.Tracking), freshTracking(""))[0]
	if s.Warmup = units.InSeconds(c.warmup(first.Warmup)); c.ecs() {
		s.Warmup, s.ScaleInWindow = units.InSeconds(first.OutCooldown), units.InSeconds(first.InCooldown)
	}
	if len(c.Steps) > 0 {
		s.Signal = c.Steps[0].Signal
	}
	var targets []model.Target
	for _, t := range c.Tracking {
		targets = append(targets, model.Target{Signal: t.Signal, Value: units.Round(t.Target/t.Scale, 6)})
	}
	s.SetTargets(targets)
	if c.Pool != nil {
		s.WarmPool = max(1, c.Pool.Size(c.Min, c.Max))
	}
	return s
}

func freshTracking(s model.Signal) Tracking {
	t := Tracking{Metric: Metric{controller.Is(s), string(s)}, Warmup: Unset, OutCooldown: defaultCooldown, InCooldown: defaultCooldown}
	if s == model.RPS {
		t.Scale = 60
	}
	return t
}

// With implements controller.Config.
func (c *Config) With(s model.Settings) controller.Config {
	out, was := *c, c.Settings()
	out.Min, out.Max, out.added = s.Min, s.Max, s.Schedules
	out.Tracking = controller.Retarget(c.Tracking, s.Targets(), func(t Tracking) model.Signal { return t.Signal }, freshTracking,
		func(t *Tracking, v float64) {
			if v != units.Round(t.Target/t.Scale, 6) {
				t.Target = units.Round(v*t.Scale, 6)
			}
		})
	for i := range out.Tracking {
		t, fresh := &out.Tracking[i], i >= len(c.Tracking)
		if c.ecs() && (fresh || s.Warmup != was.Warmup) {
			t.OutCooldown = controller.RoundUp(s.Warmup)
		}
		if c.ecs() && (fresh || s.ScaleInWindow != was.ScaleInWindow) {
			t.InCooldown = controller.RoundUp(s.ScaleInWindow)
		}
		if t.Warmup != Unset && s.Warmup != was.Warmup {
			t.Warmup = controller.RoundUp(s.Warmup)
		}
	}
	if !c.ecs() && s.Warmup != was.Warmup && (len(c.Tracking) == 0 || slices.ContainsFunc(out.Tracking, func(t Tracking) bool { return t.Warmup == Unset })) {
		out.Warmup = controller.RoundUp(s.Warmup)
	}
	if s.Predictive {
		out.Predictive = cmp.Or(c.Predictive, &Predictive{Lead: max(5*time.Minute, min(controller.RoundUp(s.Warmup), 59*time.Minute))})
	}
	if !c.ecs() && s.WarmPool > 0 && c.Pool == nil {
		out.Pool = &Pool{Min: s.WarmPool, Prepared: s.WarmPool, State: "Stopped"}
	}
	return &out
}

// Traits implements controller.Config.
func (c *Config) Traits() controller.Traits {
	stale := time.Minute + c.Lag
	if slices.ContainsFunc(c.Tracking, func(t Tracking) bool { return t.Signal == model.CPU }) {
		stale = 2*c.CPUPeriod - time.Minute + c.Lag
	}
	t := controller.Traits{
		Period: time.Minute, Stale: stale, How: "the metric's period and lag, and the minutes in alarm",
		Detection: stale + time.Duration(c.High)*time.Minute, Release: stale + time.Duration(c.Low+2)*time.Minute,
		Signals: []model.Signal{model.RPS, model.CPU, model.Concurrency, model.Backlog}, Custom: true,
		Knobs:  []controller.Knob{controller.Warmup, controller.Schedules, controller.Predictive, controller.WarmPool},
		Resume: c.Resume, Booted: c.Pool != nil && c.Pool.State != "Stopped",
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
	t.NoScaleIn = len(c.Steps) == 0 && len(c.Tracking) > 0 && !slices.ContainsFunc(c.Tracking, func(t Tracking) bool { return !t.NoScaleIn })
	if c.ecs() {
		t.Knobs[len(t.Knobs)-1] = controller.ScaleInWindow
	}
	return t
}

// Assumptions implements controller.Config.
func (c *Config) Assumptions() []controller.Assumption {
	all := []controller.Assumption{
		{Key: "metricLag", What: "CloudWatch's delay in delivering a point", Value: controller.Time{Of: &c.Lag}},
		{Key: "highMinutes", What: "the minutes above target before a scale-out", Value: controller.Count{Of: &c.High}},
		{Key: "lowMinutes", What: "the minutes under the low alarm before a scale-in", Value: controller.Count{Of: &c.Low}},
		{Key: "lowThreshold", What: "the low alarm as a share of the target", Value: controller.Share{Of: &c.LowShare}},
	}
	if c.ecs() {
		return all
	}
	return append(all,
		controller.Assumption{Key: "metricPeriod", What: "the time between CPU points: 1m with detailed monitoring, 5m without", Value: controller.Time{Of: &c.CPUPeriod, Least: time.Minute}},
		controller.Assumption{Key: "poolResume", What: "the time for an instance to leave a warm pool", Value: controller.Time{Of: &c.Resume}})
}

// actions are the config's own, and two for each schedule.
func (c *Config) actions() []Action {
	all := slices.Clone(c.Actions)
	for _, f := range controller.AllFloors(nil, c.added) {
		all = append(all, Action{f.Start, min(c.Max, max(c.Min, f.Min)), -1, -1}, Action{f.End, c.Min, -1, -1})
	}
	return all
}

// predicts reports whether there is a predictive policy, and a metric for it.
func (c *Config) predicts() bool {
	return c.Predictive != nil && (c.Predictive.Target > 0 || len(c.Tracking) > 0 && predefinable(c.Tracking[0].Metric))
}

// predicted is the metric and target that a forecast is sized by.
func (c *Config) predicted() (Metric, float64) {
	if p := c.Predictive; p.Target > 0 {
		return p.Metric, p.Target
	}
	return c.Tracking[0].Metric, c.Tracking[0].Target
}
