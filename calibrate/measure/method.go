package measure

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// method is all that differs between measuring replicas that answer requests and workers that take jobs.
type method interface {
	// capacity fills in the profile's capacity, saturation and curve.
	capacity(ctx context.Context) error
	// overload and outage fill in those parts of the profile, where they apply.
	overload(ctx context.Context) error
	outage(ctx context.Context) error
	// coldStart times one new replica, which is sent the rate unless it takes its own work.
	coldStart(ctx context.Context, rate units.Rate) (model.ColdStart, error)
	// speeds adds to the profile's warm-up how fast a new replica works on its way to being warm.
	speeds(ctx context.Context) error
	// finishTurn reads a side's latency and capacity, given the evidence of its trials at saturation.
	finishTurn(ctx context.Context, s *Side, e *evidence) (Turn, error)

	// saturatedWait is how long work should wait in a trial at saturation, and leastInFlight the least
	// of it that a replica should then have.
	saturatedWait() time.Duration
	leastInFlight() int
	// keepsUp is the Enough, if any, of such a trial of one replica, whose queue takes a time to fill.
	keepsUp(plan Plan, filling time.Duration) func([]loadgen.Window) bool
	// addHeld adds to a point the signal of the work that each replica held, if replicas hold any.
	addHeld(p *model.Point, all loadgen.Window, replicas float64)
	// wasRefused reports whether a fleet that has all of its database's connections wanted more.
	wasRefused(f model.Fleet) bool
	// noteUnknownDrain is for a replica that was stopped with no work seen in flight.
	noteUnknownDrain()
}

// method is the one place that asks which kind of work is being measured.
func (m *Measurer) method() method {
	if m.SLO.Work().SharedQueue {
		return jobMethod{m}
	}
	if m.Remote != nil {
		return remoteMethod{requestMethod{m}}
	}
	return requestMethod{m}
}
