package loadgen

import (
	"errors"
	"math/rand/v2"
	"time"
)

// What becomes of each flow of an attack, from when it is due until it has been booked.

type slot struct {
	steps []*Request
	flow  flow
	// draws is seeded by the pacer, so that a flow's values do not depend on which worker gets to them first.
	draws rand.PCG
	// flight is that of its present step.
	flight flight
	// overdue is set if the pacer did not have to wait for it.
	overdue bool
}

// flight is one request.
type flight struct {
	// attempted is when its latest attempt was due.
	scheduled, attempted time.Duration
	request              *Request
	addr                 string
	done                 func(rejected bool)
	// weight is how many requests it counts as.
	weight int
}

// launch readies the flow due at a time in a slot, and reports whether there is one to send.
func (a *Attack) launch(at time.Duration) (slot int, launched bool) {
	steps := a.choose()
	seed := a.rng.Uint64()
	a.mu.Lock()
	defer a.mu.Unlock()
	hopeless := time.Since(a.Began)-at > a.traffic.Timeout
	full := len(a.free) == 0 || a.plan.InFlight > 0 && a.recorder.inFlight >= a.plan.InFlight
	if hopeless || full {
		for _, step := range steps {
			a.skip(step, at, hopeless)
		}
		return 0, false
	}
	f, admitted := a.admit(steps[0], at)
	if !admitted {
		return 0, false
	}
	slot = <-a.free
	s := &a.slots[slot]
	s.steps = steps
	s.flight = f
	s.overdue = a.overdue > 0
	s.draws.Seed(seed, 0)
	return slot, true
}

// offer counts a request that is due, and reports whether a replica was ready for it. The caller holds the lock.
func (a *Attack) offer(r *Request, at time.Duration, unsent bool) (f flight, routed bool) {
	f = flight{scheduled: at, attempted: at, request: r, weight: 1}
	routed = a.route(&f, unsent)
	a.recorder.window(at).Offered += f.weight
	if a.plan.Retry.Budget > 0 {
		a.budget.Earn(at, 1)
	}
	return f, routed
}

// skip settles a request that will not be sent. The caller holds the lock.
func (a *Attack) skip(r *Request, at time.Duration, lagged bool) {
	f, _ := a.offer(r, at, true)
	if lagged {
		a.recorder.window(at).Lagged += f.weight
	}
	a.recorder.settle(f, Unsent, 0, "")
}

// admit puts a request in flight, unless it has nowhere to go. The caller holds the lock.
func (a *Attack) admit(r *Request, at time.Duration) (f flight, admitted bool) {
	f, routed := a.offer(r, at, false)
	if !routed && !a.plan.Hold {
		a.recorder.settle(f, Failed, 0, NoReplica)
		return f, false
	}
	a.recorder.move(time.Since(a.Began), f.weight)
	return f, true
}

// route gives a request its replica and its weight, and reports whether a replica was ready.
// One that will not be sent needs a replica only to be weighed.
func (a *Attack) route(f *flight, unsent bool) bool {
	if unsent && a.plan.Weight == nil {
		return false
	}
	addr, done, routed := a.pick()
	if routed {
		f.addr, f.done = addr, done
	}
	if a.plan.Weight != nil {
		f.weight = a.plan.Weight(f.addr)
	}
	if routed && unsent {
		done(false)
	}
	return routed
}

// await finds a replica for a request that is being held. If none comes, it is
// left with no address, and is not sent.
func (a *Attack) await(f *flight) {
	for time.Since(a.Began) < f.scheduled+a.traffic.Timeout && a.ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
		if addr, done, ok := a.pick(); ok {
			f.addr, f.done = addr, done
			return
		}
	}
	f.done = func(bool) {}
}

var errNoReplica = errors.New("no replica came")

// fly sends the steps of a flow. Each is due when the one before it is answered, and those after a failure never are.
func (a *Attack) fly(s *slot) {
	if s.flow.choose == nil {
		s.flow = flow{sender: a.sender, users: a.users, choose: rand.New(&s.draws).Int64N}
	}
	defer s.flow.restart()
	for i := range s.steps {
		if s.flight.done == nil {
			a.await(&s.flight)
		}
		sent := time.Since(a.Began)
		got := a.send(&s.flow, &s.flight)
		if more := a.land(s, got, sent, s.steps[i+1:]); !more {
			return
		}
	}
}

// send makes a request's attempts, each on a newly picked replica.
func (a *Attack) send(of *flow, f *flight) answer {
	if f.addr == "" {
		return answer{err: errNoReplica}
	}
	of.begin(f.request)
	for retries := a.plan.Retry.Times; ; retries-- {
		got := of.send(a.ctx, Call{Addr: f.addr, Request: f.request, Timeout: a.traffic.Timeout})
		if got.accepted || retries == 0 || !a.retry(f, got) {
			return got
		}
	}
}

// land books a request that has just ended, and reports whether the next of the steps that are left is now in flight.
func (a *Attack) land(s *slot, got answer, sent time.Duration, left []*Request) (more bool) {
	f, ended := s.flight, time.Since(a.Began)
	timedOut := got.err != nil && ended-max(sent, f.attempted) >= a.traffic.Timeout
	f.done(!got.accepted && !timedOut)

	a.mu.Lock()
	defer a.mu.Unlock()
	if sent-f.scheduled > a.traffic.noticeableLag() {
		a.recorder.window(f.scheduled).Lagged += f.weight
	}
	a.countSessions(ended)
	if a.line != nil && got.accepted {
		a.line.join(f, time.Since(a.Began))
		return false
	}
	a.recorder.move(time.Since(a.Began), -f.weight)
	a.settle(f, got, ended, timedOut)
	if got.accepted && len(left) > 0 {
		s.flight, more = a.admit(left[0], ended)
	}
	return more
}

// countSessions books what has become of them since it was last called. The caller holds the lock.
func (a *Attack) countSessions(now time.Duration) {
	if a.users == nil {
		return
	}
	w := a.recorder.window(now)
	w.Logins += int(a.users.logins.Swap(0))
	w.EarlyRefusals += int(a.users.earlyRefusals.Swap(0))
}

// settle gives a request its outcome. The caller holds the lock.
func (a *Attack) settle(f flight, got answer, ended time.Duration, timedOut bool) {
	latency := ended - f.scheduled
	if got.accepted || timedOut {
		a.recorder.recent.record(Good, latency, latency, f.weight)
	}
	switch {
	case a.plan.Hold && (f.addr == "" || latency > a.traffic.Timeout):
		a.recorder.settle(f, Failed, latency, TimedOut)
	case got.accepted:
		a.recorder.serve(ended, f.weight)
		a.recorder.settle(f, a.traffic.outcome(f.request, latency), latency, "")
	default:
		a.recorder.settle(f, Failed, latency, cause(got, timedOut))
		if got.err == nil && ended < a.recorder.end {
			a.recorder.window(ended).Refused += f.weight
		}
	}
}

// noticeableLag is the delay in sending that takes a real bite out of the SLO, which is assumed to be a quarter.
// Timers themselves are good to a millisecond or two.
func (t *Traffic) noticeableLag() time.Duration { return max(t.Latency/4, 3*time.Millisecond) }
