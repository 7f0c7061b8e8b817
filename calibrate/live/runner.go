// Package live joins a real fleet to the generator: as a bench for measuring,
// and as a plant for the control loop.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/distributed"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
	"github.com/setpoint/setpoint/targets/docker"
	"github.com/setpoint/setpoint/targets/kube"
	"github.com/setpoint/setpoint/targets/process"
)

// Runner is a running fleet and the generator that loads it.
type Runner struct {
	*targets.Fleet
	// Boot is the first replica's time from launch to ready.
	Boot time.Duration
	// BootCPU is what the first replica had used before its first request, and
	// DependencyCPU what each dependency with a limit used meanwhile.
	BootCPU       units.Seconds
	DependencyCPU map[string]units.Seconds
	// SampleInterval is the time between readings of CPU, where that is a cluster's choice.
	SampleInterval time.Duration

	scenario  *scenarios.Scenario
	generator *loadgen.Generator
	metrics   *Metrics
	queue     *queue // nil unless the replicas are workers

	processes  *process.Backend
	containers *docker.Backend // nil until a program needs it
	// warmed is a time before which every replica that is left has been brought to its full speed.
	warmed time.Time

	// These are nil on this machine, and the last unless the cluster's own HPA has the fleet.
	cluster  *kube.Backend
	agents   *distributed.Generator
	handover *kube.Handover
}

// Options are what a runner needs beside its scenario.
type Options struct {
	Seed    uint64
	Metrics *Metrics
	// Abort is called if a dependency dies.
	Abort    func(error)
	Progress func(string)
}

