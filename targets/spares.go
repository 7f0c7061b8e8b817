package targets

import (
	"slices"
	"time"
)

// Reserve keeps this many replicas running beside the fleet, with no traffic.
func (f *Fleet) Reserve(n int) {
	f.change(func() {
		for len(f.spares) < n {
			f.spares = append(f.spares, f.order(0, true))
		}
		for _, r := range f.spares[n:] {
			r.retire()
		}
		f.spares = f.spares[:n]
	})
}

// Promote adds a ready spare to the fleet, to get traffic after a delay, and starts
// another in its place. It reports false if none is ready.
func (f *Fleet) Promote(delay time.Duration) (ok bool) {
	f.change(func() {
		i := slices.IndexFunc(f.spares, func(r *replica) bool { return !r.starting() })
		if i < 0 {
			return
		}
		r := f.spares[i]
		f.spares[i] = f.order(0, true)
		f.promote(r, delay)
		ok = true
	})
	return ok
}

// promote starts a spare's life as a replica. The caller holds the lock.
func (f *Fleet) promote(r *replica, delay time.Duration) {
	r.spare = false
	f.desired = append(f.desired, r)
	peer := r.life.Peer
	life := f.newLife(r)
	life.Peer = peer
	time.AfterFunc(delay, func() {
		f.change(func() {
			if !life.Left.IsZero() {
				return
			}
			life.Launched = time.Now()
			life.Started = time.Now()
			life.Ready = time.Now()
			f.serving = append(f.serving, r)
		})
	})
}
