package aws

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
)

// reader gathers one group's resources, and remembers where its values are.
type reader struct {
	*dialect
	module *terraform.Module
	// group is absent when it is in some other file. links are the ways to point at it.
	group    terraform.Block
	links    []string
	policies []terraform.Block

	config  *Config
	source  *controller.Source
	query   controller.Query
	tracked []terraform.Block // a policy for each of the config's Tracking
}

// find lists a module's groups or ECS services that have a policy or a schedule.
func (d *dialect) find(m *terraform.Module) (all []controller.Candidate) {
	for _, r := range d.groups(m) {
		if len(r.policies) == 0 || r.scalesOtherService() {
			continue
		}
		named := r.policies[0]
		if r.group.Exists() {
			named = r.group
		}
		names := append(named.Names(), named.Label("name"), named.Label(r.linkKey))
		all = append(all, controller.Candidate{Names: names, Scales: r.serviceID(), Read: r.read})
	}
	return all
}

// groups sorts a module's policies and scheduled actions by the group that they point at.
func (d *dialect) groups(m *terraform.Module) (all []*reader) {
	for _, g := range m.Of(d.groupType) {
		links := []string{g.Address(), link(g, "name"), link(g, "resource_id")}
		all = append(all, &reader{dialect: d, module: m, group: g, links: links})
	}
	for _, p := range m.Of(d.policyType, d.actionType) {
		to := link(p, d.linkKey)
		i := slices.IndexFunc(all, func(r *reader) bool { return slices.Contains(r.links, cmp.Or(to, "none")) })
		if i < 0 {
			i = len(all)
			all = append(all, &reader{dialect: d, module: m, links: []string{to}})
		}
		all[i].policies = append(all[i].policies, p)
	}
	return all
}

func link(b terraform.Block, argument string) string {
	return b.Link(argument, ec2Dialect.groupType, ecsDialect.groupType)
}

// scalesOtherService is for the resources of ECS, which also scale such things as tables.
func (r *reader) scalesOtherService() bool {
	const key = "service_namespace"
	return r.platform == model.ECS && cmp.Or(r.policies[0].Label(key), r.group.Label(key), "ecs") != "ecs"
}

func (r *reader) read(q controller.Query) *controller.Source {
	c := Default(r.platform)
	r.config = c
	r.query = q
	r.source = &controller.Source{Config: c, Unbounded: !r.group.Exists(), Patch: r.patch}
	if r.group.Exists() {
		c.Min = r.group.Int(r.minKey, terraform.Required, 0)
		c.Max = r.group.Int(r.maxKey, terraform.Required, max(1, c.Min))
	}
	if !c.ecs() {
		r.readGroup()
	}
	r.checkSuspended()
	if lowered := r.group.Int(lowersMin, c.Min, 0); lowered < c.Min {
		seen, limit := model.Amounts{Count: lowered}, model.Amounts{Count: c.Min}
		r.source.Problems = append(r.source.Problems, model.Reason{Code: model.MinLowered, Seen: seen, Limit: limit})
	}
	if sized, key := r.sized(); sized.Enforces(key) {
		r.source.FixesCount(sized.Spelled(key), sized.Count(key))
	}
	for _, p := range r.policies {
		if p.Type == r.actionType {
			r.readAction(p)
		} else {
			r.readPolicy(p)
		}
	}
	return r.source
}

// lowersMin is the input to which the published module for an ECS service lowers its min.
const lowersMin = "desired_count"

func stopsScalingOut(process string) bool {
	return process == "Launch" || process == "AlarmNotification" || process == "AddToLoadBalancer"
}

func (r *reader) checkSuspended() {
	if slices.ContainsFunc(r.group.Labels("suspended_processes"), stopsScalingOut) {
		r.source.Has(model.ScalingOff, "suspended_processes")
	}
	if r.group.Block("suspended_state").Bool("dynamic_scaling_out_suspended") {
		r.source.Has(model.ScalingOff, r.group.Spelled("dynamic_scaling_out_suspended"))
	}
}

// serviceID is that of an ECS service as it is written, and is empty on EC2.
func (r *reader) serviceID() string { return r.group.Link("resource_id") }

