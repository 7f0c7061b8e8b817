package loadgen

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"sync"
	"time"
)

// Attack is a plan being sent.
type Attack struct {
	// Began is time zero of the shape and of the windows.
	Began time.Time

	traffic Traffic
	plan    Plan
	sender  Sender
	pick    Pick
	choose  func() *Request
	next    func() (time.Duration, bool)
	// pacing ends with ctx, or before it.
	ctx, pacing context.Context
	stop        context.CancelFunc
	done        chan struct{}
	landed      chan struct{} // wakes the pacer, if it is waiting
	overdue     int           // requests sent since the pacer last had to wait

	// A request in flight holds a slot. The pacer takes one from free and fills
	// it, a Vegeta worker takes it from due, and its result frees it.
	flights   []flight
	free, due chan int

	mu       sync.Mutex
	recorder recorder
	budget   Budget
	line     *line // nil without a queue
}

type flight struct {
	// attempted is when its latest attempt was due.
	scheduled, attempted time.Duration
	request              *Request
	addr                 string
	done                 func(rejected bool)
	// weight is how many requests it counts as.
	weight int
	// reply and err are what came of its latest attempt.
	reply Reply
	err   error
}

// Start begins an attack. When ctx ends, so do the requests in flight.
func (g *Generator) Start(ctx context.Context, plan Plan, pick Pick) *Attack {
	// Each attack has its own stream, so one that is cut short shifts no other.
	rng := rand.New(rand.NewPCG(g.rng.Uint64(), 0))
	next, release := iter.Pull(plan.arrivals(g.traffic.Arrivals, rng))
	slots := min(cmp.Or(plan.InFlight, MaxInFlight), MaxInFlight)
	a := &Attack{
		traffic: g.traffic, plan: plan, sender: g.sender, pick: pick, ctx: ctx,
		choose: chooser(g.traffic.Mix, rng), next: next, budget: Budget{Share: plan.Retry.Budget},
		done: make(chan struct{}), landed: make(chan struct{}),
		flights: make([]flight, slots), free: make(chan int, slots), due: make(chan int, slots),
		recorder: recorder{
			interval: plan.Interval, end: plan.Shape.Duration(), timeout: g.traffic.Timeout,
			watch: g.Watch, byName: map[string]*Window{},
		},
	}
	for slot := range slots {
		a.free <- slot
	}
	a.pacing, a.stop = context.WithCancel(ctx)
	a.traffic.Latency = cmp.Or(plan.Latency, a.traffic.Latency)
	a.Began = cmp.Or(plan.At, time.Now())

	sent := a.done
	if g.Queue != nil {
		sent = a.follow(g.Queue)
	}
	go func() {
		defer close(sent)
		defer release()
		defer a.stop()
		engine{a}.run()
	}()
	return a
}

// launch readies the request due at a time, and reports whether there is one to send.
func (a *Attack) launch(at time.Duration) bool {
	f := flight{scheduled: at, attempted: at, request: a.choose(), weight: 1}
	a.mu.Lock()
	defer a.mu.Unlock()
	hopeless := time.Since(a.Began)-at > a.traffic.Timeout
	full := len(a.free) == 0 || a.plan.InFlight > 0 && a.recorder.inFlight >= a.plan.InFlight
	unsent := hopeless || full
	routed := a.route(&f, unsent)
	a.recorder.window(at).Offered += f.weight
	if a.plan.Retry.Budget > 0 {
		a.budget.Earn(at, 1)
	}
	if hopeless {
		a.recorder.window(at).Lagged += f.weight
	}
	if unsent {
		a.recorder.settle(f, Unsent, 0, "")
		return false
	}
	if !routed && !a.plan.Hold {
		a.recorder.settle(f, Failed, 0, "no ready replica")
		return false
	}
	slot := <-a.free
	a.flights[slot] = f
	a.recorder.move(time.Since(a.Began), f.weight)
	a.due <- slot
	return true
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

// send makes a request's attempts, each on a newly picked replica.
func (a *Attack) send(f *flight) {
	if f.addr == "" {
		f.err = errNoReplica
		return
	}
	for retries := a.plan.Retry.Times; ; retries-- {
		f.reply, f.err = a.sender.Send(a.ctx, Call{Addr: f.addr, Request: f.request, Timeout: a.traffic.Timeout})
		if f.reply.Accepted || retries == 0 || !a.retry(f) {
			return
		}
	}
}

// land books a request that was sent and ended at these times, and frees its slot.
func (a *Attack) land(slot int, sent, ended time.Duration) {
	f := a.flights[slot]
	timedOut := f.err != nil && ended-max(sent, f.attempted) >= a.traffic.Timeout
	f.done(!f.reply.Accepted && !timedOut)

	a.mu.Lock()
	defer a.mu.Unlock()
	a.free <- slot
	if sent-f.scheduled > a.traffic.noticeableLag() {
		a.recorder.window(f.scheduled).Lagged += f.weight
	}
	if a.line != nil && f.reply.Accepted {
		a.line.join(f, time.Since(a.Began))
		return
	}
	a.recorder.move(time.Since(a.Began), -f.weight)
	a.settle(f, ended, timedOut)
}

// settle gives a request its outcome. The caller holds the lock.
func (a *Attack) settle(f flight, ended time.Duration, timedOut bool) {
	latency := ended - f.scheduled
	if f.reply.Accepted || timedOut {
		a.recorder.recent.record(Good, latency, f.weight)
	}
	switch {
	case a.plan.Hold && (f.addr == "" || latency > a.traffic.Timeout):
		a.recorder.settle(f, Failed, latency, TimedOut)
	case f.reply.Accepted:
		a.recorder.serve(ended, f.weight)
		a.recorder.settle(f, a.traffic.outcome(latency), latency, "")
	default:
		a.recorder.settle(f, Failed, latency, cause(f.reply, f.err, timedOut))
		if f.err == nil && ended < a.recorder.end {
			a.recorder.window(ended).Refused += f.weight
		}
	}
}

// noticeableLag is the delay in sending that takes a real bite out of the SLO, which is assumed to be a quarter.
// Timers themselves are good to a millisecond or two.
func (t Traffic) noticeableLag() time.Duration { return max(t.Latency/4, 3*time.Millisecond) }

// Stop schedules no more requests, and lets those in flight end.
func (a *Attack) Stop() {
	a.stop()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.recorder.cut = max(1, time.Since(a.Began))
}

// Peek merges the windows from one time to another as they stand, with their
// requests perhaps still in flight.
func (a *Attack) Peek(from, to time.Duration) Window {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.recorder.move(time.Since(a.Began), 0)
	a.recorder.window(to - 1)
	return Merge(a.recorder.windows[from/a.recorder.interval : a.recorder.index(to-1)+1])
}

// Recent has the latencies that have become known since it was last asked, as a
// balancer would report them. Quick failures are left out.
func (a *Attack) Recent() Window {
	a.mu.Lock()
	defer a.mu.Unlock()
	recent := a.recorder.recent
	a.recorder.recent = Window{}
	return recent
}

// Wait returns the windows once every request has ended.
func (a *Attack) Wait() []Window {
	<-a.done
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.recorder.close()
}

// ByName has the outcomes of each kind of request in the mix. Call it after Wait.
func (a *Attack) ByName() map[string]*Window { return a.recorder.byName }
