package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Platform is a kind of autoscaler.
type Platform string

// The platforms.
const (
	Builtin  Platform = "builtin"
	HPA      Platform = "hpa"
	KEDA     Platform = "keda"
	Knative  Platform = "knative"
	EC2      Platform = "aws-ec2"
	ECS      Platform = "aws-ecs"
	GCP      Platform = "gcp"
	CloudRun Platform = "cloud-run"
)

// HasWarmup reports whether the platform can be told how long a replica takes to start.
func (p Platform) HasWarmup() bool { return slices.Contains([]Platform{Builtin, EC2, ECS, GCP}, p) }

// Settings are an autoscaler's values, in the terms that all platforms share.
type Settings struct {
	Platform Platform `json:"platform"`
	// Target is what each replica is kept at. It is absent where only steps scale.
	Signal Signal  `json:"signal"`
	Target float64 `json:"target,omitzero"`
	// Also holds the targets after the first. The one that needs most replicas wins.
	Also []Target `json:"also,omitempty"`
	Min  int      `json:"min"`
	// Max is absent where there is no limit.
	Max int `json:"max,omitzero"`
	// Warmup is how long after launch a replica's readings are left out. On a
	// platform without that setting, a recommendation has the time that a start takes.
	Warmup units.Seconds `json:"warmupSeconds"`
	// ScaleInWindow is how long the fleet keeps the most replicas that it needed, and
	// ScaleInStep the most that go at once, if not the platform's default.
	ScaleInWindow units.Seconds `json:"scaleInWindowSeconds"`
	ScaleInStep   int           `json:"scaleInStep,omitzero"`
	// ScaleOutStep is the most that are added at once, where a config has such a limit.
	ScaleOutStep int `json:"scaleOutStep,omitzero"`

	// Grace is how long a replica that is stopped has to end, where the config says.
	Grace units.Seconds `json:"graceSeconds,omitzero"`
	// Activation is the highest reading at which a fleet of none stays at none, in its metric's own units.
	Activation float64 `json:"activation,omitzero"`

	Schedules  []Schedule `json:"schedules,omitempty"`
	Predictive bool       `json:"predictive,omitzero"`
	WarmPool   int        `json:"warmPool,omitzero"`

	*Pacing
	Steps      []StepRule `json:"steps,omitempty"`
	Guardrails Guardrails `json:"guardrails,omitzero"`
}

// Guardrails overrule the built-in controller's signals. Each may be absent.
type Guardrails struct {
	// Downstream holds a scale-out while any is over its limit.
	Downstream []Limit `json:"downstream,omitempty"`
	// Latency is that above which replicas are added though no signal asks for them.
	Latency units.Seconds `json:"latencySeconds,omitzero"`
	// Starting is the most replicas that may be short of their warm-up at once.
	Starting int `json:"starting,omitzero"`
	// Floor is the least fleet while a signal is missing.
	Floor int `json:"floor,omitzero"`
}

// Limit is a reading that a signal should not pass.
type Limit struct {
	Signal Signal  `json:"signal"`
	Above  float64 `json:"above"`
}

// Pacing is how eagerly the built-in controller acts.
type Pacing struct {
	Period units.Seconds `json:"periodSeconds"`
	// Window is the span over which a signal is averaged.
	Window units.Seconds `json:"windowSeconds"`
	// Tolerance is the dead band on each side of a target.
	Tolerance units.Share `json:"tolerance"`
	// Sustain is how long a signal must stay above the band before a scale-out.
	Sustain units.Seconds `json:"sustainSeconds"`
	// ScaleOutCooldown runs from the last scale-out, and ScaleInCooldown from the
	// last change in either direction.
	ScaleOutCooldown units.Seconds `json:"scaleOutCooldownSeconds"`
	ScaleInCooldown  units.Seconds `json:"scaleInCooldownSeconds"`
}

// StepRule has the built-in controller add replicas above a threshold, or with a
// negative change remove them below it.
type StepRule struct {
	Signal    Signal  `json:"signal"`
	Threshold float64 `json:"threshold"`
	Change    int     `json:"change"`
	Percent   bool    `json:"percent,omitzero"`
}

// Target is the value at which a signal is to be kept.
type Target struct {
	Signal Signal  `json:"signal"`
	Value  float64 `json:"target"`
}

// Targets lists them all.
func (s Settings) Targets() []Target {
	if s.Target == 0 {
		return nil
	}
	return append([]Target{{Signal: s.Signal, Value: s.Target}}, s.Also...)
}

// Signals lists those that it scales on.
func (s Settings) Signals() (all []Signal) {
	for _, t := range append([]Target{{Signal: s.Signal}}, s.Also...) {
		all = append(all, t.Signal)
	}
	for _, step := range s.Steps {
		all = append(all, step.Signal)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(s Signal) bool { return s == "" })
}

// SetTargets is the reverse of Targets.
func (s *Settings) SetTargets(all []Target) {
	s.Target = 0
	s.Also = nil
	if len(all) > 0 {
		s.Signal, s.Target = all[0].Signal, all[0].Value
		s.Also = append(s.Also, all[1:]...)
	}
}

// Schedule is a higher min for a part of the day.
type Schedule struct {
	From TimeOfDay `json:"fromMinute"`
	To   TimeOfDay `json:"toMinute"`
	// Days are those on which it starts, or all. Zone is UTC if it is absent.
	Days []time.Weekday `json:"days,omitempty"`
	Zone string         `json:"zone,omitzero"`
	Min  int            `json:"min"`
}

// TimeOfDay counts minutes from midnight.
type TimeOfDay int

func (t TimeOfDay) String() string { return fmt.Sprintf("%02d:%02d", t/60, t%60) }

// YAML is the schedule's keys in a scenario.
func (s Schedule) YAML() string {
	text := fmt.Sprintf("from: %q, to: %q, min: %d", s.From, s.To, s.Min)
	if len(s.Days) > 0 {
		var names []string
		for _, d := range s.Days {
			names = append(names, strings.ToLower(d.String()[:3]))
		}
		text += fmt.Sprintf(", days: %q", strings.Join(names, ","))
	}
	if s.Zone != "" {
		text += fmt.Sprintf(", zone: %q", s.Zone)
	}
	return text
}

// File is one that goes into config/.
type File struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

// Edit is a change to a config that a diff cannot make.
type Edit struct {
	// Where is a file, with its line if that is known.
	Where   string `json:"where"`
	Setting string `json:"setting"`
	// Value is empty for a setting to remove.
	Value string `json:"value,omitzero"`
}
