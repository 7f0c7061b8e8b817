package aws

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
)

type (
	body = terraform.Body
	expr = terraform.Expr
)

// writer makes the resources that hang on one group.
type writer struct {
	*dialect
	*Config
	// name begins those of the resources, and group is what they point at.
	name  string
	group expr
	// needsLabel is set once a resource needs the load balancer's label.
	needsLabel bool
}

// beyond writes the resources that a config has and an earlier one lacks.
func (w *writer) beyond(was *Config) (all body) {
	if w.tracks(model.Backlog) && !was.tracks(model.Backlog) {
		all = backlogVariables()
	}
	for i := len(was.Tracking); i < len(w.Tracking); i++ {
		all = append(all, w.trackingPolicy(i)...)
	}
	for i := len(was.Steps); i < len(w.Steps); i++ {
		all = append(all, w.stepPolicy(i)...)
	}
	if was.Predictive == nil && w.predicts() {
		all = append(all, w.predictivePolicy()...)
	}
	for i, a := range w.actions()[len(was.Actions):] {
		all = append(all, w.scheduled(i, a)...)
	}
	if w.needsLabel {
		label := terraform.Variable("alb_resource_label", "string",
			"The load balancer's and the target group's ARN suffixes, joined by a slash")
		all = slices.Concat(label, all)
	}
	return all
}

// seconds is nil, and so left out, for a time that is unset.
func seconds(d time.Duration) any {
	if d == Unset {
		return nil
	}
	return controller.Whole(d)
}

func (w *writer) resource(kind, suffix string, arguments body) body {
	name := w.name + "-" + suffix
	key := "name"
	if kind == w.actionType {
		key = w.actionNameKey
	}
	all := slices.Concat(body{key, name}, w.pointAt(w.group), arguments)
	return terraform.Resource(kind, terraform.Identifier(name), all)
}

// predefined picks the metric's name from those of CPU and of requests.
func (w *writer) predefined(m Metric, cpu, requests string) body {
	if m.Signal == model.CPU {
		return body{"predefined_metric_type", cpu}
	}
	w.needsLabel = true
	return body{"predefined_metric_type", requests, "resource_label", expr("var.alb_resource_label")}
}

// native is a value of a metric in the units in which an export names it.
func native(m Metric, v float64) float64 { return v / m.Scale * freshTracking(m.Signal).Scale }

func (w *writer) trackingPolicy(i int) body {
	t := w.Tracking[i]
	config := body{"target_value", native(t.Metric, t.Target)}
	if t.NoScaleIn {
		config = append(config, "disable_scale_in", true)
	}
	if w.ecs() {
		config = append(config,
			"scale_out_cooldown", seconds(t.OutCooldown),
			"scale_in_cooldown", seconds(t.InCooldown))
	}
	return w.resource(w.policyType, fmt.Sprintf("target-%d", i+1), body{
		"policy_type", trackingScaling,
		"estimated_instance_warmup", seconds(t.Warmup),
		w.trackingBlock, append(config, w.trackedMetric(t.Metric)...),
	})
}

func (w *writer) trackedMetric(m Metric) body {
	switch {
	case predefinable(m):
		return body{"predefined_metric_specification", w.predefined(m, w.trackedCPU, trackedRequests)}
	case m.Signal == model.Memory && w.ecs():
		return body{"predefined_metric_specification", body{"predefined_metric_type", trackedMemory}}
	case m.Signal == model.Backlog:
		return body{"customized_metric_specification", w.backlogPerInstance()}
	}
	own := body{"namespace", ownNamespace, "metric_name", string(m.Signal), "statistic", "Average"}
	return body{"customized_metric_specification", own}
}

