package measure

import (
	"context"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Shared are the terms on which two services are compared.
type Shared struct {
	// Rate is the one at which latency and start-up are taken.
	Rate units.Rate
	// Useful is set if both meet the SLO there. Otherwise start-up ends at ready.
	Useful bool
	// Knee, if set, is the share of saturation near which capacity is looked for.
	Knee units.Rate
	// Ceiling has each side's best fleet saturated too.
	Ceiling bool
	// SideBySide is set if the two can be loaded at once without taking anything from each other.
	SideBySide bool
}

// Share finds terms that both sides can bear, and leaves each with a warm replica. It measures their
// saturation if it is unknown.
func Share(ctx context.Context, base, other *Measurer) (sides [2]*Side, s Shared, err error) {
	// Both are shares of saturation, and assumed.
	const (
		highestKnee = 0.97
		sharedLoad  = 0.4 // of the slower side's
	)
	for i, m := range []*Measurer{base, other} {
		known := m.Profile.Saturation != 0
		if err := m.ensureSaturation(ctx); err != nil {
			return sides, s, err
		}
		sides[i] = m.side()
		sides[i].cold = known
		if _, err := sides[i].Warm(ctx); err != nil {
			return sides, s, err
		}
	}
	a, b := base.Profile, other.Profile
	s.Ceiling = a.Reached() != nil || b.Reached() != nil
	s.SideBySide = fitTogether(base, other)
	if a.Capacity != nil && b.Capacity != nil {
		s.Knee = min(highestKnee, (a.Capacity.RPS/a.Saturation+b.Capacity.RPS/b.Saturation)/2)
	}
	s.Rate = sharedLoad * min(a.Saturation, b.Saturation)
	s.Rate, s.Useful, err = base.halveUntilMet(ctx, s.Rate)
	if err == nil && s.Useful {
		s.Rate, s.Useful, err = other.halveUntilMet(ctx, s.Rate)
	}
	sides[0].shared, sides[1].shared = s, s
	return sides, s, err
}

// fitTogether wants each replica held by its own CPU limit, and so by nothing that the two might share.
func fitTogether(both ...*Measurer) bool {
	const mostOfHost = 0.8 // assumed
	var used units.Share
	for _, m := range both {
		if m.single == nil || m.single.Usage.HostOurs == 0 || !atOwnLimit(m.single.Usage.Replicas, m.CPULimit) {
			return false
		}
		used += m.single.Usage.HostOurs
	}
	return used <= mostOfHost
}

// halveUntilMet is for a tight SLO, which is met only far below saturation. It returns the last rate tried.
func (m *Measurer) halveUntilMet(ctx context.Context, rate units.Rate) (units.Rate, bool, error) {
	const attempts = 3 // assumed
	for attempt := 1; ; attempt++ {
		t, err := m.trial(ctx, Plan{Rate: rate, Duration: timeAtRate(briefTrial, m.Profile.Saturation)})
		w := loadgen.Merge(t.Windows)
		met := w.Bad() <= 1 || w.BadShare() <= m.SLO.AllowedBad()
		if err != nil || met || attempt == attempts {
			return rate, met, err
		}
		rate /= 2
	}
}