// sized is the resource that can give the fleet a size of its own, if it is here, and the argument that does.
func (r *reader) sized() (terraform.Block, string) {
	if r.platform == model.EC2 {
		return r.group, "desired_capacity"
	}
	for _, service := range r.module.Of("aws_ecs_service") {
		name := service.Label("name")
		byName := name != "" && strings.HasSuffix(r.group.Label("resource_id"), "/"+name)
		if byName || slices.Contains(r.group.Refers("resource_id"), service.Address()) {
			return service, "desired_count"
		}
	}
	return terraform.Block{}, ""
}

func (r *reader) unmodelled(names ...string) {
	r.source.Unmodelled = append(r.source.Unmodelled, names...)
}

func (r *reader) readGroup() {
	c, g := r.config, r.group
	c.Warmup = g.Seconds("default_instance_warmup", Unset)
	c.Cooldown = g.Seconds("default_cooldown", c.Cooldown)
	if pool := g.Block("warm_pool"); pool.Exists() {
		c.Pool = &Pool{
			Min:      pool.Int("min_size", 0, 0),
			Prepared: pool.Int("max_group_prepared_capacity", noSize, noSize),
			State:    terraform.OneOf(pool, "pool_state", stopped, "Hibernated", "Running"),
		}
		r.unmodelled(pool.Unread()...)
	}
	for _, name := range []string{"suspended_processes", "max_instance_lifetime"} {
		if g.Count(name) > 0 || len(g.Labels(name)) > 0 {
			r.unmodelled(name + " in " + g.Address())
		}
	}
	c.CPUPeriod = r.monitoring()
}

// monitoring is basic for a launch template unless it asks for more. A launch configuration is the other way round.
func (r *reader) monitoring() time.Duration {
	uses := r.group.Refers("launch_configuration")
	template := r.group.Block("launch_template")
	mixed := r.group.Block("mixed_instances_policy").Block("launch_template").Block("launch_template_specification")
	uses = slices.Concat(uses, template.Refers("id"), template.Refers("name"), mixed.Refers("launch_template_id"))
	period := basicMonitoring
	for _, t := range r.module.Of("aws_launch_template", "aws_launch_configuration") {
		byDefault := t.Type == "aws_launch_configuration" && t.Label("enable_monitoring") != "false"
		if slices.Contains(uses, t.Address()) && (byDefault || t.Block("monitoring").Label("enabled") == "true") {
			period = detailedMonitoring
		}
	}
	return period
}

func (r *reader) readPolicy(p terraform.Block) {
	kinds := []string{simpleScaling, stepScaling, trackingScaling, predictiveScaling}
	if r.config.ecs() {
		kinds = kinds[1:]
	}
	kind := terraform.OneOf(p, "policy_type", kinds...)
	if p.Has("enabled") && !p.Bool("enabled") {
		return
	}
	switch kind {
	case trackingScaling:
		r.readTracking(p)
	case predictiveScaling:
		r.readPredictive(p)
	default:
		r.readSteps(p, kind == simpleScaling)
	}
	harmless := []string{
		"service_namespace", "scalable_dimension", "adjustment_type", "cooldown", "estimated_instance_warmup",
	}
	r.unmodelled(p.Unread(harmless...)...)
}

// metric lists one by its name, which for a count of requests is over a period.
func (r *reader) metric(name, namespace string, period time.Duration, target float64) (Metric, bool) {
	var known controller.Metric
	switch {
	case r.isCPU(name, namespace):
		known = controller.Is(model.CPU)
	case name == trackedRequests, name == predictedRequests, name == "RequestCountPerTarget", name == "RequestCount":
		known = controller.Metric{Signal: model.RPS, Scale: period.Seconds()}
	case strings.Contains(name, "MemoryUtilization"):
		name = "memory"
		if target > 0 { // steps on it are left out, since unknown memory would ring their low alarm for good
			known = controller.Is(model.Memory)
		}
	case namespace == ownNamespace:
		known = controller.Is(model.Signal(name))
	}
	m, modelled := r.source.List(r.query, name, known, target)
	return Metric{Metric: m, Name: name}, modelled
}

func (r *reader) isCPU(name, namespace string) bool {
	if name == "CPUUtilization" {
		return namespace == ec2Dialect.namespace || namespace == ecsDialect.namespace
	}
	return name == r.trackedCPU || name == ec2Dialect.predictedCPU || name == ecsDialect.predictedCPU
}

