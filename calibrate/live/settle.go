package live

import (
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// Settled is a fleet as a load is to find it.
type Settled struct {
	// Running real replicas stand for Replicas. Spares are a warm pool's.
	Replicas, Running, Spares int
	// Rate is the whole fleet's.
	Rate units.Rate
	// Warm brings new replicas to their full speed. Where that cannot be done, they are given Warming.
	Warm    func(ctx context.Context, replicas int) error
	Warming time.Duration
}

// Settle starts such a fleet, or keeps what it can of the last, and leaves its meters reading the rate.
func (r *Runner) Settle(ctx context.Context, s Settled) error {
	if r.site.Autoscaler != nil {
		return r.handOver(ctx, s)
	}
	r.Reserve(s.Spares)
	if err := r.Resize(ctx, s.Running); err != nil || s.Running == 0 {
		return err
	}
	r.StandFor(s.Replicas)
	r.Idle(ctx) // the last load may have left a queue
	cold := func(u targets.ReplicaUsage) bool { return u.Ordered.After(r.warmed) }
	if slices.ContainsFunc(r.Usage(targets.Span{}).Replicas, cold) {
		if err := s.Warm(ctx, s.Running); err != nil {
			return err
		}
		r.warmed = time.Now()
	}
	rate := s.Rate * units.Rate(s.Running) / units.Rate(s.Replicas)
	_, err := r.Trial(ctx, measure.Plan{Rate: rate, Duration: usageSpan})
	return err
}
