package targets

import (
	"slices"
	"time"
)

// A replica can stand for several of a larger fleet. The methods here count in those.

// Size is the real replicas that are desired or spare, and how many the desired ones stand for.
func (f *Fleet) Size() (running, standFor int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.desired) + len(f.spares), standingFor(f.desired)
}

// Routed is the real replicas that get requests, and how many they stand for.
func (f *Fleet) Routed() (running, standFor int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.routable()), standingFor(f.routable())
}

func standingFor(replicas []*replica) (n int) {
	for _, r := range replicas {
		n += r.life.StandsFor
	}
	return n
}

// StandsFor is how many the replica at an address counts as.
func (f *Fleet) StandsFor(addr string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.routable() {
		if r.addr == addr {
			return r.life.StandsFor
		}
	}
	return 1 // it has only just left
}

// StandFor has the desired replicas stand for this many between them.
func (f *Fleet) StandFor(replicas int) {
	f.change(func() { shareOut(replicas, f.desired) })
}

// shareOut divides a number of replicas evenly, and gives any left over to the first.
func shareOut(replicas int, among []*replica) {
	for i, r := range among {
		r.life.StandsFor = (replicas + len(among) - 1 - i) / len(among)
	}
}

// ScaleOut orders some real replicas that stand for a number, to launch after a delay.
func (f *Fleet) ScaleOut(running, standFor int, delay time.Duration, replacement bool) {
	f.change(func() {
		first := len(f.desired)
		for range running {
			r := f.order(delay, false)
			r.life.Replacement = replacement
			f.desired = append(f.desired, r)
		}
		shareOut(standFor, f.desired[first:])
	})
}

// ScaleIn removes replicas as production would, whatever they have in flight. A real one
// is stopped with the last that it stands for.
func (f *Fleet) ScaleIn(replicas int) {
	f.change(func() {
		for replicas > 0 && len(f.desired) > 0 {
			r := f.nextOut()
			if replicas < r.life.StandsFor {
				f.release(r, replicas)
				return
			}
			replicas -= r.life.StandsFor
			f.evict(r)
		}
	})
}

// Kill ends some ready replicas without warning. A real one launches again after a delay. The
// caller is left to replace those that were only some of what one stands for.
func (f *Fleet) Kill(victims func(ready int) int, delay time.Duration) (unreplaced int) {
	f.change(func() {
		left := victims(standingFor(f.serving))
		for _, r := range slices.Clone(f.serving) {
			if left < r.life.StandsFor {
				f.release(r, left)
				unreplaced = left
				return
			}
			left -= r.life.StandsFor
			f.restart(r, delay)
		}
	})
	return unreplaced
}

// release ends the lives of some of those that a replica stands for. The caller holds the lock.
func (f *Fleet) release(r *replica, replicas int) {
	if replicas == 0 {
		return
	}
	gone := *r.life
	gone.StandsFor = replicas
	gone.Left = time.Now()
	f.lives = append(f.lives, &gone)
	r.life.StandsFor -= replicas
}

// restart kills a replica's instance. The caller holds the lock.
func (f *Fleet) restart(r *replica, delay time.Duration) {
	f.withdraw(r)
	select {
	case r.kill <- delay:
	default: // it is being killed already
	}
}
