package measure

import (
	"context"
	"errors"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// fleetUnderTest is one whose saturation is being measured.
type fleetUnderTest struct {
	replicas int
	// expected is what they should serve, in proportion to a fleet that has been measured.
	expected units.Rate
	// startErr is set if some failed to start, as those that open their pools at once do on a full database.
	startErr error
	// loaded is how long they have been under load.
	loaded time.Duration
}

// saturateFleet starts n replicas, and keeps them saturated until they are warm: as fast
// as their number promises, held back by a dependency, or no longer gaining.
func (m *Measurer) saturateFleet(ctx context.Context, n int, last model.Fleet) (saturationTrial, error) {
	const mostRepeats = 6 // assumed, of trials after the time that the first replica took to warm up
	fleet, err := m.startFleet(ctx, n, last)
	if err != nil {
		return saturationTrial{}, err
	}
	var before saturationTrial
	var repeats int
	for {
		s, final, err := m.tryFleet(ctx, fleet)
		if final {
			return s, err
		}
		fleet.loaded += loadgen.Merge(s.Windows).Length
		if fleet.loaded > m.warmupTime {
			repeats++
		}
		if repeats > 1 && !faster(s, before) || repeats == mostRepeats {
			return s, nil
		}
		before = s
	}
}

// startFleet loads n replicas for as long as one usually takes from ready to useful.
func (m *Measurer) startFleet(ctx context.Context, n int, last model.Fleet) (fleetUnderTest, error) {
	const leastWarming = time.Second // assumed
	startErr := m.Bench.Resize(ctx, n)
	if _, failed := errors.AsType[*targets.StartError](startErr); startErr != nil && !failed {
		return fleetUnderTest{}, startErr
	}
	fleet := fleetUnderTest{
		replicas: n,
		expected: last.Saturation * units.Rate(n) / units.Rate(last.Replicas),
		startErr: startErr,
		loaded:   max(leastWarming, m.Profile.Warming().Duration()).Round(Interval),
	}
	_, err := m.Bench.Trial(ctx, m.saturationPlan(n, fleet.expected, fleet.loaded))
	return fleet, err
}

// tryFleet runs one trial. It is final if there is an error, or if more warming could not change it.
func (m *Measurer) tryFleet(ctx context.Context, fleet fleetUnderTest) (s saturationTrial, final bool, err error) {
	const asPromised = 0.95 // assumed: the share of what was expected that counts as all of it
	s, err = m.runSaturated(ctx, fleet.replicas, fleet.expected, m.saturationTime(fleet.expected))
	invalid := isHarnessError(err)
	if err != nil && !invalid {
		return s, true, err
	}
	// A dependency at its limit explains a shortfall, even if the harness was at its own.
	f := m.fleetOf(fleet.replicas, s)
	switch {
	case outOfConnections(f) != nil && (fleet.startErr != nil || m.method().wasRefused(f)):
		s.refused = true
		return s, true, nil
	case fleet.startErr != nil:
		return s, true, fleet.startErr
	case outOfCPU(f) != nil:
		return s, true, nil
	case invalid:
		return s, true, err
	}
	warm := s.served >= asPromised*fleet.expected || f.AtQuota && fleet.loaded >= m.warmupTime
	return s, warm, nil
}

func (m *Measurer) fleetOf(n int, s saturationTrial) model.Fleet {
	sum := loadgen.Merge(s.steady)
	return model.Fleet{
		Replicas:     n,
		Saturation:   s.served,
		Failed:       new(units.Of(sum.Failed, sum.Offered-sum.Unsent)),
		Refused:      s.refused,
		AtQuota:      atQuota(s.Usage.Replicas, m.CPULimit),
		HostCPU:      s.Usage.HostOurs,
		Dependencies: s.Usage.Dependencies,
	}
}
