package aws

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
)

// ownNamespace holds the custom metrics of an export, each named after its signal.
const ownNamespace = "Setpoint"

type (
	body = terraform.Body
	expr = terraform.Expr
)

// writer makes the resources that hang on one group.
type writer struct {
	dialect
	*Config
	name string
	// to is the arguments that point at the group.
	to body
	// label is set once a resource needs the load balancer's label.
	label bool
}

func seconds(d time.Duration) any {
	if d == Unset {
		return nil
	}
	return controller.Whole(d)
}

func (w *writer) resource(kind, suffix string, rest ...any) body {
	name := w.name + "-" + suffix
	key := map[bool]string{true: "scheduled_action_name", false: "name"}[kind == "aws_autoscaling_schedule"]
	return terraform.Resource(kind, strings.ReplaceAll(name, "-", "_"), slices.Concat(body{key, name}, w.to, rest))
}

func (w *writer) predefined(m Metric, cpu, requests string) body {
	if m.Signal == model.CPU {
		return body{"predefined_metric_type", cpu}
	}
	w.label = true
	return body{"predefined_metric_type", requests, "resource_label", expr("var.alb_resource_label")}
}

func predefinable(m Metric) bool { return m.Signal == model.CPU || m.Signal == model.RPS }

// native is a value of a metric in the units in which an export names it.
func native(m Metric, v float64) float64 { return v / m.Scale * freshTracking(m.Signal).Scale }

func (w *writer) trackingPolicy(i int) body {
	t := w.Tracking[i]
	config := body{"target_value", native(t.Metric, t.Target)}
	if t.NoScaleIn {
		config = append(config, "disable_scale_in", true)
	}
	if w.ecs() {
		config = append(config, "scale_out_cooldown", seconds(t.OutCooldown), "scale_in_cooldown", seconds(t.InCooldown))
	}
	switch {
	case predefinable(t.Metric):
		config = append(config, "predefined_metric_specification", w.predefined(t.Metric, w.cpu, requestCount))
	case t.Signal == model.Backlog:
		config = append(config, "customized_metric_specification", w.backlogPerInstance())
	default:
		config = append(config, "customized_metric_specification", body{"namespace", ownNamespace, "metric_name", string(t.Signal), "statistic", "Average"})
	}
	return w.resource(w.policy, fmt.Sprintf("target-%d", i+1), "policy_type", "TargetTrackingScaling", "estimated_instance_warmup", seconds(t.Warmup), w.tracking, config)
}

func (w *writer) predictivePolicy() body {
	metric, target := w.predicted()
	p, cpu := w.Predictive, map[bool]string{true: "ECSServiceCPUUtilization", false: "ASGCPUUtilization"}[w.ecs()]
	config := body{"mode", "ForecastAndScale", "scheduling_buffer_time", seconds(p.Lead)}
	if p.Raise {
		config = append(config, "max_capacity_breach_behavior", "IncreaseMaxCapacity", "max_capacity_buffer", p.Buffer)
	}
	return w.resource(w.policy, "forecast", "policy_type", "PredictiveScaling", w.predictive, append(config, "metric_specification",
		body{"target_value", native(metric, target), "predefined_metric_pair_specification", w.predefined(metric, cpu, "ALBRequestCount")}))
}

func (w *writer) scheduled(i int, a Action) body {
	name := fmt.Sprintf("schedule-%d", i+1)
	if !w.ecs() {
		return w.resource(w.action, name, "recurrence", a.At.Text, "time_zone", a.At.Zone, "min_size", a.Min, "max_size", a.Max, "desired_capacity", a.Desired)
	}
	fields := strings.Fields(a.At.Text)
	fields[4] = strings.NewReplacer("0", "SUN", "1", "MON", "2", "TUE", "3", "WED", "4", "THU", "5", "FRI", "6", "SAT").Replace(fields[4])
	fields[map[bool]int{true: 4, false: 2}[strings.Trim(fields[4], "*?") == ""]] = "?"
	var sizes body
	if a.Min >= 0 {
		sizes = append(sizes, w.min, a.Min)
	}
	if a.Max >= 0 {
		sizes = append(sizes, w.max, a.Max)
	}
	return w.resource(w.action, name, "schedule", "cron("+strings.Join(fields, " ")+" *)", "timezone", a.At.Zone, "scalable_target_action", sizes)
}

