package twin

import (
	"math"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// leastSaturation is a multiple of capacity. It is assumed, so that a queue at capacity has a steady state.
const leastSaturation = 1.002

// likelySaturation is one replica's, as the profile has it or else by a guess.
func (t *Twin) likelySaturation() units.Rate {
	p := &t.profile
	known := p.Saturation
	if known == 0 && p.Scaling != nil {
		smallest := p.Scaling.Fleets[0]
		known = smallest.Saturation / units.Rate(smallest.Replicas)
	}
	if known > 0 {
		return max(known, leastSaturation*p.Capacity.RPS)
	}
	return t.variant.guessSaturation(p.Capacity.RPS, t.spec.SLO)
}

// listenBacklog is how many connections Linux lets wait: the documented default of somaxconn.
const listenBacklog = 4096

// newQueue fits a queue to the trials of a profile.
func newQueue(p model.Profile, slo model.SLO, saturation units.Rate, timeout time.Duration) queue {
	q := queue{
		saturation:  float64(saturation),
		timeout:     timeout.Seconds(),
		baseline:    fitBaseline(p, slo),
		idleLatency: fitIdleLatency(p, slo),
	}
	q.allowedWait = float64(slo.Latency) - q.idleLatency
	q.room = max(listenBacklog, q.timeout*q.saturation)
	if p.Overload != nil {
		q.fitOverload(p.Overload)
	}
	atCapacity := float64(p.Capacity.RPS) / q.saturation
	if q.sheds && q.room < q.allowedWait*q.saturation {
		const leastAllowed = 1e-4 // a limit, since only an endless queue loses nothing
		q.fillShedding(atCapacity, max(leastAllowed, float64(slo.Errors)-q.baseline.failed))
	} else {
		q.fillWaiting(atCapacity, q.fitSteepness(p), float64(slo.AllowedBad())-q.baseline.late-q.baseline.failed)
	}
	return q
}

// fitOverload reads from the overload trial what a replica does with more than it can serve.
func (q *queue) fitOverload(o *model.Stress) {
	// These are assumed. One that rejected over a share of its requests sheds load. One that was
	// overloaded for about two timeouts, and recovered in well under that, drops what has timed out.
	const (
		sheddingShare = 0.25
		longTrial     = 1.9 // timeouts
		quickRecovery = 1.5 // timeouts
	)
	recoveredQuickly := o.Recovery > 0 && float64(o.Recovery) < quickRecovery*q.timeout
	switch {
	case o.Rejected > sheddingShare:
		q.sheds = true
		q.room = max(1, o.Signals[model.Concurrency])
	case recoveredQuickly && float64(o.Duration) >= longTrial*q.timeout:
		q.room = 0
	}
	if o.Speed > 0 {
		q.thrash = float64(1 - o.Speed)
	}
}

// fitSteepness finds k by least squares on the logarithms of the trials from half of capacity
// up to it, weighing each by its requests.
func (q *queue) fitSteepness(p model.Profile) float64 {
	// These are assumed.
	const (
		// priorWeight goes to a k of 1, which is that of exponential service.
		priorWeight = 50.0
		// leastWait is the share of the wait allowed below which a latency says nothing more.
		leastWait          = 0.02
		flattest, steepest = 0.5, 3
	)
	capacity := p.Capacity.RPS
	lengthAtCapacity := meanLength(float64(capacity) / q.saturation)
	sumXX, sumXY := priorWeight, priorWeight
	for _, point := range p.Curve {
		if point.Latency > 0 && point.Rate < capacity && point.Rate > capacity/2 {
			x := math.Log(meanLength(float64(point.Rate)/q.saturation) / lengthAtCapacity)
			y := math.Log(max(leastWait, (float64(point.Latency)-q.idleLatency)/q.allowedWait))
			sumXX += float64(point.Requests) * x * x
			sumXY += float64(point.Requests) * x * y
		}
	}
	return min(max(sumXY/sumXX, flattest), steepest)
}

// fitIdleLatency is a little under the lowest latency of any trial.
func fitIdleLatency(p model.Profile, slo model.SLO) (lowest float64) {
	const notWaiting = 0.9 // the assumed share of a light trial's latency
	for _, point := range p.Curve {
		latency := notWaiting * float64(min(point.Latency, slo.Latency))
		if latency > 0 && (lowest == 0 || latency < lowest) {
			lowest = latency
		}
	}
	return lowest
}

// fitBaseline pools the trials that were too light to queue. Failures are rarer, so for
// those it takes all up to capacity. One bad request shows nothing.
func fitBaseline(p model.Profile, slo model.SLO) shares {
	// These are assumed.
	const (
		// The trials that count are those up to these shares of capacity.
		light, nearCapacity = 0.4, 1.05
		// The baseline takes at most these parts of the bad share allowed, and of the errors
		// allowed, so that some is left for queueing.
		mostLate, mostFailed = 0.6, 0.2
		mostOfErrors         = 0.8
	)
	var late, lightRequests, failed, allRequests float64
	for _, point := range p.Curve {
		if point.Bad == nil || point.Failed == nil || point.Rate > nearCapacity*p.Capacity.Low {
			continue
		}
		n := float64(point.Requests)
		failed += n * float64(*point.Failed)
		allRequests += n
		if point.Rate < light*p.Capacity.RPS {
			late += n * float64(*point.Bad-*point.Failed)
			lightRequests += n
		}
	}
	allowed := float64(slo.AllowedBad())
	return shares{
		late:   min(max(0, late-1)/max(1, lightRequests), mostLate*allowed),
		failed: min(max(0, failed-1)/max(1, allRequests), mostOfErrors*float64(slo.Errors), mostFailed*allowed),
	}
}
