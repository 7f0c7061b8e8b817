package gcp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

type (
	body = terraform.Body
	expr = terraform.Expr
)

// Find lists a module's autoscalers.
func Find(m *terraform.Module) (all []controller.Candidate) {
	for _, b := range m.Of("google_compute_autoscaler", "google_compute_region_autoscaler") {
		all = append(all, controller.Candidate{Names: []string{b.Name, b.Address(), b.Label("name")}, Read: func(q controller.Query) *controller.Source { return read(m, b, q) }})
	}
	return all
}

func read(m *terraform.Module, resource terraform.Block, q controller.Query) *controller.Source {
	c, policy := Default(), resource.Block("autoscaling_policy")
	s := &controller.Source{Config: c, Workload: controller.Workload{Kind: resource.Type}}
	c.Min = policy.Int("min_replicas", terraform.Required, 0)
	c.Max = policy.Int("max_replicas", terraform.Required, max(1, c.Min))
	c.Initialization, c.Stabilization = policy.Seconds("cooldown_period", c.Initialization), policy.Seconds("stabilization_period", c.Stabilization)
	if c.Mode = terraform.OneOf(policy, "mode", On, OnlyOut, Off, "ONLY_UP"); c.Mode == "ONLY_UP" {
		c.Mode = OnlyOut
	}
	for _, name := range []string{"scale_down_control", "scale_in_control"} {
		if b := policy.Block(name); b.Exists() {
			limit := b.Block("max_scaled_" + strings.Split(name, "_")[1] + "_replicas")
			c.Control = &Control{Percent: limit.Has("percent"), Window: b.Seconds("time_window_sec", 10*time.Minute)}
			c.Control.Reduction = limit.Int(map[bool]string{true: "percent", false: "fixed"}[c.Control.Percent], terraform.Required, 0)
		}
	}
	for _, b := range policy.Blocks("scaling_schedules") {
		start, err := controller.ParseCron(b.Text("schedule"), b.Text("time_zone"))
		if err != nil {
			s.Unmodelled = append(s.Unmodelled, fmt.Sprintf("the schedule %s, which does not repeat by a plain cron expression", b.Label("name")))
		} else if !b.Bool("disabled") {
			c.Schedules = append(c.Schedules, controller.Floor{Start: start, For: time.Duration(b.Int("duration_sec", terraform.Required, 300)) * time.Second, Min: b.Int("min_required_replicas", terraform.Required, 0)})
		}
	}

	var places []terraform.Block
	add := func(b terraform.Block, signal Signal) {
		var modelled bool
		if signal.Metric, modelled = s.List(q, signal.Name, signal.Metric, signal.Target); modelled {
			c.Signals, places = append(c.Signals, signal), append(places, b)
		}
	}
	cpu, balancer, custom := policy.Block(string(CPU)), policy.Block(string(Balancer)), policy.Blocks(string(Custom))
	if cpu.Exists() || !balancer.Exists() && len(custom)+len(c.Schedules) == 0 {
		signal := fresh(model.CPU)
		signal.Name, signal.Target = "cpu", cpu.Number("target", 0.6, 0.01, 1)
		c.Predictive = terraform.OneOf(cpu, "predictive_method", "NONE", "OPTIMIZE_AVAILABILITY") != "NONE"
		add(cpu, signal)
	}
	if balancer.Exists() {
		add(balancer, Signal{Metric: backendRate(m, resource), Kind: Balancer, Name: string(Balancer), Target: balancer.Number("target", balancerShare, 0.0001, 1)})
		s.Metrics[len(s.Metrics)-1].Custom = false // a share of an unknown rate stands for no signal
	}
	for _, b := range custom {
		signal := Signal{Kind: Custom, Name: b.Text("name"), Assigned: b.Has("single_instance_assignment")}
		signal.Target = b.Number(signal.key(), terraform.Required, 1e-9, 1e12)
		if own, ok := strings.CutPrefix(signal.Name, ownPrefix); ok {
			signal.Metric = controller.Is(model.Signal(own))
		}
		add(b, signal)
	}
	s.Unmodelled, s.Rules = append(s.Unmodelled, policy.Unread()...), controller.Describe(c.Schedules)
	if limit := c.Control; limit != nil {
		s.Rules = append(s.Rules, fmt.Sprintf("scale in by %d%s in %s", limit.Reduction, map[bool]string{true: "%"}[limit.Percent], units.InSeconds(limit.Window)))
	}
	s.Patch = func(tuned controller.Config) ([]model.File, error) { return c.patch(policy, places, tuned.(*Config)) }
	return s
}

// backendRate finds the rate that the group's backend counts as full.
func backendRate(m *terraform.Module, autoscaler terraform.Block) (metric controller.Metric) {
	var backends []terraform.Block
	for _, service := range m.Of("google_compute_backend_service", "google_compute_region_backend_service") {
		backends = append(backends, service.Blocks("backend")...)
	}
	for _, b := range backends {
		ours := len(backends) == 1 || slices.ContainsFunc(b.Refers("group"), func(address string) bool { return slices.Contains(autoscaler.Refers("target"), address) })
		if ours && b.Label("balancing_mode") == "RATE" && b.Has("max_rate_per_instance") {
			metric = controller.Metric{Signal: model.RPS, Scale: 1 / b.Number("max_rate_per_instance", 0, 1e-9, 1e12)}
		}
	}
	return metric
}

