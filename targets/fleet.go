package targets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// defaultPort is for a service whose scenario and image name none.
const defaultPort = 8080

// Fleet is a service's replicas and the dependencies that they share.
type Fleet struct {
	spec    Spec
	options Options

	service      Program // prepared, and pointed at its dependencies
	reduced      units.Cores
	backend      Backend // the service's
	dependencies []*dependency
	host         hostMeter

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	tasks  sync.WaitGroup

	routing sync.Mutex
	routed  []string

	mu           sync.Mutex
	changed      chan struct{} // closed and renewed at each change
	rng          *rand.Rand
	desired      []*replica
	serving      []*replica
	unready      []*replica // those that would be serving but for their readiness check
	checking     bool       // whether health checks are made
	spares       []*replica
	running      int // the desired and the spare replicas, and those still draining or stopping
	lives        []*Life
	crashes      []error
	startFailure error // since the last Scale
}

// Options are what a fleet needs from its caller.
type Options struct {
	Backends Backends
	Seed     uint64
	// Abort is called if a dependency or a back end dies.
	Abort func(error)
	// Progress is told of each slow step of Start.
	Progress func(string)
	// Route, if set, is told the Peer of each serving replica whenever they change, and before one is stopped.
	Route func(peers []string)
}

// Start brings up the dependencies, runs setup, and returns a fleet of no
// replicas. The caller closes the back ends, whether or not Start succeeds.
func Start(ctx context.Context, spec Spec, o Options) (*Fleet, error) {
	f := &Fleet{spec: spec, options: o, changed: make(chan struct{}), rng: rand.New(rand.NewPCG(o.Seed, 1))}
	f.ctx, f.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if err := f.start(ctx, o.Progress); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.tasks.Go(func() { every(f.ctx, f.host.read) })
	f.tasks.Go(func() {
		for f.ctx.Err() == nil {
			f.mu.Lock()
			changed := f.changed
			f.mu.Unlock()
			f.route()
			select {
			case <-changed:
			case <-f.ctx.Done():
			}
		}
	})
	return f, nil
}

func (f *Fleet) start(ctx context.Context, progress func(string)) (err error) {
	if f.backend, err = f.options.Backends(ctx, f.spec.Service); err != nil {
		return err
	}
	if f.spec.Service.Build != "" {
		progress("building the service's image")
	}
	if f.service, err = f.backend.Prepare(ctx, f.spec.Service); err != nil {
		return fmt.Errorf("service: %w", err)
	}
	f.service.Port = cmp.Or(f.service.Port, defaultPort)
	for _, p := range f.spec.Dependencies {
		progress("starting " + p.Name)
		if err := f.startDependency(ctx, p); err != nil {
			return err
		}
	}
	f.service = f.wired(f.service)
	if len(f.spec.Setup) > 0 {
		progress("running setup")
		if err := f.runSetup(ctx); err != nil {
			return err
		}
	}
	for _, d := range f.dependencies {
		if err := d.limit(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Spec has the service as it is launched.
func (f *Fleet) Spec() Spec {
	spec := f.spec
	spec.Service = f.service
	return spec
}

// Port is where the service's containers listen.
func (f *Fleet) Port() int { return f.service.Port }

// SetCPU gives the replicas to come another limit. None may be running.
func (f *Fleet) SetCPU(limit units.Cores) {
	f.service.CPULimit, f.service.CPURequest = limit, limit
	f.reduced = 0
}

// Reduce gives the replicas to come less CPU once they are ready. They start with their own limit, so that
// they size their threads as they would. None may be running.
func (f *Fleet) Reduce(limit units.Cores) { f.reduced = limit }

// CPULimit is a ready replica's.
func (f *Fleet) CPULimit() units.Cores { return cmp.Or(f.reduced, f.service.CPULimit) }

// Cores is how much CPU the fleet has to share.
func (f *Fleet) Cores() units.Cores { return f.backend.Cores() }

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
		if r.life.Ready.IsZero() || !r.unready.IsZero() {
			return r
		}
	}
	return f.desired[len(f.desired)-1]
}

func (f *Fleet) evict(r *replica) {
	r.evicted.Store(true)
	f.remove(r)
}

// order starts a replica on its way in. The caller holds the lock.
func (f *Fleet) order(delay time.Duration, spare bool) *replica {
	return f.enlist(spare, func(ctx context.Context, r *replica) { f.keep(ctx, r, delay) })
}

// enlist runs a new replica, whose context ends when it is retired. The caller holds the lock.
func (f *Fleet) enlist(spare bool, run func(context.Context, *replica)) *replica {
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
		booting := slices.ContainsFunc(f.spares, func(r *replica) bool { return r.life.Ready.IsZero() })
		return len(f.serving) == len(f.desired) && f.running == len(f.desired)+len(f.spares) && !booting, f.startFailure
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

// Lives lists every start of a replica so far, in the order they were ordered.
func (f *Fleet) Lives() []Life {
	f.mu.Lock()
	defer f.mu.Unlock()
	lives := make([]Life, len(f.lives))
	for i, l := range f.lives {
		lives[i] = *l
	}
	return lives
}

// Crashes lists the replicas that died or failed to start, and were replaced.
func (f *Fleet) Crashes() []error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.crashes)
}

// Close stops the replicas, then the dependencies.
func (f *Fleet) Close() error {
	f.cancel()
	f.Scale(0, 0)
	f.tasks.Wait()
	var errs []error
	for _, d := range slices.Backward(f.dependencies) {
		errs = append(errs, d.instance.Stop(time.Second))
	}
	return errors.Join(errs...)
}

func (f *Fleet) change(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
	close(f.changed)
	f.changed = make(chan struct{})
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
