package calibrate

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// missing lists those of the parts that the profile lacks and that can be measured.
// A typed-in profile is taken as it is.
func (j *job) missing(parts ...measure.Part) []measure.Part {
	p := j.result.Profile
	if j.scenario.Fleet == nil || p.Capacity != nil && p.Capacity.Source == model.Assumed {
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
	observed, p := j.scenario.Production, &j.result.Profile
	if p.Capacity == nil {
		return nil
	}
	rescaling, err := p.Rescale(observed, j.result.Service.CPULimit)
	if err != nil {
		return model.NewInputError("production cannot rescale the profile: %w", err)
	}
	if rescaling == nil {
		return nil
	}
	if r := p.Reduced; r != nil {
		j.note("A replica was too fast for this machine to load, so it ran with %s of CPU once it was ready. "+
			"Its rates are extrapolated in proportion to %s, and its warm-up is taken to be no quicker.", r.CPU, r.Usable)
	}
	if observed != nil {
		j.note("The profile is rescaled from one production reading, %s at %s: rates ×%s and CPU ×%s of those measured. "+
			"The dependencies are assumed to be as they are here.",
			observed.CPU, observed.Rate, units.Number(rescaling.Rates), units.Number(rescaling.Usage))
	}
	j.result.Production = &result.Production{Rescaling: *rescaling, Measured: *p}
	*p = rescaling.Apply(*p)
	return nil
}

// cpuLimit is the one that a ready replica has here.
func (j *job) cpuLimit() units.Cores {
	if r := j.result.UnscaledProfile().Reduced; r != nil {
		return r.CPU
	}
	return j.scenario.Fleet.Service.CPULimit
}

func (j *job) measurer(p *model.Profile) *measure.Measurer {
	s := j.scenario
	m := &measure.Measurer{
		Profile: p, SLO: s.SLO, Timeout: s.Traffic.Timeout, Effort: j.Effort, Progress: j.say, Note: j.note,
		CPULimit: j.cpuLimit(), MaxReplicas: s.Limits.MaxReplicas, LiveReplicas: s.Limits.LiveReplicas, FreeMemory: freeMemory(),
	}
	if c := s.Fleet.Cluster; c != nil {
		m.MaxReplicas, m.FreeMemory = min(c.MaxReplicas, cmp.Or(m.MaxReplicas, c.MaxReplicas)), math.MaxInt64/4
	}
	return m
}

func (j *job) trials(ctx context.Context, parts []measure.Part, thenRun bool) (*measure.Measurer, error) {
	m := j.measurer(&j.result.Profile)
	parts = slices.DeleteFunc(measure.Parts(), func(p measure.Part) bool { return !slices.Contains(parts, p) })
	if err := j.start(ctx); err != nil {
		return nil, err
	}
	m.Bench, m.Boot, m.BootCPU, m.DependencyCPU = j.runner, j.runner.Boot, j.runner.BootCPU, j.runner.DependencyCPU
	m.CPULimit, m.SampleInterval = j.cpuLimit(), j.runner.SampleInterval
	if j.scenario.Fleet.Cluster == nil && j.scenario.Fleet.Service.InContainer() && !j.paired {
		m.Reduce = j.runner.Reduce
	}
	expect := func(parts []measure.Part) {
		var left time.Duration
		for _, p := range parts {
			left += m.Estimate(p)
		}
		if thenRun {
			left += j.roughLoadTime(m)
		}
		j.Progress.Expect(left)
	}
	// Until a replica has warmed up, nothing says how long the rest will take.
	m.Saturated = func() {
		expect(parts)
		j.stage("Searching for the highest rate that meets the SLO")
	}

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
		if part != measure.Capacity {
			expect(parts[i:])
		}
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
func (j *job) roughLoadTime(m *measure.Measurer) time.Duration {
	loads := j.scenario.Loads(100)
	if !j.scenario.HasLoads() {
		loads = j.scenario.DefaultLoads(100, m.Startup())
	}
	configs := 1
	if j.scenario.Autoscaler.Current != nil && j.result.Judged != result.Current {
		configs = 2
	}
	plays, total := j.planner().Roughly(loads, configs, m.Startup())
	const tuning = 5 * time.Second // measured, for loads of a day
	return tuning + total + time.Duration(plays)*settling + m.StartTime()
}
