package measure

import (
	"context"
	"errors"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/targets"
)

// The trials here test the signals: in overload, in an outage, and with the load shared.

// Overload reads the signals of a warm replica that cannot cope. It comes after the
// search, because a service may not recover from it. It needs the capacity.
func (m *Measurer) Overload(ctx context.Context) error {
	m.Profile.Overload = nil
	return m.method().overload(ctx)
}

func (m requestMethod) overload(ctx context.Context) error {
	const saturations = 2 // derived: at this many times saturation, the wait grows by a second a second
	p := m.Profile
	t, err := m.Bench.Trial(ctx, Plan{Rate: saturations * p.Saturation, Duration: m.overloadTime(), Probe: true})
	if err != nil {
		return err
	}
	if invalid := InvalidReason(loadgen.Merge(t.Windows), t.Usage, m.SLO, m.CPULimit); invalid != nil {
		m.say(text.TrialOfOverloadInvalid(invalid))
		return nil
	}
	p.Overload = m.stress(t)
	p.Overload.Speed = m.overloadSpeed(t)
	m.say(text.TrialOfOverload(*p.Overload))
	return nil
}

// overloadTime lets the wait reach the timeout, and stay there for as long again.
func (m *Measurer) overloadTime() time.Duration {
	const (
		longest       = 30 * time.Second // a limit, for a long timeout
		leastRequests = 20               // assumed
	)
	d := max(m.Effort.Saturation, min(2*m.Timeout, longest))
	if saturation := m.Profile.Saturation; saturation > 0 {
		d = max(d, saturation.Time(leastRequests))
	}
	return m.timeForReadings(d.Round(Interval))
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

// Outage reads the signals while the replica's database refuses it. It needs the capacity.
func (m *Measurer) Outage(ctx context.Context) error {
	m.Profile.Outage = nil
	return m.method().outage(ctx)
}

func (m requestMethod) outage(ctx context.Context) error {
	p := m.Profile
	d := m.timeForReadings(timeAtRate(briefTrial, p.Saturation))
	t, err := m.Bench.Outage(ctx, Plan{Rate: usualLoad * p.Capacity.Low, Duration: d})
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	if err != nil {
		return err
	}
	p.Outage = m.stress(t)
	m.say(text.TrialOfOutage(p.Outage.Rejected))
	return nil
}

func (m *Measurer) stress(t Trial) *model.Stress {
	lastQuarter := loadgen.Merge(t.Windows[len(t.Windows)*3/4:]) // assumed to be how it ends up
	return &model.Stress{
		Point:    m.point(t),
		Served:   lastQuarter.ServedRate(),
		Rejected: loadgen.Merge(t.Windows).RejectedShare(),
		Recovery: units.InSeconds(t.Recovery),
		Probes:   t.Probes,
		Liveness: t.Liveness,
		Crashed:  units.InSeconds(t.Crashed),
	}
}

// pair reads the signals of two warm replicas that share one's capacity.
func (m *Measurer) pair(ctx context.Context) error {
	p := m.Profile
	if p.Capacity == nil {
		return nil
	}
	d := m.timeForReadings(timeAtRate(max(briefTrial, m.Effort.shortTrial()), p.Saturation))
	t, err := m.Bench.Trial(ctx, Plan{Rate: p.Capacity.Low, Duration: d})
	if err != nil {
		return err
	}
	keepLeastCPU(t.Usage.Replicas)
	p.Pair = new(m.point(t))
	return nil
}

// keepLeastCPU drops the other readings. The newer replica may still be compiling, while
// CPU that sharing a load does not lower would be high on both.
func keepLeastCPU(replicas []targets.ReplicaUsage) {
	var least *targets.ReplicaUsage
	for i := range replicas {
		switch r := &replicas[i]; {
		case r.CPU == nil:
		case least == nil:
			least = r
		case *r.CPU < *least.CPU:
			least.CPU, least = nil, r
		default:
			r.CPU = nil
		}
	}
}
