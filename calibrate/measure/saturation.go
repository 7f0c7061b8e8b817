package measure

import (
	"context"
	"math"
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// saturationTrial is a trial with more offered than the fleet was expected to serve.
type saturationTrial struct {
	Trial
	// steady leaves out the first windows, in which the queue fills.
	steady []loadgen.Window
	served units.Rate
	// full is false when the fleet served nearly all of it after all.
	full bool
	// refused marks a fleet that wanted more connections than its database has.
	refused bool
}

// overload is how much more is offered than the fleet is expected to serve.
const overload = 1.5

// saturationPlan keeps a queue deep enough never to run dry, and too short to time out.
func (m *Measurer) saturationPlan(replicas int, expected units.Rate, d time.Duration) Plan {
	wait := min(m.Timeout/3, 2*m.SLO.Latency.Duration())
	if m.SLO.Queue { // each trial ends by draining it
		wait = time.Second
	}
	wait = max(wait, 2*m.idle)
	return Plan{Rate: overload * expected, Duration: d, InFlight: max(12*replicas, units.Ceil(expected.Count(wait)))}
}

// runSaturated returns the trial too when its error is a HarnessError.
func (m *Measurer) runSaturated(ctx context.Context, replicas int, expected units.Rate, d time.Duration) (saturationTrial, error) {
	filling := max(2*m.idle, Interval).Round(Interval)
	plan := m.saturationPlan(replicas, expected, filling+d)
	if replicas == 1 && !m.SLO.Queue {
		// One that keeps up with ease is not at full stretch, however long it runs.
		plan.Enough = func(settled []loadgen.Window) bool {
			w := loadgen.Merge(settled)
			return w.Length > filling && w.Offered > 2*plan.InFlight && w.Bad() == 0 && w.Concurrency() < float64(plan.InFlight)/8
		}
	}
	t, err := m.trial(ctx, plan)
	s := saturationTrial{Trial: t}
	if skip := int(filling / Interval); skip < len(t.Windows) {
		s.steady = t.Windows[skip:]
		sum := loadgen.Merge(s.steady)
		whole := len(t.Windows) >= int(plan.Duration/Interval)
		s.served = throughput(s.steady)
		s.full = whole && s.served < 0.85*sum.OfferedRate()
	}
	return s, err
}

// saturate finds the most that one replica completes, and returns the trials at
// its full speed.
func (m *Measurer) saturate(ctx context.Context) ([]saturationTrial, error) {
	if err := m.Bench.Resize(ctx, 1); err != nil {
		return nil, err
	}
	m.idle = m.Bench.Idle(ctx)
	expected, err := m.climb(ctx, min(20, units.Per(1, m.idle)))
	if err != nil {
		return nil, err
	}
	return m.steady(ctx, expected)
}

// climb doubles the load in short trials until the replica falls behind, and
// returns roughly what it then served.
func (m *Measurer) climb(ctx context.Context, expected units.Rate) (units.Rate, error) {
	for ; ; expected *= 2 {
		s, err := m.runSaturated(ctx, 1, expected, max(time.Second, expected.Time(12)).Round(Interval))
		if err != nil || s.full {
			return max(s.served, expected/2), err
		}
	}
}

// steady holds one replica at full stretch until it stops getting faster. The
// longer it has been gaining, the longer the trials that must agree.
func (m *Measurer) steady(ctx context.Context, expected units.Rate) ([]saturationTrial, error) {
	var last saturationTrial
	for {
		s, err := m.runSaturated(ctx, 1, expected, max(m.read(lasting(m.Effort.Saturation, expected)), (m.warmupTime/4).Round(Interval)))
		if err != nil {
			return nil, err
		}
		if s.served == 0 {
			return nil, m.unreachable(loadgen.Merge(s.Windows))
		}
		if s.full {
			m.Progress("one replica completes %s at full stretch", s.served)
		}
		if s.full && last.full && (!faster(s, last) || m.warmupTime > m.Effort.Patience) {
			m.Profile.Saturation, _ = saturation([]saturationTrial{last, s})
			m.recordSaturation(s)
			return []saturationTrial{last, s}, nil
		}
		m.warmupTime += loadgen.Merge(last.Windows).Length
		if last, expected = s, s.served; !s.full { // it was still cold when it fell behind
			if expected, err = m.climb(ctx, overload*expected); err != nil {
				return nil, err
			}
		}
	}
}

// faster reports whether a trial completed more than another beyond chance.
func faster(a, b saturationTrial) bool {
	_, errA := saturation([]saturationTrial{a})
	_, errB := saturation([]saturationTrial{b})
	return float64(a.served/b.served) > 1+max(0.04, 1.5*math.Hypot(errA, errB))
}

func (m *Measurer) recordSaturation(s saturationTrial) {
	m.single = &s
	p := m.usagePoint(s.Trial, s.served)
	p.Saturated = true
	m.Profile.Curve = append(m.Profile.Curve, p)
}
