package measure

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Turn is what one step of a comparison read of one side. What was not read is zero.
type Turn struct {
	Startup, CPUPerRequest, Latency units.Seconds
	Saturation, Capacity, Ceiling   units.Rate
}

// Side takes the steps of a comparison. It leaves its measurer's profile as it is.
type Side struct {
	shared Shared
	// m is quick and silent, and writes to a copy of the profile.
	m *Measurer
	// effort is the one that was asked for.
	effort Effort
	// ownKnee is its capacity as a share of its saturation, if that is known.
	ownKnee units.Rate
	// cold is set until the replica has had the load that brings it to its full speed.
	cold bool
	// saturated has the replica's trials at saturation.
	saturated []saturationTrial
}

func (m *Measurer) side() *Side {
	profile := *m.Profile
	profile.Curve = nil

	scratch := *m
	scratch.Profile = &profile
	scratch.Effort = Quick
	scratch.Progress = func(string, ...any) {}
	s := &Side{m: &scratch, effort: m.Effort}
	if c := profile.Capacity; c != nil {
		s.ownKnee = c.RPS / profile.Saturation
	}
	return s
}

// WarmsIn is how long a new replica needs under load before its speed can be compared.
func (s *Side) WarmsIn() time.Duration { return s.m.warmupTime }

// Restart replaces the replica, and times the new one.
func (s *Side) Restart(ctx context.Context) (Turn, error) {
	m := *s.m
	if !s.shared.Useful {
		m.SLO.Percentile = 0 // any answer will do
	}
	s.cold = true
	s.saturated = nil
	start, err := m.method().coldStart(ctx, s.shared.Rate)
	return Turn{Startup: start.Useful}, err
}

// Warm leaves one replica at its full speed.
func (s *Side) Warm(ctx context.Context) (Turn, error) {
	if err := s.m.Bench.Resize(ctx, 1); err != nil || !s.cold || s.WarmsIn() == 0 {
		return Turn{}, err
	}
	s.cold = false
	_, err := s.m.Bench.Trial(ctx, s.m.saturationPlan(1, s.m.Profile.Saturation, s.WarmsIn().Round(Interval)))
	return Turn{}, err
}

// Saturate reads the saturation and the CPU of a request. It is as short as a reading of CPU allows, so that
// the machine changes little between one side's and the other's.
func (s *Side) Saturate(ctx context.Context) (Turn, error) {
	const length = 2500 * time.Millisecond
	m, expected := s.m, s.m.Profile.Saturation
	for {
		t, err := m.runSaturated(ctx, 1, expected, m.timeForReadings(timeAtRate(length, expected)))
		switch {
		case err != nil:
			return Turn{}, err
		case t.served == 0:
			return Turn{}, m.unreachable(loadgen.Merge(t.Windows))
		case !t.full: // it was first measured while the machine was slow
			expected *= oversupply
			m.Profile.Saturation = expected
			continue
		}
		s.saturated = append(s.saturated, t)
		cores := m.usagePoint(t.Trial, t.served).CPU
		return Turn{Saturation: t.served, CPUPerRequest: units.Seconds(float64(cores) / float64(t.served))}, nil
	}
}

// Finish reads the latency at the shared rate, and the capacity if both sides have one. It follows Saturate.
func (s *Side) Finish(ctx context.Context) (Turn, error) {
	return s.m.method().finishTurn(ctx, s, s.m.newEvidence(s.saturated))
}

// Ceiling saturates the side's best fleet, and leaves one replica.
func (s *Side) Ceiling(ctx context.Context) (Turn, error) {
	_, best := s.m.Profile.Scaling.Knee()
	fleet, err := s.m.saturateFleet(ctx, best.Replicas, best)
	if err != nil {
		return Turn{}, err
	}
	return Turn{Ceiling: fleet.served}, s.m.Bench.Resize(ctx, 1)
}

// finishTurn has a short search of its own for capacity, since the machine drifts during a long one.
func (m requestMethod) finishTurn(ctx context.Context, s *Side, e *evidence) (turn Turn, err error) {
	t, err := m.runOpen(ctx, e, Plan{Rate: s.shared.Rate, Duration: timeAtRate(briefTrial, e.saturation)})
	if err != nil {
		return turn, err
	}
	turn.Latency = tailLatency(loadgen.Merge(t.Windows), m.SLO)

	trials := s.effort.Trials / 4 // assumed to be enough, as there are many turns
	aim := s.shared.Knee * e.saturation
	for i := 0; i < trials && aim > 0; i++ {
		plan := Plan{Rate: aim, Duration: m.timeForTail(s.effort.Trial, aim)}
		plan.Enough = m.hopeless(plan)
		if _, err := m.runOpen(ctx, e, plan); err != nil {
			return turn, err
		}
		aim = e.fit().median()
		turn.Capacity = aim
	}
	return turn, nil
}
