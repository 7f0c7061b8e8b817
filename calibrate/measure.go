package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/internal/units"
)

// missing lists those of the parts that the profile lacks and that can be measured.
// A typed-in profile is taken as it is.
func (j *job) missing(parts ...measure.Part) []measure.Part {
	p := j.result.Profile
	if j.scenario.Fleet == nil || p.Capacity != nil && p.Capacity.Source == profile.Assumed {
		return nil
	}
	known := map[measure.Part]bool{measure.Capacity: p.Capacity != nil, measure.Warmup: p.Warmup != nil, measure.Scaling: p.Scaling != nil, measure.Drain: p.Drain != nil}
	return slices.DeleteFunc(parts, func(part measure.Part) bool { return known[part] })
}

// measure adds these parts to the profile, and rescales it to production.
// thenRun says that loads will follow.
func (j *job) measure(ctx context.Context, parts []measure.Part, thenRun bool) error {
	if len(parts) > 0 {
		if _, err := j.trials(ctx, parts, thenRun); err != nil {
			return err
		}
	}
	return j.rescale()
}

func (j *job) rescale() error {
	s, p := j.scenario, &j.result.Profile
	if s.Production == nil || p.Capacity == nil {
		return nil
	}
	rescaling, err := p.Compare(*s.Production, j.result.Service.CPULimit)
	if err != nil {
		return tune.Mistaken(fmt.Errorf("production cannot rescale the profile: %w", err))
	}
	j.result.Production = &result.Production{Rescaling: rescaling, Measured: *p}
	*p = rescaling.Apply(*p)
	j.note("The profile is rescaled from one production reading, %s at %s: rates ×%s and CPU ×%s of those measured. The dependencies are assumed to be as they are here.",
		s.Production.CPU, s.Production.Rate, units.Number(rescaling.Rates), units.Number(rescaling.Usage))
	return nil
}

func (j *job) measurer(p *profile.Profile) *measure.Measurer {
	s := j.scenario
	m := &measure.Measurer{
		Profile: p, SLO: s.SLO, Timeout: s.Traffic.Timeout, Effort: j.Effort, Progress: j.say, Note: j.note,
		CPULimit: s.Fleet.Service.CPULimit, MaxReplicas: s.Limits.MaxReplicas, LiveReplicas: s.Limits.LiveReplicas, FreeMemory: freeMemory(),
	}
	if c := s.Fleet.Cluster; c != nil {
		m.MaxReplicas, m.FreeMemory = min(c.MaxReplicas, cmp.Or(m.MaxReplicas, c.MaxReplicas)), math.MaxInt64/4
	}
	return m
}

func (j *job) trials(ctx context.Context, parts []measure.Part, thenRun bool) (*measure.Measurer, error) {
	m := j.measurer(&j.result.Profile)
	parts = slices.DeleteFunc(measure.Parts(), func(p measure.Part) bool { return !slices.Contains(parts, p) })
	expect := func(parts []measure.Part, more time.Duration) {
		for _, p := range parts {
			more += m.Estimate(p)
		}
		if thenRun {
			more += j.roughLoadTime()
		}
		j.Progress.Expect(more)
	}
	expect(parts, 10*time.Second)
	if err := j.start(ctx); err != nil {
		return nil, err
	}
	m.Bench, m.BootCPU, m.DependencyCPU = j.rig, j.rig.BootCPU, j.rig.DependencyCPU
	m.CPULimit, m.Grain = j.scenario.Fleet.Service.CPULimit, j.rig.Grain

	type steps []func(context.Context) error
	stages := map[measure.Part]struct {
		name string
		steps
	}{
		measure.Capacity: {"Measuring capacity", steps{m.Capacity, m.Overload, m.Outage}},
		measure.Warmup:   {"Measuring warm-up", steps{m.Warmup}},
		measure.Scaling:  {"Measuring throughput against replicas", steps{m.Scaling}},
		measure.Drain:    {"Stopping a replica under load", steps{m.Drain}},
	}
	for i, part := range parts {
		expect(parts[i:], 0)
		j.stage(stages[part].name)
		for _, step := range stages[part].steps {
			if err := step(ctx); err != nil {
				return nil, err
			}
		}
	}
	return m, nil
}

// roughLoadTime is for an estimate made before the profile is known.
func (j *job) roughLoadTime() time.Duration {
	startup := max(3*time.Second, j.result.Profile.Startup())
	loads := j.scenario.Loads(100)
	if !j.scenario.HasLoads() {
		loads = j.scenario.DefaultLoads(100, startup)
	}
	configs := 1
	if j.scenario.Autoscaler.Current != nil && j.result.Judged != result.Current {
		configs = 2
	}
	_, warming := j.result.Profile.Warmup.Warm()
	return j.planner().Roughly(loads, configs, startup) + 3*startup + 2*warming.Duration()
}
