package live

import (
	"context"
	"errors"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Outage implements measure.Bench.
func (r *Rig) Outage(ctx context.Context, plan measure.Plan) (t measure.Trial, err error) {
	err = r.WithoutDatabase(ctx, func() error {
		t = r.send(ctx, plan)
		// Not every service finds its database again.
		return r.Resize(ctx, 0)
	})
	return t, err
}

// Evict implements measure.Bench.
func (r *Rig) Evict(ctx context.Context, plan measure.Plan) (profile.Drain, error) {
	attack := r.start(ctx, plan)
	sleepUntil(ctx, attack.Began.Add(plan.Duration+time.Millisecond))
	before := attack.Peek(0, plan.Duration)
	life, err := r.Fleet.Evict(ctx)
	r.replicas--
	after, spec := loadgen.Merge(attack.Wait()), r.scenario.Fleet
	exit := life.Ended.Sub(life.Signalled)
	inFlight := before.Offered - before.Good - before.Late - before.Failed - before.Unsent
	// Those that were lost have no latency, so their time comes from the rate.
	queue := units.Per(max(1, before.Served), plan.Duration).Time(inFlight)
	return profile.Drain{
		InFlight: inFlight,
		Lost:     after.Failed - before.Failed,
		Needed:   units.InSeconds(max(queue, after.Longest)),
		PreStop:  units.InSeconds(spec.PreStop), Exit: units.InSeconds(exit), Killed: exit >= spec.Grace,
	}, errors.Join(err, context.Cause(ctx))
}
