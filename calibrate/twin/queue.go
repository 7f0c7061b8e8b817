package twin

import (
	"math"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// A replica's backlog is a random walk that stops at zero: it drifts by arrivals
// less saturation, and a request is late when it finds more ahead of it than can be
// served in time. At a steady utilization ρ, such a backlog is exponential, and the
// late share is
//
//	exp(−1/x),  x = (h(ρ)/h(capacity))^k / ln(1/allowed),  h = ρ/(1−ρ)
//
// where x is the mean wait as a share of the wait allowed. So the size of the walk's
// steps is set by the measured capacity, and below it by the steepness k of the measured
// latency curve. Above it they grow no more, which is exact for one server with
// exponential service.

// queue is one warm replica.
type queue struct {
	saturation float64 // requests a second
	// idleLatency is that with no queue, and allowedWait the rest of the SLO's. In seconds.
	idleLatency, allowedWait, timeout float64
	// room is the most requests that a replica holds, or zero if it drops them when
	// they time out. One that sheds rejects those beyond it.
	room  float64
	sheds bool
	// thrash is the share of its speed that it loses with a queue as long as the timeout.
	thrash float64
	// baseline is the shares that are bad at any load.
	baseline shares

	// steady holds the queue at even steps of utilization from 0 to 1.
	steady [steadyStates]steadyState
	// calmUpTo is the utilization up to which a backlog is too rare or too brief to be followed.
	calmUpTo float64
}

const (
	// steadyStates is assumed to be fine enough, at 0.2% of saturation apart.
	steadyStates = 512
	// highestUtilization is a limit, since there is no steady state at 1.
	highestUtilization = 0.9999
)

type shares struct{ late, failed float64 }

type steadyState struct {
	shares
	// tailWait is the wait at the SLO's percentile, as a share of the wait allowed.
	tailWait float64
	// variance is the backlog's, for each arrival and each request that may be ahead of a good one.
	variance float64
}

func (q *queue) at(utilization float64) *steadyState {
	const last = steadyStates - 1
	return &q.steady[min(last, int(min(utilization, 1)*last+0.5))]
}

// utilizationOf is that of one of the steady states.
func utilizationOf(state int) float64 {
	return min(float64(state)/(steadyStates-1), highestUtilization)
}

// meanLength is h: the mean number of requests at one server with exponential service.
func meanLength(utilization float64) float64 { return utilization / (1 - utilization) }

// fillWaiting works out the steady states of a queue in which a share of requests is late at
// the utilization of capacity.
func (q *queue) fillWaiting(atCapacity, steepness, allowed float64) {
	const (
		// A backlog is assumed not to need following if it makes under a tenth of the allowed
		// share late, or is over within some seconds.
		rarer = 10
		brief = 0.05
		// leastLength is a limit that keeps an empty queue's figures finite.
		leastLength = 1e-3
	)
	// An exponential wait has its percentile at this many times its mean.
	tailFactor := -math.Log(allowed)
	for i := range q.steady {
		utilization := utilizationOf(i)
		relativeLength := meanLength(utilization) / meanLength(atCapacity)
		belowCapacity := math.Pow(min(1, max(relativeLength, leastLength)), steepness-1)
		// variability is that of the walk's steps, beside theirs at capacity.
		variability := belowCapacity * min(1, atCapacity/utilization)
		meanWait := relativeLength * variability / tailFactor
		late := math.Exp(-1 / meanWait)
		q.steady[i] = steadyState{
			shares:   shares{late: late},
			tailWait: meanWait * tailFactor,
			variance: 2 * variability / meanLength(atCapacity) / tailFactor,
		}
		relaxationTime := 2 * meanWait * q.allowedWait / (1 - utilization)
		if late < allowed/rarer || relaxationTime < brief && utilization < atCapacity {
			q.calmUpTo = utilization
		}
	}
}

// fillShedding works out those of a queue too short to be late in. It loses requests as an
// M/M/1/K queue does, with the K that loses the allowed share at the utilization of capacity.
func (q *queue) fillShedding(atCapacity, allowed float64) {
	k := max(1, math.Log(allowed/(1-atCapacity+atCapacity*allowed))/math.Log(atCapacity))
	for i := range q.steady {
		utilization := utilizationOf(i)
		toTheK := math.Pow(utilization, k)
		blocking := (1 - utilization) * toTheK / (1 - utilization*toTheK)
		q.steady[i] = steadyState{
			shares:   shares{failed: blocking},
			tailWait: utilization * q.room / q.saturation / q.allowedWait,
		}
	}
	q.calmUpTo = math.Inf(1)
}

// fillRecorded is for a replica whose queue was never seen. Its requests are good up to a rate, and all late above it.
func (q *queue) fillRecorded(p model.Profile, held units.Rate) {
	for i := range q.steady {
		rate := units.Rate(utilizationOf(i) * q.saturation)
		q.steady[i] = steadyState{tailWait: max(0, float64(p.LatencyAt(rate))-q.idleLatency) / q.allowedWait}
		if rate > held {
			q.steady[i] = steadyState{shares: shares{late: 1}, tailWait: 1}
		}
	}
	q.calmUpTo = 1
}
