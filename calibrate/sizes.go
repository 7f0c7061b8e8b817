package calibrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// sizes measures the capacity of a replica at each of some other limits on its CPU.
func (j *job) sizes(ctx context.Context, sizes []units.Cores) error {
	p, own := &j.result.Profile, j.scenario.Fleet.Service.CPULimit
	sizes = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(sizes))), func(cpu units.Cores) bool { return cpu == own })
	if len(sizes) == 0 {
		return nil
	}
	if err := j.start(ctx); err != nil {
		return err
	}
	p.Sizes = nil
	for i, cpu := range sizes {
		size := model.Size{CPU: cpu, Profile: model.Profile{CPURequest: cpu}}
		m := j.measurer(&size.Profile)
		m.Bench, m.CPULimit, m.SampleInterval = j.runner, cpu, j.runner.SampleInterval
		j.Progress.Expect(time.Duration(len(sizes)-i) * m.Estimate(measure.Capacity))
		j.stage(fmt.Sprintf("Measuring capacity at %s", cpu))
		if err := j.runner.Resize(ctx, 0); err != nil {
			return err
		}
		j.runner.SetCPU(cpu)
		err := m.Capacity(ctx)
		if err == nil {
			err = m.Overload(ctx)
		}
		if unreachable, ok := errors.AsType[*measure.UnreachableError](err); ok {
			size.Why = "it misses the SLO: " + unreachable.Evidence
		} else if harness, ok := errors.AsType[*measure.HarnessError](err); ok {
			size.Why = "this machine cannot measure it: " + harness.Evidence
		} else if err != nil {
			return fmt.Errorf("at %s: %w", cpu, err)
		} else if c := p.Ceiling; c != nil && size.Profile.Saturation > 0.8*c.RPS {
			size.Why = fmt.Sprintf("one replica is near the ceiling of %s, so its own capacity is unknown", c.RPS)
		}
		p.Sizes = append(p.Sizes, size)
	}
	return nil
}
