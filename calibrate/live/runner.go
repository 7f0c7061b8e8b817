package live

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/targets"
)

// Runner is a running fleet and the driver that loads it.
type Runner struct {
	*targets.Fleet
	spec        spec.Spec
	environment Environment
	site        Site
	driver      Driver
	metrics     *Metrics
	facts       Facts
	// warmed is a time before which every replica that is left has been brought to its full speed.
	warmed time.Time
}

// Options are what a runner is made from.
type Options struct {
	Spec        spec.Spec
	Environment Environment
	NewDriver   func(DriverSetup) (Driver, error)
	Seed        uint64
	Metrics     *Metrics
	// Abort is called if a dependency or a generator dies.
	Abort func(error)
	// Progress hears each slow step, and Note each caveat for the report.
	Progress, Note func(string)
}

// Facts are what is known of a fleet only once it runs.
type Facts struct {
	// Service has what the scenario left to the environment, and Port is where its containers listen.
	Service   targets.Program
	Port      int
	Resources spec.Resources
	// SetsCPU is set if Reduce works.
	SetsCPU bool

	// The rest are known after Check. Boot is the first replica's time from launch to ready.
	Boot time.Duration
	// BootCPU is what it used in that time, and DependencyCPU what each dependency with a limit did.
	BootCPU       units.Seconds
	DependencyCPU map[string]units.Seconds
	// SampleInterval is the time between readings of CPU, where that is the environment's choice.
	SampleInterval time.Duration
}

// Start brings up the dependencies, and no replica yet.
func Start(ctx context.Context, o Options) (*Runner, error) {
	site, err := o.Environment.Open(ctx, o)
	if err != nil {
		return nil, errors.Join(err, o.Environment.Close())
	}
	options := targets.Options{Backends: site.Backends, Seed: o.Seed, Abort: o.Abort, Progress: o.Progress}
	if site.Generator != nil {
		options.Route = site.Generator.Route
	}
	fleet, err := targets.Start(ctx, site.Fleet, options)
	if err != nil {
		return nil, errors.Join(err, o.Environment.Close())
	}
	setup := DriverSetup{Spec: o.Spec, Fleet: fleet, Generator: site.Generator, Seed: o.Seed, Metrics: o.Metrics}
	driver, err := o.NewDriver(setup)
	if err != nil {
		return nil, errors.Join(err, fleet.Close(), o.Environment.Close())
	}
	for _, name := range fleet.Emulated() {
		o.Note(text.EmulatedDependency(name))
	}
	o.Metrics.fleet.Store(fleet)
	facts := Facts{Service: site.Fleet.Service, Port: fleet.Port(), Resources: site.Resources, SetsCPU: site.SetsCPU}
	facts.Resources.Cores = fleet.Cores()
	return &Runner{
		Fleet: fleet, spec: o.Spec, environment: o.Environment, site: site, driver: driver, metrics: o.Metrics, facts: facts,
	}, nil
}

// Facts grow as the fleet is used.
func (r *Runner) Facts() Facts { return r.facts }

// Close removes everything that was started.
func (r *Runner) Close() error {
	r.driver.Close()
	return errors.Join(r.Fleet.Close(), r.environment.Close())
}

// Check starts one replica, and tries on it each request and each metric that is to be scraped.
func (r *Runner) Check(ctx context.Context) error {
	if err := r.driver.Check(ctx, r.boot); err != nil {
		return err
	}
	return r.CheckMetrics(ctx)
}

var errNoReadings = errors.New("the cluster gave no readings of a replica's CPU: " +
	"check metrics-server, and that its clock and this machine's agree")

// boot starts the first replica, and reads what that cost.
func (r *Runner) boot(ctx context.Context) error {
	before := r.SharedCPU(ctx)
	if err := r.Resize(ctx, 1); err != nil {
		return err
	}
	if r.site.Fleet.Remote != nil {
		return nil // it booted long ago
	}
	first := r.Lives()[0]
	r.facts.Boot = max(0, first.Ready.Sub(first.Launched))
	if !r.site.DelayedUsage {
		r.readBootCPU(ctx, before)
		r.findLocalInterval(ctx)
		return nil
	}
	const readings, patience = 4, 5 * time.Minute // assumed to show the longest gap, and a limit
	interval, read := r.SampleInterval(ctx, readings, patience)
	if !read {
		return cmp.Or(context.Cause(ctx), errNoReadings)
	}
	r.facts.SampleInterval = interval
	return nil
}

// findLocalInterval is for an engine that reads usage less often than Docker does, as Podman does every 5 s.
func (r *Runner) findLocalInterval(ctx context.Context) {
	const readings, patience = 2, 12 * time.Second
	if interval, _ := r.SampleInterval(ctx, readings, patience); interval > targets.Stale {
		r.facts.SampleInterval = interval
	}
}

// readBootCPU takes what the dependencies had used before the first replica was launched.
func (r *Runner) readBootCPU(ctx context.Context, before map[string]time.Duration) {
	after := make(chan map[string]time.Duration, 1)
	go func() { after <- r.SharedCPU(ctx) }()
	r.facts.BootCPU = units.InSeconds(r.SpentCPU(ctx))
	r.facts.DependencyCPU = map[string]units.Seconds{}
	if r.site.Fleet.Workers {
		return // they did not wait to be given work, so not all of it went on their start
	}
	for name, spent := range <-after {
		if before[name] > 0 && spent > before[name] {
			r.facts.DependencyCPU[name] = units.InSeconds(spent - before[name])
		}
	}
}
