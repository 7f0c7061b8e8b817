package measure

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/reports/text"
)

// Drain stops a replica that has a full queue, and counts what is lost.
func (m *Measurer) Drain(ctx context.Context) error {
	// The queue is assumed to be full after the longest of a time, some requests, and some times a lone one's.
	const leastTime, leastRequests, idleTimes = 2 * time.Second, 40, 3
	p := m.Profile
	p.Drain = nil
	if err := m.ensureSaturation(ctx); err != nil {
		return err
	}
	if err := m.oneIdleReplica(ctx); err != nil {
		return err
	}
	filling := max(leastTime, p.Saturation.Time(leastRequests), idleTimes*m.idle).Round(Interval)
	d, err := m.Bench.Evict(ctx, m.saturationPlan(1, p.Saturation, filling))
	if err != nil {
		return err
	}
	if d.InFlight == 0 {
		m.method().noteUnknownDrain()
		return nil
	}
	m.say(text.TrialOfDrain(d))
	p.Drain = &d
	return nil
}
