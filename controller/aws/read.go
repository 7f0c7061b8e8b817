package aws

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
)

// dialect is how Terraform spells one of the two platforms.
type dialect struct {
	platform model.Platform
	// The types of resource, and the argument by which the others point at the group.
	group, policy, action, link string
	min, max, cpu               string
	tracking, predictive        string
}

var dialects = map[model.Platform]dialect{
	model.EC2: {model.EC2, "aws_autoscaling_group", "aws_autoscaling_policy", "aws_autoscaling_schedule", "autoscaling_group_name",
		"min_size", "max_size", "ASGAverageCPUUtilization", "target_tracking_configuration", "predictive_scaling_configuration"},
	model.ECS: {model.ECS, "aws_appautoscaling_target", "aws_appautoscaling_policy", "aws_appautoscaling_scheduled_action", "resource_id",
		"min_capacity", "max_capacity", "ECSServiceAverageCPUUtilization", "target_tracking_scaling_policy_configuration", "predictive_scaling_policy_configuration"},
}

const requestCount = "ALBRequestCountPerTarget"

// reader gathers one group's resources, and remembers where its values are.
type reader struct {
	dialect
	module *terraform.Module
	// group is absent when it is in some other file.
	group    terraform.Block
	policies []terraform.Block
	links    []string

	config  *Config
	source  *controller.Source
	query   controller.Query
	tracked []terraform.Block // a policy for each of the config's Tracking
}

// Find lists a module's groups and ECS services that have a policy or a schedule.
func Find(m *terraform.Module) (all []controller.Candidate) {
	for _, d := range []dialect{dialects[model.EC2], dialects[model.ECS]} {
		var readers []*reader
		for _, g := range m.Of(d.group) {
			readers = append(readers, &reader{dialect: d, module: m, group: g, links: []string{g.Address(), g.Link("name"), g.Link("resource_id")}})
		}
		for _, p := range m.Of(d.policy, d.action) {
			i := slices.IndexFunc(readers, func(r *reader) bool { return slices.Contains(r.links, cmp.Or(p.Link(d.link), "none")) })
			if i < 0 {
				i, readers = len(readers), append(readers, &reader{dialect: d, module: m, links: []string{p.Link(d.link)}})
			}
			readers[i].policies = append(readers[i].policies, p)
		}
		for _, r := range readers {
			if len(r.policies) == 0 || d.platform == model.ECS && cmp.Or(r.policies[0].Label("service_namespace"), r.group.Label("service_namespace"), "ecs") != "ecs" {
				continue
			}
			names := []string{cmp.Or(r.group.Name, r.policies[0].Name), r.links[0]}
			all = append(all, controller.Candidate{Names: append(names, r.links[1:]...), Read: r.read})
		}
	}
	return all
}

func (r *reader) read(q controller.Query) *controller.Source {
	c := Default(r.platform)
	r.config, r.query = c, q
	r.source = &controller.Source{Config: c, Unbounded: !r.group.Exists(), Patch: r.patch}
	if r.group.Exists() {
		c.Min = r.group.Int(r.min, terraform.Required, 0)
		c.Max = r.group.Int(r.max, terraform.Required, max(1, c.Min))
	}
	if !c.ecs() {
		r.readGroup()
	}
	for _, p := range r.policies {
		if p.Type == r.action {
			r.readAction(p)
			continue
		}
		kinds := []string{"SimpleScaling", "StepScaling", "TargetTrackingScaling", "PredictiveScaling"}
		if c.ecs() {
			kinds = kinds[1:]
		}
		switch kind := terraform.OneOf(p, "policy_type", kinds...); {
		case p.Has("enabled") && !p.Bool("enabled"):
			continue
		case kind == "TargetTrackingScaling":
			r.readTracking(p)
		case kind == "PredictiveScaling":
			r.readPredictive(p)
		default:
			r.readSteps(p, kind == "SimpleScaling")
		}
		r.unmodelled(p.Unread("service_namespace", "scalable_dimension", "adjustment_type", "cooldown", "estimated_instance_warmup")...)
	}
	return r.source
}

func (r *reader) unmodelled(names ...string) {
	r.source.Unmodelled = append(r.source.Unmodelled, names...)
}

