package twin

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// cohort is replicas that were ordered together, or have since grown alike.
type cohort struct {
	count           int
	launched, ready time.Duration
	// serving is set once it has had traffic.
	serving bool
	// backlogs follows a few of the replicas, each of which stands for a share of the
	// rest. It is empty while they are calm.
	backlogs []float64
	// stalled is the part of each backlog that is the stall of a new replica, or of a pause.
	stalled float64
	// progress is how far along its start it is, in seconds.
	progress float64
	// checks has the health of each replica that is followed. unready is when they failed their
	// readiness check, and zero unless they are failing it.
	checks   []checked
	unready  time.Duration
	restarts int

	// work is a replica's in this step, and earlier that in the two before it.
	work
	earlier [2]work
	// distress is how near its requests are to timing out.
	distress float64
}

// work is what a replica did, what it would have but for chance, and in what time.
type work struct{ worked, usual, seconds float64 }

// begin starts a step.
func (c *cohort) begin(length time.Duration) {
	c.work, c.earlier = work{seconds: length.Seconds()}, [2]work{c.work, c.earlier[0]}
}

// over is the work between two samples of usage: the newest, which is some part of a
// step old, and the oldest of the last two and a half steps.
func (c *cohort) over(age float64) (sum work) {
	weights := [3]float64{1 - age, age}
	if age < 0.5 {
		weights = [3]float64{1 - age, 1, age}
	}
	for i, w := range [3]work{c.work, c.earlier[0], c.earlier[1]} {
		sum = work{sum.worked + weights[i]*w.worked, sum.usual + weights[i]*w.usual, sum.seconds + weights[i]*w.seconds}
	}
	return sum
}

// mostFollowed keeps the cost of a fleet from growing with its size.
const mostFollowed = 8

// share is one replica's part of a slice of time.
type share struct {
	seconds float64
	// rate is the noiseless one, and arrived the mean over the fleet of what came.
	rate, arrived float64
	// fleet is the ready replicas, and saturation a warm one's among that many.
	fleet, saturation float64
	// followed is the most replicas of a cohort to follow.
	followed int
	// paused is the seconds for which a dependency will yet stand still.
	paused float64
}

// tally is what became of the requests of a step.
type tally struct {
	shares
	// worked includes what was done too late, and unrouted had no replica to go to.
	served, refused, worked, unrouted float64
	// inFlight is in request-seconds. wait is the latency at the SLO's percentile but
	// for backlogs, and waited the sum of the waits of the late.
	inFlight, wait, waited float64
}

// calm reports whether a steady state says enough of the cohort under a load.
func (c *cohort) calm(t *Twin, load, saturation float64) bool {
	return c.serving && c.stalled == 0 && c.unready == 0 && load <= t.queue.calm && c.nearlyWarm(t, load) &&
		(len(c.backlogs) == 0 || slices.Max(c.backlogs) < t.queue.patience*saturation/2)
}

// nearlyWarm reports whether what is left of its start cannot build a queue under a load.
func (c *cohort) nearlyWarm(t *Twin, load float64) bool {
	if c.progress >= t.start.length() {
		return true
	}
	return t.start.byRequests && c.progress >= t.start.stall && load <= t.queue.calm*t.start.speed(c.progress, 1)
}

func (c *cohort) follow(backlog float64, most int) {
	if len(c.backlogs) == 0 {
		c.backlogs = append(c.backlogs, make([]float64, min(c.count, most))...)
		c.checks = append(c.checks[:0], make([]checked, len(c.backlogs))...)
	}
	for i := range c.backlogs {
		c.backlogs[i] += backlog
	}
}

// stall has each replica stand still for as long as this many requests would take.
func (c *cohort) stall(requests float64, followed int) {
	c.stalled += requests
	c.follow(requests, followed)
}

