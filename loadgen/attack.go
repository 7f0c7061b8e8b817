package loadgen

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/setpoint/setpoint/internal/model"
)

// Attack is a plan being sent.
type Attack struct {
	// Began is time zero of the shape and of the windows.
	Began time.Time

	traffic Traffic
	pick    Pick
	weight  func(addr string) int
	hold    bool
	retry   model.Retry
	most    int // in flight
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
}

// Start begins an attack. When ctx ends, so do the requests in flight.
func (g *Generator) Start(ctx context.Context, plan Plan, pick Pick) *Attack {
	slots := min(cmp.Or(plan.InFlight, MaxInFlight), MaxInFlight)
	// Each attack has its own stream, so one that is cut short shifts no other.
	rng := rand.New(rand.NewPCG(g.rng.Uint64(), 0))
	arrivals := g.traffic.Arrivals.Schedule(plan.Shape, rng)
	if plan.Part.Of > 0 {
		arrivals = plan.Part.of(g.traffic.Arrivals.Schedule(plan.Shape, rand.New(rand.NewPCG(plan.Part.Seed, 0))))
	}
	next, release := iter.Pull(arrivals)
	a := &Attack{
		traffic: g.traffic, pick: pick, weight: plan.Weight, hold: plan.Hold, ctx: ctx, choose: chooser(g.traffic.Mix, rng), next: next,
		retry: plan.Retry, budget: Budget{Share: plan.Retry.Budget}, most: cmp.Or(plan.InFlight, math.MaxInt),
		done: make(chan struct{}), landed: make(chan struct{}),
		flights: make([]flight, slots), free: make(chan int, slots), due: make(chan int, slots),
		recorder: recorder{interval: plan.Interval, end: plan.Shape.Duration(), timeout: g.traffic.Timeout, watch: g.Watch, byName: map[string]*Window{}},
	}
	for slot := range slots {
		a.free <- slot
	}
	a.pacing, a.stop = context.WithCancel(ctx)

	a.traffic.Latency = cmp.Or(plan.Latency, a.traffic.Latency)

	transport := g.transport(ctx, g.traffic.Timeout, 0)
	if plan.Retry.Times > 0 {
		transport = retrying{a, transport}
	}
	attacker := vegeta.NewAttacker(vegeta.Client(client(transport)), vegeta.MaxWorkers(uint64(slots)), vegeta.MaxBody(0))
	a.Began = cmp.Or(plan.At, time.Now())
	sent := a.done
	if g.Queue != nil {
		a.line = &line{Queue: g.Queue, waiting: slices.Repeat([]waiter{{joined: -time.Hour}}, plan.Ahead), backlog: plan.Ahead}
		a.recorder.inFlight, sent = plan.Ahead, make(chan struct{})
		go func() {
			defer close(a.done)
			a.watch(sent)
		}()
	}
	results := attacker.Attack(a.target, pacer{a}, 0, "")
	go func() {
		defer close(sent)
		defer release()
		defer a.stop()
		for r := range results {
			a.land(r)
			select {
			case a.landed <- struct{}{}:
			default:
			}
		}
	}()
	return a
}

// pacer does its own waiting, since Vegeta's sleep cannot be interrupted, and
// settles the arrivals that are not to be sent, since Vegeta sends one request
// for every answer.
type pacer struct{ *Attack }

func (pacer) Rate(time.Duration) float64 { return 0 } // Vegeta never asks

func (p pacer) Pace(time.Duration, uint64) (wait time.Duration, stop bool) {
	for {
		at, more := p.next()
		if !more {
			p.until(p.recorder.end)
			return 0, true
		}
		if !p.until(at) {
			return 0, true
		}
		if p.launch(at) {
			p.breathe()
			return 0, false
		}
	}
}

// breathe lets the answers in during a long run of requests that are overdue. Go
// polls the network only when nothing can run, so without it each would need a
// new goroutine and connection, and the generator would never catch up.
func (a *Attack) breathe() {
	if a.overdue++; a.overdue%64 != 0 {
		return
	}
	runtime.Gosched()
	select {
	case <-a.landed:
	case <-time.After(time.Millisecond):
	}
}

// until waits for a moment of the attack, and reports false if it is stopped first.
func (a *Attack) until(t time.Duration) bool {
	if wait := t - time.Since(a.Began); wait > 0 {
		a.overdue = 0
		timer := time.NewTimer(wait)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-a.pacing.Done():
			return false
		}
	}
	return a.pacing.Err() == nil
}

