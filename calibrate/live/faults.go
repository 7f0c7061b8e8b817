package live

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Outage implements measure.Bench.
func (r *Runner) Outage(ctx context.Context, plan measure.Plan) (t measure.Trial, err error) {
	err = r.WithoutDatabase(ctx, func() error {
		t, _ = r.send(ctx, plan) // only a queue can fail
		r.readAgain(ctx, &t)
		// Not every service finds its database again.
		return r.Resize(ctx, 0)
	})
	return t, err
}

// InjectFault implements loop.Plant.
func (p *Plant) InjectFault(f model.Fault, delay time.Duration) {
	if f.Kind == model.Kill {
		if unreplaced := p.runner.Kill(f.Victims, delay); unreplaced > 0 {
			p.order(loop.Order{Count: unreplaced, Delay: delay}, true)
		}
	}
	if p.others != nil && (p.othersDesired > 0 || f.Kind != model.Kill) {
		p.others.InjectFault(f, delay)
	}
	if f.Kind == model.Kill {
		return
	}
	p.tasks.Go(func() error {
		// The dependency must be let go however the run ends, or it could not be stopped.
		ctx := context.WithoutCancel(p.ctx)
		err := p.runner.Throttle(ctx, f.Dependency, f.Share)
		sleepUntil(p.ctx, p.attack.Began.Add(min(p.end, f.End().Duration())))
		if err = errors.Join(err, p.runner.Throttle(ctx, f.Dependency, 1)); err != nil {
			return fmt.Errorf("the fault of %s: %w", f, err)
		}
		return nil
	})
}

// Evict implements measure.Bench.
func (r *Runner) Evict(ctx context.Context, plan measure.Plan) (model.Drain, error) {
	if r.queue != nil {
		return r.evictWorker(ctx, plan)
	}
	attack := r.start(ctx, plan, 0)
	sleepUntil(ctx, attack.Began.Add(plan.Duration+time.Millisecond))
	before := attack.Peek(0, plan.Duration)
	life, err := r.Fleet.Evict(ctx)
	after, spec := loadgen.Merge(attack.Wait()), r.scenario.Fleet
	exit := life.Ended.Sub(life.Signalled)
	inFlight := before.Offered - before.Good - before.Late - before.Failed - before.Unsent
	// Those that were lost have no latency, so their time comes from the rate.
	queue := units.Per(max(1, before.Served), plan.Duration).Time(inFlight)
	return model.Drain{
		InFlight: inFlight,
		Lost:     after.Failed - before.Failed,
		Needed:   units.InSeconds(max(queue, after.Longest)),
		PreStop:  units.InSeconds(spec.PreStop), Exit: units.InSeconds(exit), Killed: exit >= spec.Grace,
	}, errors.Join(err, context.Cause(ctx))
}
