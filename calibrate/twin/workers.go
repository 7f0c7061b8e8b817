package twin

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// workers is a fleet that takes jobs from one queue, first in, first out. It implements loop.Plant.
type workers struct {
	fleet
	backlog int
	// line has the jobs that wait, and open the windows in which they came. A window is
	// booked once its last job has been taken.
	line []batch
	open []loadgen.Window
	// booked counts the windows that are no longer open.
	booked int
	late   carry
}

// batch is the jobs of one slice of time, spread evenly over it.
type batch struct {
	at, length   float64 // seconds
	count, taken int
	// window is negative for those that were there before the run.
	window int
}

func newWorkers(t *Twin, trial Trial) *workers {
	w := &workers{fleet: newFleet(t, trial), backlog: t.Standing(trial.Config, trial.Start, trial.Replicas)}
	if trial.Backlog != nil {
		w.backlog = *trial.Backlog
	}
	if w.backlog > 0 {
		w.line = []batch{{count: w.backlog, window: -1}}
	}
	for w.stride > step && (w.stride > t.spec.SLO.Latency.Duration()/10 || w.traits.Period%w.stride != 0) {
		w.stride -= step
	}
	return w
}

// Standing is the backlog that keeps a settled fleet at its size, where that is above min.
func (t *Twin) Standing(c controller.Config, start controller.Start, replicas int) int {
	s := c.Settings()
	floors, targets := start.Floors(nil, s.Schedules), s.Targets()
	if len(targets) != 1 || s.Signal != model.Backlog || replicas <= max(1, s.Min, floors.At(0)) {
		return 0
	}
	return int((float64(replicas) - 0.5) * s.Target)
}

// Advance implements loop.Plant.
func (w *workers) Advance(ctx context.Context) (loop.Snapshot, bool) {
	if ctx.Err() != nil || w.Patience > 0 && w.breached(w.Patience) {
		return loop.Snapshot{}, false
	}
	length := min(w.stride-w.now%w.stride, w.left())
	if length > step && (w.now%w.stride != 0 || w.Shape.Highest(w.now, w.now+length) > 1.05*w.Shape.Rate(w.now+length/2)) {
		length = step
	}
	rate := loadgen.Mean(w.Shape, w.now, w.now+length)
	batched, _ := loadgen.Batched(w.Shape, w.now, w.now+length)
	for _, c := range w.cohorts {
		c.begin(length)
	}
	w.open = append(w.open, loadgen.Window{Start: w.now, Length: length})
	now := &w.open[len(w.open)-1]
	// A slice is short beside the wait allowed, since jobs are taken in the slice that they came in.
	pieces := min(slicesInAStep, 1+20*length/w.spec.SLO.Latency.Duration())
	for i := range pieces {
		at, slice := w.now+i*length/pieces, length/pieces
		_, n := loadgen.Batched(w.Shape, at, w.now+(i+1)*length/pieces)
		if n += w.arrivals(max(0, rate-batched).Count(slice)); n > 0 {
			w.line = append(w.line, batch{at: at.Seconds(), length: slice.Seconds(), count: n, window: w.booked + len(w.open) - 1})
			w.backlog, now.Offered = w.backlog+n, now.Offered+n
		}
		now.Served += w.take(at, slice, poisson(w.rng, w.able(at, slice, rate)))
		now.Backlog, now.Busy = max(now.Backlog, w.backlog), now.Busy+time.Duration(w.backlog)*slice
	}
	w.share(now.Served)
	w.meter(now, float64(now.Served))
	now.Usage = slices.Clone(now.Usage)
	seen := *now
	if w.now += length; w.now >= w.end {
		return loop.Snapshot{}, false
	}
	w.close()
	w.merge()
	if seen.Tail = 0; len(w.line) > 0 && w.line[0].window >= 0 {
		seen.Tail = w.now - units.Seconds(w.line[0].at).Duration()
	}
	return w.observe(&seen, controller.Reading{Signal: model.Backlog, Value: float64(w.backlog)}), true
}

// working is when a cohort's start has cost all that it will. One from a warm pool has none.
func (w *workers) working(c *cohort) time.Duration {
	if c.launched == c.ready && w.start.boot > 0 || c.launched < 0 {
		return c.launched
	}
	return c.launched + w.start.idle
}

// able is the jobs that the fleet could take in a slice.
func (w *workers) able(at, length time.Duration, rate units.Rate) float64 {
	var seconds float64
	for _, c := range w.cohorts {
		from := max(at+w.pausedFor(at), w.working(c))
		seconds += float64(c.count) * max(0, at+length-from).Seconds()
		c.serving = w.working(c) <= at
		c.progress = math.Inf(1) // its start is all in when it is working
	}
	if seconds == 0 {
		return 0
	}
	mean := seconds / length.Seconds()
	// The workers beyond the database's connections get nothing done.
	if c := w.profile.Connections; c != nil {
		mean = min(mean, float64(max(1, c.Limit/c.PerReplica)))
	}
	return mean * length.Seconds() * w.saturationAmong(units.Ceil(mean), float64(rate))
}

// share credits each worker with its part of a step's jobs, for its signals.
func (w *workers) share(jobs int) {
	var working float64
	for _, c := range w.cohorts {
		if c.serving {
			working += float64(c.count)
		}
	}
	for _, c := range w.cohorts {
		if c.serving {
			c.worked, c.usual = float64(jobs)/working, float64(jobs)/working
		}
	}
}

// take has up to some jobs taken, evenly over a slice, and returns how many were.
func (w *workers) take(at, length time.Duration, able int) (taken int) {
	limit := w.queue.patience
	for len(w.line) > 0 && taken < able {
		b := &w.line[0]
		n := min(able-taken, b.count-b.taken)
		wait := func(job int) float64 {
			return at.Seconds() + length.Seconds()*float64(taken+job)/float64(able) - b.at - b.length*float64(b.taken+job)/float64(b.count)
		}
		if b.window >= 0 {
			least, most := min(wait(0), wait(n)), max(wait(0), wait(n))
			window := &w.open[b.window-w.booked]
			var late int
			if most > limit {
				late = w.late.take(float64(n)*min(1, (most-limit)/max(most-least, 1e-9)), n)
			}
			window.Late, window.Good = window.Late+late, window.Good+n-late
			window.Longest = max(window.Longest, units.Seconds(max(0, most)+w.queue.idle).Duration())
			window.Tail = window.Longest
		}
		if taken, b.taken = taken+n, b.taken+n; b.taken == b.count {
			w.line = w.line[1:]
		}
	}
	w.backlog -= taken
	return taken
}

// close books the windows whose jobs have all been taken.
func (w *workers) close() {
	done := 0
	for ; done < len(w.open) && w.open[done].Good+w.open[done].Late == w.open[done].Offered; done++ {
		w.keep(&w.open[done])
	}
	if w.booked += done; done == len(w.open) {
		w.open = w.open[:0]
	} else {
		w.open = w.open[done:]
	}
}

// Finish implements loop.Plant. The last jobs are left to the fleet as it is, or to one worker.
func (w *workers) Finish() loop.History {
	lives := w.fleet.Finish().Lives
	if w.injected = nil; len(w.cohorts) == 0 {
		w.Add(loop.Order{Count: 1})
	}
	for length := step; w.backlog > 0; w.now, length = w.now+length, min(length*5/4, time.Hour) {
		w.take(w.now, length, w.owed.served.take(w.able(w.now, length, 0), 1<<40))
	}
	w.close()
	return loop.History{Windows: w.windows, Lives: lives}
}
