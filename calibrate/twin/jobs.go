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

// Jobs are taken in the slice that they came in, so it must be short beside the wait allowed. These are assumed.
const (
	stridesInAWait = 10
	slicesInAWait  = 20
)

// jobPlant is a fleet of workers that take jobs from one queue, first in, first out. It implements loop.Plant.
type jobPlant struct {
	fleet
	backlog int
	// waiting has the jobs of the backlog, and open the windows in which they came. A window is
	// booked once its last job has been taken.
	waiting []batch
	open    []loadgen.Window
	// booked counts the windows that are no longer open.
	booked int
	late   carry
	// busy is the share of the workers that had a job in the last step.
	busy float64
	// enqueued counts all the jobs, and lost those that went with workers that were stopped.
	enqueued int
	lost     float64
}

// batch is the jobs of one slice of time, spread evenly over it.
type batch struct {
	at, length   float64 // seconds
	count, taken int
	// window counts from the first of the run.
	window int
}

// beforeTheRun is the window of the jobs that wait at the start, which are not scored.
const beforeTheRun = -1

func newJobPlant(t *Twin, trial Trial) *jobPlant {
	p := &jobPlant{fleet: newFleet(t, trial), backlog: t.Standing(trial.Config, trial.Start, trial.Replicas)}
	if trial.Backlog != nil {
		p.backlog = *trial.Backlog
	}
	if p.backlog > 0 {
		p.waiting = []batch{{count: p.backlog, window: beforeTheRun}}
	}
	p.stride = strideWithin(min(p.stride, t.spec.SLO.Latency.Duration()/stridesInAWait), p.traits.Period)
	return p
}

// Advance implements loop.Plant.
func (p *jobPlant) Advance(ctx context.Context) (loop.Snapshot, bool) {
	if ctx.Err() != nil || p.outOfPatience() {
		return loop.Snapshot{}, false
	}
	length := p.nextStep()
	p.beginStep(length)
	p.open = append(p.open, loadgen.Window{Start: p.now, Length: length})
	w := &p.open[len(p.open)-1]
	p.play(w)
	p.credit(w.Served)
	p.enqueued += w.Offered
	p.meter(w, float64(w.Served))
	w.Usage = slices.Clone(w.Usage)
	seen := *w

	p.now += length
	if p.now >= p.end {
		return loop.Snapshot{}, false
	}
	p.bookFinished()
	p.merge()
	seen.Tail = p.oldestWait()
	return p.observe(&seen, controller.Reading{Signal: model.Backlog, Value: float64(p.backlog)}), true
}

// nextStep is a stride if the rate is steady, and otherwise one step.
func (p *jobPlant) nextStep() time.Duration {
	length := min(p.stride-p.now%p.stride, p.timeLeft())
	if length <= step {
		return length
	}
	if p.now%p.stride != 0 || p.Shape.Highest(p.now, p.now+length) > steadyRise*p.Shape.Rate(p.now+length/2) {
		return step
	}
	return length
}

// play has jobs come and be taken in each slice of the newest window.
func (p *jobPlant) play(w *loadgen.Window) {
	rate := loadgen.Mean(p.Shape, p.now, p.now+w.Length)
	// The jobs of a burst come when the shape says, and only the rest by chance.
	burstRate, _ := loadgen.Batched(p.Shape, p.now, p.now+w.Length)
	chanceRate := max(0, rate-burstRate)
	wanted := float64(rate) + float64(p.backlog)/w.Length.Seconds()
	p.busy = min(1, wanted/p.queue.saturation/float64(max(1, len(p.present))))
	window := p.booked + len(p.open) - 1
	pieces := min(slicesInAStep, 1+slicesInAWait*w.Length/p.spec.SLO.Latency.Duration())
	length := w.Length / pieces
	for i := range pieces {
		at := p.now + i*w.Length/pieces
		_, burst := loadgen.Batched(p.Shape, at, p.now+(i+1)*w.Length/pieces)
		arrived := burst + p.arrivals(chanceRate.Count(length))
		if arrived > 0 {
			p.waiting = append(p.waiting, batch{at: at.Seconds(), length: length.Seconds(), count: arrived, window: window})
			p.backlog += arrived
			w.Offered += arrived
		}
		servable := poisson(p.rng, p.meanServable(at, length, rate))
		w.Served += p.take(at, length, servable)
		w.Backlog = max(w.Backlog, p.backlog)
		w.Busy += time.Duration(p.backlog) * length
	}
}

func (p *jobPlant) oldestWait() time.Duration {
	if len(p.waiting) == 0 || p.waiting[0].window == beforeTheRun {
		return 0
	}
	return p.now - units.Seconds(p.waiting[0].at).Duration()
}

// workingFrom is when a cohort's start has cost all that it will. One from a warm pool has none.
func (p *jobPlant) workingFrom(c *cohort) time.Duration {
	fromPool := c.launched == c.ready && p.start.boot > 0
	if fromPool || c.launched < 0 {
		return c.launched
	}
	return c.launched + p.start.idle
}