func (r *reader) readGroup() {
	c, g := r.config, r.group
	c.Warmup, c.Cooldown = g.Seconds("default_instance_warmup", Unset), g.Seconds("default_cooldown", c.Cooldown)
	if pool := g.Block("warm_pool"); pool.Exists() {
		c.Pool = &Pool{pool.Int("min_size", 0, 0), pool.Int("max_group_prepared_capacity", -1, -1), terraform.OneOf(pool, "pool_state", "Stopped", "Hibernated", "Running")}
		r.unmodelled(pool.Unread()...)
	}
	for _, name := range []string{"suspended_processes", "max_instance_lifetime"} {
		if g.Has(name) {
			r.unmodelled(name + " in " + g.Address())
		}
	}
	// A launch template has basic monitoring unless it asks for more.
	c.CPUPeriod = 5 * time.Minute
	uses := slices.Concat(g.Refers("launch_configuration"), g.Block("launch_template").Refers("id"), g.Block("launch_template").Refers("name"),
		g.Block("mixed_instances_policy").Block("launch_template").Block("launch_template_specification").Refers("launch_template_id"))
	for _, t := range r.module.Of("aws_launch_template", "aws_launch_configuration") {
		byDefault := t.Type == "aws_launch_configuration" && t.Label("enable_monitoring") != "false"
		if slices.Contains(uses, t.Address()) && (byDefault || t.Block("monitoring").Label("enabled") == "true") {
			c.CPUPeriod = time.Minute
		}
	}
}

// metric lists one by its name, which for a count of requests is over a period.
func (r *reader) metric(name, namespace string, period time.Duration, target float64) (Metric, bool) {
	var known controller.Metric
	switch {
	case name == r.cpu, name == "CPUUtilization" && slices.Contains([]string{"AWS/EC2", "AWS/ECS"}, namespace), name == "ASGCPUUtilization", name == "ECSServiceCPUUtilization":
		known = controller.Is(model.CPU)
	case name == requestCount, name == "ALBRequestCount", name == "RequestCountPerTarget", name == "RequestCount":
		known = controller.Metric{Signal: model.RPS, Scale: period.Seconds()}
	case strings.Contains(name, "MemoryUtilization"):
		name = "memory"
	case namespace == ownNamespace:
		known = controller.Is(model.Signal(name))
	}
	m, modelled := r.source.List(r.query, name, known, target)
	return Metric{m, name}, modelled
}

func (r *reader) readTracking(p terraform.Block) {
	b := p.Block(r.tracking)
	t := Tracking{
		Target: b.Number("target_value", terraform.Required, 1e-9, 1e12), NoScaleIn: b.Bool("disable_scale_in"), Warmup: p.Seconds("estimated_instance_warmup", Unset),
		OutCooldown: b.Seconds("scale_out_cooldown", defaultCooldown), InCooldown: b.Seconds("scale_in_cooldown", defaultCooldown),
	}
	custom := b.Block("customized_metric_specification")
	name := cmp.Or(b.Block("predefined_metric_specification").Text("predefined_metric_type"), custom.Text("metric_name"), p.Name)
	namespace := custom.Label("namespace")
	if isBacklogPerInstance(custom) {
		name, namespace = string(model.Backlog), ownNamespace
	}
	var modelled bool
	if t.Metric, modelled = r.metric(name, namespace, time.Minute, t.Target); modelled {
		r.config.Tracking, r.tracked = append(r.config.Tracking, t), append(r.tracked, p)
	}
	if custom.Has("period") {
		r.unmodelled("period in " + p.Address())
	}
	r.unmodelled(b.Unread()...)
}

func (r *reader) readPredictive(p terraform.Block) {
	b := p.Block(r.predictive)
	spec := b.Block("metric_specification")
	if terraform.OneOf(b, "mode", "ForecastOnly", "ForecastAndScale") == "ForecastOnly" {
		return
	}
	name := cmp.Or(spec.Block("predefined_metric_pair_specification").Text("predefined_metric_type"),
		spec.Block("predefined_scaling_metric_specification").Text("predefined_metric_type"), spec.Block("customized_scaling_metric_specification").Block("metric_data_queries").Label("label"), p.Name)
	predictive := &Predictive{
		Target: spec.Number("target_value", terraform.Required, 1e-9, 1e12), Lead: b.Seconds("scheduling_buffer_time", 5*time.Minute), Buffer: b.Int("max_capacity_buffer", 0, 0),
		Raise: terraform.OneOf(b, "max_capacity_breach_behavior", "HonorMaxCapacity", "IncreaseMaxCapacity") == "IncreaseMaxCapacity",
	}
	var modelled bool
	if predictive.Metric, modelled = r.metric(name, "", time.Minute, predictive.Target); modelled {
		r.config.Predictive = predictive
	}
}

