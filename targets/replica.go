package targets

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	// crashDelay is the wait before a crashed replica is launched again. Assumed.
	crashDelay = time.Second
	// launchTimeout is a limit on the time that a back end takes to start a program.
	launchTimeout = 2 * time.Minute
	// drainPoll is how often a leaving replica's requests are counted. Assumed.
	drainPoll = 10 * time.Millisecond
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

// starting reports whether its present instance has yet to turn ready. The caller holds the lock.
func (r *replica) starting() bool { return r.life.Ready.IsZero() }

// supervise launches a replica after a delay, and again whenever it dies, until ctx ends.
func (f *Fleet) supervise(ctx context.Context, r *replica, delay time.Duration) {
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
		delay = crashDelay
		f.change(func() {
			if ctx.Err() == nil {
				delay = f.recordDeath(r, err)
			}
		})
	}
}

// recordDeath ends a replica's life, starts the next, and returns how long that waits to launch.
// The caller holds the lock.
func (f *Fleet) recordDeath(r *replica, cause error) (delay time.Duration) {
	f.withdraw(r)
	if r.starting() {
		f.startFailure = cause
	}
	if wait, onPurpose := errors.AsType[killed](cause); onPurpose {
		delay = time.Duration(wait)
	} else {
		delay = crashDelay
		f.crashes = append(f.crashes, cause)
	}
	r.life.Left = time.Now()
	f.newLife(r).Replacement = true
	return delay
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

	if err := f.bringIntoService(ctx, r, in); err != nil {
		return err
	}
	f.checkHealth(watching, r, in)
	if len(f.spec.Selectors) > 0 {
		f.tasks.Go(func() { every(watching, func() { f.scrapeInto(watching, r, in.Addr()) }) })
	}

	select {
	case <-in.Exited():
		f.change(func() { f.withdraw(r) })
		return exitError("a replica", "crashed", in)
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

// bringIntoService waits until an instance is ready, and then gives it traffic unless it is a spare.
func (f *Fleet) bringIntoService(ctx context.Context, r *replica, in Instance) error {
	err := awaitReady(ctx, f.service, in, f.replicaProbe(in))
	// A worker that is retired before it is ready may still have taken a job.
	retiredWorker := f.spec.Workers && ctx.Err() != nil
	if err != nil && !retiredWorker {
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
		r.addr = in.Addr()
		r.life.Peer = in.Peer()
		r.life.Ready = time.Now()
		if !r.spare {
			f.serving = append(f.serving, r)
		}
	})
	if managed, ok := in.(Managed); ok {
		steps := managed.Steps(ctx)
		f.change(func() {
			r.life.Scheduled = steps.Scheduled
			r.life.Started = steps.Started
			r.life.Pull = steps.Pull
		})
	}
	return nil
}

// replicaProbe chooses how to tell that an instance of the service is ready.
func (f *Fleet) replicaProbe(in Instance) probe {
	addr := in.Addr() // on a cluster this opens a listener, which is better done here than under the lock
	if managed, ok := in.(Managed); ok {
		return managedProbe(managed, alwaysReady)
	}
	if f.spec.Workers && f.service.Ready == "" {
		return alwaysReady
	}
	return f.client.probe(addr, f.service.Ready)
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
		time.Sleep(drainPoll)
	}
	return IdleGrace // it has nothing left to lose
}

// launch is never interrupted, because an engine goes on creating a container
// after its client has gone, and nobody would then remove it.
func launch(ctx context.Context, b Backend, p Program) (Instance, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), launchTimeout)
	defer cancel()
	in, err := b.Launch(ctx, p)
	if err != nil {
		return nil, fmt.Errorf("%s could not be started: %w", p.Name, err)
	}
	return in, nil
}
