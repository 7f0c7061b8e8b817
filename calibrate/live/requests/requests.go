// Package requests drives a fleet whose replicas are each sent a share of the load by a balancer.
package requests

import (
	"context"
	"errors"
	"time"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/protocols"
	"github.com/setpoint/setpoint/targets"
)

type driver struct {
	fleet   *targets.Fleet
	balance model.Balance
	// own sends single requests, and source the load. They are the same unless the site has generators.
	own    *loadgen.Generator
	source source
}

// New sends nothing yet.
func New(s live.DriverSetup) (live.Driver, error) {
	own, err := protocols.Generator(s.Spec.Traffic, loadgen.Part{Seed: s.Seed})
	if err != nil {
		return nil, err
	}
	own.Watch = s.Metrics.Request
	d := &driver{fleet: s.Fleet, balance: s.Spec.Balance, own: own, source: harness{own, s.Fleet}}
	if s.Generator != nil {
		d.source = remote{s.Generator, s.Fleet, s.Metrics}
	}
	return d, nil
}

func (d *driver) Close() { d.own.Close() }

func (d *driver) Check(ctx context.Context, boot func(context.Context) error) error {
	if err := boot(ctx); err != nil {
		return err
	}
	addr, done, ok := d.fleet.Picker(model.Random, model.Clients{})()
	if !ok {
		return d.fleet.Crashes()[0]
	}
	defer done(false)
	if err := d.own.Try(ctx, addr); err != nil {
		return err
	}
	serving := d.fleet.Serving()
	if len(serving) == 0 {
		return d.fleet.Crashes()[0]
	}
	return d.source.logIn(ctx, serving[0])
}

// Idle also waits out what a replica still has queued from clients that gave up, by asking
// each until its answers stop getting quicker.
func (d *driver) Idle(ctx context.Context) time.Duration {
	slowest := time.Microsecond
	for _, replica := range d.fleet.Serving() {
		before := d.source.time(ctx, replica)
		took := d.source.time(ctx, replica)
		for took < before/2 && ctx.Err() == nil {
			before = took
			took = d.source.time(ctx, replica)
		}
		slowest = max(slowest, min(before, took))
	}
	return slowest
}

func (d *driver) Start(ctx context.Context, plan loadgen.Plan) (live.Attack, error) {
	return d.start(ctx, plan), nil
}

func (d *driver) start(ctx context.Context, plan loadgen.Plan) attack {
	if plan.InFlight > 0 { // a queue of a set length is kept even
		return d.source.start(ctx, plan, model.LeastRequests)
	}
	return d.source.start(ctx, plan, d.balance)
}

func (d *driver) Recover(ctx context.Context, attack loadgen.Window) error {
	if attack.Failed > 0 {
		d.Idle(ctx)
	}
	return nil
}

// Evict stops the replica the moment that the last request has been sent.
func (d *driver) Evict(ctx context.Context, plan loadgen.Plan) (model.Drain, error) {
	length := plan.Shape.Duration()
	a := d.start(ctx, plan)
	live.SleepUntil(ctx, a.began.Add(length+time.Millisecond))
	before := a.Peek(0, length)
	life, err := d.fleet.Evict(ctx)
	after := loadgen.Merge(a.Wait())

	drain := live.Stopped(life, d.fleet.Spec())
	// The later steps of a flow would have gone to another replica.
	drain.Lost = after.Failed - before.Failed - after.Failures[loadgen.NoReplica]
	drain.InFlight = drain.Lost + after.Good + after.Late - before.Good - before.Late
	// Those that were lost have no latency, so their time comes from the rate.
	queue := units.Per(max(1, before.Served), length).Time(drain.InFlight)
	drain.Needed = units.InSeconds(max(queue, after.Longest))
	return drain, errors.Join(err, context.Cause(ctx))
}

type attack struct {
	live.Sending
	began time.Time
}

func (a attack) Started() time.Time                            { return a.began }
func (attack) Held(w loadgen.Window) (float64, bool)           { return w.Concurrency(), true }
func (attack) Account(context.Context) (*model.Account, error) { return nil, nil }
