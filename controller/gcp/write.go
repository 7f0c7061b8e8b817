package gcp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

type (
	body = terraform.Body
	expr = terraform.Expr
)

// key is the argument that has its target.
func (s Signal) key() string {
	if s.Assigned {
		return "single_instance_assignment"
	}
	return "target"
}

// key is the argument that has its reduction.
func (c Control) key() string {
	if c.Percent {
		return "percent"
	}
	return "fixed"
}

// The values of predictive_method.
const (
	noPrediction = "NONE"
	prediction   = "OPTIMIZE_AVAILABILITY"
)

func (c *Config) predictiveMethod() string {
	if c.Predictive {
		return prediction
	}
	return noPrediction
}

func (c *Config) block(s Signal) body {
	switch {
	case s.Kind == CPU:
		return body{string(s.Kind), body{"target", s.Target, "predictive_method", c.predictiveMethod()}}
	case s.Kind == Balancer:
		return body{string(s.Kind), body{"target", s.Target}}
	case s.Assigned:
		return body{string(s.Kind), body{"name", ownPrefix + string(s.Signal), "filter", s.filter(), s.key(), s.value()}}
	}
	return body{string(s.Kind), body{"name", ownPrefix + string(s.Signal), "type", "GAUGE", s.key(), s.value()}}
}

// filter is the user's own. With none, a metric is taken to have a series for each VM, which a backlog has not.
func (s Signal) filter() any {
	if s.needsFilter() {
		return expr("var.backlog_filter")
	}
	return s.Filter
}

func (s Signal) needsFilter() bool { return s.Assigned && s.Filter == "" }

// filterVariable declares what filter refers to, if any of the signals does.
func filterVariable(signals []Signal) body {
	if !slices.ContainsFunc(signals, Signal.needsFilter) {
		return nil
	}
	return terraform.Variable("backlog_filter", "string",
		`Picks the one series of the backlog, such as resource.type = "global"`)
}

// requirements are those of a new file.
func (c *Config) requirements() body {
	if c.Stabilization == defaultStabilization {
		return nil
	}
	google := fmt.Sprintf(`{ source = "hashicorp/google", version = ">= %d.%d" }`, stabilizationMajor, stabilizationMinor)
	return body{"terraform", body{"required_providers", body{"google", expr(google)}}}
}

func (c Control) block() body {
	return body{"scale_in_control", body{
		"time_window_sec", controller.Whole(c.Window),
		"max_scaled_in_replicas", body{c.key(), c.Reduction},
	}}
}

func schedules(floors []controller.Floor) (all body) {
	for i, f := range floors {
		all = append(all, "scaling_schedules", body{
			"name", fmt.Sprintf("setpoint-%d", i+1),
			"schedule", f.Start.Text,
			"time_zone", f.Start.Zone,
			"duration_sec", max(shortestSchedule, controller.Whole(f.For)),
			"min_required_replicas", f.Min,
		})
	}
	return all
}

// Export implements controller.Config.
func (c *Config) Export(w controller.Workload) []model.File {
	kind := cmp.Or(w.Kind, zonalType)
	place := "zone"
	if strings.Contains(kind, "region") {
		place = "region"
	}
	all := slices.Concat(
		c.requirements(),
		filterVariable(c.Signals),
		terraform.Variable(place, "string", "The group's "+place),
		terraform.Variable("instance_group_manager", "string", "The group's id"))
	for _, s := range c.Signals {
		if s.Kind == Balancer {
			all = append(all, backendService(w, s)...)
		}
	}
	all = append(all, terraform.Resource(kind, terraform.Identifier(w.Name), body{
		"name", w.Name,
		place, expr("var." + place),
		"target", expr("var.instance_group_manager"),
		"autoscaling_policy", c.policy(),
	})...)
	grace := controller.GraceSeconds(w.Boot + w.Provisioning)
	content := all.File(
		"cooldown_period is the initialization period: the warm-up. The health check's grace is apart from it:",
		fmt.Sprintf("set initial_delay_sec in the group's auto_healing_policies to %d.", grace))
	return []model.File{{Name: "autoscaler.tf", Content: content}}
}

func (c *Config) policy() body {
	policy := body{
		"min_replicas", c.Min,
		"max_replicas", c.Max,
		"mode", string(c.Mode),
		"cooldown_period", controller.Whole(c.Initialization),
	}
	if c.Stabilization != defaultStabilization {
		policy = append(policy, "stabilization_period", controller.Whole(c.Stabilization))
	}
	for _, s := range c.Signals {
		policy = append(policy, c.block(s)...)
	}
	if c.Control != nil {
		policy = append(policy, c.Control.block()...)
	}
	return append(policy, schedules(controller.AllFloors(c.Schedules, c.added))...)
}

// rateDigits is a precision that is assumed to take out the error of inverting a scale.
const rateDigits = 9

// backendService sets the rate of which a balancer's target is a share.
func backendService(w controller.Workload, s Signal) body {
	return slices.Concat(
		terraform.Variable("instance_group", "string", "The group's instance_group"),
		terraform.Variable("health_check", "string", "The health check's id"),
		terraform.Resource("google_compute_backend_service", terraform.Identifier(w.Name), body{
			"name", w.Name,
			"health_checks", expr("[var.health_check]"),
			"connection_draining_timeout_sec", w.DrainSeconds(),
			"backend", body{
				"group", expr("var.instance_group"),
				"balancing_mode", "RATE",
				"max_rate_per_instance", units.Round(1/s.Scale, rateDigits),
			},
		}))
}

func (r *reader) patch(config controller.Config, _ controller.Workload) (controller.Patched, error) {
	was, now := r.config, config.(*Config)
	policy := r.policy
	e := terraform.Edit(policy)
	e.Change(policy, "min_replicas", was.Min, now.Min)
	e.Change(policy, "max_replicas", was.Max, now.Max)
	e.Change(policy, "cooldown_period", controller.Whole(was.Initialization), controller.Whole(now.Initialization))
	e.Change(policy, "stabilization_period", controller.Whole(was.Stabilization), controller.Whole(now.Stabilization))
	for i, s := range now.Signals {
		added := i >= len(r.places)
		switch {
		case added && s.Kind == Balancer:
			return controller.Patched{}, errors.New("request rate needs a backend service that balances by rate")
		case added || !r.places[i].Exists():
			e.Add(policy, now.block(s))
			e.Append(r.autoscaler, filterVariable([]Signal{s}))
		default:
			e.Change(r.places[i], s.key(), was.Signals[i].Target, s.Target)
			if s.Kind == CPU {
				e.Change(r.places[i], "predictive_method", was.predictiveMethod(), now.predictiveMethod())
			}
		}
	}
	if was.Control == nil && now.Control != nil {
		e.Add(policy, now.Control.block())
	} else if _, limit := controlBlocks(policy); limit.Exists() {
		e.Change(limit, "fixed", was.Control.Reduction, now.Control.Reduction)
	}
	if added := schedules(controller.AllFloors(nil, now.added)); added != nil {
		e.Add(policy, added)
	}
	if group := r.group(); group.Enforces("target_size") {
		e.Remove(group, "target_size")
	}
	return e.Done(), nil
}
