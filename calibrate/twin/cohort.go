package twin

import (
	"math/rand/v2"
	"slices"
	"time"
)

// cohort is replicas that were ordered together, or have since grown alike.
type cohort struct {
	count           int
	launched, ready time.Duration
	// clients counts those that are connected to it, where they keep their connections.
	clients int
	// serving is set once it has had traffic.
	serving bool
	// backlogs follows a few of the replicas, each of which stands for a share of the
	// rest. It is empty while they are calm.
	backlogs []float64
	// stalled is the part of each backlog that is the stall of a new replica, or of a pause.
	stalled float64
	// progress is how far along its start it is, in seconds.
	progress float64
	// checks has the health of each replica that is followed. unreadySince is when they failed their
	// readiness check, and zero unless they are failing it.
	checks       []checked
	unreadySince time.Duration
	restarts     int

	// work is a replica's in this step, and earlier that in the two before it.
	work    work
	earlier [2]work
	// distress is how near its requests are to timing out, from 0 to 1.
	distress float64
}

// work is what a replica did, what it would have but for chance, and in what time.
type work struct{ done, expected, seconds float64 }

func (c *cohort) readyAt(t time.Duration) bool { return c.ready <= t && c.unreadySince == 0 }

// begin starts a step.
func (c *cohort) begin(length time.Duration) {
	c.earlier = [2]work{c.work, c.earlier[0]}
	c.work = work{seconds: length.Seconds()}
}

// sampledWork is that between two samples of usage: the newest, which is some part of a
// step old, and the oldest of the last two and a half steps.
func (c *cohort) sampledWork(age float64) (sum work) {
	weights := [3]float64{1 - age, age}
	if age < 0.5 {
		weights = [3]float64{1 - age, 1, age}
	}
	for i, w := range [3]work{c.work, c.earlier[0], c.earlier[1]} {
		sum.done += weights[i] * w.done
		sum.expected += weights[i] * w.expected
		sum.seconds += weights[i] * w.seconds
	}
	return sum
}

// mostFollowed is a limit that keeps the cost of a fleet from growing with its size.
const mostFollowed = 8

// slice is one replica's part of the load over a part of a step.
type slice struct {
	seconds float64
	// arrivalRate is the noiseless one, and arrived the mean over the fleet of what came.
	arrivalRate, arrived float64
	// replicas is those that are ready, and saturation a warm one's among that many.
	replicas, saturation float64
	// followed is the most replicas of a cohort to follow.
	followed int
	// paused is the seconds for which a dependency will yet stand still.
	paused float64
}

// tally is what became of the requests of a step.
type tally struct {
	// Of those that failed, refused did so at once, and unrouted had no replica to go to.
	late, failed, refused, unrouted float64
	// completed is those that were served, and those that were done after they had timed out.
	served, completed float64
	// inFlight is in request-seconds.
	inFlight float64
	// tailWait is the worst steady state's, and lateSeconds the sum of the waits of the late.
	tailWait, lateSeconds float64
}

// calm reports whether a steady state says enough of the cohort at a utilization.
func (c *cohort) calm(t *Twin, utilization, saturation float64) bool {
	// A backlog is assumed not to matter once it is under half of what makes a request late.
	return c.serving && c.stalled == 0 && c.unreadySince == 0 &&
		utilization <= t.queue.calmUpTo && c.nearlyWarm(t, utilization) &&
		(len(c.backlogs) == 0 || slices.Max(c.backlogs) < t.queue.allowedWait*saturation/2)
}

// nearlyWarm reports whether what is left of its start cannot build a queue at a utilization.
func (c *cohort) nearlyWarm(t *Twin, utilization float64) bool {
	if c.progress >= t.start.length() {
		return true
	}
	return t.start.byRequests && c.progress >= t.start.stall &&
		utilization <= t.queue.calmUpTo*t.start.speed(c.progress, 1)
}

// follow starts to follow some of the replicas if none is followed, and adds to the backlog of each.
func (c *cohort) follow(added float64, most int) {
	if len(c.backlogs) == 0 {
		c.backlogs = append(c.backlogs, make([]float64, min(c.count, most))...)
		c.checks = append(c.checks[:0], make([]checked, len(c.backlogs))...)
	}
	for i := range c.backlogs {
		c.backlogs[i] += added
	}
}

// stall has each replica stand still for as long as this many requests would take.
func (c *cohort) stall(requests float64, followed int) {
	c.stalled += requests
	c.follow(requests, followed)
}

// serve takes a slice of the load.
func (c *cohort) serve(t *Twin, s *slice, rng *rand.Rand, sum *tally) {
	if !c.serving {
		c.serving = true
		c.stall((t.start.stall+s.paused)*s.saturation, s.followed)
	}
	if t.signals.concurrency != nil && s.arrivalRate > 0 {
		sum.inFlight += float64(c.count) * t.signals.concurrency.at(s.arrivalRate) * s.arrived / s.arrivalRate
	}
	utilization := s.arrivalRate / s.saturation
	if c.calm(t, utilization, s.saturation) {
		c.serveInSteadyState(t, s, utilization, sum)
	} else {
		c.follow(0, s.followed)
		c.serveByWalk(t, s, rng, sum)
	}
}

// serveInSteadyState looks up what becomes of the requests, and draws nothing.
func (c *cohort) serveInSteadyState(t *Twin, s *slice, utilization float64, sum *tally) {
	speed := 1.0
	if c.progress < t.start.length() {
		speed = t.start.speed(c.progress, s.seconds)
		utilization /= speed
		c.progress += t.start.advance(s.seconds, utilization*s.seconds)
	}
	c.backlogs = c.backlogs[:0]
	c.distress = 0

	state := t.queue.at(utilization)
	// One that sheds is calm even beyond saturation, where it refuses all of the excess.
	refusedShare := max(state.failed, 1-1/max(1, utilization))
	servedShare := 1 - refusedShare
	arrived := s.arrived * float64(c.count)
	sum.late += state.late * arrived
	sum.failed += refusedShare * arrived
	sum.refused += refusedShare * arrived
	sum.completed += servedShare * arrived
	sum.served += servedShare * arrived
	sum.tailWait = max(sum.tailWait, state.tailWait)
	c.work.done += servedShare * s.arrived / speed
	c.work.expected += servedShare * s.arrivalRate * s.seconds / speed
}
