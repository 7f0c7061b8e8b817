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

// slicesInAStep is how finely the replicas' backlogs are followed.
const slicesInAStep = 4

// plant is a fleet behind a balancer. It implements loop.Plant.
type plant struct {
	fleet
	retries retries
	// each is what a replica has in flight, and dropping what those that have just left lose of it.
	each, dropping float64
	dropped        carry
}

func newPlant(t *Twin, trial Trial) *plant {
	return &plant{fleet: newFleet(t, trial), retries: retries{Retry: trial.Retry, budget: loadgen.Budget{Share: trial.Retry.Budget}}}
}

// Remove implements loop.Plant. A ready replica loses the share of its requests that it was seen to.
func (p *plant) Remove(replicas int) {
	ready := p.readyAt(p.now)
	p.fleet.Remove(replicas)
	if d := p.profile.Drain; d != nil && d.Lost > 0 {
		lost := float64(ready-p.readyAt(p.now)) * p.each * float64(min(1, units.Of(d.Lost, d.InFlight)))
		p.dropping, p.dropped = p.dropping+lost, p.dropped+carry(lost)
	}
}

// InjectFault implements loop.Plant. A pause is work that each replica must get through first.
func (p *plant) InjectFault(fault model.Fault, delay time.Duration) {
	ready := p.readyAt(p.now)
	p.fleet.InjectFault(fault, delay)
	p.dropping += float64(ready-p.readyAt(p.now)) * p.each
	for _, c := range p.cohorts {
		if fault.Kind == model.Pause && c.serving {
			c.stall(float64(fault.For)*p.saturationAmong(ready, 0), p.followed)
		}
	}
}

// Finish implements loop.Plant.
func (p *plant) Finish() loop.History {
	h := p.fleet.Finish()
	h.Dropped = int(p.dropped + 0.5)
	return h
}

// Advance implements loop.Plant.
func (p *plant) Advance(ctx context.Context) (loop.Snapshot, bool) {
	if ctx.Err() != nil || p.Patience > 0 && p.breached(p.Patience) {
		return loop.Snapshot{}, false
	}
	length := min(p.stride, p.left())
	rate := p.Shape.Rate(p.now + length/2)
	if p.now%p.stride != 0 || p.stride > step && !p.steadyFor(length, rate) {
		length = min(step-p.now%step, p.end-p.now)
		rate = p.Shape.Rate(p.now + length/2)
	}
	retried := p.retries.due(p.now + length)
	again := units.Rate(retried / length.Seconds())
	pieces := time.Duration(slicesInAStep)
	if length > step || p.calmFor(length, rate+again) {
		pieces = 1
	}
	for _, c := range p.cohorts {
		c.begin(length)
	}
	w, sum := loadgen.Window{Start: p.now, Length: length}, tally{}
	for i := range pieces {
		w.Offered += p.serve(p.now+i*length/pieces, length/pieces, rate, again, &sum)
	}
	sum.failed, sum.refused, p.dropping = sum.failed+p.dropping, sum.refused+p.dropping, 0
	if p.Retry.Times > 0 {
		w.Retried = p.owed.retried.take(retried, 1<<40)
		p.retries.follow(p.now+length, float64(w.Offered), &p.queue, &sum)
	}
	w.Unready = p.unreadyCount()
	p.meter(&w, sum.worked)
	p.book(&w, &sum)
	if p.now += length; p.now >= p.end {
		return loop.Snapshot{}, false
	}
	p.checkHealth(length)
	p.merge()
	p.each = w.Concurrency() / float64(max(1, p.readyAt(p.now)))
	return p.observe(&w, controller.Reading{Signal: model.Concurrency, Value: w.Concurrency()}), true
}

// steadyFor reports whether one rate and one steady state can stand for a stride.
func (p *plant) steadyFor(length time.Duration, rate units.Rate) bool {
	top := p.Shape.Highest(p.now, p.now+length)
	return top <= 1.05*rate && p.retries.few(rate) && p.calmFor(length, top)
}

func (p *plant) calmFor(length time.Duration, rate units.Rate) bool {
	ready := p.readyAt(p.now)
	if ready == 0 {
		return rate == 0 && len(p.cohorts) == 0
	}
	saturation := p.saturationAmong(ready, float64(rate))
	load := float64(rate) / float64(ready) / saturation
	for _, c := range p.cohorts {
		if c.ready < p.now+length && !c.calm(p.Twin, load, saturation) {
			return false
		}
	}
	return true
}

// serve offers a slice of the load and of its retries, and returns how many requests the first was.
func (p *plant) serve(at, length time.Duration, rate, again units.Rate, sum *tally) int {
	offered, ready := p.arrivals(rate.Count(length)), p.readyAt(at+length/2)
	arrived := float64(offered) + again.Count(length)
	failOpen := ready == 0 && p.health.failOpen
	if failOpen {
		ready = p.unreadyCount()
	}
	s := share{
		seconds: length.Seconds(), fleet: float64(max(1, ready)), followed: p.followed,
		saturation: p.saturationAmong(max(1, ready), float64(rate+again)), paused: p.pausedFor(at).Seconds(),
	}
	for _, c := range p.cohorts {
		if c.unready > 0 && !failOpen { // it gets nothing, and works off what it has
			c.serve(p.Twin, s, p.rng, sum)
		}
	}
	if ready == 0 {
		sum.failed += arrived
		if p.traits.Holds {
			sum.inFlight += p.hold(at, offered) * length.Seconds()
		} else {
			sum.unrouted += arrived
		}
		return offered
	}
	// The replicas beyond the database's connections fail what they are sent.
	refused := 0.0
	if c := p.profile.Connections; c != nil {
		refused = max(0, 1-float64(c.Limit/c.PerReplica)/float64(ready))
	}
	sum.failed, sum.refused = sum.failed+refused*arrived, sum.refused+refused*arrived
	each := (1 - refused) / float64(ready)
	s.rate, s.arrived = each*float64(rate+again), each*arrived
	released := p.release(at, p.start.stall, s.fleet*s.saturation)
	for _, c := range p.cohorts {
		if c.readyAt(at+length/2) || failOpen && c.unready > 0 {
			if released > 0 {
				c.follow(released/s.fleet, p.followed)
			}
			c.serve(p.Twin, s, p.rng, sum)
		}
	}
	return offered
}
