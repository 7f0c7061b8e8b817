package twin

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// requestPlant is a fleet behind a balancer. It implements loop.Plant.
type requestPlant struct {
	fleet
	retries retries
	// inFlightEach is what a replica has in flight, and dropping what those that have just left lose of it.
	inFlightEach, dropping float64
	// dropped is all that scale-ins have lost.
	dropped float64
}

func newRequestPlant(t *Twin, trial Trial) *requestPlant {
	return &requestPlant{
		fleet:   newFleet(t, trial),
		retries: retries{Retry: trial.Retry, budget: loadgen.Budget{Share: trial.Retry.Budget}},
	}
}

// Remove implements loop.Plant. A ready replica loses the share of its requests that it was seen to.
func (p *requestPlant) Remove(replicas int) {
	ready := p.readyAt(p.now)
	p.fleet.Remove(replicas)
	if d := p.profile.Drain; d != nil && d.Lost > 0 {
		gone := ready - p.readyAt(p.now)
		lostShare := min(1, units.Of(d.Lost, d.InFlight))
		lost := float64(gone) * p.inFlightEach * float64(lostShare)
		p.dropping += lost
		p.dropped += lost
	}
}

// InjectFault implements loop.Plant. A pause is work that each replica must get through first.
func (p *requestPlant) InjectFault(fault model.Fault, delay time.Duration) {
	ready := p.readyAt(p.now)
	p.fleet.InjectFault(fault, delay)
	killed := ready - p.readyAt(p.now)
	p.dropping += float64(killed) * p.inFlightEach
	if fault.Kind != model.Pause {
		return
	}
	for _, c := range p.cohorts {
		if c.serving {
			c.stall(float64(fault.For)*p.saturationAmong(ready, 0), p.followed)
		}
	}
}

// Finish implements loop.Plant.
func (p *requestPlant) Finish() loop.History {
	h := p.fleet.Finish()
	h.Dropped = int(p.dropped + 0.5)
	return h
}

// Advance implements loop.Plant.
func (p *requestPlant) Advance(ctx context.Context) (loop.Snapshot, bool) {
	if ctx.Err() != nil || p.outOfPatience() {
		return loop.Snapshot{}, false
	}
	if p.keepsConnections() {
		failOpen := p.readyAt(p.now) == 0 && p.health.failOpen
		p.reconnect(p.now, func(c *cohort) bool { return c.readyAt(p.now) || failOpen && c.unreadySince > 0 })
	}
	length, rate := p.nextStep()
	retried := p.retries.due(p.now + length)
	retryRate := units.Rate(retried / length.Seconds())
	pieces := time.Duration(slicesInAStep)
	if length > step || p.calmFor(length, rate+retryRate) {
		pieces = 1
	}

	p.beginStep(length)
	w := loadgen.Window{Start: p.now, Length: length}
	var sum tally
	for i := range pieces {
		w.Offered += p.offer(p.now+i*length/pieces, length/pieces, rate, retryRate, &sum)
	}
	sum.failed += p.dropping
	sum.refused += p.dropping
	p.dropping = 0
	if p.Retry.Times > 0 {
		w.Retried = p.owed.retried.take(retried, unlimited)
		p.retries.follow(p.now+length, float64(w.Offered), &p.queue, &sum)
	}
	w.Unready = p.unreadyCount()
	p.meter(&w, sum.completed)
	p.book(&w, &sum)

	p.now += length
	if p.now >= p.end {
		return loop.Snapshot{}, false
	}
	p.checkHealth(length)
	p.merge()
	inFlight := w.Concurrency()
	p.inFlightEach = inFlight / float64(max(1, p.readyAt(p.now)))
	return p.observe(&w, controller.Reading{Signal: model.Concurrency, Value: inFlight}), true
}

// nextStep is a stride if all is steady, and otherwise one step. The rate is that in its middle.
func (p *requestPlant) nextStep() (length time.Duration, rate units.Rate) {
	length = min(p.stride, p.timeLeft())
	rate = p.Shape.Rate(p.now + length/2)
	if p.now%p.stride != 0 || p.stride > step && !p.steadyFor(length, rate) {
		length = min(step-p.now%step, p.end-p.now)
		rate = p.Shape.Rate(p.now + length/2)
	}
	return length, rate
}

// steadyFor reports whether one rate and one steady state can stand for a stride.
func (p *requestPlant) steadyFor(length time.Duration, rate units.Rate) bool {
	highest := p.Shape.Highest(p.now, p.now+length)
	return highest <= steadyRise*rate && p.retries.few(rate) && p.calmFor(length, highest)
}

// calmFor reports whether no backlog needs following for a time.
func (p *requestPlant) calmFor(length time.Duration, rate units.Rate) bool {
	ready := p.readyAt(p.now)
	if ready == 0 {
		return rate == 0 && len(p.cohorts) == 0
	}
	saturation := p.saturationAmong(ready, float64(rate))
	for _, c := range p.cohorts {
		utilization := float64(rate) * p.shareOf(c, ready) / saturation
		if c.ready < p.now+length && !c.calm(p.Twin, utilization, saturation) {
			return false
		}
	}
	return true
}

// offer balances a slice of the load and of its retries, and returns how many requests the first was.
func (p *requestPlant) offer(at, length time.Duration, rate, retryRate units.Rate, sum *tally) int {
	offered := p.arrivals(rate.Count(length))
	arrived := float64(offered) + retryRate.Count(length)
	arrivalRate := float64(rate + retryRate)
	middle := at + length/2
	ready := p.readyAt(middle)
	failOpen := ready == 0 && p.health.failOpen
	if failOpen {
		ready = p.unreadyCount()
	}
	s := slice{
		seconds:    length.Seconds(),
		replicas:   float64(max(1, ready)),
		saturation: p.saturationAmong(ready, arrivalRate),
		followed:   p.followed,
		paused:     p.pausedFor(at).Seconds(),
	}
	for _, c := range p.cohorts {
		if c.unreadySince > 0 && !failOpen { // it gets nothing, and works off what it has
			c.serve(p.Twin, &s, p.rng, sum)
		}
	}
	if ready == 0 {
		sum.failed += arrived
		if p.traits.Holds {
			sum.inFlight += p.hold(at, offered) * s.seconds
		} else {
			sum.unrouted += arrived
		}
		return offered
	}

	refusedShare := p.shareWithoutConnections(ready)
	sum.failed += refusedShare * arrived
	sum.refused += refusedShare * arrived
	routed := 0.0
	released := p.release(at, p.start.stall, s.replicas*s.saturation)
	for _, c := range p.cohorts {
		if c.readyAt(middle) || failOpen && c.unreadySince > 0 {
			share := p.shareOf(c, ready)
			routed += share * float64(c.count)
			s.arrivalRate = (1 - refusedShare) * share * arrivalRate
			s.arrived = (1 - refusedShare) * share * arrived
			if released > 0 {
				c.follow(released/s.replicas, p.followed)
			}
			c.serve(p.Twin, &s, p.rng, sum)
		}
	}
	if routed == 0 { // the first replica has turned ready since the clients last tried
		sum.failed += (1 - refusedShare) * arrived
	}
	return offered
}

// shareWithoutConnections is the replicas beyond the database's limit, which fail what they are sent.
func (p *requestPlant) shareWithoutConnections(ready int) float64 {
	c := p.profile.Connections
	if c == nil {
		return 0
	}
	return max(0, 1-float64(c.Limit/c.PerReplica)/float64(ready))
}
