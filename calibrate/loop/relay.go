package loop

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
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
	// starting are the replicas that are not ready. They start again.
	starting int
}

// NewRelay starts with a fleet in a state, in case the change comes at once.
func NewRelay(first Plant, state State, at time.Duration, next func(State) (Plant, error)) *Relay {
	return &Relay{Plant: first, state: state, at: at, next: next}
}

// Advance implements Plant.
func (r *Relay) Advance(ctx context.Context) (Seen, bool) {
	if r.next != nil && r.now >= r.at && !r.change() {
		return Seen{}, false
	}
	seen, more := r.Plant.Advance(ctx)
	seen.T += r.offset
	r.now = seen.T
	backlog, _ := seen.Totals.Get(profile.Backlog)
	r.state = State{Ready: seen.Warm(0), Backlog: int(backlog)}
	r.starting = seen.Desired() - r.state.Ready
	return seen, more
}

func (r *Relay) change() bool {
	second, err := r.next(r.state)
	if err != nil {
		r.Err = err
		return false
	}
	r.Plant, r.next, r.offset = second, nil, r.now
	if r.starting > 0 {
		second.Add(Order{Count: r.starting})
	}
	return true
}

// Add implements Plant.
func (r *Relay) Add(o Order) {
	r.starting += o.Count
	r.Plant.Add(o)
}

// Remove implements Plant.
func (r *Relay) Remove(replicas int) {
	r.state.Ready -= max(0, replicas-r.starting)
	r.starting = max(0, r.starting-replicas)
	r.Plant.Remove(replicas)
}

// Strike implements Plant.
func (r *Relay) Strike(f result.Fault, delay time.Duration) {
	f.At -= units.InSeconds(r.offset)
	r.Plant.Strike(f, delay)
}