// Start brings up the dependencies, and no replica yet.
func Start(ctx context.Context, s *scenarios.Scenario, o Options) (*Runner, error) {
	r := &Runner{scenario: s, generator: loadgen.New(s.Traffic, o.Seed), metrics: o.Metrics, processes: process.New()}
	r.generator.Watch = o.Metrics.request
	options := targets.Options{Backends: r.backend, Seed: o.Seed, Abort: o.Abort, Progress: o.Progress}
	if s.Fleet.Cluster != nil {
		if err := r.openCluster(ctx, o); err != nil {
			return nil, errors.Join(err, r.closeBackends())
		}
		options.Route = r.agents.Route
	}
	fleet, err := targets.Start(ctx, *s.Fleet, options)
	if err != nil {
		return nil, errors.Join(err, r.closeBackends())
	}
	r.Fleet = fleet
	o.Metrics.fleet.Store(fleet)
	if s.Queue != nil {
		if err := r.openQueue(); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

func (r *Runner) backend(ctx context.Context, p targets.Program) (targets.Backend, error) {
	if r.cluster != nil {
		return r.cluster, nil
	} else if !p.InContainer() {
		return r.processes, nil
	}
	if r.containers == nil {
		engine, err := docker.Connect(ctx)
		if err != nil {
			return nil, fmt.Errorf("%w: start one, or give the scenario only commands so that it runs as local processes", err)
		}
		if r.containers, err = engine.Open(ctx); err != nil {
			return nil, err
		}
	}
	return r.containers, nil
}

// Close removes everything that was started.
func (r *Runner) Close() error {
	r.generator.Close()
	return errors.Join(r.Fleet.Close(), r.closeBackends())
}

func (r *Runner) closeBackends() error {
	if r.agents != nil {
		r.agents.Close()
	}
	if r.cluster != nil {
		return r.cluster.Close()
	}
	if r.containers != nil {
		return errors.Join(r.containers.Close(), r.processes.Close())
	}
	return r.processes.Close()
}

// Resize implements measure.Bench.
func (r *Runner) Resize(ctx context.Context, replicas int) error {
	r.Scale(replicas, 0)
	return r.Await(ctx)
}

// boot starts the first replica, and reads what that cost.
func (r *Runner) boot(ctx context.Context) error {
	before := r.SharedCPU(ctx)
	if err := r.Resize(ctx, 1); err != nil {
		return err
	}
	first := r.Lives()[0]
	r.Boot = max(0, first.Ready.Sub(first.Launched))
	if r.cluster != nil { // its readings come too late to tell a start's cost
		var read bool
		if r.SampleInterval, read = r.Fleet.SampleInterval(ctx); !read {
			return cmp.Or(context.Cause(ctx), errors.New("the cluster gave no readings of a replica's CPU: check metrics-server, and that its clock and this machine's agree"))
		}
		return nil
	}
	after := make(chan map[string]time.Duration)
	go func() { after <- r.SharedCPU(ctx) }()
	r.BootCPU, r.DependencyCPU = units.InSeconds(r.SpentCPU(ctx)), map[string]units.Seconds{}
	for name, spent := range <-after {
		if before[name] > 0 && spent > before[name] && r.queue == nil { // a worker does not wait to be given work
			r.DependencyCPU[name] = units.InSeconds(spent - before[name])
		}
	}
	return nil
}

// Try starts one replica and sends it each request once.
func (r *Runner) Try(ctx context.Context) error {
	if r.queue != nil {
		return r.tryQueue(ctx)
	}
	if err := r.boot(ctx); err != nil {
		return err
	}
	addr, done, ok := r.Picker(model.Random)()
	if !ok {
		return r.Crashes()[0]
	}
	defer done(false)
	return r.generator.Try(ctx, addr)
}

// Idle implements measure.Bench. It also waits out what a replica still has queued
// from clients that gave up, by asking each until its answers stop getting quicker.
func (r *Runner) Idle(ctx context.Context) time.Duration {
	if r.queue != nil {
		return loadgen.Poll + r.queue.Stale
	}
	slowest := time.Microsecond
	for _, replica := range r.Serving() {
		ask := func() time.Duration { return r.generator.Time(ctx, replica.Addr) }
		if r.remote() {
			ask = func() time.Duration { return r.agents.Time(replica.Peer) }
		}
		before, took := ask(), ask()
		for took < before/2 && ctx.Err() == nil {
			before, took = took, ask()
		}
		slowest = max(slowest, min(before, took))
	}
	return slowest
}

// Trial implements measure.Bench.
func (r *Runner) Trial(ctx context.Context, plan measure.Plan) (measure.Trial, error) {
	if r.queue != nil {
		t, err := r.work(ctx, plan)
		r.readAgain(ctx, &t)
		return t, cmp.Or(context.Cause(ctx), err)
	}
	crashes := len(r.Crashes())
	t, _ := r.send(ctx, plan) // only a queue can fail
	if len(r.Crashes()) > crashes {
		t.Crashed = r.firstCrash(t.Began)
		_ = r.Await(ctx) // if a replacement fails to start, the next trial shows it
	}
	if loadgen.Merge(t.Windows).Failed > 0 {
		r.Idle(ctx)
	}
	t.Recovery = max(0, time.Since(t.Began)-loadgen.Merge(t.Windows).Length)
	r.readAgain(ctx, &t)
	return t, context.Cause(ctx)
}

// firstCrash is how long after a time the first replica had to be replaced.
func (r *Runner) firstCrash(since time.Time) time.Duration {
	for _, l := range r.Lives() {
		if l.Replacement && l.Ordered.After(since) {
			return l.Ordered.Sub(since)
		}
	}
	return 0
}

// pick is where requests go: to the replicas, or to a queue.
func (r *Runner) pick(balance model.Balance) loadgen.Pick {
	if r.queue != nil {
		return func() (string, func(bool), bool) { return r.queue.addr, func(bool) {}, true }
	}
	return r.Picker(balance)
}

// start begins a plan behind the jobs that are ahead of it in a queue.
func (r *Runner) start(ctx context.Context, plan measure.Plan, ahead int) attack {
	balance := r.scenario.Balance
	if plan.InFlight > 0 {
		balance = model.LeastRequests
	}
	return r.launch(ctx, loadgen.Plan{
		Shape: loadgen.Steady(plan.Rate, plan.Duration), Interval: measure.Interval, InFlight: plan.InFlight, Ahead: ahead,
	}, balance)
}

func (r *Runner) send(ctx context.Context, plan measure.Plan) (t measure.Trial, err error) {
	var ahead int
	if r.queue != nil {
		if ahead, err = r.fill(ctx, plan.InFlight); err != nil {
			return t, err
		}
	}
	attack := r.start(ctx, plan, ahead)
	if t.Began = attack.Began; plan.Launch {
		r.Scale(1, 0)
	}
	switch {
	case plan.Probe:
		checks := r.scenario.Checks
		var liveness sync.WaitGroup
		liveness.Go(func() { t.Liveness = r.Probe(ctx, checks.Liveness, plan.Duration) })
		t.Probes = r.Probe(ctx, checks.Readiness, plan.Duration)
		liveness.Wait()
	case plan.Enough != nil:
		r.stopWhenEnough(ctx, attack, plan)
	}
	t.Windows, t.ByName = attack.Wait(), attack.ByName()
	t.Usage = r.usageOf(t)
	return t, nil
}

func (r *Runner) usageOf(t measure.Trial) targets.Usage {
	return r.Usage(targets.Span{From: t.Began.Add(measure.Interval), To: t.Began.Add(loadgen.Merge(t.Windows).Length)})
}

func (r *Runner) stopWhenEnough(ctx context.Context, attack attack, plan measure.Plan) {
	var settled []loadgen.Window
	known := r.scenario.Traffic.Latency
	if plan.Launch { // only the jobs taken matter
		known = 2 * r.Idle(ctx)
	}
	for end := measure.Interval; end+known < plan.Duration; end += measure.Interval {
		if !sleepUntil(ctx, attack.Began.Add(end+known)) {
			return
		}
		if settled = append(settled, attack.Peek(end-measure.Interval, end)); plan.Enough(settled) {
			attack.Stop()
			return
		}
	}
}

func sleepUntil(ctx context.Context, t time.Time) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Until(t)):
		return true
	}
}