// meanServable is the jobs that the fleet could take in a slice. It also marks the cohorts that are working.
func (p *jobPlant) meanServable(at, length time.Duration, rate units.Rate) float64 {
	var workerSeconds float64
	for _, c := range p.cohorts {
		from := max(at+p.pausedFor(at), p.workingFrom(c))
		workerSeconds += float64(c.count) * max(0, at+length-from).Seconds()
		c.serving = p.workingFrom(c) <= at
		c.progress = math.Inf(1) // its start is all in when it is working
	}
	if workerSeconds == 0 {
		return 0
	}
	workers := workerSeconds / length.Seconds()
	// The workers beyond the database's connections get nothing done.
	if c := p.profile.Connections; c != nil {
		workers = min(workers, float64(max(1, c.Limit/c.PerReplica)))
	}
	return workers * length.Seconds() * p.saturationAmong(units.Ceil(workers), float64(rate))
}

// credit gives each worker its part of a step's jobs, for its signals.
func (p *jobPlant) credit(served int) {
	var working float64
	for _, c := range p.cohorts {
		if c.serving {
			working += float64(c.count)
		}
	}
	for _, c := range p.cohorts {
		if c.serving {
			c.work.done = float64(served) / working
			c.work.expected = c.work.done
		}
	}
}

// take has up to some jobs taken, evenly over a slice, and returns how many were.
func (p *jobPlant) take(at, length time.Duration, servable int) (taken int) {
	for len(p.waiting) > 0 && taken < servable {
		b := &p.waiting[0]
		n := min(servable-taken, b.count-b.taken)
		wait := func(job int) float64 {
			takenAt := at.Seconds() + length.Seconds()*float64(taken+job)/float64(servable)
			intoBatch := b.length * float64(b.taken+job) / float64(b.count)
			return takenAt - b.at - intoBatch
		}
		if b.window != beforeTheRun {
			first, last := wait(0), wait(n)
			p.countWaits(&p.open[b.window-p.booked], n, min(first, last), max(first, last))
		}
		taken += n
		b.taken += n
		if b.taken == b.count {
			p.waiting = p.waiting[1:]
		}
	}
	p.backlog -= taken
	return taken
}

// countWaits adds to a window some jobs whose waits are spread evenly over a range, in seconds.
func (p *jobPlant) countWaits(w *loadgen.Window, count int, shortest, longest float64) {
	var late int
	if allowed := p.queue.allowedWait; longest > allowed {
		lateShare := min(1, (longest-allowed)/max(longest-shortest, nearZero))
		late = p.late.take(float64(count)*lateShare, count)
	}
	w.Late += late
	w.Good += count - late
	w.Longest = max(w.Longest, units.Seconds(max(0, longest)+p.queue.idleLatency).Duration())
	w.Tail = w.Longest
}

// bookFinished books the first windows, as far as their jobs have all been taken.
func (p *jobPlant) bookFinished() {
	finished := 0
	for ; finished < len(p.open); finished++ {
		w := &p.open[finished]
		if w.Good+w.Late != w.Offered {
			break
		}
		p.keep(w)
	}
	p.booked += finished
	if finished == len(p.open) {
		p.open = p.open[:0] // its memory is used again
	} else {
		p.open = p.open[finished:]
	}
}

// Finish implements loop.Plant. The last jobs are left to the fleet as it is, or to one worker.
func (p *jobPlant) Finish() loop.History {
	lives := p.fleet.Finish().Lives
	p.injected = nil
	if len(p.cohorts) == 0 {
		p.Add(loop.Order{Count: 1})
	}
	// Each step is a quarter longer than the last, up to a limit, so that any backlog takes few.
	const longestStep = time.Hour
	for length := step; p.backlog > 0; length = min(length*5/4, longestStep) {
		servable := p.owed.served.take(p.meanServable(p.now, length, 0), unlimited)
		p.take(p.now, length, servable)
		p.now += length
	}
	p.bookFinished()
	h := loop.History{Windows: p.windows, Lives: lives}
	if lost := int(p.lost + 0.5); lost > 0 {
		h.Account = &model.Account{Enqueued: p.enqueued, Lost: lost}
	}
	return h
}

// Remove implements loop.Plant.
func (p *jobPlant) Remove(replicas int) {
	ready := p.readyAt(p.now)
	p.fleet.Remove(replicas)
	p.lost += float64(ready-p.readyAt(p.now)) * p.busy * p.lostByEach()
}

// lostByEach is the jobs that a busy worker takes with it. One that finishes them when it is told to
// stop still loses a job that has longer to go than the grace period.
func (p *jobPlant) lostByEach() float64 {
	drain, grace := p.profile.Drain, p.Config.Settings().Grace
	switch {
	case drain != nil && (!drain.Killed || grace == 0):
		return float64(drain.Lost)
	case grace == 0:
		return 0
	}
	return max(0, 1-float64(grace/p.profile.LongestJob()))
}
