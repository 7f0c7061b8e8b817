package requests

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/distributed"
	"github.com/setpoint/setpoint/targets"
)

// source is where the load comes from.
type source interface {
	start(ctx context.Context, plan loadgen.Plan, balance model.Balance) attack
	// time is how long a lone request to a replica takes.
	time(ctx context.Context, replica targets.Endpoint) time.Duration
	logIn(ctx context.Context, replica targets.Endpoint) error
}

// harness sends from this process.
type harness struct {
	generator *loadgen.Generator
	fleet     *targets.Fleet
}

func (h harness) start(ctx context.Context, plan loadgen.Plan, balance model.Balance) attack {
	a := h.generator.Start(ctx, plan, h.fleet.Picker(balance, plan.Clients))
	return attack{a, a.Began}
}

func (h harness) time(ctx context.Context, replica targets.Endpoint) time.Duration {
	return h.generator.Time(ctx, replica.Addr)
}

func (h harness) logIn(ctx context.Context, replica targets.Endpoint) error {
	return h.generator.LogIn(ctx, replica.Addr)
}

// remote sends from generators beside the fleet.
type remote struct {
	generator *distributed.Generator
	fleet     *targets.Fleet
	metrics   *live.Metrics
}

func (r remote) start(ctx context.Context, plan loadgen.Plan, balance model.Balance) attack {
	a := r.generator.Start(ctx, plan, balance)
	return attack{reporting{a, r}, a.Began}
}

func (r remote) time(_ context.Context, replica targets.Endpoint) time.Duration {
	return r.generator.Time(replica.Peer)
}

func (r remote) logIn(_ context.Context, replica targets.Endpoint) error {
	return r.generator.LogIn(replica.Peer)
}

// reporting tells at the end what the harness's own generator would have as it went.
type reporting struct {
	*distributed.Attack
	to remote
}

func (r reporting) Wait() []loadgen.Window {
	windows := r.Attack.Wait()
	r.to.fleet.Dropped(r.Dropped)
	r.to.metrics.RequestsIn(loadgen.Merge(windows))
	return windows
}
