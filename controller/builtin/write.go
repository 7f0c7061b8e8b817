package builtin

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Export gives the autoscaler block of a scenario.
func (c *Config) Export(w controller.Workload) []model.File {
	s := c.settings
	var targets, steps, schedules []string
	for _, t := range s.Targets() {
		targets = append(targets, fmt.Sprintf("signal: %q, target: %s", t.Signal, number(t.Value)))
	}
	for _, step := range s.Steps {
		steps = append(steps, stepYAML(step))
	}
	for _, schedule := range s.Schedules {
		schedules = append(schedules, schedule.YAML())
	}

	b := block{"autoscaler:"}
	b.list("signals", targets)
	b.add("min", s.Min)
	b.add("max", s.Max)
	b.add("warmup", s.Warmup.Duration())
	b.add("period", s.Period.Duration())
	b.add("window", s.Window.Duration())
	b.add("tolerance", fmt.Sprintf("%.6g%%", 100*float64(s.Tolerance)))
	b.add("sustain", s.Sustain.Duration())
	b.add("scaleOutCooldown", s.ScaleOutCooldown.Duration())
	b.add("scaleInCooldown", s.ScaleInCooldown.Duration())
	b.add("scaleInWindow", s.ScaleInWindow.Duration())
	if s.ScaleInStep > 0 {
		b.add("scaleInStep", s.ScaleInStep)
	}
	b.list("steps", steps)
	b.list("schedules", schedules)
	if s.Predictive {
		b.add("predictive", true)
	}
	if s.WarmPool > 0 {
		b.add("warmPool", s.WarmPool)
	}
	if keys := guardrailsYAML(s.Guardrails); len(keys) > 0 {
		b.add("guardrails", "{"+strings.Join(keys, ", ")+"}")
	}
	if w.Provisioning > 0 {
		b.add("provisioning", w.Provisioning)
	}
	return []model.File{{Name: "autoscaler.yaml", Content: strings.Join(b, "\n") + "\n"}}
}

// block is the lines of a top-level key in YAML.
type block []string

func (b *block) add(key string, v any) { *b = append(*b, fmt.Sprintf("  %s: %v", key, v)) }

// list adds mappings, each on a line of its own, if there are any.
func (b *block) list(key string, items []string) {
	if len(items) == 0 {
		return
	}
	*b = append(*b, "  "+key+":")
	for _, item := range items {
		*b = append(*b, "    - {"+item+"}")
	}
}

func number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func stepYAML(step model.StepRule) string {
	side, verb := "above", "add"
	if step.Change < 0 {
		side, verb = "below", "remove"
	}
	amount := controller.Amount(max(step.Change, -step.Change), step.Percent)
	return fmt.Sprintf("signal: %q, %s: %s, %s: %s", step.Signal, side, number(step.Threshold), verb, amount)
}

// guardrailsYAML is their keys in a scenario.
func guardrailsYAML(g model.Guardrails) (keys []string) {
	var limits []string
	for _, l := range g.Downstream {
		limits = append(limits, fmt.Sprintf("{signal: %q, above: %s}", l.Signal, units.Exact(l.Above)))
	}
	if len(limits) > 0 {
		keys = append(keys, "downstream: ["+strings.Join(limits, ", ")+"]")
	}
	if g.Latency > 0 {
		keys = append(keys, fmt.Sprint("latency: ", g.Latency.Duration()))
	}
	if g.Starting > 0 {
		keys = append(keys, fmt.Sprint("starting: ", g.Starting))
	}
	if g.Floor > 0 {
		keys = append(keys, fmt.Sprint("floor: ", g.Floor))
	}
	return keys
}
