package loadgen

import (
	"cmp"
	"context"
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
	choose  func() []*Request
	rng     *rand.Rand
	users   *users
	next    func() (time.Duration, bool)
	// pacing ends with ctx, or before it.
	ctx, pacing context.Context
	stop        context.CancelFunc
	done        chan struct{}
	landed      chan struct{} // wakes the pacer, if it is waiting
	overdue     int           // requests sent since the pacer last had to wait

	// A flow in flight holds a slot. The pacer takes one from free and fills
	// it, and a Vegeta worker takes it from due, or is handed it on ending another.
	slots             []slot
	free, due, handed chan int

	mu       sync.Mutex
	recorder recorder
	budget   Budget
	line     *line // nil without a queue
}

// Start begins an attack. When ctx ends, so do the requests in flight.
func (g *Generator) Start(ctx context.Context, plan Plan, pick Pick) *Attack {
	// Each attack has its own stream, so one that is cut short shifts no other.
	rng := rand.New(rand.NewPCG(g.rng.Uint64(), 0))
	next, release := iter.Pull(plan.arrivals(g.traffic, rng))
	slots := min(cmp.Or(plan.InFlight, MaxInFlight), MaxInFlight)
	a := &Attack{
		traffic: g.traffic, plan: plan, sender: g.sender, pick: pick, ctx: ctx, rng: rng, users: g.users,
		choose: chooser(g.traffic.Mix, rng), next: next, budget: Budget{Share: plan.Retry.Budget},
		done: make(chan struct{}), landed: make(chan struct{}), handed: make(chan int),
		slots: make([]slot, slots), free: make(chan int, slots), due: make(chan int, slots),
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
	a.recorder.latency = a.traffic.Latency
	if a.users != nil {
		a.users.logins.Store(0)
		a.users.earlyRefusals.Store(0)
	}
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
