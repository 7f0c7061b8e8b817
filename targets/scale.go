package targets

import (
	"context"
	"slices"
	"time"
)

// Scale sets the number of replicas and returns at once. New ones launch after
// the delay. Those not yet ready go first, then the newest, each once it is idle.
func (f *Fleet) Scale(n int, delay time.Duration) {
	f.change(func() {
		f.startFailure = nil
		for len(f.desired) < n {
			f.desired = append(f.desired, f.order(delay, false))
		}
		for len(f.desired) > n {
			f.remove(f.nextOut())
		}
	})
}

// nextOut is the replica to remove. The caller holds the lock.
func (f *Fleet) nextOut() *replica {
	for _, r := range slices.Backward(f.desired) {
		if r.starting() || !r.unready.IsZero() {
			return r
		}
	}
	return f.desired[len(f.desired)-1]
}

// evict removes a replica without waiting for its requests. The caller holds the lock.
func (f *Fleet) evict(r *replica) {
	r.evicted.Store(true)
	f.remove(r)
}

// order starts a replica on its way in. The caller holds the lock.
func (f *Fleet) order(delay time.Duration, spare bool) *replica {
	return f.startReplica(spare, func(ctx context.Context, r *replica) { f.supervise(ctx, r, delay) })
}

// startReplica runs a new replica, whose context ends when it is retired. The caller holds the lock.
func (f *Fleet) startReplica(spare bool, run func(context.Context, *replica)) *replica {
	ctx, retire := context.WithCancel(f.ctx)
	r := &replica{retire: retire, spare: spare, kill: make(chan time.Duration, 1), scraped: map[string]*scraped{}}
	f.newLife(r)
	for _, s := range f.spec.Selectors {
		r.scraped[s.text] = new(scraped)
	}
	f.running++
	f.tasks.Go(func() {
		defer f.change(func() { f.running-- })
		run(ctx, r)
	})
	return r
}

// newLife stands for as many as the replica's last did.
func (f *Fleet) newLife(r *replica) *Life {
	life := &Life{Ordered: time.Now(), StandsFor: 1}
	if r.life != nil {
		life.StandsFor = r.life.StandsFor
	}
	r.life = life
	if !r.spare {
		f.lives = append(f.lives, life)
	}
	return life
}

// remove starts a replica on its way out. The caller holds the lock.
func (f *Fleet) remove(r *replica) {
	f.desired = slices.DeleteFunc(f.desired, func(other *replica) bool { return other == r })
	f.withdraw(r)
	r.life.Left = time.Now()
	r.retire()
}

// Await waits until every desired replica is ready and all others are gone. It
// fails as soon as one fails to start.
func (f *Fleet) Await(ctx context.Context) error {
	defer f.route()
	return f.await(ctx, func() (bool, error) {
		allReady := len(f.serving) == len(f.desired) && !slices.ContainsFunc(f.spares, (*replica).starting)
		othersGone := f.running == len(f.desired)+len(f.spares)
		return allReady && othersGone, f.startFailure
	})
}

// await calls state under the lock at each change.
func (f *Fleet) await(ctx context.Context, state func() (settled bool, failure error)) error {
	for {
		f.mu.Lock()
		settled, failure := state()
		changed := f.changed
		f.mu.Unlock()
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case settled:
			return nil
		case failure != nil:
			return failure
		}
		select {
		case <-ctx.Done():
		case <-changed:
		}
	}
}
