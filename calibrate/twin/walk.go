package twin

import (
	"math"
	"math/rand/v2"
)

// walk is the random walk of a replica's backlog over one slice. Its amounts are in requests.
type walk struct {
	// speed is a share of a warm replica's, serviceRate is what that makes a second, and
	// servable what it makes in the slice.
	speed, serviceRate, servable float64
	// Behind a backlog of over lateAt a request is late, and behind one of over timeoutAt it fails.
	// room is the most that the backlog can grow to.
	lateAt, timeoutAt, room float64
	// drift and variance are those of the change in the backlog, and ownDeviation is the
	// part of its chance that the other replicas do not share.
	drift, variance, ownDeviation float64
	// thrash is the queue's, and tailWait its steady state's.
	thrash, tailWait float64
}

// aim sets the walk up for a slice, at some progress along a replica's start.
func (w *walk) aim(t *Twin, s *slice, progress float64) {
	q := &t.queue
	w.speed = t.start.speed(progress, s.seconds)
	w.serviceRate = w.speed * s.saturation
	w.servable = w.serviceRate * s.seconds
	w.lateAt = q.allowedWait * t.start.speed(progress, q.allowedWait) * s.saturation
	w.timeoutAt = q.timeout * t.start.speed(progress, q.timeout) * s.saturation
	w.room = q.room
	if w.room == 0 {
		w.room = w.timeoutAt
	}
	state := q.at(s.arrivalRate / w.serviceRate)
	w.thrash = q.thrash
	w.tailWait = state.tailWait

	// Chance in the fleet's arrivals is shared by all, and the rest is each replica's own.
	expected := s.arrivalRate * s.seconds
	w.variance = state.variance * w.lateAt * expected
	sharedVariance := min(w.variance, expected/s.replicas)
	w.ownDeviation = math.Sqrt(w.variance - sharedVariance)
	w.drift = expected - w.servable
	if sharedVariance > 0 {
		w.drift += (s.arrived - expected) * math.Sqrt(sharedVariance*s.replicas/expected)
	}
}

// distress is none until requests are late behind a backlog, and 1 once they time out.
func (w *walk) distress(backlog float64) float64 {
	return min(1, (backlog-w.lateAt)/(w.timeoutAt-w.lateAt))
}

// move is where a slice leaves one replica's backlog.
type move struct {
	backlog float64
	// overflow found no room.
	overflow float64
	// idle and wasted are what it could have served, but for an empty queue and for thrashing.
	idle, wasted float64
}

// draw moves a backlog on. The lowest point of its path is drawn too, so that
// the floor at zero is exact for a slice of any length.
func (w *walk) draw(before float64, rng *rand.Rand) move {
	var wasted float64
	if w.thrash != 0 && before > w.lateAt {
		slowdown := w.thrash * w.distress(before)
		wasted = w.servable * slowdown
	}
	change := w.drift + wasted + w.ownDeviation*rng.NormFloat64()
	deepestFall := (math.Sqrt(change*change+2*w.variance*rng.ExpFloat64()) - change) / 2
	idle := max(0, deepestFall-before)
	unbounded := before + change + idle
	// A stall can leave more than there is room for, which then has to be worked off.
	after := min(unbounded, max(w.room, before-w.servable))
	return move{backlog: after, overflow: unbounded - after, idle: idle, wasted: wasted}
}

// serveByWalk moves the backlog of each replica that is followed, and counts what becomes of its requests.
func (c *cohort) serveByWalk(t *Twin, s *slice, rng *rand.Rand, sum *tally) {
	var w walk
	w.aim(t, s, c.progress)
	followed := float64(len(c.backlogs))
	standsFor := float64(c.count) / followed
	// What is finished now arrived as long ago as it took the backlog to come in.
	staleAt := max(s.arrivalRate, w.serviceRate) * t.queue.timeout
	stalled := min(c.stalled, w.servable)
	c.stalled -= stalled
	c.distress = 0

	var busySeconds float64
	for i, before := range c.backlogs {
		m := w.draw(before, rng)
		c.backlogs[i] = m.backlog

		turnedAway := min(s.arrived, m.overflow)
		sum.failed += standsFor * turnedAway
		if t.queue.sheds {
			sum.refused += standsFor * turnedAway
		}
		sum.admit(standsFor*(s.arrived-turnedAway), m.backlog, &w)

		completed := standsFor * (w.servable - m.idle - stalled - m.wasted)
		queued := max(0, m.backlog-c.stalled)
		sum.completed += completed
		if queued <= staleAt {
			sum.served += completed
		}
		if m.backlog > w.lateAt {
			sum.inFlight += standsFor * min(queued, s.arrivalRate*t.queue.timeout) * s.seconds
			c.distress += w.distress(m.backlog) / followed
		}

		done := (w.servable - m.idle) / w.speed / followed
		c.work.done += done
		c.work.expected += done
		busySeconds += done / s.saturation
	}
	c.progress += t.start.advance(s.seconds, max(0, busySeconds))
	sum.tailWait = max(sum.tailWait, min(1, w.tailWait))
}

// admit counts requests that join a queue behind a backlog.
func (sum *tally) admit(requests, backlog float64, w *walk) {
	switch {
	case backlog > w.timeoutAt:
		sum.failed += requests
	case backlog > w.lateAt:
		sum.late += requests
		sum.lateSeconds += requests * backlog / w.serviceRate
	}
}
