package measure

import (
	"cmp"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// These and the factors below are fitted to calibrations of the sample and of five applications.
const (
	// extraTrials are what a search takes beyond the effort's least.
	extraTrials = 3
	// startOverhead and fleetOverhead are the time around the trials of a cold start and of a fleet.
	startOverhead = time.Second
	fleetOverhead = 2 * time.Second

	// The fleets that are measured before anything is known, up to a ceiling that has been
	// worked out, and up to one that has not.
	usualFleets            = 2
	fleetsToKnownCeiling   = 3
	fleetsToUnknownCeiling = 5
	// leastHostCPU is the share of the machine that even an idle replica is taken to need.
	leastHostCPU = 0.1
)

// paceAt is what a saturated replica completed after a time under load.
type paceAt struct {
	loaded time.Duration
	served units.Rate
}

// reachedFullSpeed marks the point from which the rest can be estimated.
func (m *Measurer) reachedFullSpeed() {
	if m.Saturated != nil {
		m.Saturated()
	}
}

// warming is about how long the first replica took under load to near the speed that is known by now.
func (m *Measurer) warming() time.Duration {
	// A later dip is the machine's.
	warm := slices.IndexFunc(m.pace, func(p paceAt) bool { return p.served >= drifted*m.Profile.Saturation })
	if warm < 0 {
		warm = len(m.pace)
	}
	if warm == 0 {
		return 0
	}
	// A whole search may lie between the last slow trial and the first fast one.
	return (m.pace[warm-1].loaded + m.pace[min(warm, len(m.pace)-1)].loaded) / 2
}

// Estimate is roughly how long a part will take, from what is known so far.
// For capacity, that is once saturation is known.
func (m *Measurer) Estimate(p Part) time.Duration {
	e := m.Effort
	switch p {
	case Capacity:
		trials := time.Duration(e.Trials+extraTrials) * e.Trial
		midLoads := time.Duration(2*len(targetLoads)) * m.midLoadTime(referenceRate)
		search := trials + midLoads + e.Saturation + e.Soak
		if m.Profile.Saturation > 0 {
			search = timeAtRate(search, m.Profile.Saturation)
		}
		return search + 2*m.overloadTime() // the overload, and as long to recover
	case Warmup:
		warming := m.Startup() - m.boot()
		start := m.boot() + max(briefTrial, warming*3/2) + startOverhead
		return time.Duration(e.Starts+1) * start // one more for the speeds
	case Scaling:
		fleet := e.Saturation + fleetOverhead + max(m.Startup(), m.warmupTime)
		return time.Duration(m.fleetsToCome()) * fleet
	default:
		return briefTrial
	}
}

func (m *Measurer) boot() time.Duration { return cmp.Or(m.Profile.Boot(), m.Boot) }

// Startup is the time from launch to useful, or a guess at it before that is measured.
func (m *Measurer) Startup() time.Duration { return cmp.Or(m.Profile.Startup(), m.Boot+m.warming()) }

// StartTime is about how long it takes to start a replica and Warm it.
func (m *Measurer) StartTime() time.Duration {
	if m.Profile.Warmup == nil {
		return m.Boot + 2*m.warming()
	}
	return m.boot() + m.warmPlan(1).Duration
}

// fleetsToCome is about how many Scaling will measure.
func (m *Measurer) fleetsToCome() int {
	if m.single == nil {
		return usualFleets
	}
	first := m.fleetOf(1, *m.single)
	switch {
	case !first.AtQuota:
		room := int(usableHost / max(first.HostCPU, leastHostCPU))
		return min(fleetsToUnknownCeiling, max(0, room-1))
	case inReach([]model.Fleet{first}, m.single.Usage):
		return fleetsToKnownCeiling
	case m.warmsSlowly(), first.HostCPU > usableHost/2:
		return 0
	}
	return 1
}
