package calibrate

import (
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/profile"
)

// missing lists those of the parts that the profile lacks and that can be measured.
// A typed-in profile is taken as it is.
func (j *job) missing(parts ...measure.Part) []measure.Part {
	p := j.result.Profile
	if j.scenario.Fleet == nil || p.Capacity != nil && p.Capacity.Source == profile.Assumed {
		return nil
	}
	known := map[measure.Part]bool{measure.Capacity: p.Capacity != nil, measure.Warmup: p.Warmup != nil, measure.Scaling: p.Scaling != nil}
	return slices.DeleteFunc(parts, func(part measure.Part) bool { return known[part] })
}

// measure adds these parts to the profile. thenRun says that loads will follow.
func (j *job) measure(ctx context.Context, parts []measure.Part, thenRun bool) error {
	if len(parts) == 0 {
		return nil
	}
	parts = slices.DeleteFunc(measure.Parts(), func(p measure.Part) bool { return !slices.Contains(parts, p) })
	expect := func(parts []measure.Part, more time.Duration) {
		for _, p := range parts {
			more += j.Effort.Estimate(p)
		}
		if thenRun {
			more += j.roughLoadTime()
		}
		j.Progress.Expect(more)
	}
	expect(parts, 10*time.Second)
	if err := j.start(ctx); err != nil {
		return err
	}

	s := j.scenario
	m := &measure.Measurer{
		Bench: j.rig, Profile: &j.result.Profile, SLO: s.SLO, Timeout: s.Traffic.Timeout, Effort: j.Effort, Progress: j.say,
		CPULimit: s.Fleet.Service.CPULimit, MaxReplicas: s.Limits.MaxReplicas, FreeMemory: freeMemory(),
	}
	stages := map[measure.Part]struct {
		name string
		do   func(context.Context) error
	}{
		measure.Capacity: {"Measuring capacity", m.Capacity},
		measure.Warmup:   {"Measuring warm-up", m.Warmup},
		measure.Scaling:  {"Measuring throughput against replicas", m.Scaling},
	}
	for i, part := range parts {
		expect(parts[i:], 0)
		j.stage(stages[part].name)
		if err := stages[part].do(ctx); err != nil {
			return err
		}
	}
	return nil
}

// roughLoadTime is for an estimate made before the profile is known.
func (j *job) roughLoadTime() (total time.Duration) {
	const startup = 3 * time.Second
	loads := j.scenario.Loads(100)
	if !j.scenario.HasLoads() {
		loads = j.scenario.DefaultLoads(100, startup)
	}
	for _, l := range loads {
		total += j.playTime(l, startup) + startup
	}
	return total
}
