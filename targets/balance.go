package targets

import "slices"

// Balance is how requests are spread over the ready replicas.
type Balance string

// The ways to balance. With Random, each replica of a fleet sees the same kind
// of arrivals that it saw when measured alone.
const (
	Random        Balance = "random"
	RoundRobin    Balance = "round-robin"
	LeastRequests Balance = "least-requests"
)

// Picker returns a function that names a ready replica for one request, and
// counts the request as in flight there until done is called.
func (f *Fleet) Picker(balance Balance) func() (addr string, done func(rejected bool), ok bool) {
	var turn int
	return func() (string, func(bool), bool) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if len(f.serving) == 0 {
			return "", nil, false
		}
		turn++
		r := f.serving[turn%len(f.serving)]
		switch balance {
		case Random:
			r = f.serving[f.rng.IntN(len(f.serving))]
		case LeastRequests:
			for _, other := range f.serving {
				if other.inFlight.Load() < r.inFlight.Load() {
					r = other
				}
			}
		case RoundRobin:
		}
		r.inFlight.Add(1)
		return r.addr, func(rejected bool) { f.ended(r, rejected) }, true
	}
}

func (f *Fleet) ended(r *replica, rejected bool) {
	if r.inFlight.Add(-1); !rejected {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !r.life.Signalled.IsZero() {
		r.life.Dropped++
	}
}

// withdraw stops a replica's traffic. The caller holds the lock.
func (f *Fleet) withdraw(r *replica) {
	f.serving = slices.DeleteFunc(f.serving, func(other *replica) bool { return other == r })
}