// launch readies the request due at a time, and reports whether there is one to send.
func (a *Attack) launch(at time.Duration) bool {
	f := flight{scheduled: at, attempted: at, request: a.choose(), weight: 1}
	a.mu.Lock()
	defer a.mu.Unlock()
	hopeless := time.Since(a.Began)-at > a.traffic.Timeout
	unsent := hopeless || len(a.free) == 0 || a.recorder.inFlight >= a.most
	routed := a.route(&f, unsent)
	a.recorder.window(at).Offered += f.weight
	if a.retry.Budget > 0 {
		a.budget.Earn(at, 1)
	}
	if hopeless {
		a.recorder.window(at).Lagged += f.weight
	}
	if unsent {
		a.recorder.settle(f, Unsent, 0, "")
		return false
	}
	if !routed && !a.hold {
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
	if unsent && a.weight == nil {
		return false
	}
	addr, done, routed := a.pick()
	if routed {
		f.addr, f.done = addr, done
	}
	if a.weight != nil {
		f.weight = a.weight(f.addr)
	}
	if routed && unsent {
		done(false)
	}
	return routed
}

// target hands Vegeta the slot as the URL's fragment, which is never sent and
// comes back in the result.
func (a *Attack) target(t *vegeta.Target) error {
	slot := <-a.due
	f := &a.flights[slot]
	if f.done == nil {
		a.await(f)
	}
	*t = vegeta.Target{
		Method: f.request.Method, Header: f.request.Header, Body: f.request.Body,
		URL: "http://" + f.addr + f.request.Path + "#" + strconv.Itoa(slot),
	}
	return nil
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

func slotOf(url string) int {
	slot, _ := strconv.Atoi(url[strings.LastIndexByte(url, '#')+1:])
	return slot
}

func (a *Attack) land(r *vegeta.Result) {
	slot := slotOf(r.URL)
	f := a.flights[slot]
	sent := r.Timestamp.Sub(a.Began)
	ended := sent + r.Latency
	latency, timedOut := ended-f.scheduled, r.Code == 0 && ended-max(sent, f.attempted) >= a.traffic.Timeout
	failed := r.Code == 0 || !f.request.Accepts(int(r.Code))
	f.done(failed && !timedOut)

	a.mu.Lock()
	defer a.mu.Unlock()
	a.free <- slot
	if sent-f.scheduled > a.traffic.noticeableLag() {
		a.recorder.window(f.scheduled).Lagged += f.weight
	}
	if a.line != nil && !failed {
		a.line.enqueued.Add(1)
		a.line.waiting = append(a.line.waiting, waiter{f, time.Since(a.Began)})
		return
	}
	a.recorder.move(time.Since(a.Began), -f.weight)
	if !failed || timedOut {
		a.recorder.recent.record(Good, latency, f.weight)
	}
	if a.hold && (f.addr == "" || latency > a.traffic.Timeout) {
		a.recorder.settle(f, Failed, latency, TimedOut)
		return
	}
	if failed {
		a.recorder.settle(f, Failed, latency, cause(r, timedOut))
		if r.Code != 0 && ended < a.recorder.end {
			a.recorder.window(ended).Refused += f.weight
		}
		return
	}
	a.recorder.serve(ended, f.weight)
	a.recorder.settle(f, a.traffic.outcome(latency), latency, "")
}

// noticeableLag is the delay in sending that takes a real bite out of the SLO.
// Timers themselves are good to a millisecond or two.
func (t Traffic) noticeableLag() time.Duration { return max(t.Latency/4, 3*time.Millisecond) }

// cause names a failure in few enough ways to count, and never by its URL.
func cause(r *vegeta.Result, timedOut bool) string {
	switch {
	case r.Code != 0:
		return "status " + strconv.Itoa(int(r.Code))
	case timedOut:
		return TimedOut
	case strings.Contains(r.Error, "connection refused"):
		return "connection refused"
	case strings.Contains(r.Error, "too many open files"), strings.Contains(r.Error, "assign requested address"):
		return OutOfSockets
	default:
		return "connection broken"
	}
}

// The causes of failure that others tell apart. The second is the generator's own.
const (
	TimedOut     = "timed out"
	OutOfSockets = "the generator ran out of sockets"
)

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
