package measure

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports/text"
)

// Memory records what a replica holds at capacity, and what it still holds at a light load after that.
// It needs the capacity.
func (m *Measurer) Memory(ctx context.Context) error {
	p := m.Profile
	p.Memory = nil
	busy := p.AtCapacity.Memory
	if busy == 0 {
		return nil
	}
	// The search's lightest trial came straight after saturation.
	lightest := slices.MinFunc(p.Curve, func(a, b model.Point) int { return cmp.Compare(a.Rate, b.Rate) })
	after := lightest.Memory
	if m.ScalesOnMemory {
		// A reading is the most that was held in a trial, so the last is brief.
		const restInSoaks = 2 // assumed
		for _, d := range []time.Duration{restInSoaks * m.Effort.Soak, m.timeForReadings(briefTrial)} {
			t, err := m.Bench.Trial(ctx, Plan{Rate: lightest.Rate, Duration: d})
			if err != nil {
				return err
			}
			after = m.point(t).Memory
		}
	}
	p.Memory = &model.MemoryUse{Source: model.Measured, Busy: busy, After: min(busy, cmp.Or(after, busy))}
	if m.ScalesOnMemory {
		m.say(text.TrialOfMemory(*p.Memory))
	}
	return nil
}
