package measure

import (
	"context"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// A replica that is too fast for the generator, or too large for the machine, is measured with less CPU.

const (
	// leastCPU is assumed to be the least at which a quota still lets a service run as it would.
	leastCPU units.Cores = 0.05
	// severalThreads is the use of CPU that one thread and its collector are assumed not to explain.
	severalThreads units.Cores = 1.2
)

// reducible reports whether less CPU could bring a replica within reach.
// Noise from other programs is not cured so.
func (m *Measurer) reducible(u targets.Usage) bool {
	if m.Reduce == nil || m.CPULimit == 0 || !u.MostlyOurs() {
		return false
	}
	return len(u.Replicas) == 1 && u.Replicas[0].CPU != nil && *u.Replicas[0].CPU >= 2*leastCPU
}

// reduce halves what the replica was seen to use, and leaves none running.
func (m *Measurer) reduce(ctx context.Context, u targets.Usage) error {
	used := min(*u.Replicas[0].CPU, m.CPULimit)
	usable := m.CPULimit
	if r := m.Profile.Reduced; r != nil {
		usable = r.Usable
	} else if used < severalThreads {
		usable = min(usable, 1)
	}
	if err := m.Bench.Resize(ctx, 0); err != nil {
		return err
	}
	m.CPULimit = units.Cores(units.Round(float64(used/2), 2))
	m.Reduce(m.CPULimit)
	// All that was known was of a faster replica.
	*m.Profile = model.Profile{
		CPURequest: m.Profile.CPURequest,
		Reduced:    &model.Reduction{CPU: m.CPULimit, Usable: usable},
	}
	m.single = nil
	m.warmupTime, m.loaded, m.pace = 0, 0, nil
	return nil
}
