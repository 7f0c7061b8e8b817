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
	"github.com/setpoint/setpoint/reports/text"
)

// measureSizes finds the capacity of a replica at each of some other limits on its CPU.
func (c *calibration) measureSizes(ctx context.Context, sizes []units.Cores) error {
	sizes = slices.Compact(slices.Sorted(slices.Values(sizes)))
	sizes = slices.DeleteFunc(sizes, func(cpu units.Cores) bool { return cpu == c.service.CPULimit })
	if len(sizes) == 0 {
		return nil
	}
	if err := c.startFleet(ctx); err != nil {
		return err
	}
	p := &c.result.Profile
	p.Sizes = nil
	for i, cpu := range sizes {
		size := model.Size{CPU: cpu, Profile: model.Profile{CPURequest: cpu}}
		m := c.measurer(&size.Profile)
		m.CPULimit = cpu
		c.Progress.Expect(time.Duration(len(sizes)-i) * m.Estimate(measure.Capacity))
		c.stage(text.StageSize(cpu))
		var err error
		size.Why, err = c.measureSize(ctx, m)
		if err != nil {
			return fmt.Errorf("at %s: %w", cpu, err)
		}
		p.Sizes = append(p.Sizes, size)
	}
	return nil
}

// measureSize says why a size has no capacity to go by, if it has none.
func (c *calibration) measureSize(ctx context.Context, m *measure.Measurer) (why string, err error) {
	const nearCeiling = 0.8 // assumed: from this share of it on, a dependency holds a replica back
	if err := c.fleet.Resize(ctx, 0); err != nil {
		return "", err
	}
	c.fleet.SetCPU(m.CPULimit)
	err = m.Capacity(ctx)
	if err == nil {
		err = m.Overload(ctx)
	}
	if unreachable, ok := errors.AsType[*measure.UnreachableError](err); ok {
		return text.SizeMissesSLO(unreachable.Evidence), nil
	}
	if harness, ok := errors.AsType[*measure.HarnessError](err); ok {
		return text.SizeUnmeasurable(harness.Evidence), nil
	}
	if ceiling := c.result.Profile.Ceiling; ceiling != nil && m.Profile.Saturation > nearCeiling*ceiling.RPS {
		return text.SizeNearCeiling(ceiling.RPS), err
	}
	return "", err
}
