package twin

import (
	"math"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// A replica's backlog is a random walk that stops at zero: it drifts by arrivals
// less saturation, and a request is late when it finds more ahead of it than can be
// served in time. At a steady load ρ, as a share of saturation, such a backlog is
// exponential, and the late share is
//
//	exp(−1/x),  x = (h(ρ)/h(capacity))^k / ln(1/allowed),  h = ρ/(1−ρ)
//
// So the size of the walk's steps is set by the measured capacity, and below it by
// the steepness k of the measured latency curve. Above it they grow no more, which
// is exact for one server with exponential service.

// queue is one warm replica.
type queue struct {
	saturation float64 // requests a second
	// idle is the latency with no queue, and patience the rest of the SLO's. In seconds.
	idle, patience, timeout float64
	// room is the most requests that a replica holds, or zero if it drops them when
	// they time out. One that sheds rejects those beyond it.
	room  float64
	sheds bool
	// thrash is the share of its speed that it loses with a queue as long as the timeout.
	thrash float64
	// stray is the shares that are bad at any load.
	stray shares

	// steady holds the queue at even steps of ρ from 0 to 1.
	steady [512]steady
	// calm is the ρ up to which a backlog is too rare or too brief to be followed.
	calm float64
}

type shares struct{ late, failed float64 }

type steady struct {
	shares
	// wait is at the SLO's percentile, as a share of patience.
	wait float64
	// spread is the backlog's variance for each arrival and each request that may be ahead of a good one.
	spread float64
}

func (q *queue) at(load float64) *steady {
	const last = len(queue{}.steady) - 1
	return &q.steady[min(last, int(min(load, 1)*float64(last)+0.5))]
}

// slowdown is the share of its speed that a backlog costs: none until requests are late, and all
// of thrash once they time out.
func (q *queue) slowdown(backlog, late, lost float64) float64 {
	if q.thrash == 0 || backlog <= late {
		return 0
	}
	return q.thrash * min(1, (backlog-late)/(lost-late))
}

// listenBacklog is how many connections Linux lets wait.
const listenBacklog = 4096

// saturation is that of one server with exponential service where it is unknown,
// and never far above capacity then. A queue lets a worker run flat out.
func saturation(p model.Profile, slo model.SLO) units.Rate {
	capacity, known := p.Capacity.RPS, p.Saturation
	if known == 0 && p.Scaling != nil {
		known = p.Scaling.Fleets[0].Saturation / units.Rate(p.Scaling.Fleets[0].Replicas)
	}
	if known > 0 || slo.Queue {
		return max(known, 1.002*capacity)
	}
	return capacity + min(max(units.Rate(-math.Log(float64(slo.AllowedBad()))/float64(slo.Latency)), capacity/500), capacity/4)
}

func newQueue(p model.Profile, slo model.SLO, timeout time.Duration) queue {
	q := queue{saturation: float64(saturation(p, slo)), timeout: timeout.Seconds(), stray: strays(p, slo), idle: idleLatency(p, slo)}
	q.patience = float64(slo.Latency) - q.idle
	q.room = max(listenBacklog, q.timeout*q.saturation)
	switch o := p.Overload; {
	case o == nil:
	case o.Rejected > 0.25:
		q.room, q.sheds = max(1, o.Signals[model.Concurrency]), true
	case o.Recovery > 0 && float64(o.Duration) >= 1.9*q.timeout && float64(o.Recovery) < 1.5*q.timeout:
		q.room = 0
	}
	if o := p.Overload; o != nil && o.Speed > 0 {
		q.thrash = float64(1 - o.Speed)
	}
	if full := float64(p.Capacity.RPS) / q.saturation; q.sheds && q.room < q.patience*q.saturation {
		q.shedding(full, max(1e-4, float64(slo.Errors)-q.stray.failed))
	} else {
		q.waiting(full, q.steepness(p), float64(slo.AllowedBad())-q.stray.late-q.stray.failed)
	}
	return q
}

func crowding(load float64) float64 { return load / (1 - load) }

// waiting fills in a queue in which a share of requests is late at a full load.
func (q *queue) waiting(full, steepness, allowed float64) {
	const brief = 0.05 // seconds
	rarity := -math.Log(allowed)
	for i := range q.steady {
		load := min(float64(i)/float64(len(q.steady)-1), 0.9999)
		crowded := crowding(load) / crowding(full)
		steeper := math.Pow(min(1, max(crowded, 1e-3)), steepness-1) * min(1, full/load)
		x := crowded * steeper / rarity
		q.steady[i] = steady{shares{late: math.Exp(-1 / x)}, x * rarity, 2 * steeper / crowding(full) / rarity}
		if lasts := 2 * x * q.patience / (1 - load); q.steady[i].late < allowed/10 || lasts < brief && load < full {
			q.calm = load
		}
	}
}

// shedding fills in a queue too short to be late in. It loses requests as an
// M/M/1/K queue does, with the K that loses the allowed share at a full load.
func (q *queue) shedding(full, allowed float64) {
	size := max(1, math.Log(allowed/(1-full+full*allowed))/math.Log(full))
	for i := range q.steady {
		load := min(float64(i)/float64(len(q.steady)-1), 0.9999)
		top := math.Pow(load, size)
		q.steady[i] = steady{shares: shares{failed: (1 - load) * top / (1 - load*top)}, wait: load * q.room / q.saturation / q.patience}
	}
	q.calm = math.Inf(1)
}

// steepness fits k to the trials below capacity, weighing each by its requests.
func (q *queue) steepness(p model.Profile) float64 {
	xx, xy := 50.0, 50.0 // a little weight for 1
	for _, point := range p.Curve {
		if point.Latency > 0 && point.Rate < p.Capacity.RPS && point.Rate > p.Capacity.RPS/2 {
			x := math.Log(crowding(float64(point.Rate)/q.saturation) / crowding(float64(p.Capacity.RPS)/q.saturation))
			y := math.Log(max(0.02, (float64(point.Latency)-q.idle)/q.patience))
			xx, xy = xx+float64(point.Requests)*x*x, xy+float64(point.Requests)*x*y
		}
	}
	return min(max(xy/xx, 0.5), 3)
}

func idleLatency(p model.Profile, slo model.SLO) (idle float64) {
	for _, point := range p.Curve {
		if latency := 0.9 * float64(min(point.Latency, slo.Latency)); latency > 0 && (idle == 0 || latency < idle) {
			idle = latency
		}
	}
	return idle
}

// strays pools the trials that were too light to queue. Failures are rarer, so for
// those it takes all up to capacity. One bad request shows nothing.
func strays(p model.Profile, slo model.SLO) shares {
	var late, light, failed, all float64
	for _, point := range p.Curve {
		if n := float64(point.Requests); point.Bad != nil && point.Failed != nil && point.Rate <= 1.05*p.Capacity.Low {
			failed, all = failed+n*float64(*point.Failed), all+n
			if point.Rate < 0.4*p.Capacity.RPS {
				late, light = late+n*float64(*point.Bad-*point.Failed), light+n
			}
		}
	}
	allowed := float64(slo.AllowedBad())
	return shares{
		late:   min(max(0, late-1)/max(1, light), 0.6*allowed),
		failed: min(max(0, failed-1)/max(1, all), 0.8*float64(slo.Errors), 0.2*allowed),
	}
}
