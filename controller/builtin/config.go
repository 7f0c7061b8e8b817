// Package builtin is Setpoint's own controller: target tracking, with steps,
// schedules, prediction, a warm pool and guardrails.
package builtin

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Config implements controller.Config. The shared settings are its own terms.
type Config struct{ settings model.Settings }

// DefaultPeriod is the period of a scenario that sets none.
const DefaultPeriod = 10 * time.Second

// Default derives the other times from the period.
func Default(period time.Duration) *Config {
	p := units.InSeconds(period)
	return &Config{model.Settings{Platform: model.Builtin, ScaleInWindow: 9 * p, Pacing: &model.Pacing{
		Period: p, Window: 2 * p, Tolerance: 0.1, Sustain: p, ScaleOutCooldown: 2 * p, ScaleInCooldown: 3 * p,
	}}}
}

// Settings implements controller.Config.
func (c *Config) Settings() model.Settings { return c.settings }

// With implements controller.Config.
func (c *Config) With(s model.Settings) controller.Config {
	s.SetTargets(controller.Retarget(c.settings.Targets(), s.Targets(), func(t model.Target) model.Signal { return t.Signal },
		func(s model.Signal) model.Target { return model.Target{Signal: s} }, func(t *model.Target, v float64) { t.Value = v }))
	return &Config{s}
}

// Traits implements controller.Config.
func (c *Config) Traits() controller.Traits {
	s := c.settings
	sustain := units.Seconds(units.Ceil(float64(s.Sustain/s.Period))) * s.Period
	return controller.Traits{
		Period:    s.Period.Duration(),
		Detection: (s.Window + s.Period + sustain).Duration(), How: "window, period and sustain",
		Release:   (s.Window + s.ScaleInWindow + 2*s.ScaleInCooldown).Duration(),
		Tolerance: s.Tolerance, Young: s.Warmup.Duration(),
		Signals: []model.Signal{model.RPS, model.CPU, model.Concurrency, model.Backlog}, Custom: true,
		Knobs: []controller.Knob{
			controller.Warmup, controller.ScaleInWindow, controller.ScaleInStep, controller.Schedules, controller.Predictive, controller.WarmPool,
		},
		Booted: true,
	}
}

// Assumptions implements controller.Config.
func (*Config) Assumptions() []controller.Assumption { return nil }

// Export gives the autoscaler block of a scenario.
func (c *Config) Export(w controller.Workload) []model.File {
	s, lines := c.settings, []string{"autoscaler:"}
	add := func(key string, v any) { lines = append(lines, fmt.Sprintf("  %s: %v", key, v)) }
	list := func(key string, items []string) {
		if len(items) > 0 {
			lines = append(lines, "  "+key+":\n    - {"+strings.Join(items, "}\n    - {")+"}")
		}
	}
	number := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	var targets, steps, schedules []string
	for _, t := range s.Targets() {
		targets = append(targets, fmt.Sprintf("signal: %q, target: %s", t.Signal, number(t.Value)))
	}
	for _, step := range s.Steps {
		side, verb, unit := "above", "add", ""
		if step.Change < 0 {
			side, verb = "below", "remove"
		}
		if step.Percent {
			unit = "%"
		}
		steps = append(steps, fmt.Sprintf("signal: %q, %s: %s, %s: %d%s", step.Signal, side, number(step.Threshold), verb, max(step.Change, -step.Change), unit))
	}
	for _, w := range s.Schedules {
		schedules = append(schedules, w.YAML())
	}
	list("signals", targets)
	add("min", s.Min)
	add("max", s.Max)
	add("warmup", s.Warmup.Duration())
	add("period", s.Period.Duration())
	add("window", s.Window.Duration())
	add("tolerance", fmt.Sprintf("%.6g%%", 100*float64(s.Tolerance)))
	add("sustain", s.Sustain.Duration())
	add("scaleOutCooldown", s.ScaleOutCooldown.Duration())
	add("scaleInCooldown", s.ScaleInCooldown.Duration())
	add("scaleInWindow", s.ScaleInWindow.Duration())
	if s.ScaleInStep > 0 {
		add("scaleInStep", s.ScaleInStep)
	}
	list("steps", steps)
	list("schedules", schedules)
	if s.Predictive {
		add("predictive", true)
	}
	if s.WarmPool > 0 {
		add("warmPool", s.WarmPool)
	}
	if keys := guardrailsYAML(s.Guardrails); len(keys) > 0 {
		add("guardrails", "{"+strings.Join(keys, ", ")+"}")
	}
	if w.Provisioning > 0 {
		add("provisioning", w.Provisioning)
	}
	return []model.File{{Name: "autoscaler.yaml", Content: strings.Join(lines, "\n") + "\n"}}
}
