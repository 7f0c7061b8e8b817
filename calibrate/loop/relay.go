package loop

import (
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// State is what one plant takes over from another.
type State struct {
	// Ready replicas are taken to be warm. Backlog is the jobs that wait in a queue.
	Ready, Backlog int
}

// Relay is one plant up to a time and another from then on, under one controller, which so keeps
// its history. The second has a clock of its own, and its history is the one that is returned.
type Relay struct {
	Plant
	at   time.Duration
	next func(State) (Plant, error)
	// Err is why the second could not take over.
	Err error

	// now and offset are on the first plant's clock.
	now, offset time.Duration
	state       State
	// starting counts the replicas that are not ready. Of those, waiting have yet to launch and keep their
	// time, with their delays counted from zero on the first plant's clock. The rest start again.
	starting int
	waiting  []Order
}

// NewRelay starts with a fleet in a state, in case the change comes at once.
func NewRelay(first Plant, state State, at time.Duration, next func(State) (Plant, error)) *Relay {
	return &Relay{Plant: first, state: state, at: at, next: next}
}

// Advance implements Plant.
func (r *Relay) Advance(ctx context.Context) (Snapshot, bool) {
	if r.next != nil && r.now >= r.at {
		r.Err = r.handOver()
		if r.Err != nil {
			return Snapshot{}, false
		}
	}
	seen, more := r.Plant.Advance(ctx)
	seen.T += r.offset
	r.now = seen.T
	backlog, _ := seen.Totals.Get(model.Backlog)
	r.state = State{Ready: seen.Warm(0), Backlog: int(backlog)}
	r.starting = seen.Desired() - r.state.Ready
	r.waiting = slices.DeleteFunc(r.waiting, func(o Order) bool { return o.Delay <= r.now })
	return seen, more
}

// handOver makes the second plant, and orders from it the replicas that are on their way.
func (r *Relay) handOver() error {
	second, err := r.next(r.state)
	if err != nil {
		return err
	}
	r.Plant = second
	r.next = nil
	r.offset = r.now
	launched := r.starting
	for _, o := range r.waiting {
		launched -= o.Count
	}
	if launched > 0 {
		second.Add(Order{Count: launched})
	}
	for _, o := range r.waiting {
		o.Delay -= r.now
		second.Add(o)
	}
	return nil
}

// Add implements Plant.
func (r *Relay) Add(o Order) {
	r.Plant.Add(o)
	r.starting += o.Count
	o.Delay += r.now
	r.waiting = append(r.waiting, o)
}

// Remove implements Plant.
func (r *Relay) Remove(replicas int) {
	r.state.Ready -= max(0, replicas-r.starting)
	r.starting = max(0, r.starting-replicas)
	r.Plant.Remove(replicas)
	for replicas > 0 && len(r.waiting) > 0 {
		newest := &r.waiting[len(r.waiting)-1]
		taken := min(replicas, newest.Count)
		newest.Count -= taken
		replicas -= taken
		if newest.Count == 0 {
			r.waiting = r.waiting[:len(r.waiting)-1]
		}
	}
}

// InjectFault implements Plant.
func (r *Relay) InjectFault(f model.Fault, delay time.Duration) {
	f.At -= units.InSeconds(r.offset)
	r.Plant.InjectFault(f, delay)
}
