package measure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// The largest fleets tried, with and without a limit in the scenario.
const (
	mostReplicas    = 64
	defaultReplicas = 16
)

// usableHost is the share of the machine that a fleet is planned to take. It is assumed.
const usableHost = 0.85

// Scaling measures the saturation of ever larger fleets, until more replicas stop
// helping or the machine or the scenario allows no more.
func (m *Measurer) Scaling(ctx context.Context) error {
	p := m.Profile
	p.Scaling, p.Ceiling, p.Connections, p.Pair = nil, nil, nil, nil
	if m.single == nil {
		if _, err := m.saturate(ctx); err != nil {
			return err
		}
	}
	last := m.fleetOf(1, *m.single)
	last.Saturation = p.Saturation
	usage := m.single.Usage
	p.Scaling = &model.Scaling{Source: model.Measured, Fleets: []model.Fleet{last}}

	for p.Scaling.End == "" {
		n, end := m.nextSize(last, usage)
		if end == "" && !m.worthTrying(last, usage) {
			end = model.EndLimit
		}
		if p.Scaling.End = end; end != "" {
			break
		}
		var err error
		usage, err = m.addFleet(ctx, n, len(p.Scaling.Fleets))
		if _, invalid := errors.AsType[*HarnessError](err); invalid {
			p.Scaling.End = model.EndHost
			break
		} else if err != nil {
			return err
		}
		if n == 2 {
			if err := m.pair(ctx); err != nil {
				return err
			}
		}
		f := p.Scaling.Fleets[len(p.Scaling.Fleets)-1]
		// With a dependency flat out, a larger fleet is not needed to know that it would not help.
		if p.Scaling.Stalled() || outOfCPU(f) != nil {
			p.Scaling.End = model.EndCeiling
		}
		last = f
	}
	if p.Scaling.End == model.EndCeiling {
		if err := m.knee(ctx); err != nil {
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

// knee adds the fleet that should just reach the ceiling, if the steps passed over
// it. Otherwise max would be too high, and the fleets before it underrated.
func (m *Measurer) knee(ctx context.Context) error {
	s := m.Profile.Scaling
	n := kneeSize(s.Fleets)
	at, measured := slices.BinarySearchFunc(s.Fleets, n, func(f model.Fleet, n int) int { return cmp.Compare(f.Replicas, n) })
	if measured || at == 0 {
		return nil
	}
	_, err := m.addFleet(ctx, n, at)
	if _, invalid := errors.AsType[*HarnessError](err); invalid {
		return nil // the ceiling stands without it
	}
	return err
}

// addFleet measures n replicas, and puts them at a place among the fleets.
func (m *Measurer) addFleet(ctx context.Context, n, at int) (targets.Usage, error) {
	fleets := &m.Profile.Scaling.Fleets
	s, err := m.fleet(ctx, n, (*fleets)[at-1])
	if err == nil {
		m.Progress("%d replicas complete %s", n, s.served)
		*fleets = slices.Insert(*fleets, at, m.fleetOf(n, s))
	}
	return s.Usage, err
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
func (m *Measurer) warmsSlowly() bool { return m.warmupTime > m.Effort.Patience/6 }

// inReach reports whether this machine could drive a dependency to its limit, by what the last of some fleets used of it.
func inReach(fleets []model.Fleet, last targets.Usage) bool {
	c := extrapolated(model.Profile{Saturation: fleets[0].Saturation, Scaling: &model.Scaling{Fleets: fleets}})
	return c != nil && float64(last.HostOurs)*float64(c.RPS/fleets[len(fleets)-1].Saturation) < hostFull
}

// nextSize steps through 2, 4, 6, 8, 12, 16 and so on, as far as fits. Where replicas add up, it
// goes straight to the fleet that should use up a dependency.
func (m *Measurer) nextSize(after model.Fleet, u targets.Usage) (int, model.ScalingEnd) {
	last := after.Replicas
	limit := min(cmp.Or(m.MaxReplicas, defaultReplicas), cmp.Or(m.LiveReplicas, mostReplicas), mostReplicas)
	if last >= limit {
		return 0, model.EndLimit
	}
	n := min(limit, last+min(last, 2*(last/8+1)))
	c := extrapolated(*m.Profile)
	if c != nil && after.AtQuota && last > 1 {
		n = min(limit, max(n, min(c.Replicas, 4*last)))
	}
	// A replica's CPU is used only if the dependencies keep up, so fleets somewhat
	// over this estimate are still worth a trial where one of those is near its limit.
	mostOfHost := usableHost
	if c != nil && c.Replicas <= n {
		mostOfHost = 1.25
	}
	for ; n > last; n-- {
		cpuFits := float64(u.HostOurs)*float64(n)/float64(last) < mostOfHost
		memoryFits := len(u.Replicas) == 0 || units.Bytes(n)*u.Replicas[0].Memory <= m.FreeMemory*3/4
		if cpuFits && memoryFits {
			return n, ""
		}
	}
	return 0, model.EndHost
}

// fleet stretches n replicas until they are warm: as fast as their number
// promises, held back by a dependency, or no longer gaining.
func (m *Measurer) fleet(ctx context.Context, n int, last model.Fleet) (saturationTrial, error) {
	// Replicas that open their pools at once fail to start on a full database.
	startErr := m.Bench.Resize(ctx, n)
	if _, failed := errors.AsType[*targets.StartError](startErr); startErr != nil && !failed {
		return saturationTrial{}, startErr
	}
	expected := last.Saturation * units.Rate(n) / units.Rate(last.Replicas)
	warming := max(time.Second, m.Profile.Warming().Duration()).Round(Interval)
	if _, err := m.Bench.Trial(ctx, m.saturationPlan(n, expected, warming)); err != nil {
		return saturationTrial{}, err
	}
	const patience = 6
	var before saturationTrial
	for spent, repeats := warming, 0; ; {
		s, err := m.runSaturated(ctx, n, expected, m.read(lasting(m.Effort.Saturation, expected)))
		f := m.fleetOf(n, s)
		switch _, invalid := errors.AsType[*HarnessError](err); {
		case err != nil && !invalid:
			return s, err
		case outOfConnections(f) != nil && (startErr != nil || m.failing(f) || m.SLO.Queue):
			s.refused = true
			return s, nil
		case startErr != nil:
			return s, startErr
		case outOfCPU(f) != nil:
			return s, nil
		case invalid || s.served >= 0.95*expected, f.AtQuota && spent >= m.warmupTime:
			return s, err
		}
		if spent += loadgen.Merge(s.Windows).Length; spent > m.warmupTime {
			if repeats++; repeats > 1 && !faster(s, before) || repeats == patience {
				return s, nil
			}
		}
		before = s
	}
}

func (m *Measurer) fleetOf(n int, s saturationTrial) model.Fleet {
	sum := loadgen.Merge(s.steady)
	return model.Fleet{
		Replicas: n, Saturation: s.served, Failed: new(units.Of(sum.Failed, sum.Offered-sum.Unsent)), Refused: s.refused,
		HostCPU: s.Usage.HostOurs, Dependencies: s.Usage.Dependencies, AtQuota: atQuota(s.Usage.Replicas, m.CPULimit),
	}
}

// failing reports whether a fleet fails more of its overload than one replica did.
func (m *Measurer) failing(f model.Fleet) bool {
	return *f.Failed > *m.Profile.Scaling.Fleets[0].Failed+m.SLO.Errors
}
