package aws

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
)

// Export implements controller.Config.
func (c *Config) Export(load controller.Workload) []model.File {
	id := terraform.Identifier(load.Name)
	d, group := ec2Dialect, c.ec2Group
	if c.ecs() {
		d, group = ecsDialect, c.ecsService
	}
	w := &writer{dialect: d, Config: c, name: load.Name, group: expr(d.groupType + "." + id + "." + d.linkAttribute)}
	all := append(group(load, id), w.beyond(new(Config))...)
	return []model.File{{Name: "autoscaling.tf", Content: all.File(c.comments(load)...)}}
}

// comments say what must be set on the resources that an export leaves out.
func (c *Config) comments(load controller.Workload) (all []string) {
	if c.tracks(model.Backlog) {
		all = append(all, "The policy divides the queue's length by the workers in service. "+
			"On ECS, that count needs Container Insights.")
	} else {
		all = append(all,
			fmt.Sprintf("Set deregistration_delay on the target group to at least %d.", load.DrainSeconds()))
	}
	custom := func(t Tracking) bool {
		return !predefinable(t.Metric) && t.Signal != model.Backlog && t.Signal != model.Memory
	}
	if slices.ContainsFunc(c.Tracking, custom) {
		all = append(all, "Publish each custom metric once a minute, as its mean for one replica.")
	}
	if c.ecs() {
		all = append(all, fmt.Sprintf("Set health_check_grace_period_seconds on the service to %d. "+
			"It is apart from the cooldowns.", controller.GraceSeconds(load.Boot)))
	}
	return all
}

func (c *Config) ecsService(_ controller.Workload, id string) body {
	d := ecsDialect
	target := append(d.pointAt("var.ecs_resource_id"), d.minKey, c.Min, d.maxKey, c.Max)
	return slices.Concat(
		terraform.Variable("ecs_resource_id", "string", "service/CLUSTER/NAME"),
		terraform.Resource(d.groupType, id, target))
}

func (c *Config) ec2Group(load controller.Workload, id string) body {
	group := body{
		"name", load.Name,
		"min_size", c.Min,
		"max_size", c.Max,
		"default_instance_warmup", seconds(c.Warmup),
		"default_cooldown", seconds(c.Cooldown),
		"health_check_grace_period", controller.GraceSeconds(load.Boot),
		"vpc_zone_identifier", expr("var.subnet_ids"),
	}
	var balancer body
	if c.tracks(model.Backlog) {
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
		terraform.Variable("image_id", "string", "The service's AMI"),
		terraform.Variable("instance_type", "string", "One that matches the replica that was measured"),
		terraform.Variable("subnet_ids", "list(string)", "Where instances are launched"),
		balancer,
		terraform.Resource("aws_launch_template", id, body{
			"name_prefix", load.Name,
			"image_id", expr("var.image_id"),
			"instance_type", expr("var.instance_type"),
			"monitoring", body{"enabled", c.CPUPeriod == detailedMonitoring},
		}),
		terraform.Resource(ec2Dialect.groupType, id, group))
}

func (p *Pool) block() body {
	return body{"warm_pool", body{"pool_state", p.State, "min_size", p.Min, "max_group_prepared_capacity", p.Prepared}}
}

func (r *reader) patch(config controller.Config, needs controller.Workload) (controller.Patched, error) {
	was, now := r.config, config.(*Config)
	first := r.policies[0]
	e := terraform.Edit(first)
	if r.group.Exists() {
		e.Change(r.group, r.minKey, was.Min, now.Min)
		if desired := r.group.Count(lowersMin); r.group.Has(lowersMin) {
			e.Change(r.group, lowersMin, desired, min(max(desired, now.Min), now.Max))
		}
		e.Change(r.group, r.maxKey, was.Max, now.Max)
		e.Change(r.group, "default_instance_warmup", seconds(was.Warmup), seconds(now.Warmup))
		r.extendGroup(e, now)
		r.freeSize(e, now)
		r.allowStart(e, needs.Boot)
	} else if was.Warmup != now.Warmup || was.Pool != now.Pool || needsFleetSize(was, now) {
		return controller.Patched{}, errors.New("the group is in some other file: give the folder")
	}
	for i, p := range r.tracked {
		old, tuned := was.Tracking[i], now.Tracking[i]
		block := p.Block(r.trackingBlock)
		e.Change(block, "target_value", old.Target, tuned.Target)
		e.Change(p, "estimated_instance_warmup", seconds(old.Warmup), seconds(tuned.Warmup))
		e.Change(block, "scale_out_cooldown", seconds(old.OutCooldown), seconds(tuned.OutCooldown))
		e.Change(block, "scale_in_cooldown", seconds(old.InCooldown), seconds(tuned.InCooldown))
	}
	group := cmp.Or(first.Source(r.linkKey), first.Link(r.linkKey, r.groupType))
	w := &writer{dialect: r.dialect, Config: now, name: "setpoint", group: expr(group)}
	e.Append(first, w.beyond(was))
	return e.Done(), nil
}

// needsFleetSize reports whether a new policy divides by a metric that a group sends only when told to.
func needsFleetSize(was, now *Config) bool {
	return !now.ecs() && now.tracks(model.Backlog) && !was.tracks(model.Backlog)
}

func (r *reader) extendGroup(e *terraform.Editor, now *Config) {
	if needsFleetSize(r.config, now) {
		e.Include(r.group, "enabled_metrics", instancesMetric)
	}
	if r.config.Pool == nil && now.Pool != nil {
		e.Add(r.group, now.Pool.block())
	}
}

// allowStart keeps a load balancer's checks from having a replica replaced while it boots.
func (r *reader) allowStart(e *terraform.Editor, boot time.Duration) {
	const (
		failingChecks = time.Minute // derived: two of them, at the default 30 s
		usualOnEC2    = 5 * time.Minute
	)
	resource, _ := r.sized()
	key, usual := "health_check_grace_period_seconds", time.Duration(0)
	checked := resource.Has(key) || resource.Declares("load_balancer")
	if r.platform == model.EC2 {
		key, usual = "health_check_grace_period", usualOnEC2
		checked = resource.Label("health_check_type") == "ELB"
	}
	unknown := resource.Has(key) && resource.Label(key) == ""
	grace := cmp.Or(time.Duration(resource.Count(key))*time.Second, usual)
	if checked && !unknown && grace+failingChecks < controller.BootMargin*boot {
		e.Change(resource, key, nil, controller.GraceSeconds(boot))
	}
}

// freeSize leaves the fleet's size to the policies. A service with no count would be set to none,
// so it is told to ignore it. A group that ignores its own must still have one that AWS accepts.
func (r *reader) freeSize(e *terraform.Editor, now *Config) {
	sized, key := r.sized()
	switch {
	case !sized.Has(key):
	case now.ecs() && sized.Enforces(key):
		e.Ignore(sized, key)
	case sized.Enforces(key):
		e.Remove(sized, key)
	case !now.ecs():
		e.Change(sized, key, sized.Count(key), min(max(sized.Count(key), now.Min), now.Max))
	}
}
