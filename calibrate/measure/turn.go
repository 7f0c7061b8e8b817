package measure

import (
	"context"
	"errors"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Turn is the figures of one new replica. What was not read is zero.
type Turn struct {
	Startup, CPUPerRequest, Latency units.Seconds
	Saturation, Capacity, Ceiling   units.Rate
}

// Shared are the terms on which two services take turns.
type Shared struct {
	// Rate is the one at which latency and start-up are taken.
	Rate units.Rate
	// Useful is set if both meet the SLO there. Otherwise start-up ends at ready.
	Useful bool
	// Knee, if set, is the share of saturation near which capacity is looked for.
	Knee units.Rate
	// Ceiling has each side's best fleet saturated too.
	Ceiling bool
}

// Share finds terms that both sides can bear. It measures their saturation if it is unknown.
func Share(ctx context.Context, base, other *Measurer) (s Shared, err error) {
	// Both are shares of saturation, and assumed.
	const (
		highestKnee = 0.97
		sharedLoad  = 0.4 // of the slower side's
	)
	both := []*Measurer{base, other}
	for _, m := range both {
		if err := m.ensureSaturation(ctx); err != nil {
			return s, err
		}
		if err := m.Bench.Resize(ctx, 0); err != nil {
			return s, err
		}
	}
	a, b := base.Profile, other.Profile
	s.Ceiling = a.Reached() != nil || b.Reached() != nil
	if a.Capacity != nil && b.Capacity != nil {
		s.Knee = min(highestKnee, (a.Capacity.RPS/a.Saturation+b.Capacity.RPS/b.Saturation)/2)
	}
	s.Rate = sharedLoad * min(a.Saturation, b.Saturation)
	for _, m := range both {
		s.Rate, s.Useful, err = m.halveUntilMet(ctx, s.Rate)
		if err != nil || !s.Useful {
			return s, err
		}
	}
	return s, nil
}

// halveUntilMet is for a tight SLO, which is met only far below saturation. It returns the last rate tried.
func (m *Measurer) halveUntilMet(ctx context.Context, rate units.Rate) (units.Rate, bool, error) {
	const attempts = 3 // assumed
	for attempt := 1; ; attempt++ {
		met, err := m.meets(ctx, rate)
		if err != nil || met || attempt == attempts {
			return rate, met, err
		}
		rate /= 2
	}
}

// meets warms a replica, and reports whether it then meets the SLO at a rate.
func (m *Measurer) meets(ctx context.Context, rate units.Rate) (bool, error) {
	if err := m.Bench.Resize(ctx, 1); err != nil {
		return false, err
	}
	warming := m.saturationPlan(1, m.Profile.Saturation, max(briefTrial, m.warmupTime).Round(Interval))
	if _, err := m.Bench.Trial(ctx, warming); err != nil {
		return false, err
	}
	t, err := m.trial(ctx, Plan{Rate: rate, Duration: timeAtRate(briefTrial, m.Profile.Saturation)})
	w := loadgen.Merge(t.Windows)
	met := w.Bad() <= 1 || w.BadShare() <= m.SLO.AllowedBad()
	return met, errors.Join(err, m.Bench.Resize(ctx, 0))
}

// turnInProgress is the figures so far, and what is needed to add to them.
type turnInProgress struct {
	Turn
	shared Shared
	// scratch runs the trials.
	scratch  *Measurer
	evidence *evidence
}

// Turn leaves the profile as it is, and no replica running.
func (m *Measurer) Turn(ctx context.Context, s Shared) (Turn, error) {
	turn := &turnInProgress{shared: s, scratch: m.scratchCopy()}
	if err := turn.start(ctx); err != nil {
		return turn.Turn, err
	}
	if err := turn.saturate(ctx); err != nil {
		return turn.Turn, err
	}
	plan := Plan{Rate: s.Rate, Duration: timeAtRate(briefTrial, turn.Saturation)}
	t, err := turn.scratch.runOpen(ctx, turn.evidence, plan)
	if err != nil {
		return turn.Turn, err
	}
	if err := m.method().finishTurn(ctx, turn, loadgen.Merge(t.Windows)); err != nil {
		return turn.Turn, err
	}
	if s.Ceiling {
		_, best := m.Profile.Scaling.Knee()
		fleet, err := turn.scratch.saturateFleet(ctx, best.Replicas, best)
		turn.Ceiling = fleet.served
		if err != nil {
			return turn.Turn, err
		}
	}
	return turn.Turn, m.Bench.Resize(ctx, 0)
}

// scratchCopy is a quick and silent measurer for a new replica, which writes to a copy of the profile.
func (m *Measurer) scratchCopy() *Measurer {
	profile := *m.Profile
	profile.Curve = nil

	scratch := *m
	scratch.Profile = &profile
	scratch.Effort = Quick
	scratch.Progress = func(string, ...any) {}
	scratch.warmupTime = 0
	return &scratch
}

// start times a new replica.
func (t *turnInProgress) start(ctx context.Context) error {
	m := *t.scratch
	if !t.shared.Useful {
		m.SLO.Percentile = 0 // any answer will do
	}
	start, err := m.method().coldStart(ctx, t.shared.Rate)
	t.Startup = start.Useful
	return err
}

// saturate warms it, and takes its saturation and the CPU of a request.
func (t *turnInProgress) saturate(ctx context.Context) error {
	m := t.scratch
	saturated, err := m.saturateUntilSteady(ctx, m.Profile.Saturation)
	if err != nil {
		return err
	}
	t.Saturation = m.Profile.Saturation
	t.CPUPerRequest = m.cpuPerRequest(saturated)
	t.evidence = m.newEvidence(saturated)
	return nil
}

// cpuPerRequest is over the trials whose CPU was read, and zero if there are none.
func (m *Measurer) cpuPerRequest(trials []saturationTrial) units.Seconds {
	var cores units.Cores
	var served units.Rate
	for _, s := range trials {
		if p := m.usagePoint(s.Trial, s.served); p.CPU > 0 {
			cores += p.CPU
			served += s.served
		}
	}
	if cores == 0 {
		return 0
	}
	return units.Seconds(float64(cores) / float64(served))
}

// finishTurn has a short search of its own for capacity, since the machine drifts during a long one.
func (m requestMethod) finishTurn(ctx context.Context, turn *turnInProgress, atSharedRate loadgen.Window) error {
	turn.Latency = tailLatency(atSharedRate, m.SLO)

	trials := m.Effort.Trials / 4 // assumed to be enough, as there are many turns
	aim := turn.shared.Knee * turn.Saturation
	for i := 0; i < trials && aim > 0; i++ {
		plan := Plan{Rate: aim, Duration: m.timeForTail(m.Effort.Trial, aim)}
		plan.Enough = m.hopeless(plan)
		if _, err := turn.scratch.runOpen(ctx, turn.evidence, plan); err != nil {
			return err
		}
		aim = turn.evidence.fit().median()
		turn.Capacity = aim
	}
	return nil
}
