// Package measure finds a service's profile by trials on a bench. docs/method/measuring.md has the trials.
//
// A [Measurer] has a method for each [Part] of the profile. What differs between requests and jobs is in method.go.
package measure

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// Bench is a fleet that trials can be run on.
type Bench interface {
	// Resize returns once exactly this many replicas are ready.
	Resize(ctx context.Context, replicas int) error
	// Idle is how long a lone request takes.
	Idle(ctx context.Context) time.Duration
	// Trial returns once the fleet's queues have drained again.
	Trial(ctx context.Context, plan Plan) (Trial, error)
	// Outage runs a trial with the database refusing the service, and leaves no
	// replica. It returns errors.ErrUnsupported where that cannot safely be done.
	Outage(ctx context.Context, plan Plan) (Trial, error)
	// Evict runs a trial of one replica, and stops it as production would the
	// moment the last request has been sent.
	Evict(ctx context.Context, plan Plan) (model.Drain, error)
}

// Interval is the length of a trial's windows. It is assumed to be as finely as a start-up need be timed.
const Interval = 250 * time.Millisecond

// Plan is a steady rate for a time.
type Plan struct {
	Rate     units.Rate
	Duration time.Duration
	// InFlight, if set, keeps a queue of this many spread evenly over the replicas,
	// and leaves the rest of the rate unsent. That keeps a fleet saturated
	// without driving it into timeouts.
	InFlight int
	// Launch starts the first worker once its queue holds that many.
	Launch bool
	// Probe makes the health checks all the while.
	Probe bool
	// Enough, if set, can end the trial early. It is given the windows whose
	// requests are all known to be good or bad.
	Enough func(settled []loadgen.Window) bool
}

// Trial is what a plan found.
type Trial struct {
	Began   time.Time
	Windows []loadgen.Window
	// ByName has the outcomes of each kind of request in the mix.
	ByName map[string]*loadgen.Window
	Usage  targets.Usage
	// Probes are the answers to the readiness check, and Liveness to the other.
	Probes, Liveness *model.Probes
	// Crashed is how far into it a replica died, if one did.
	Crashed time.Duration
	// BackedOff is set if it was ended because a service that already runs was past its SLO.
	BackedOff bool
	// Recovery is the time from the end of the load until the queues had drained.
	Recovery time.Duration
}
