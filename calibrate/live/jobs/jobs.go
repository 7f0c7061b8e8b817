// Package jobs drives workers that take their jobs from a queue.
package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/protocols"
	"github.com/setpoint/setpoint/loadgen/redis"
	"github.com/setpoint/setpoint/targets"
)

type driver struct {
	spec      spec.Spec
	fleet     *targets.Fleet
	generator *loadgen.Generator
	queue     loadgen.Queue
	// addr is the producer's, or else one that is never dialled.
	addr string
	// completed and distinct are nil where the scenario names none.
	completed, distinct targets.Count
	// jobTime is how long the first took, from leaving the queue to being counted.
	jobTime time.Duration
}

// New connects to the queue and its counters. Jobs are always sent from this process.
func New(s live.DriverSetup) (live.Driver, error) {
	q := s.Spec.Queue
	d := &driver{spec: s.Spec, fleet: s.Fleet, addr: "queue"}
	part := loadgen.Part{Seed: s.Seed}
	if q.Producer != "" {
		generator, err := protocols.Generator(s.Spec.Traffic, part)
		if err != nil {
			return nil, err
		}
		d.addr = s.Fleet.Addr(q.Producer)
		d.generator = generator
	} else {
		sender := redis.Sender{Client: s.Fleet.Redis(q.Into), Queue: q.Into, Field: q.Field}
		d.generator = loadgen.New(s.Spec.Traffic, sender, part)
	}
	d.generator.Queue = &d.queue
	d.generator.Watch = s.Metrics.Request

	var errs []error
	open := func(c *model.Counter) targets.Count {
		if c == nil {
			return nil
		}
		count, err := s.Fleet.Counter(*c)
		errs = append(errs, err)
		return count
	}
	d.queue.Backlog = open(&q.Backlog)
	d.completed = open(q.Completed)
	d.distinct = open(q.Distinct)
	return d, errors.Join(errs...)
}

func (d *driver) Close() { d.generator.Close() }

// Idle is as finely as a wait can be known.
func (d *driver) Idle(context.Context) time.Duration { return loadgen.Poll + d.queue.Stale }

// Start first fills the queue with the jobs that are to be ahead, or to be kept waiting.
func (d *driver) Start(ctx context.Context, plan loadgen.Plan) (live.Attack, error) {
	before, err := d.count(ctx)
	if err != nil {
		return nil, err
	}
	plan.Ahead, err = d.fill(ctx, max(plan.Ahead, plan.InFlight))
	if err != nil {
		return nil, err
	}
	pick := func() (string, func(bool), bool) { return d.addr, func(bool) {}, true }
	return attack{d.generator.Start(ctx, plan, pick), d, before}, nil
}

func (d *driver) Recover(ctx context.Context, _ loadgen.Window) error { return d.drain(ctx) }

// Evict stops a worker that is flat out, and has another finish the queue.
func (d *driver) Evict(ctx context.Context, plan loadgen.Plan) (model.Drain, error) {
	before, err := d.count(ctx)
	if err != nil || d.completed == nil {
		return model.Drain{}, err
	}
	held, err := d.fill(ctx, plan.InFlight)
	if err != nil {
		return model.Drain{}, err
	}
	busy, err := d.count(ctx)
	if err != nil {
		return model.Drain{}, err
	}
	life, err := d.fleet.Evict(ctx)
	d.fleet.Scale(1, 0)
	if err := cmp.Or(err, d.fleet.Await(ctx)); err != nil {
		return model.Drain{}, err
	}
	a, err := d.account(ctx, before)
	if err != nil {
		return model.Drain{}, err
	}
	taken := busy.enqueued - before.enqueued - held
	done := busy.completed - before.completed
	drain := live.Stopped(life, d.fleet.Spec())
	drain.InFlight = max(1, a.Lost, taken-done)
	drain.Lost, drain.Repeated, drain.Net = a.Lost, a.Repeated, a.Net
	drain.Needed = units.InSeconds(max(d.jobTime, min(drain.Exit.Duration(), d.fleet.Spec().Grace/2)))
	return drain, nil
}

// drain waits until the workers have emptied the queue.
func (d *driver) drain(ctx context.Context) error {
	patience := max(d.spec.Traffic.Timeout, d.fleet.Spec().Service.ReadyTimeout)
	left, empty, err := poll(ctx, d.queue.Backlog, patience, func(n int) bool { return n == 0 })
	if err != nil || empty {
		return err
	}
	return fmt.Errorf("the workers have left %s in the queue for %s", units.Count(left, "job"), units.InSeconds(patience))
}

// fill tops the queue up to some jobs, and returns how many it then holds. It does so
// again if the workers took most at once, as idle threads and prefetching do.
func (d *driver) fill(ctx context.Context, jobs int) (int, error) {
	const attempts = 3
	for range attempts {
		held, err := d.queue.Backlog(ctx)
		if err != nil || 2*held >= jobs {
			return held, err
		}
		if err := d.generator.Send(ctx, d.addr, jobs-held); err != nil {
			return 0, err
		}
		live.SleepUntil(ctx, time.Now().Add(d.Idle(ctx)))
	}
	return d.queue.Backlog(ctx)
}

type attack struct {
	*loadgen.Attack
	driver *driver
	before counts
}

func (a attack) Started() time.Time { return a.Began }

func (a attack) Held(loadgen.Window) (float64, bool) {
	jobs, read := a.Backlog()
	return float64(jobs), read
}

func (a attack) Account(ctx context.Context) (*model.Account, error) {
	return a.driver.account(ctx, a.before)
}
