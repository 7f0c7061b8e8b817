package targets

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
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

// checkHealth watches an instance that has just turned ready.
func (f *Fleet) checkHealth(ctx context.Context, r *replica, in Instance) {
	readiness := func(healthy bool) { f.setReady(r, healthy) }
	if managed, ok := in.(Managed); ok { // its platform has counted the failures, and restarts it
		follow := model.HealthCheck{Period: 1, Timeout: 1, Failures: 1, Successes: 1}
		f.tasks.Go(func() { f.watch(ctx, r, follow, func(context.Context) error { return managed.Ready() }, readiness) })
		return
	}
	if c := f.spec.Checks.Readiness; c != nil {
		f.tasks.Go(func() { f.watch(ctx, r, *c, httpProbe(in.Addr(), c.Path), readiness) })
	}
	if c := f.spec.Checks.Liveness; c != nil {
		liveness := func(bool) {
			f.restart(r, model.Backoff(r.restarts))
			r.restarts++
		}
		f.tasks.Go(func() { f.watch(ctx, r, *c, httpProbe(in.Addr(), c.Path), liveness) })
	}
}

// watch calls changed, under the lock, whenever a check's answers turn its verdict.
func (f *Fleet) watch(ctx context.Context, r *replica, c model.HealthCheck, check probe, changed func(healthy bool)) {
	f.mu.Lock()
	phase := units.Times(c.Period.Duration(), f.rng.Float64())
	next := time.Now().Add(max(0, time.Until(r.life.Launched.Add(c.Delay.Duration()))) + phase)
	f.mu.Unlock()
	if _, refused := errors.AsType[statusError](ask(ctx, c, check)); refused {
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
		if !health.Record(c, ask(ctx, c, check) == nil) {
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

func ask(ctx context.Context, c model.HealthCheck, check probe) error {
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

// Probe makes a check of a ready replica three times a second, for a time. It returns nil
// if there is no such check, or it fails from the start.
func (f *Fleet) Probe(ctx context.Context, c *model.HealthCheck, d time.Duration) *model.Probes {
	const apart = time.Second / 3
	serving := f.Serving()
	if c == nil || len(serving) == 0 {
		return nil
	}
	answers := make([]error, max(1, d/apart))
	var probes sync.WaitGroup
	for i := 0; i < len(answers) && ctx.Err() == nil; i++ {
		probes.Go(func() { answers[i] = ask(ctx, *c, httpProbe(serving[0].Addr, c.Path)) })
		time.Sleep(apart)
	}
	probes.Wait()
	if answers[0] != nil {
		return nil
	}
	return tallyProbes(answers, apart, c.Timeout)
}

// tallyProbes dates the failures from where they came to outnumber the passes for good.
func tallyProbes(answers []error, apart time.Duration, timeout units.Seconds) *model.Probes {
	const lasting = 3 // fewer may be chance
	p := &model.Probes{Asked: len(answers)}
	var lead, most, first int
	for i, err := range slices.Backward(answers) {
		if err == nil {
			lead--
			continue
		}
		p.Failed++
		p.Last = cmp.Or(p.Last, failureText(err, timeout))
		lead++
		if lead > most {
			most, first = lead, i
		}
	}
	if most < lasting {
		return p
	}
	p.From = units.InSeconds(time.Duration(first) * apart)
	if _, refused := errors.AsType[statusError](answers[first]); !refused {
		p.Timeout = timeout
	}
	return p
}

func failureText(err error, timeout units.Seconds) string {
	if status, refused := errors.AsType[statusError](err); refused {
		return "answered " + string(status)
	}
	return "gave no answer within " + timeout.String()
}