func (r *reader) readTracking(p terraform.Block) {
	b := p.Block(r.trackingBlock)
	t := Tracking{
		Target:    b.Positive("target_value"),
		NoScaleIn: b.Bool("disable_scale_in"),
		Warmup:    p.Seconds("estimated_instance_warmup", Unset),
		// The provider always sends the cooldowns, so the API's default never applies.
		OutCooldown: b.Seconds("scale_out_cooldown", 0),
		InCooldown:  b.Seconds("scale_in_cooldown", 0),
	}
	custom := b.Block("customized_metric_specification")
	predefined := b.Block("predefined_metric_specification")
	name := cmp.Or(predefined.Text("predefined_metric_type"), custom.Text("metric_name"), p.Name)
	namespace := custom.Label("namespace")
	if isBacklogPerInstance(custom) {
		name, namespace = string(model.Backlog), ownNamespace
	}
	if metric, modelled := r.metric(name, namespace, time.Minute, t.Target); modelled {
		t.Metric = metric
		r.config.Tracking = append(r.config.Tracking, t)
		r.tracked = append(r.tracked, p)
	}
	if custom.Has("period") {
		r.unmodelled("period in " + p.Address())
	}
	r.unmodelled(b.Unread()...)
}

func (r *reader) readPredictive(p terraform.Block) {
	b := p.Block(r.predictiveBlock)
	spec := b.Block("metric_specification")
	if terraform.OneOf(b, "mode", "ForecastOnly", "ForecastAndScale") == "ForecastOnly" {
		return
	}
	name := cmp.Or(
		spec.Block("predefined_metric_pair_specification").Text("predefined_metric_type"),
		spec.Block("predefined_scaling_metric_specification").Text("predefined_metric_type"),
		spec.Block("customized_scaling_metric_specification").Block("metric_data_queries").Label("label"),
		p.Name)
	predictive := &Predictive{
		Target: spec.Positive("target_value"),
		Lead:   b.Seconds("scheduling_buffer_time", defaultLead),
		Buffer: b.Int("max_capacity_buffer", 0, 0),
	}
	atMax := terraform.OneOf(b, "max_capacity_breach_behavior", "HonorMaxCapacity", "IncreaseMaxCapacity")
	predictive.Raise = atMax == "IncreaseMaxCapacity"
	if metric, modelled := r.metric(name, "", time.Minute, predictive.Target); modelled {
		predictive.Metric = metric
		r.config.Predictive = predictive
	}
}

// readSteps adds a step or a simple policy once for each alarm that calls it.
func (r *reader) readSteps(p terraform.Block, simple bool) {
	b := p
	if r.config.ecs() {
		b = p.Block("step_scaling_policy_configuration")
	}
	s := StepPolicy{
		Simple:   simple,
		Warmup:   p.Seconds("estimated_instance_warmup", Unset),
		Cooldown: b.Seconds("cooldown", r.config.Cooldown),
		Steps:    stepsOf(b, simple),
	}
	if terraform.OneOf(b, "metric_aggregation_type", "Average", "Minimum", "Maximum") != "Average" {
		r.unmodelled("metric_aggregation_type in " + p.Address())
	}
	alarms := slices.DeleteFunc(r.module.Of("aws_cloudwatch_metric_alarm"), func(a terraform.Block) bool {
		return !slices.Contains(a.Refers("alarm_actions"), p.Address())
	})
	if len(alarms) == 0 {
		r.unmodelled(p.Address() + ", which no alarm here calls")
	}
	for _, a := range alarms {
		alarm, modelled := r.readAlarm(a)
		if !modelled {
			continue
		}
		s.Alarm = alarm
		r.config.Steps = append(r.config.Steps, s)
		r.source.Rules = append(r.source.Rules, p.Names()[0]+" when "+alarm.condition())
	}
}

func (a *Alarm) condition() string {
	side := "below"
	if a.Above {
		side = "above"
	}
	return fmt.Sprintf("%s is %s %v", a.Name, side, a.Threshold)
}

