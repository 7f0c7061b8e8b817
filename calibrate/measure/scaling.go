package measure

import (
	"cmp"
	"context"
	"slices"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/targets"
)

// The limits on the fleets that are tried, with and without one in the scenario.
const (
	mostReplicas    = 64
	defaultReplicas = 16
)

// Both are shares of the machine's CPU, and assumed.
const (
	// usableHost is what a fleet is planned to take.
	usableHost = 0.85
	// A replica's CPU is used only if the dependencies keep up. So a fleet that would
	// take up to overbookedHost is still worth a trial where one of those is near its limit.
	overbookedHost = 1.25
)

// Scaling measures the saturation of ever larger fleets, until more replicas stop
// helping or the machine or the scenario allows no more.
func (m *Measurer) Scaling(ctx context.Context) error {
	p := m.Profile
	p.Scaling = nil
	p.Ceiling = nil
	p.Connections = nil
	p.Pair = nil
	if m.single == nil {
		if _, err := m.saturate(ctx); err != nil {
			return err
		}
	}
	first := m.fleetOf(1, *m.single)
	first.Saturation = p.Saturation
	p.Scaling = &model.Scaling{Source: model.Measured, Fleets: []model.Fleet{first}}

	end, err := m.grow(ctx)
	if err != nil {
		return err
	}
	p.Scaling.End = end
	if end == model.EndCeiling {
		if err := m.addKnee(ctx); err != nil {
			return err
		}
		p.Ceiling = ceiling(p.Scaling.Fleets)
	} else {
		p.Ceiling = extrapolated(*p)
	}
	p.Connections = connections(p.Scaling.Fleets)
	p.Scaling.Fit()
	return nil
}

// grow adds larger fleets to the first, and returns why it stopped.
func (m *Measurer) grow(ctx context.Context) (model.ScalingEnd, error) {
	s := m.Profile.Scaling
	last := s.Fleets[0]
	usage := m.single.Usage
	for {
		n, end := m.nextSize(last, usage)
		if end != "" {
			return end, nil
		}
		added, err := m.addFleet(ctx, n, len(s.Fleets))
		if isHarnessError(err) {
			return model.EndHost, nil
		}
		if err != nil {
			return "", err
		}
		if n == 2 {
			if err := m.pair(ctx); err != nil {
				return "", err
			}
		}
		last = s.Fleets[len(s.Fleets)-1]
		usage = added
		// With a dependency flat out, a larger fleet is not needed to know that it would not help.
		if s.Stalled() || outOfCPU(last) != nil {
			return model.EndCeiling, nil
		}
	}
}

// addKnee adds the fleet that should just reach the ceiling, if the steps passed over
// it. Otherwise max would be too high, and the fleets before it underrated.
func (m *Measurer) addKnee(ctx context.Context) error {
	fleets := m.Profile.Scaling.Fleets
	n := kneeSize(fleets)
	bySize := func(f model.Fleet, n int) int { return cmp.Compare(f.Replicas, n) }
	at, measured := slices.BinarySearchFunc(fleets, n, bySize)
	if measured || at == 0 {
		return nil
	}
	_, err := m.addFleet(ctx, n, at)
	if isHarnessError(err) {
		return nil // the ceiling stands without it
	}
	return err
}

// addFleet measures n replicas, and puts them at a place among the fleets.
func (m *Measurer) addFleet(ctx context.Context, n, at int) (targets.Usage, error) {
	scaling := m.Profile.Scaling
	s, err := m.saturateFleet(ctx, n, scaling.Fleets[at-1])
	if err != nil {
		return targets.Usage{}, err
	}
	m.say(text.TrialOfFleet(n, s.served))
	scaling.Fleets = slices.Insert(scaling.Fleets, at, m.fleetOf(n, s))
	return s.Usage, nil
}

// nextSize is that of the fleet to try after one with this usage, or else the reason to try none. It steps through
// 2, 4, 6, 8, 12, 16 and so on. Where replicas add up, it goes straight to the fleet that should use up a dependency.
func (m *Measurer) nextSize(after model.Fleet, u targets.Usage) (int, model.ScalingEnd) {
	const longestJump = 4 // assumed: how many times larger a fleet may be than the last
	last := after.Replicas
	limit := min(cmp.Or(m.MaxReplicas, defaultReplicas), cmp.Or(m.LiveReplicas, mostReplicas), mostReplicas)
	if last >= limit {
		return 0, model.EndLimit
	}
	step := min(last, 2*(last/8+1))
	n := min(limit, last+step)
	c := extrapolated(*m.Profile)
	if c != nil && after.AtQuota && last > 1 {
		n = min(limit, max(n, min(c.Replicas, longestJump*last)))
	}
	mostOfHost := usableHost
	if c != nil && c.Replicas <= n {
		mostOfHost = overbookedHost
	}
	for n > last && !m.fits(n, last, u, mostOfHost) {
		n--
	}
	switch {
	case n == last:
		return 0, model.EndHost
	case !m.worthTrying(after, u):
		return 0, model.EndLimit
	}
	return n, ""
}

// fits reports whether the machine has room for n replicas, by the usage of a number of them.
func (m *Measurer) fits(n, measured int, u targets.Usage, mostOfHost float64) bool {
	usableMemory := m.FreeMemory * 3 / 4 // assumed
	cpuFits := float64(u.HostOurs)*float64(n)/float64(measured) < mostOfHost
	memoryFits := len(u.Replicas) == 0 || units.Bytes(n)*u.Replicas[0].Memory <= usableMemory
	return cpuFits && memoryFits
}

// worthTrying reports whether a larger fleet could show more than the last. Once several replicas have
// each used their quota, only a dependency's limit could, and only if this machine can reach it.
func (m *Measurer) worthTrying(last model.Fleet, u targets.Usage) bool {
	if !last.AtQuota {
		return true
	}
	return last.Replicas < m.Effort.Fleet && !m.warmsSlowly() || inReach(m.Profile.Scaling.Fleets, u)
}

// warmsSlowly reports whether warming a second replica would take much of the time allowed.
func (m *Measurer) warmsSlowly() bool {
	much := m.Effort.Patience / 6 // assumed
	return m.warmupTime > much
}

// inReach reports whether this machine could drive a dependency to its limit,
// by what the last of some fleets used of it.
func inReach(fleets []model.Fleet, last targets.Usage) bool {
	c := extrapolated(model.Profile{Saturation: fleets[0].Saturation, Scaling: &model.Scaling{Fleets: fleets}})
	return c != nil && float64(last.HostOurs)*float64(c.RPS/fleets[len(fleets)-1].Saturation) < hostFull
}
