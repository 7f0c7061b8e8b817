package gcp

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The types of resource that are autoscalers.
const (
	zonalType    = "google_compute_autoscaler"
	regionalType = "google_compute_region_autoscaler"
)

var groupTypes = []string{"google_compute_instance_group_manager", "google_compute_region_instance_group_manager"}

// Limits on how small a target may be.
const (
	leastCPUShare      = 0.01
	leastBalancerShare = 0.0001
)

// find lists a module's autoscalers.
func find(m *terraform.Module) (all []controller.Candidate) {
	for _, b := range m.Of(zonalType, regionalType) {
		all = append(all, controller.Candidate{
			Names:  append(b.Names(), b.Label("name")),
			Scales: b.Link("target", groupTypes...),
			Read:   func(q controller.Query) *controller.Source { return read(m, b, q) },
		})
	}
	return all
}

// reader reads one autoscaler, and remembers where its values are.
type reader struct {
	module             *terraform.Module
	autoscaler, policy terraform.Block

	config *Config
	source *controller.Source
	query  controller.Query
	places []terraform.Block // a block for each of the config's Signals
}

func read(m *terraform.Module, autoscaler terraform.Block, q controller.Query) *controller.Source {
	c := Default()
	policy := autoscaler.Block("autoscaling_policy")
	s := &controller.Source{Config: c, Workload: controller.Workload{Kind: autoscaler.Type}}
	r := &reader{module: m, autoscaler: autoscaler, policy: policy, config: c, source: s, query: q}

	c.Min = policy.Int("min_replicas", terraform.Required, 0)
	c.Max = policy.Int("max_replicas", terraform.Required, max(1, c.Min))
	c.Initialization = policy.Seconds("cooldown_period", c.Initialization)
	c.Stabilization = policy.Seconds("stabilization_period", c.Stabilization)
	c.oldProvider = !policy.Has("stabilization_period") && !m.Requires("google", stabilizationMajor, stabilizationMinor)
	if group := r.group(); group.Enforces("target_size") {
		s.FixesCount("target_size", group.Count("target_size"))
	}
	c.Mode = readMode(policy)
	if c.Mode == Off {
		s.Has(model.ScalingOff, `mode = "OFF"`)
	}
	c.Control = readControl(policy)
	r.readSchedules()
	r.readSignals()

	s.Unmodelled = append(s.Unmodelled, policy.Unread()...)
	s.Rules = controller.Describe(c.Schedules)
	if limit := c.Control; limit != nil {
		amount := controller.Amount(limit.Reduction, limit.Percent)
		s.Rules = append(s.Rules, fmt.Sprintf("scale in by %s in %s", amount, units.InSeconds(limit.Window)))
	}
	s.Patch = r.patch
	return s
}

// group is absent if it is in some other file.
func (r *reader) group() terraform.Block {
	for _, g := range r.module.Of(groupTypes...) {
		if slices.Contains(r.autoscaler.Refers("target"), g.Address()) {
			return g
		}
	}
	return terraform.Block{}
}

func readMode(policy terraform.Block) Mode {
	const oldOnlyOut Mode = "ONLY_UP"
	mode := terraform.OneOf(policy, "mode", On, OnlyOut, Off, oldOnlyOut)
	if mode == oldOnlyOut {
		return OnlyOut
	}
	return mode
}

// controlBlocks finds the scale-in control and its limit. The beta provider also says "down" for "in".
func controlBlocks(policy terraform.Block) (control, limit terraform.Block) {
	direction := "in"
	if !policy.Block("scale_in_control").Exists() {
		direction = "down"
	}
	control = policy.Block("scale_" + direction + "_control")
	return control, control.Block("max_scaled_" + direction + "_replicas")
}

// readControl is nil for none.
func readControl(policy terraform.Block) *Control {
	b, limit := controlBlocks(policy)
	if !b.Exists() {
		return nil
	}
	c := &Control{Percent: limit.Has("percent"), Window: b.Seconds("time_window_sec", assumedControlWindow)}
	c.Reduction = limit.Int(c.key(), terraform.Required, 0)
	return c
}

func (r *reader) readSchedules() {
	for _, b := range r.policy.Blocks("scaling_schedules") {
		start, err := controller.ParseCron(b.Text("schedule"), b.Text("time_zone"))
		if err != nil {
			unmodelled := "the schedule " + b.Label("name") + ", which does not repeat by a plain cron expression"
			r.source.Unmodelled = append(r.source.Unmodelled, unmodelled)
			continue
		}
		if b.Bool("disabled") {
			continue
		}
		r.config.Schedules = append(r.config.Schedules, controller.Floor{
			Start: start,
			For:   time.Duration(b.Int("duration_sec", terraform.Required, shortestSchedule)) * time.Second,
			Min:   b.Int("min_required_replicas", terraform.Required, 0),
		})
	}
}

func (r *reader) readSignals() {
	cpu := r.policy.Block(string(CPU))
	balancer := r.policy.Block(string(Balancer))
	custom := r.policy.Blocks(string(Custom))
	nothingElse := !balancer.Exists() && len(custom) == 0
	if cpu.Exists() || nothingElse {
		signal := fresh(model.CPU)
		signal.Name = "cpu"
		signal.Target = cpu.Number("target", defaultCPUShare, leastCPUShare, 1)
		r.config.Predictive = terraform.OneOf(cpu, "predictive_method", noPrediction, prediction) == prediction
		r.add(cpu, signal)
	}
	if balancer.Exists() {
		r.add(balancer, Signal{
			Metric: r.backendRate(),
			Kind:   Balancer,
			Name:   string(Balancer),
			Target: balancer.Number("target", defaultBalancerShare, leastBalancerShare, 1),
		})
		listed := &r.source.Metrics[len(r.source.Metrics)-1]
		listed.Custom = false // a share of an unknown rate stands for no signal
	}
	for _, b := range custom {
		signal := Signal{Kind: Custom, Name: b.Text("name"), Assigned: b.Has("single_instance_assignment")}
		signal.Filter = b.Label("filter")
		signal.Target = b.Positive(signal.key())
		if own, ok := strings.CutPrefix(signal.Name, ownPrefix); ok {
			signal.Metric = controller.Is(model.Signal(own))
		}
		r.add(b, signal)
	}
}

// add lists a signal, and keeps it if it can be modelled.
func (r *reader) add(place terraform.Block, signal Signal) {
	if metric, modelled := r.source.List(r.query, signal.Name, signal.Metric, signal.Target); modelled {
		signal.Metric = metric
		r.config.Signals = append(r.config.Signals, signal)
		r.places = append(r.places, place)
	}
}

// backendRate finds the rate that the group's backend counts as full.
func (r *reader) backendRate() (metric controller.Metric) {
	var backends []terraform.Block
	for _, service := range r.module.Of("google_compute_backend_service", "google_compute_region_backend_service") {
		backends = append(backends, service.Blocks("backend")...)
	}
	isScaled := func(address string) bool { return slices.Contains(r.autoscaler.Refers("target"), address) }
	for _, b := range backends {
		ours := len(backends) == 1 || slices.ContainsFunc(b.Refers("group"), isScaled)
		if ours && b.Label("balancing_mode") == "RATE" && b.Has("max_rate_per_instance") {
			metric = controller.Metric{Signal: model.RPS, Scale: 1 / b.Positive("max_rate_per_instance")}
		}
	}
	return metric
}
