package measure

import (
	"context"
	"errors"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// brief is long enough for two readings of usage.
const brief = 3 * time.Second

// Overload reads the signals of a warm replica that cannot cope. It comes after the
// search, because a service may not recover from it. It needs the capacity.
func (m *Measurer) Overload(ctx context.Context) error {
	p := m.Profile
	if p.Overload = nil; m.SLO.Queue {
		return nil // a worker takes no more than it can do
	}
	t, err := m.Bench.Trial(ctx, Plan{Rate: 2 * p.Saturation, Duration: m.overloadTime(), Probe: true})
	if err != nil {
		return err
	}
	if invalid := InvalidReason(loadgen.Merge(t.Windows), t.Usage, m.SLO, m.CPULimit); invalid != nil {
		m.Progress("the signals could not be read in overload, because %s", text.Why(invalid))
	} else {
		p.Overload = m.stress(t)
		p.Overload.Speed = m.overloadSpeed(t)
		m.Progress("offered %s, it ends up answering %s in time and rejects %s", p.Overload.Rate, p.Overload.Served, p.Overload.Rejected)
	}
	return nil
}

// overloadTime lets the wait reach the timeout. At twice saturation it grows by a second a second.
func (m *Measurer) overloadTime() time.Duration {
	d := max(m.Effort.Saturation, min(2*m.Timeout, 30*time.Second))
	if saturation := m.Profile.Saturation; saturation > 0 {
		d = max(d, saturation.Time(20))
	}
	return m.read(d.Round(Interval))
}

// overloadSpeed is the share of its saturation at which a replica worked off an overload, or zero if
// that was not clearly less. One that drops some of it seems quicker, so this can only understate the loss.
func (m *Measurer) overloadSpeed(t Trial) units.Share {
	const clearly = 0.85 // assumed: beyond the error of saturation and of the recovery time
	all := loadgen.Merge(t.Windows)
	worked := units.Per(all.Offered-all.Unsent, all.Length+t.Recovery)
	speed := units.Share(worked / m.Profile.Saturation)
	if speed > clearly || t.Crashed > 0 {
		return 0
	}
	return speed
}

// Outage reads them while its database refuses it. It needs the capacity.
func (m *Measurer) Outage(ctx context.Context) error {
	p := m.Profile
	if p.Outage = nil; m.SLO.Queue {
		return nil
	}
	t, err := m.Bench.Outage(ctx, Plan{Rate: share * p.Capacity.Low, Duration: m.read(lasting(brief, p.Saturation))})
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return nil
	case err == nil:
		p.Outage = m.stress(t)
		m.Progress("with its database refusing it, %s of requests fail fast", p.Outage.Rejected)
	}
	return err
}

func (m *Measurer) stress(t Trial) *model.Stress {
	end := loadgen.Merge(t.Windows[len(t.Windows)*3/4:])
	return &model.Stress{
		Point: m.point(t), Served: end.ServedRate(), Rejected: loadgen.Merge(t.Windows).RejectedShare(), Recovery: units.InSeconds(t.Recovery), Probes: t.Probes,
		Liveness: t.Liveness, Crashed: units.InSeconds(t.Crashed),
	}
}

// pair reads the signals of two warm replicas that share one's capacity.
func (m *Measurer) pair(ctx context.Context) error {
	if m.Profile.Capacity == nil {
		return nil
	}
	t, err := m.Bench.Trial(ctx, Plan{Rate: m.Profile.Capacity.Low, Duration: m.read(lasting(max(brief, m.Effort.Trial*3/5), m.Profile.Saturation))})
	if err == nil {
		m.Profile.Pair = new(m.point(t))
	}
	return err
}

// Drain stops a replica that has a full queue, and counts what is lost.
func (m *Measurer) Drain(ctx context.Context) error {
	p := m.Profile
	p.Drain = nil
	if p.Saturation == 0 {
		if _, err := m.saturate(ctx); err != nil {
			return err
		}
	}
	if err := m.Bench.Resize(ctx, 1); err != nil {
		return err
	}
	m.idle = m.Bench.Idle(ctx)
	d, err := m.Bench.Evict(ctx, m.saturationPlan(1, p.Saturation, max(2*time.Second, p.Saturation.Time(40), 3*m.idle).Round(Interval)))
	if err != nil {
		return err
	}
	switch {
	case d.InFlight == 0 && m.SLO.Queue:
		m.Note("It is unknown whether scale-in loses or repeats jobs: name a count of completions in queue.completed.")
	case d.InFlight == 0:
		m.Note("No request was in flight when a replica was stopped, so it is unknown whether scale-in drops work.")
	default:
		m.Progress("a replica stopped with %d in flight lost %d, and ended after %s", d.InFlight, d.Lost, d.Exit)
		p.Drain = &d
	}
	return nil
}
