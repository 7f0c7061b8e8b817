package targets

import (
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// CheckHealth starts or stops acting on the spec's health checks, as a platform would. It is off
// at first, since measuring overloads a replica on purpose.
func (f *Fleet) CheckHealth(on bool) {
	f.change(func() {
		f.checking = on
		for _, r := range f.desired {
			r.restarts = 0
		}
		for _, r := range slices.Clone(f.unready) {
			f.setReady(r, true)
		}
	})
}

// followPlatform takes each of a platform's verdicts at once. Its period of a second is assumed.
var followPlatform = model.HealthCheck{Period: 1, Timeout: 1, Failures: 1, Successes: 1}

// checkHealth watches an instance that has just turned ready.
func (f *Fleet) checkHealth(ctx context.Context, r *replica, in Instance) {
	readiness := func(healthy bool) { f.setReady(r, healthy) }
	if managed, ok := in.(Managed); ok { // its platform has counted the failures, and restarts it
		f.tasks.Go(func() { f.watch(ctx, r, followPlatform, managedProbe(managed, alwaysReady), readiness) })
		return
	}
	if c := f.spec.Checks.Readiness; c != nil {
		f.tasks.Go(func() { f.watch(ctx, r, *c, f.client.probe(in.Addr(), c.Path), readiness) })
	}
	if c := f.spec.Checks.Liveness; c != nil {
		liveness := func(bool) {
			f.restart(r, model.Backoff(r.restarts))
			r.restarts++
		}
		f.tasks.Go(func() { f.watch(ctx, r, *c, f.client.probe(in.Addr(), c.Path), liveness) })
	}
}

// watch calls changed, under the lock, whenever a check's answers turn its verdict.
func (f *Fleet) watch(ctx context.Context, r *replica, c model.HealthCheck, check probe, changed func(healthy bool)) {
	f.mu.Lock()
	phase := units.Times(c.Period.Duration(), f.rng.Float64())
	next := time.Now().Add(max(0, time.Until(r.life.Launched.Add(c.Delay.Duration()))) + phase)
	f.mu.Unlock()
	if isRefusal(probeOnce(ctx, c, check)) {
		return // one that an idle replica refuses is meant for another port
	}
	var health model.Health
	for ; ; next = next.Add(c.Period.Duration()) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(next)):
		}
		if !f.isChecking() {
			health = model.Health{}
			continue
		}
		passed := probeOnce(ctx, c, check) == nil
		if turned := health.Record(c, passed); !turned {
			continue
		}
		f.change(func() {
			if f.checking && ctx.Err() == nil {
				changed(!health.Failing)
			}
		})
	}
}

func (f *Fleet) isChecking() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.checking
}

func probeOnce(ctx context.Context, c model.HealthCheck, check probe) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout.Duration())
	defer cancel()
	return check(ctx)
}

// setReady moves a replica in or out of the balancer. The caller holds the lock.
func (f *Fleet) setReady(r *replica, ready bool) {
	switch {
	case ready && slices.Contains(f.unready, r):
		f.withdraw(r)
		f.serving = append(f.serving, r)
	case !ready && slices.Contains(f.serving, r):
		f.withdraw(r)
		f.unready = append(f.unready, r)
		r.unready = time.Now()
	}
}
