package targets

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/internal/units"
)

// Evict stops the first ready replica as production would, whatever it has in
// flight, and returns its life once it has ended.
func (f *Fleet) Evict(ctx context.Context) (Life, error) {
	var r *replica
	f.change(func() {
		if len(f.serving) > 0 {
			r = f.serving[0]
			f.evict(r)
		}
	})
	if r == nil {
		return Life{}, errors.New("no replica was ready to be stopped")
	}
	var life Life
	err := f.await(ctx, func() (bool, error) {
		life = *r.life
		return !life.Ended.IsZero() || f.running == len(f.desired) && life.Signalled.IsZero(), nil
	})
	return life, err
}

// Kill ends some ready replicas without warning. Others launch in their places after a delay.
func (f *Fleet) Kill(victims func(ready int) int, delay time.Duration) {
	f.change(func() {
		for _, r := range slices.Clone(f.serving[:victims(len(f.serving))]) {
			f.withdraw(r)
			r.kill <- delay
		}
	})
}

// Throttle leaves a dependency a share of its CPU, until it is called with 1. Zero freezes it.
func (f *Fleet) Throttle(ctx context.Context, dependency string, share units.Share) error {
	d := f.dependency(dependency)
	if share < 1 {
		d.cut.Store(new(1 - share))
	} else {
		d.cut.Store(nil)
	}
	return d.instance.Throttle(ctx, share)
}

// WithoutDatabase has PostgreSQL refuse the service during a function, whose
// crashes do not count. It returns errors.ErrUnsupported if there is no PostgreSQL,
// or another dependency that could die of it.
func (f *Fleet) WithoutDatabase(ctx context.Context, during func() error) error {
	i := slices.IndexFunc(f.dependencies, func(d *dependency) bool { return d.database != nil })
	if i < 0 || slices.ContainsFunc(f.spec.Dependencies, func(p Program) bool { return p.Postgres == nil && p.mentions(f.dependencies[i].program.Name) }) {
		return errors.ErrUnsupported
	}
	before := len(f.Crashes())
	defer f.change(func() { f.crashes = f.crashes[:before] })
	return f.dependencies[i].database.refusing(ctx, during)
}

// Probe asks a ready replica's readiness path twice a second for a time. It
// returns nil if there is no such path.
func (f *Fleet) Probe(ctx context.Context, d time.Duration) *profile.Probes {
	addr, done, ok := f.Picker(Random)()
	if !ok {
		return nil
	}
	if done(false); f.service.Ready == "" {
		return nil
	}
	var p profile.Probes
	var mu sync.Mutex
	var probes sync.WaitGroup
	for end := time.Now().Add(d); time.Now().Before(end) && ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
		p.Asked++
		probes.Go(func() {
			attempt, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			err := httpProbe(addr, f.service.Ready)(attempt)
			mu.Lock()
			defer mu.Unlock()
			if status, answered := errors.AsType[statusError](err); answered {
				p.Failed, p.Last = p.Failed+1, "answered "+string(status)
			} else if err != nil {
				p.Failed, p.Last = p.Failed+1, "gave no answer within a second"
			}
		})
	}
	probes.Wait()
	return &p
}
