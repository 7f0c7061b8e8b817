package calibrate

import (
	"cmp"
	"context"
	"slices"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/targets"
)

// missing lists those of the parts that the profile lacks and that can be measured.
// A typed-in profile is taken as it is.
func (c *calibration) missing(parts ...measure.Part) []measure.Part {
	p := c.result.Profile
	if c.scenario.Remote() != nil && p.Capacity != nil {
		return nil
	}
	if !c.spec.HasService || p.Capacity != nil && p.Capacity.Source != model.Measured {
		return nil
	}
	known := map[measure.Part]bool{
		measure.Capacity: p.Capacity != nil,
		measure.Warmup:   p.Warmup != nil,
		measure.Scaling:  p.Scaling != nil,
		measure.Drain:    p.Drain != nil,
	}
	return slices.DeleteFunc(parts, func(part measure.Part) bool { return known[part] })
}

// inOrder has each of the parts once, after those that it rests on.
func inOrder(parts []measure.Part) []measure.Part {
	return slices.DeleteFunc(measure.Parts(), func(p measure.Part) bool { return !slices.Contains(parts, p) })
}

// measureForLoads adds any parts to the profile, and readies it for the loads that follow.
func (c *calibration) measureForLoads(ctx context.Context, parts []measure.Part) error {
	c.loadsFollow = true
	// This comes first, so that a mistake in it costs no measuring.
	if err := c.readHistory(ctx); err != nil {
		return err
	}
	if len(parts) > 0 {
		if _, err := c.measure(ctx, parts); err != nil {
			return err
		}
	}
	return c.learn(ctx)
}

// measurer adds to a profile. Before the fleet has started it can only estimate times.
func (c *calibration) measurer(p *model.Profile) *measure.Measurer {
	m := &measure.Measurer{
		Profile: p, SLO: c.spec.SLO, Timeout: c.spec.Traffic.Timeout, Effort: c.Effort, Progress: c.sayf, Note: c.notef,
		CPULimit: c.service.CPULimit, MaxReplicas: c.spec.Limits.MaxReplicas, LiveReplicas: c.spec.Limits.LiveReplicas,
	}
	m.Paired = c.paired
	m.Remote = c.scenario.Remote()
	m.ScalesOnMemory = slices.Contains(c.spec.Autoscaler.Signals, model.Memory)
	if p.Reduced != nil {
		m.CPULimit = p.Reduced.CPU
	}
	if c.fleet == nil {
		return m
	}
	facts := c.fleet.Facts()
	m.Bench = c.fleet
	m.SampleInterval = facts.SampleInterval
	m.FreeMemory = facts.Resources.FreeMemory
	if most := facts.Resources.Replicas; most > 0 {
		m.MaxReplicas = min(most, cmp.Or(m.MaxReplicas, most))
	}
	m.Boot, m.BootCPU, m.DependencyCPU = facts.Boot, facts.BootCPU, facts.DependencyCPU
	return m
}

func (c *calibration) measure(ctx context.Context, parts []measure.Part) (*measure.Measurer, error) {
	if err := c.startFleet(ctx); err != nil {
		return nil, err
	}
	parts = inOrder(parts)
	remote := c.scenario.Remote()
	if remote != nil && len(parts) > 0 {
		parts = []measure.Part{measure.Capacity} // the others start and stop replicas
		c.loadsFollow = false
	}
	m := c.measurer(&c.result.Profile)
	if c.fleet.Facts().SetsCPU && !c.paired {
		m.Reduce = c.fleet.Reduce
	}
	// Until a replica has warmed up, nothing says how long the rest will take.
	m.Saturated = func() {
		c.expectMeasuring(m, parts)
		c.stage(text.StageSearching)
	}
	for i, part := range parts {
		if part != measure.Capacity {
			c.expectMeasuring(m, parts[i:])
		}
		name, trials := trialsOf(m, part)
		c.stage(name)
		for _, trial := range trials {
			if err := trial(ctx); err != nil {
				return nil, err
			}
		}
	}
	if remote != nil && len(parts) > 0 {
		c.addUnseen(remote)
	}
	return m, nil
}

// addUnseen fills in what cannot be measured of a service that already runs: as it was typed in, or else as assumed.
func (c *calibration) addUnseen(remote *targets.Remote) {
	const usualStartup units.Seconds = 30 // assumed, since to take none would flatter every autoscaler
	p, typed := &c.result.Profile, c.scenario.Unseen
	c.note(text.RemoteMeasured(remote.Replicas))
	p.Memory = cmp.Or(p.Memory, typed.Memory)
	p.Warmup = typed.Warmup
	if p.Warmup == nil {
		p.Warmup = model.AssumedWarmup(usualStartup, usualStartup)
		c.note(text.RemoteStartupAssumed(usualStartup))
	}
	p.TypedCPU = 0
	if _, read := p.SignalAt(model.CPU, 0); !read {
		p.TypedCPU = typed.TypedCPU
		c.note(text.RemoteCPUUnread(p.TypedCPU, p.AtCapacity.CPU > 0))
	}
}

type trials []func(context.Context) error

func trialsOf(m *measure.Measurer, part measure.Part) (stage string, _ trials) {
	switch part {
	case measure.Capacity:
		return text.StageCapacity, trials{m.Capacity, m.Memory, m.Overload, m.Outage}
	case measure.Warmup:
		return text.StageWarmup, trials{m.Warmup}
	case measure.Scaling:
		return text.StageScaling, trials{m.Scaling}
	default:
		return text.StageDrain, trials{m.Drain}
	}
}
