package loadgen

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"
)

// Queue stands between the load and its workers. A request is then a job, and its
// latency is how long it waits there.
type Queue struct {
	// Backlog counts the jobs that wait. Its answers are up to Stale old.
	Backlog func(ctx context.Context) (int, error)
	Stale   time.Duration

	enqueued atomic.Int64
}

// Enqueued counts all the jobs that the queue has accepted.
func (q *Queue) Enqueued() int { return int(q.enqueued.Load()) }

// Poll is how often the backlog is read, and so how finely waits are known.
const Poll = 100 * time.Millisecond

// NeverTaken is the cause of failure of a job that the workers left in the queue.
const NeverTaken = "never taken"

// line works out waits from counts alone, so that a worker needs no change: of all
// the jobs enqueued, as many as are not in the backlog have been taken, first in, first out.
type line struct {
	*Queue
	waiting []waiter
	// backlog is the last reading, which was made at read. moved is when a job was last taken.
	backlog     int
	read, moved time.Duration
}

// waiter is a job in the queue. One that was there before the attack has no request.
type waiter struct {
	flight
	joined time.Duration
}

// join takes a job that the queue has accepted.
func (l *line) join(f flight, now time.Duration) {
	l.enqueued.Add(1)
	l.waiting = append(l.waiting, waiter{f, now})
}

// follow has the attack last until its jobs have been taken. The channel is to be closed once they are all sent.
func (a *Attack) follow(q *Queue) (sent chan struct{}) {
	ahead := a.plan.Ahead
	a.line = &line{Queue: q, waiting: slices.Repeat([]waiter{{joined: -time.Hour}}, ahead), backlog: ahead}
	a.recorder.inFlight = ahead
	sent = make(chan struct{})
	go func() {
		defer close(a.done)
		a.watch(sent)
	}()
	return sent
}

// watch follows the queue until the last job has been sent and taken.
func (a *Attack) watch(sent <-chan struct{}) {
	ticker := time.NewTicker(Poll)
	defer ticker.Stop()
	for range ticker.C {
		var over bool
		select {
		case <-sent:
			over = true
		default:
		}
		asked := time.Since(a.Began)
		backlog, err := a.line.Backlog(a.ctx)

		a.mu.Lock()
		if err == nil {
			a.take(asked, backlog)
		}
		if a.ctx.Err() != nil || over && time.Since(a.Began) > max(a.line.moved, a.recorder.end)+a.traffic.Timeout {
			a.abandon()
		}
		over = over && len(a.line.waiting) == 0
		a.mu.Unlock()
		if over {
			return
		}
	}
}

// take settles the jobs that a reading shows to have gone. It counts only those that
// the reading is sure to have known of, so that no wait comes out too short.
func (a *Attack) take(asked time.Duration, backlog int) {
	l, now := a.line, time.Since(a.Began)
	known, _ := slices.BinarySearchFunc(l.waiting, asked-l.Stale, func(w waiter, t time.Duration) int {
		return cmp.Compare(w.joined, t)
	})
	taken := max(0, known-backlog)
	since := max(l.read, now-Poll-l.Stale)
	for i, w := range l.waiting[:taken] {
		// They went at some time since the last reading.
		at := max(w.joined, since+(now-since)*time.Duration(i+1)/time.Duration(taken))
		a.recorder.serve(at, 1)
		if w.request != nil {
			a.recorder.settle(w.flight, a.traffic.outcome(w.request, at-w.scheduled), at-w.scheduled, "")
			a.recorder.recent.Record(Good, at-w.scheduled)
		}
	}
	l.waiting = l.waiting[taken:]
	l.backlog = backlog
	l.read = now
	if taken > 0 {
		a.recorder.move(now, -taken)
		l.moved = now
	}
	if now < a.recorder.end {
		w := a.recorder.window(now)
		w.Backlog = max(w.Backlog, backlog)
	}
}

func (a *Attack) abandon() {
	for _, w := range a.line.waiting {
		if w.request != nil {
			a.recorder.settle(w.flight, Failed, time.Since(a.Began)-w.scheduled, NeverTaken)
		}
	}
	a.line.waiting = nil
}

// Backlog is the latest reading of an attack's queue, if that is recent.
func (a *Attack) Backlog() (jobs int, read bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.line.backlog, time.Since(a.Began)-a.line.read < time.Second
}
