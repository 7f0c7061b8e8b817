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

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// defaultPort is assumed for a service whose scenario and image name none.
const defaultPort = 8080

// IdleGrace is how long a program with no work in hand has to end before it is killed. Assumed.
const IdleGrace = time.Second

// Fleet is a service's replicas and the dependencies that they share.
type Fleet struct {
	spec    Spec
	options Options

	service      Program // prepared, and pointed at its dependencies
	reduced      units.Cores
	backend      Backend // the service's
	client       *client // the service's too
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
	f.tasks.Go(f.routeOnChange)
	return f, nil
}

func (f *Fleet) start(ctx context.Context, progress func(string)) (err error) {
	f.client, err = newClient(f.spec.Service.Transport)
	if err != nil {
		return err
	}
	f.backend, err = f.options.Backends(ctx, f.spec.Service)
	if err != nil {
		return err
	}
	if f.spec.Service.Build != "" {
		progress("building the service's image")
	}
	f.service, err = f.backend.Prepare(ctx, f.spec.Service)
	if err != nil {
		return fmt.Errorf("service: %w", err)
	}
	if f.service.Emulated != "" {
		return model.NewInputError("the service's image is for %s, so it would run emulated here, and far slower "+
			"than in production: build it for this machine, or measure on one like production's", f.service.Emulated)
	}
	f.service.Port = cmp.Or(f.service.Port, defaultPort)
	for _, p := range f.spec.Dependencies {
		progress("starting " + p.Name)
		if err := f.startDependency(ctx, p); err != nil {
			return err
		}
	}
	f.service = f.withDependencies(f.service)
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

// Emulated names the dependencies whose images are of another architecture.
func (f *Fleet) Emulated() (names []string) {
	for _, d := range f.dependencies {
		if d.program.Emulated != "" {
			names = append(names, d.program.Name)
		}
	}
	return names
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
		errs = append(errs, d.instance.Stop(IdleGrace))
	}
	return errors.Join(errs...)
}

// change runs a function under the lock, and wakes those who wait for a change.
func (f *Fleet) change(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
	close(f.changed)
	f.changed = make(chan struct{})
}