func (s Signal) key() string {
	if s.Assigned {
		return "single_instance_assignment"
	}
	return "target"
}

func method(predictive bool) string {
	return map[bool]string{true: "OPTIMIZE_AVAILABILITY", false: "NONE"}[predictive]
}

func (c *Config) block(s Signal) body {
	switch {
	case s.Kind == CPU:
		return body{string(s.Kind), body{"target", s.Target, "predictive_method", method(c.Predictive)}}
	case s.Kind == Balancer:
		return body{string(s.Kind), body{"target", s.Target}}
	case s.Assigned:
		return body{string(s.Kind), body{"name", ownPrefix + string(s.Signal), s.key(), s.value()}}
	}
	return body{string(s.Kind), body{"name", ownPrefix + string(s.Signal), "type", "GAUGE", s.key(), s.value()}}
}

func (c Control) block() body {
	return body{"scale_in_control", body{"time_window_sec", controller.Whole(c.Window),
		"max_scaled_in_replicas", body{map[bool]string{true: "percent", false: "fixed"}[c.Percent], c.Reduction}}}
}

func schedules(floors []controller.Floor) (all body) {
	for i, f := range floors {
		all = append(all, "scaling_schedules", body{
			"name", fmt.Sprintf("setpoint-%d", i+1), "schedule", f.Start.Text, "time_zone", f.Start.Zone, "duration_sec", max(300, controller.Whole(f.For)), "min_required_replicas", f.Min,
		})
	}
	return all
}

// Export implements controller.Config.
func (c *Config) Export(w controller.Workload) []model.File {
	id := strings.ReplaceAll(w.Name, "-", "_")
	policy := body{
		"min_replicas", c.Min, "max_replicas", c.Max, "mode", string(c.Mode),
		"cooldown_period", controller.Whole(c.Initialization), "stabilization_period", controller.Whole(c.Stabilization),
	}
	kind := cmp.Or(w.Kind, "google_compute_autoscaler")
	place := map[bool]string{true: "region", false: "zone"}[strings.Contains(kind, "region")]
	all := slices.Concat(terraform.Variable(place, "string", "The group's "+place), terraform.Variable("instance_group_manager", "string", "The group's id"))
	for _, s := range c.Signals {
		if policy = append(policy, c.block(s)...); s.Kind == Balancer {
			all = slices.Concat(all, terraform.Variable("instance_group", "string", "The group's instance_group"), terraform.Variable("health_check", "string", "The health check's id"),
				terraform.Resource("google_compute_backend_service", id, body{
					"name", w.Name, "health_checks", expr("[var.health_check]"), "connection_draining_timeout_sec", max(5, controller.Whole(w.Drain)),
					"backend", body{"group", expr("var.instance_group"), "balancing_mode", "RATE", "max_rate_per_instance", units.Round(1/s.Scale, 9)},
				}))
		}
	}
	if c.Control != nil {
		policy = append(policy, c.Control.block()...)
	}
	all = append(all, terraform.Resource(kind, id, body{
		"name", w.Name, place, expr("var." + place), "target", expr("var.instance_group_manager"),
		"autoscaling_policy", append(policy, schedules(controller.AllFloors(c.Schedules, c.added))...),
	})...)
	return []model.File{{Name: "autoscaler.tf", Content: all.File(
		"cooldown_period is the initialization period: the warm-up. The health check's grace is apart from it:",
		fmt.Sprintf("set initial_delay_sec in the group's auto_healing_policies to %d.", max(60, 3*controller.Whole(w.Boot+w.Provisioning))))}}
}

func (c *Config) patch(policy terraform.Block, places []terraform.Block, tuned *Config) ([]model.File, error) {
	e := terraform.Edit(policy)
	e.Change(policy, "min_replicas", c.Min, tuned.Min)
	e.Change(policy, "max_replicas", c.Max, tuned.Max)
	e.Change(policy, "cooldown_period", controller.Whole(c.Initialization), controller.Whole(tuned.Initialization))
	e.Change(policy, "stabilization_period", controller.Whole(c.Stabilization), controller.Whole(tuned.Stabilization))
	for i, s := range tuned.Signals {
		switch {
		case i >= len(places) && s.Kind == Balancer:
			return nil, errors.New("request rate needs a backend service that balances by rate")
		case i >= len(places) || !places[i].Exists():
			e.Add(policy, tuned.block(s))
		default:
			if e.Change(places[i], s.key(), c.Signals[i].Target, s.Target); s.Kind == CPU {
				e.Change(places[i], "predictive_method", method(c.Predictive), method(tuned.Predictive))
			}
		}
	}
	if c.Control == nil && tuned.Control != nil {
		e.Add(policy, tuned.Control.block())
	} else if limit := policy.Block("scale_in_control").Block("max_scaled_in_replicas"); limit.Exists() {
		e.Change(limit, "fixed", c.Control.Reduction, tuned.Control.Reduction)
	}
	if added := schedules(controller.AllFloors(nil, tuned.added)); added != nil {
		e.Add(policy, added)
	}
	return e.Done()
}