// serve takes a slice of the load.
func (c *cohort) serve(t *Twin, s share, rng *rand.Rand, sum *tally) {
	if !c.serving {
		c.serving = true
		c.stall((t.start.stall+s.paused)*s.saturation, s.followed)
	}
	if t.signals.concurrency != nil && s.rate > 0 {
		sum.inFlight += float64(c.count) * t.signals.concurrency.at(s.rate) * s.arrived / s.rate
	}
	if load := s.rate / s.saturation; c.calm(t, load, s.saturation) {
		speed := 1.0
		if c.progress < t.start.length() {
			speed = t.start.speed(c.progress, s.seconds)
			load /= speed
			c.progress += t.start.advance(s.seconds, load*s.seconds)
		}
		c.backlogs, c.distress = c.backlogs[:0], 0
		state, arrived := t.queue.at(load), s.arrived*float64(c.count)
		failed := max(state.failed, 1-1/max(1, load))
		sum.late, sum.failed, sum.refused = sum.late+state.late*arrived, sum.failed+failed*arrived, sum.refused+failed*arrived
		sum.worked += (1 - failed) * arrived
		sum.served, sum.wait = sum.served+(1-failed)*arrived, max(sum.wait, state.wait)
		c.worked, c.usual = c.worked+(1-failed)*s.arrived/speed, c.usual+(1-failed)*s.rate*s.seconds/speed
		return
	}
	c.follow(0, s.followed)
	c.walk(t, s, rng, sum)
}

// walk moves each backlog on. The lowest point of its path is drawn too, so that
// the floor at zero is exact for a slice of any length.
func (c *cohort) walk(t *Twin, s share, rng *rand.Rand, sum *tally) {
	q, speed := &t.queue, t.start.speed(c.progress, s.seconds)
	saturation := speed * s.saturation
	state := q.at(s.rate / saturation)
	// late and lost are what a replica gets through in the time that a request has.
	late := q.patience * t.start.speed(c.progress, q.patience) * s.saturation
	lost := q.timeout * t.start.speed(c.progress, q.timeout) * s.saturation
	able := saturation * s.seconds
	var busy float64
	room := q.room
	if room == 0 {
		room = lost
	}
	// Chance in the fleet's arrivals is shared by all, and the rest is each replica's own.
	expected := s.rate * s.seconds
	variance := state.spread * late * expected
	common := min(variance, expected/s.fleet)
	drift, own := expected-able, math.Sqrt(variance-common)
	if common > 0 {
		drift += (s.arrived - expected) * math.Sqrt(common*s.fleet/expected)
	}

	weight := float64(c.count) / float64(len(c.backlogs))
	stalled := min(c.stalled, able)
	c.stalled, c.distress = c.stalled-stalled, 0
	for i, before := range c.backlogs {
		wasted := able * q.slowdown(before, late, lost)
		move := drift + wasted + own*rng.NormFloat64()
		idle := max(0, (math.Sqrt(move*move+2*variance*rng.ExpFloat64())-move)/2-before)
		after := min(before+move+idle, max(room, before-able))
		turnedAway := min(s.arrived, before+move+idle-after)
		c.backlogs[i] = after

		admitted, done := weight*(s.arrived-turnedAway), weight*(able-idle-stalled-wasted)
		switch sum.failed += weight * turnedAway; {
		case after > lost:
			sum.failed += admitted
		case after > late:
			sum.late, sum.waited = sum.late+admitted, sum.waited+admitted*after/saturation
		}
		if q.sheds {
			sum.refused += weight * turnedAway
		}
		// What is finished now arrived as long ago as it took the backlog to come in.
		queued := max(0, after-c.stalled)
		if sum.worked += done; queued <= max(s.rate, saturation)*q.timeout {
			sum.served += done
		}
		if after > late {
			sum.inFlight += weight * min(queued, s.rate*q.timeout) * s.seconds
			c.distress += min(1, (after-late)/(lost-late)) / float64(len(c.backlogs))
		}
		worked := (able - idle) / speed / float64(len(c.backlogs))
		c.worked, c.usual = c.worked+worked, c.usual+worked
		busy += worked / s.saturation
	}
	c.progress += t.start.advance(s.seconds, max(0, busy))
	sum.wait = max(sum.wait, min(1, state.wait))
}
