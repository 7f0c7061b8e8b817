package targets

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// Life holds the moments of one start of a replica. Those not reached are zero.
type Life struct {
	Ordered, Launched, Started, Ready time.Time
	// Scheduled and Pull are known only on a cluster.
	Scheduled time.Time
	Pull      time.Duration
	// Peer is its instance's, once it is ready.
	Peer string
	// Left is when it was scaled in or crashed.
	Left time.Time
	// Signalled is when it was asked to end after that, and Ended when it did.
	Signalled, Ended time.Time
	// Replacement marks a start that followed a crash, not a scale-out.
	Replacement bool
	// Dropped counts its requests that failed once it had been signalled.
	Dropped int
	// StandsFor is how many replicas of the whole fleet it counts as.
	StandsFor int
}

// replica is a place in the fleet. If its instance dies, another takes the place.
type replica struct {
	retire   context.CancelFunc
	kill     chan time.Duration // takes the delay of its replacement
	evicted  atomic.Bool
	inFlight atomic.Int64
	meter    meter
	scraped  map[string]*scraped

	// The fleet's lock guards these.
	life  *Life
	addr  string
	spare bool
	// unready is when it failed its readiness check, if it is failing it.
	unready time.Time
	// restarts counts those by its liveness check.
	restarts int
}

// keep runs a replica until ctx ends.
func (f *Fleet) keep(ctx context.Context, r *replica, delay time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		f.change(func() { r.life.Launched = time.Now() })
		in, err := launch(ctx, f.backend, f.service)
		if err == nil {
			err = f.serve(ctx, r, in)
		}
		if errors.Is(err, ErrBackendLost) {
			f.options.Abort(err)
			return
		}
		delay = time.Second
		wait, onPurpose := errors.AsType[killed](err)
		f.change(func() {
			if ctx.Err() != nil {
				return
			}
			f.withdraw(r)
			if r.life.Ready.IsZero() {
				f.startFailure = err
			}
			if onPurpose {
				delay = time.Duration(wait)
			} else {
				f.crashes = append(f.crashes, err)
			}
			r.life.Left = time.Now()
			f.newLife(r).Replacement = true
		})
	}
}

// killed is the end of an instance that a fault or a liveness check took, and how long its replacement waits.
type killed time.Duration

func (killed) Error() string { return "a fault killed it" }

// serve takes one instance from launch to its end.
func (f *Fleet) serve(ctx context.Context, r *replica, in Instance) error {
	var grace time.Duration
	defer func() { _ = in.Stop(grace) }() // the back end's Close tries again
	watching, stop := context.WithCancel(ctx)
	defer stop()
	f.change(func() { r.life.Started = time.Now() })
	f.tasks.Go(func() { r.meter.follow(watching, in) })

	check := httpProbe(in.Addr(), f.service.Ready)
	managed, isManaged := in.(Managed)
	if isManaged {
		check = func(context.Context) error { return managed.Ready() }
	} else if f.spec.Workers && f.service.Ready == "" {
		check = func(context.Context) error { return nil }
	}
	// A worker that is not ready may still have taken a job.
	if err := awaitReady(ctx, f.service, in, check); err != nil && (!f.spec.Workers || ctx.Err() == nil) {
		return err
	}
	if f.reduced > 0 {
		if err := in.LimitCPU(ctx, f.reduced); err != nil {
			return fmt.Errorf("reducing a replica's CPU: %w", err)
		}
	}
	f.change(func() {
		if ctx.Err() != nil {
			return
		}
		if r.addr, r.life.Peer, r.life.Ready = in.Addr(), in.Peer(), time.Now(); !r.spare {
			f.serving = append(f.serving, r)
		}
	})
	if isManaged {
		steps := managed.Steps(ctx)
		f.change(func() { r.life.Scheduled, r.life.Started, r.life.Pull = steps.Scheduled, steps.Started, steps.Pull })
	}
	f.checkHealth(watching, r, in)
	if len(f.spec.Selectors) > 0 {
		f.tasks.Go(func() { every(watching, func() { f.scrapeInto(watching, r, in.Addr()) }) })
	}

	select {
	case <-in.Exited():
		f.change(func() { f.withdraw(r) })
		return ended("a replica", "crashed", in)
	case delay := <-r.kill:
		return killed(delay)
	case <-ctx.Done():
	}
	grace = f.leave(r)
	f.change(func() { r.life.Signalled = time.Now() })
	f.tasks.Go(func() {
		select {
		case <-in.Exited():
			f.change(func() { r.life.Ended = time.Now() })
		case <-f.ctx.Done():
		}
	})
	return nil
}

// leave waits until a replica that is out of the balancer may be stopped, and
// returns how long it then has to end.
func (f *Fleet) leave(r *replica) (grace time.Duration) {
	f.route()
	if (r.evicted.Load() || f.spec.Workers) && f.ctx.Err() == nil {
		select {
		case <-time.After(f.spec.PreStop):
			return f.spec.Grace
		case <-f.ctx.Done():
		}
	}
	for began := time.Now(); r.inFlight.Load() > 0 && time.Since(began) < f.spec.Drain; {
		time.Sleep(10 * time.Millisecond)
	}
	return time.Second // it has nothing left to lose
}

func (f *Fleet) scrapeInto(ctx context.Context, r *replica, addr string) {
	all, err := scrape(ctx, addr, f.spec.MetricsPath)
	if err != nil {
		return // a missing reading, which readers allow for
	}
	for _, s := range f.spec.Selectors {
		if v, counter, found := s.read(all); found {
			r.scraped[s.text].record(time.Now(), v, counter)
		}
	}
}

// launch is never interrupted, because an engine goes on creating a container
// after its client has gone, and nobody would then remove it.
func launch(ctx context.Context, b Backend, p Program) (Instance, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	in, err := b.Launch(ctx, p)
	if err != nil {
		return nil, fmt.Errorf("%s could not be started: %w", p.Name, err)
	}
	return in, nil
}