func (r *reader) readSteps(p terraform.Block, simple bool) {
	b := p
	if r.config.ecs() {
		b = p.Block("step_scaling_policy_configuration")
	}
	s := StepPolicy{Simple: simple, Warmup: p.Seconds("estimated_instance_warmup", Unset), Cooldown: b.Seconds("cooldown", r.config.Cooldown)}
	adjust := func(in terraform.Block) controller.Adjustment {
		return controller.Adjustment{
			Change: terraform.OneOf(b, "adjustment_type", controller.By, controller.To, controller.Percent),
			Amount: in.Int("scaling_adjustment", terraform.Required, -terraform.Most), Least: b.Int("min_adjustment_magnitude", 0, 0),
		}
	}
	if simple {
		s.Steps = []controller.Step{{Lower: math.Inf(-1), Upper: math.Inf(1), Adjustment: adjust(b)}}
	}
	for _, step := range b.Blocks("step_adjustment") {
		bound := func(name string, open float64) float64 {
			if step.Source(name) == `""` {
				return open
			}
			return step.Number(name, open, -1e12, 1e12)
		}
		s.Steps = append(s.Steps, controller.Step{Lower: bound("metric_interval_lower_bound", math.Inf(-1)), Upper: bound("metric_interval_upper_bound", math.Inf(1)), Adjustment: adjust(step)})
	}
	if terraform.OneOf(b, "metric_aggregation_type", "Average", "Minimum", "Maximum") != "Average" {
		r.unmodelled("metric_aggregation_type in " + p.Address())
	}
	alarms := slices.DeleteFunc(r.module.Of("aws_cloudwatch_metric_alarm"), func(a terraform.Block) bool { return !slices.Contains(a.Refers("alarm_actions"), p.Address()) })
	if len(alarms) == 0 {
		r.unmodelled(p.Address() + ", which no alarm here calls")
	}
	for _, a := range alarms {
		var modelled bool
		if s.Alarm, modelled = r.readAlarm(a); modelled {
			r.config.Steps = append(r.config.Steps, s)
			r.source.Rules = append(r.source.Rules, fmt.Sprintf("%s when %s is %s %v", p.Name, s.Name, map[bool]string{true: "above", false: "below"}[s.Above], s.Threshold))
		}
	}
}

func (r *reader) readAlarm(b terraform.Block) (a Alarm, modelled bool) {
	operator := terraform.OneOf(b, "comparison_operator", "GreaterThanThreshold", "GreaterThanOrEqualToThreshold", "LessThanThreshold", "LessThanOrEqualToThreshold")
	a = Alarm{
		Threshold: b.Number("threshold", terraform.Required, -1e12, 1e12), Above: strings.HasPrefix(operator, "Greater"), OrEqual: strings.Contains(operator, "Equal"),
		Period: max(10*time.Second, b.Seconds("period", time.Minute)), Points: int(b.Number("evaluation_periods", terraform.Required, 1, 1440)),
	}
	a.Breaching = b.Int("datapoints_to_alarm", a.Points, 1)
	name := cmp.Or(b.Text("metric_name"), b.Name)
	a.Metric, modelled = r.metric(name, b.Label("namespace"), a.Period, 0)
	a.Total = name == "RequestCount" || a.Signal == model.Backlog && b.Label("namespace") != ownNamespace
	if usual := map[bool]string{true: "Sum", false: "Average"}[strings.HasPrefix(name, "RequestCount")]; cmp.Or(b.Text("statistic"), b.Text("extended_statistic"), usual) != usual {
		r.unmodelled("the statistic of " + b.Address() + ", taken as " + usual)
	}
	if cmp.Or(b.Text("treat_missing_data"), "missing") == "breaching" {
		r.unmodelled("treat_missing_data in " + b.Address())
	}
	return a, modelled
}

var weekday = regexp.MustCompile(`(^|[-,])[1-7]`)

func (r *reader) readAction(b terraform.Block) {
	// On EC2, Terraform takes a size that is left out as zero.
	a := Action{Min: b.Int("min_size", 0, -1), Max: b.Int("max_size", 0, -1), Desired: b.Int("desired_capacity", 0, -1)}
	text, zone := b.Text("recurrence"), b.Text("time_zone")
	if r.config.ecs() {
		sizes := b.Block("scalable_target_action")
		a = Action{Min: sizes.Int(r.min, -1, 0), Max: sizes.Int(r.max, -1, 0), Desired: -1}
		fields := strings.Fields(strings.TrimSuffix(strings.TrimPrefix(b.Text("schedule"), "cron("), ")"))
		if len(fields) == 6 { // its days count from Sunday as 1
			fields[4] = weekday.ReplaceAllStringFunc(fields[4], func(s string) string { return s[:len(s)-1] + strconv.Itoa(int(s[len(s)-1]-'1')) })
		}
		text, zone = strings.Join(fields, " "), b.Text("timezone")
	}
	var err error
	if a.At, err = controller.ParseCron(text, zone); err != nil {
		r.unmodelled(b.Address() + ", which does not repeat by a plain cron expression")
		return
	}
	r.config.Actions = append(r.config.Actions, a)
	rule := "at " + a.At.String()
	for i, n := range []int{a.Min, a.Max, a.Desired} {
		if n >= 0 {
			rule += fmt.Sprintf(", %s %d", []string{"min", "max", "desired"}[i], n)
		}
	}
	r.source.Rules = append(r.source.Rules, rule)
	if b.Has("start_time") || b.Has("end_time") {
		r.unmodelled("the start and end of " + b.Address())
	}
}