func (w *writer) predictivePolicy() body {
	p := w.Predictive
	config := body{"mode", "ForecastAndScale", "scheduling_buffer_time", seconds(p.Lead)}
	if p.Raise {
		config = append(config, "max_capacity_breach_behavior", "IncreaseMaxCapacity", "max_capacity_buffer", p.Buffer)
	}
	metric, target := w.predicted()
	config = append(config, "metric_specification", body{
		"target_value", native(metric, target),
		"predefined_metric_pair_specification", w.predefined(metric, w.predictedCPU, predictedRequests),
	})
	return w.resource(w.policyType, "forecast", body{"policy_type", predictiveScaling, w.predictiveBlock, config})
}

func (w *writer) scheduled(i int, a Action) body {
	suffix := fmt.Sprintf("schedule-%d", i+1)
	if !w.ecs() {
		return w.resource(w.actionType, suffix, body{
			"recurrence", a.At.Text,
			"time_zone", a.At.Zone,
			"min_size", a.Min,
			"max_size", a.Max,
			"desired_capacity", a.Desired,
		})
	}
	var sizes body
	if a.Min >= 0 {
		sizes = append(sizes, w.minKey, a.Min)
	}
	if a.Max >= 0 {
		sizes = append(sizes, w.maxKey, a.Max)
	}
	return w.resource(w.actionType, suffix, body{
		"schedule", toECSCron(a.At.Text),
		"timezone", a.At.Zone,
		"scalable_target_action", sizes,
	})
}

// stepPolicy is a step or a simple policy, and its alarm.
func (w *writer) stepPolicy(i int) body {
	s := w.Steps[i]
	suffix := fmt.Sprintf("steps-%d", i+1)
	kind := stepScaling
	if s.Simple {
		kind = simpleScaling
	}
	config := w.stepConfig(s)
	if w.ecs() {
		config = body{"step_scaling_policy_configuration", config}
	}
	policy := w.resource(w.policyType, suffix, append(body{"policy_type", kind}, config...))
	return append(policy, w.alarm(w.name+"-"+suffix, s.Alarm)...)
}

func (w *writer) stepConfig(s StepPolicy) body {
	first := s.Steps[0].Adjustment
	config := body{"adjustment_type", string(first.Change)}
	if first.Least > 0 {
		config = append(config, "min_adjustment_magnitude", first.Least)
	}
	if s.Simple || w.ecs() {
		config = append(config, "cooldown", seconds(s.Cooldown))
	} else {
		config = append(config, "estimated_instance_warmup", seconds(s.Warmup))
	}
	for _, step := range s.Steps {
		if s.Simple {
			config = append(config, "scaling_adjustment", step.Amount)
			continue
		}
		config = append(config, "step_adjustment", body{
			"metric_interval_lower_bound", bound(step.Lower),
			"metric_interval_upper_bound", bound(step.Upper),
			"scaling_adjustment", step.Amount,
		})
	}
	return config
}

// bound is nil, and so left out, at the open end of a step.
func bound(v float64) any {
	if math.IsInf(v, 0) {
		return nil
	}
	return v
}

// alarm calls the policy of the same name.
func (w *writer) alarm(name string, a Alarm) body {
	id := terraform.Identifier(name)
	namespace := w.namespace
	if countsRequests(a.Name) {
		namespace = "AWS/ApplicationELB"
	}
	dimensions := terraform.Variable(id+"_dimensions", "map(string)",
		"The dimensions of "+a.Name+", as in your present alarm")
	return slices.Concat(dimensions, terraform.Resource("aws_cloudwatch_metric_alarm", id, body{
		"alarm_name", name,
		"namespace", namespace,
		"metric_name", a.Name,
		"dimensions", expr("var." + id + "_dimensions"),
		"statistic", statisticOf(a.Name),
		"period", seconds(a.Period),
		"evaluation_periods", a.Points,
		"datapoints_to_alarm", a.Breaching,
		"comparison_operator", a.operator(),
		"threshold", a.Threshold,
		"alarm_actions", expr(fmt.Sprintf("[%s.%s.arn]", w.policyType, id)),
	}))
}

func (a *Alarm) operator() string {
	name := "LessThan"
	if a.Above {
		name = "GreaterThan"
	}
	if a.OrEqual {
		name += "OrEqualTo"
	}
	return name + "Threshold"
}