func (w *writer) stepPolicy(i int) body {
	s, name := w.Steps[i], fmt.Sprintf("steps-%d", i+1)
	first := s.Steps[0].Adjustment
	config, kind := body{"adjustment_type", string(first.Change)}, "StepScaling"
	if first.Least > 0 {
		config = append(config, "min_adjustment_magnitude", first.Least)
	}
	if s.Simple || w.ecs() {
		config = append(config, "cooldown", seconds(s.Cooldown))
	} else {
		config = append(config, "estimated_instance_warmup", seconds(s.Warmup))
	}
	bound := func(v float64) any { return map[bool]any{false: v}[math.IsInf(v, 0)] }
	for _, step := range s.Steps {
		if s.Simple {
			config, kind = append(config, "scaling_adjustment", step.Amount), "SimpleScaling"
			continue
		}
		config = append(config, "step_adjustment", body{"metric_interval_lower_bound", bound(step.Lower), "metric_interval_upper_bound", bound(step.Upper), "scaling_adjustment", step.Amount})
	}
	if w.ecs() {
		config = body{"step_scaling_policy_configuration", config}
	}
	id := strings.ReplaceAll(w.name+"-"+name, "-", "_")
	operator := map[bool]string{true: "GreaterThan", false: "LessThan"}[s.Above] + map[bool]string{true: "OrEqualTo"}[s.OrEqual] + "Threshold"
	namespace, statistic := map[bool]string{true: "AWS/ECS", false: "AWS/EC2"}[w.ecs()], "Average"
	if strings.HasPrefix(s.Name, "RequestCount") {
		namespace, statistic = "AWS/ApplicationELB", "Sum"
	}
	return slices.Concat(w.resource(w.policy, name, append(body{"policy_type", kind}, config...)...),
		terraform.Variable(id+"_dimensions", "map(string)", "The dimensions of "+s.Name+", as in your present alarm"),
		terraform.Resource("aws_cloudwatch_metric_alarm", id, body{
			"alarm_name", w.name + "-" + name, "namespace", namespace, "metric_name", s.Name, "dimensions", expr("var." + id + "_dimensions"), "statistic", statistic,
			"period", seconds(s.Period), "evaluation_periods", s.Points, "datapoints_to_alarm", s.Breaching, "comparison_operator", operator, "threshold", s.Threshold,
			"alarm_actions", expr(fmt.Sprintf("[%s.%s.arn]", w.policy, id)),
		}))
}

