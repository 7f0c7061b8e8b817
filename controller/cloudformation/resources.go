package cloudformation

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/setpoint/setpoint/controller/terraform"
)

const (
	groupType  = "AWS::AutoScaling::AutoScalingGroup"
	targetType = "AWS::ApplicationAutoScaling::ScalableTarget"
	policyType = "AWS::ApplicationAutoScaling::ScalingPolicy"
	actionType = "AWS::AutoScaling::ScheduledAction"
	launchType = "AWS::EC2::LaunchTemplate"
	poolType   = "AWS::AutoScaling::WarmPool"
	ecsType    = "AWS::ECS::Service"
)

// kinds are the types that bear on scaling, with Terraform's names for them.
var kinds = map[string]string{
	groupType:                               "aws_autoscaling_group",
	targetType:                              "aws_appautoscaling_target",
	policyType:                              "aws_appautoscaling_policy",
	actionType:                              "aws_autoscaling_schedule",
	launchType:                              "aws_launch_template",
	poolType:                                "warm_pool",
	ecsType:                                 "aws_ecs_service",
	"AWS::AutoScaling::ScalingPolicy":       "aws_autoscaling_policy",
	"AWS::AutoScaling::LaunchConfiguration": "aws_launch_configuration",
	"AWS::CloudWatch::Alarm":                "aws_cloudwatch_metric_alarm",
}

// renamed are the properties that Terraform does not just put in snake case.
var renamed = map[string]string{
	"AutoScalingGroupName":    "autoscaling_group_name",
	"InstanceMonitoring":      "enable_monitoring",
	"LaunchConfigurationName": "launch_configuration",
	"LaunchTemplateId":        "id",
	"LoadBalancers":           "load_balancer",
	"MetricSpecifications":    "metric_specification",
	"PolicyName":              "name",
	"ScalingTargetId":         "resource_id",
	"ServiceName":             "name",
	"StepAdjustments":         "step_adjustment",
}

type object = map[string]cty.Value

type conversion struct {
	instances []terraform.Instance
	// written has the template's own name for each argument.
	written map[string]string
}

func (t *template) convert() *conversion {
	c := &conversion{written: map[string]string{}}
	for _, id := range slices.Sorted(maps.Keys(t.Resources)) {
		r := t.Resources[id]
		made := t.condition(r.Condition)
		if kinds[r.Type] == "" || terraform.Text(made) == "false" {
			continue
		}
		i := terraform.Instance{Type: kinds[r.Type], Name: id, Address: id}
		if !made.IsKnown() {
			i.Guess = fmt.Sprintf("the condition of %s, which depends on %s and is taken to hold", id, terraform.Cause(made))
		}
		values := entries(c.rename(t.value(&r.Properties)))
		c.adapt(r.Type, id, values)
		i.Values = cty.ObjectVal(values)
		c.instances = append(c.instances, i)
	}
	c.joinPools()
	return c
}

// entries is empty for anything but an object.
func entries(v cty.Value) object {
	if v, _ = v.Unmark(); v.Type().IsObjectType() {
		return maps.Collect(maps.All(v.AsValueMap()))
	}
	return object{}
}

func entry(values object, key string) cty.Value {
	if v, has := values[key]; has {
		return v
	}
	return null
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// rename also drops what is set to AWS::NoValue.
func (c *conversion) rename(marked cty.Value) cty.Value {
	v, marks := marked.Unmark()
	switch {
	case v.Type().IsTupleType():
		var all []cty.Value
		for _, item := range slices.DeleteFunc(v.AsValueSlice(), cty.Value.IsNull) {
			all = append(all, c.rename(item))
		}
		v = cty.TupleVal(all)
	case v.Type().IsObjectType():
		all := object{}
		for key, inner := range v.AsValueMap() {
			name := cmp.Or(renamed[key], strings.ToLower(wordStart.ReplaceAllString(key, "${1}_${2}")))
			c.written[name] = key
			if !inner.IsNull() {
				all[name] = c.rename(inner)
			}
		}
		v = cty.ObjectVal(all)
	}
	return v.WithMarks(marks)
}

// adapt gives a resource the shape and the defaults that it would need in Terraform.
func (c *conversion) adapt(kind, id string, values object) {
	const cooldown, noSize = "300", "-1" // the API's own defaults
	switch kind {
	case groupType:
		values["default_cooldown"] = entry(values, "cooldown")
		values["name"] = entry(values, "autoscaling_group_name")
	case actionType:
		fill(values, noSize, "min_size", "max_size", "desired_capacity")
	case launchType:
		values["monitoring"] = entry(entries(entry(values, "launch_template_data")), "monitoring")
	case ecsType:
		if !entry(values, "desired_count").IsKnown() { // Copilot looks the present one up
			delete(values, "desired_count")
		}
	case policyType:
		const key = "target_tracking_scaling_policy_configuration"
		if tracking := entries(entry(values, key)); len(tracking) > 0 {
			fill(tracking, cooldown, "scale_in_cooldown", "scale_out_cooldown")
			values[key] = cty.ObjectVal(tracking)
		}
	case targetType:
		c.addActions(id, entry(values, "scheduled_actions"))
	}
}

func fill(values object, fallback string, keys ...string) {
	for _, key := range keys {
		if _, has := values[key]; !has {
			values[key] = cty.StringVal(fallback)
		}
	}
}

func (c *conversion) addActions(target string, list cty.Value) {
	if list.IsNull() {
		return
	}
	for i, action := range items(list) {
		values := entries(action)
		values["resource_id"] = terraform.Reference(kinds[targetType], target)
		c.instances = append(c.instances, terraform.Instance{
			Type: "aws_appautoscaling_scheduled_action", Name: target,
			Address: fmt.Sprintf("%s.ScheduledActions[%d]", target, i), Values: cty.ObjectVal(values),
		})
	}
}

// joinPools makes each warm pool a block of its group.
func (c *conversion) joinPools() {
	for _, pool := range c.instances {
		if pool.Type != kinds[poolType] {
			continue
		}
		block := entries(pool.Values)
		of := entry(block, "autoscaling_group_name")
		delete(block, "autoscaling_group_name")
		for i, group := range c.instances {
			if group.Address == terraform.Cause(of) {
				values := entries(group.Values)
				values[pool.Type] = cty.ObjectVal(block)
				c.instances[i].Values = cty.ObjectVal(values)
			}
		}
	}
}

func (c *conversion) spell(path []string) string {
	var names []string
	for _, name := range path {
		var guessed string
		for word := range strings.SplitSeq(name, "_") {
			guessed += strings.ToUpper(word[:min(1, len(word))]) + word[min(1, len(word)):]
		}
		names = append(names, cmp.Or(c.written[name], guessed))
	}
	return strings.Join(names, ".")
}
