package measure

import (
	"cmp"
	"time"

	"github.com/setpoint/setpoint/internal/model"
)

// The times here are fitted to calibrations of the sample and of five applications.

// reachedFullSpeed marks the point from which the rest can be estimated.
func (m *Measurer) reachedFullSpeed() {
	m.warming = m.warmupTime
	if m.Saturated != nil {
		m.Saturated()
	}
}

// Estimate is roughly how long a part will take, from what is known so far. For capacity, that is once saturation is known.
func (m *Measurer) Estimate(p Part) time.Duration {
	e := m.Effort
	switch p {
	case Capacity:
		trials := time.Duration(e.Trials+4) * e.Trial
		search := trials + 4*m.middlingTime(40) + e.Saturation + e.Soak
		if m.Profile.Saturation > 0 {
			search = lasting(search, m.Profile.Saturation)
		}
		return search + 2*m.overloadTime()
	case Warmup:
		start := m.boot() + max(brief, (m.Startup()-m.boot())*3/2) + time.Second
		return time.Duration(e.Starts+1) * start
	case Scaling:
		return time.Duration(m.fleetsToCome()) * (e.Saturation + 2*time.Second + max(m.Startup(), m.warmupTime))
	default:
		return brief
	}
}

func (m *Measurer) boot() time.Duration { return cmp.Or(m.Profile.Boot(), m.Boot) }

// Startup is the time from launch to useful, or a guess at it before that is measured.
func (m *Measurer) Startup() time.Duration { return cmp.Or(m.Profile.Startup(), m.Boot+m.warming) }

// StartTime is about how long it takes to start a replica and Warm it.
func (m *Measurer) StartTime() time.Duration {
	if m.Profile.Warmup == nil {
		return m.Boot + 2*m.warming
	}
	return m.boot() + m.warmPlan(1).Duration
}

// fleetsToCome is about how many Scaling will measure.
func (m *Measurer) fleetsToCome() int {
	const usual, toAKnownCeiling, toAnUnknownOne = 2, 3, 5
	if m.single == nil {
		return usual
	}
	first := m.fleetOf(1, *m.single)
	switch {
	case !first.AtQuota:
		return min(toAnUnknownOne, max(0, int(usableHost/max(first.HostCPU, 0.1))-1))
	case inReach([]model.Fleet{first}, m.single.Usage):
		return toAKnownCeiling
	case m.warmsSlowly(), first.HostCPU > usableHost/2:
		return 0
	}
	return 1
}