// beyond writes the resources that a config has and an earlier one lacks.
func (w *writer) beyond(was *Config) (all body) {
	if w.tracksBacklog() && !was.tracksBacklog() {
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
	if w.label {
		all = append(terraform.Variable("alb_resource_label", "string", "The load balancer's and the target group's ARN suffixes, joined by a slash"), all...)
	}
	return all
}

func (p *Pool) block() body {
	return body{"warm_pool", body{"pool_state", p.State, "min_size", p.Min, "max_group_prepared_capacity", p.Prepared}}
}

func (d dialect) pointAt(address string) body {
	if d.platform == model.EC2 {
		return body{d.link, expr(address + ".name")}
	}
	return body{d.link, expr(address + ".resource_id"), "scalable_dimension", "ecs:service:DesiredCount", "service_namespace", "ecs"}
}

// Export implements controller.Config.
func (c *Config) Export(load controller.Workload) []model.File {
	d, id := dialects[c.Platform], strings.ReplaceAll(load.Name, "-", "_")
	w := &writer{dialect: d, Config: c, name: load.Name, to: d.pointAt(d.group + "." + id)}
	// The grace period only postpones replacing a replica that fails its checks. It is
	// no warm-up, and too short a one kills replicas as they boot.
	grace, drain := max(60, 3*controller.Whole(load.Boot)), max(5, controller.Whole(load.Drain))
	comments := []string{fmt.Sprintf("Set deregistration_delay on the target group to at least %d.", drain)}
	if c.tracksBacklog() {
		comments = []string{"The policy divides the queue's length by the workers in service. On ECS, that count needs Container Insights."}
	}
	if slices.ContainsFunc(c.Tracking, func(t Tracking) bool { return !predefinable(t.Metric) && t.Signal != model.Backlog }) {
		comments = append(comments, "Publish each custom metric once a minute, as its mean for one replica.")
	}
	var group body
	if c.ecs() {
		comments = append(comments, fmt.Sprintf("Set health_check_grace_period_seconds on the service to %d. It is apart from the cooldowns.", grace))
		group = slices.Concat(terraform.Variable("ecs_resource_id", "string", "service/CLUSTER/NAME"), terraform.Resource(d.group, id, body{
			d.link, expr("var.ecs_resource_id"), "scalable_dimension", "ecs:service:DesiredCount", "service_namespace", "ecs", d.min, c.Min, d.max, c.Max,
		}))
	} else {
		group = c.group(load.Name, id, grace)
	}
	return []model.File{{Name: "autoscaling.tf", Content: append(group, w.beyond(new(Config))...).File(comments...)}}
}

func (c *Config) group(name, id string, grace int) body {
	group := body{
		"name", name, "min_size", c.Min, "max_size", c.Max, "default_instance_warmup", seconds(c.Warmup), "default_cooldown", seconds(c.Cooldown),
		"health_check_grace_period", grace, "vpc_zone_identifier", expr("var.subnet_ids"),
	}
	var balancer body
	if c.tracksBacklog() {
		group = append(group, "enabled_metrics", expr(fmt.Sprintf("[%q]", instancesMetric)))
	} else {
		group = append(group, "health_check_type", "ELB", "target_group_arns", expr("var.target_group_arns"))
		balancer = terraform.Variable("target_group_arns", "list(string)", "The load balancer's target groups")
	}
	group = append(group, "launch_template", body{"id", expr("aws_launch_template." + id + ".id"), "version", "$Latest"})
	if c.Pool != nil {
		group = append(group, c.Pool.block()...)
	}
	return slices.Concat(
		terraform.Variable("image_id", "string", "The service's AMI"), terraform.Variable("instance_type", "string", "One that matches the replica that was measured"),
		terraform.Variable("subnet_ids", "list(string)", "Where instances are launched"), balancer,
		terraform.Resource("aws_launch_template", id, body{
			"name_prefix", name, "image_id", expr("var.image_id"), "instance_type", expr("var.instance_type"), "monitoring", body{"enabled", c.CPUPeriod == time.Minute},
		}),
		terraform.Resource("aws_autoscaling_group", id, group))
}

func (r *reader) patch(config controller.Config) ([]model.File, error) {
	was, now, first := r.config, config.(*Config), r.policies[0]
	e := terraform.Edit(first)
	if r.group.Exists() {
		e.Change(r.group, r.min, was.Min, now.Min)
		e.Change(r.group, r.max, was.Max, now.Max)
		e.Change(r.group, "default_instance_warmup", seconds(was.Warmup), seconds(now.Warmup))
		if was.Pool == nil && now.Pool != nil {
			e.Add(r.group, now.Pool.block())
		}
	} else if was.Warmup != now.Warmup || was.Pool != now.Pool {
		return nil, errors.New("the group is in some other file: give the folder")
	}
	for i, p := range r.tracked {
		a, b, block := was.Tracking[i], now.Tracking[i], p.Block(r.tracking)
		e.Change(block, "target_value", a.Target, b.Target)
		e.Change(p, "estimated_instance_warmup", seconds(a.Warmup), seconds(b.Warmup))
		e.Change(block, "scale_out_cooldown", seconds(a.OutCooldown), seconds(b.OutCooldown))
		e.Change(block, "scale_in_cooldown", seconds(a.InCooldown), seconds(b.InCooldown))
	}
	w := &writer{dialect: r.dialect, Config: now, name: "setpoint", to: r.pointAt("")}
	w.to[1] = expr(first.Source(r.link))
	e.Append(first, w.beyond(was))
	return e.Done()
}