// stepsOf gives a simple policy one step that is open at both ends.
func stepsOf(policy terraform.Block, simple bool) (all []controller.Step) {
	adjustment := func(in terraform.Block) controller.Adjustment {
		return controller.Adjustment{
			Change: terraform.OneOf(policy, "adjustment_type", controller.By, controller.To, controller.Percent),
			Amount: in.Int("scaling_adjustment", terraform.Required, -terraform.Most),
			Least:  policy.Int("min_adjustment_magnitude", 0, 0),
		}
	}
	if simple {
		all = []controller.Step{{Lower: math.Inf(-1), Upper: math.Inf(1), Adjustment: adjustment(policy)}}
	}
	for _, step := range policy.Blocks("step_adjustment") {
		all = append(all, controller.Step{
			Lower:      readBound(step, "metric_interval_lower_bound", math.Inf(-1)),
			Upper:      readBound(step, "metric_interval_upper_bound", math.Inf(1)),
			Adjustment: adjustment(step),
		})
	}
	return all
}

func readBound(step terraform.Block, name string, open float64) float64 {
	if step.Text(name) == "" {
		return open
	}
	return step.Number(name, open, -terraform.Largest, terraform.Largest)
}

// Limits on an alarm: CloudWatch's shortest period, and a day of points a minute apart.
const (
	shortestAlarmPeriod = 10 * time.Second
	mostAlarmPoints     = 24 * 60
)

func (r *reader) readAlarm(b terraform.Block) (a Alarm, modelled bool) {
	operator := terraform.OneOf(b, "comparison_operator",
		"GreaterThanThreshold", "GreaterThanOrEqualToThreshold", "LessThanThreshold", "LessThanOrEqualToThreshold")
	a = Alarm{
		Threshold: b.Number("threshold", terraform.Required, -terraform.Largest, terraform.Largest),
		Above:     strings.HasPrefix(operator, "Greater"),
		OrEqual:   strings.Contains(operator, "Equal"),
		Period:    max(shortestAlarmPeriod, b.Seconds("period", time.Minute)),
		Points:    int(b.Number("evaluation_periods", terraform.Required, 1, mostAlarmPoints)),
	}
	a.Breaching = b.Int("datapoints_to_alarm", a.Points, 1)
	name := cmp.Or(b.Text("metric_name"), b.Name)
	namespace := b.Label("namespace")
	a.Metric, modelled = r.metric(name, namespace, a.Period, 0)
	a.Total = name == "RequestCount" || a.Signal == model.Backlog && namespace != ownNamespace
	usual := statisticOf(name)
	if cmp.Or(b.Text("statistic"), b.Text("extended_statistic"), usual) != usual {
		r.unmodelled("the statistic of " + b.Address() + ", taken as " + usual)
	}
	if b.Text("treat_missing_data") == "breaching" {
		r.unmodelled("treat_missing_data in " + b.Address())
	}
	return a, modelled
}

func (r *reader) readAction(b terraform.Block) {
	// On EC2, Terraform takes a size that is left out as zero.
	a := Action{
		Min:     b.Int("min_size", 0, noSize),
		Max:     b.Int("max_size", 0, noSize),
		Desired: b.Int("desired_capacity", 0, noSize),
	}
	text, zone := b.Text("recurrence"), b.Text("time_zone")
	if r.config.ecs() {
		sizes := b.Block("scalable_target_action")
		a = Action{Min: sizes.Int(r.minKey, noSize, 0), Max: sizes.Int(r.maxKey, noSize, 0), Desired: noSize}
		text, zone = fromECSCron(b.Text("schedule")), b.Text("timezone")
	}
	at, err := controller.ParseCron(text, zone)
	if err != nil {
		r.unmodelled(b.Address() + ", which does not repeat by a plain cron expression")
		return
	}
	a.At = at
	r.config.Actions = append(r.config.Actions, a)
	r.source.Rules = append(r.source.Rules, a.rule())
	if b.Has("start_time") || b.Has("end_time") {
		r.unmodelled("the start and end of " + b.Address())
	}
}

func (a Action) rule() string {
	size := func(name string, n int) string {
		if n < 0 {
			return ""
		}
		return fmt.Sprintf(", %s %d", name, n)
	}
	return "at " + a.At.String() + size("min", a.Min) + size("max", a.Max) + size("desired", a.Desired)
}
