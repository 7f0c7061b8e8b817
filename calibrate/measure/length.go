package measure

import (
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// How long a trial is planned to last, and when it may end sooner.

const (
	// referenceRate is the one that an Effort's times are for. It is assumed.
	referenceRate = 40
	// briefTrial is derived: it holds two readings of usage, which are a second apart.
	briefTrial = 3 * time.Second
)

// timeAtRate lengthens a time so that a slow service gets as many requests in it as one at the reference rate.
func timeAtRate(d time.Duration, rate units.Rate) time.Duration {
	return units.Times(d, max(1, referenceRate/float64(rate))).Round(Interval)
}

// timeForTail is timeAtRate, with room for a few requests beyond a high percentile.
func (m *Measurer) timeForTail(d time.Duration, rate units.Rate) time.Duration {
	const beyond = 3 // assumed
	requests := int(beyond / m.SLO.AllowedBad())
	return max(timeAtRate(d, rate), rate.Time(requests).Round(Interval))
}

// timeForReadings lengthens a trial whose CPU matters until it is sure to hold two readings.
func (m *Measurer) timeForReadings(d time.Duration) time.Duration {
	twoReadings := 5 * m.SampleInterval / 2 // derived: two intervals, and half of one to spare
	return max(d, twoReadings.Round(Interval))
}

// hopeless ends a trial once much of all that was planned is bad, to spare the wait and the service.
func (m *Measurer) hopeless(plan Plan) func([]loadgen.Window) bool {
	// Both are assumed. The second matters only under an SLO that allows many bad requests.
	const (
		badShare   = 0.25
		allowances = 2
	)
	most := plan.Rate.Count(plan.Duration) * max(badShare, allowances*float64(m.SLO.AllowedBad()))
	return func(settled []loadgen.Window) bool {
		var bad int
		for _, w := range settled {
			bad += w.Bad()
		}
		return float64(bad) > most
	}
}

// farFromCapacity ends a trial that is hopeless, or that has been easy for half of its time.
func (m *Measurer) farFromCapacity(plan Plan) func([]loadgen.Window) bool {
	easyLatency := m.SLO.Latency.Duration() / 5 // assumed
	hopeless := m.hopeless(plan)
	return func(settled []loadgen.Window) bool {
		w := loadgen.Merge(settled)
		easy := w.Length >= plan.Duration/2 && w.Bad() == 0 && w.Latency(m.SLO.Quantile()) < easyLatency
		return easy || hopeless(settled)
	}
}
