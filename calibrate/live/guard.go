package live

import (
	"math"
	"sync/atomic"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// A service that already runs may have users. Every trial of one goes through forRemote and backingOff.

// forRemote turns a plan for one replica into one for all that are behind an address, within their limit.
// One request in so many is counted, which leaves the windows as one replica's would be.
func forRemote(plan loadgen.Plan, remote *targets.Remote) loadgen.Plan {
	replicas := float64(remote.Replicas)
	size := replicas
	if remote.MaxRate > 0 {
		size = min(size, float64(remote.MaxRate/loadgen.Peak(plan.Shape)))
	}
	plan.Shape = plan.Shape.Scaled(1, size)
	plan.InFlight *= remote.Replicas
	if replicas == 1 {
		return plan
	}
	var sent atomic.Int64
	plan.Weight = func(string) int {
		// Multiples of the golden ratio are spread evenly, and fall in step with no flow and no balancer.
		if _, place := math.Modf(float64(sent.Add(1)) * math.Phi); place < 1/replicas {
			return 1
		}
		return 0
	}
	return plan
}

// clearlyPast reports whether a service is past its SLO by more than a passing queue explains: half of
// its latest requests were bad, or a fifth were turned away.
func clearlyPast(settled []loadgen.Window, slo model.SLO) bool {
	// All are assumed. The spans are in windows.
	const (
		longSpan, shortSpan             = 8, 4
		mostBad, mostFailed units.Share = 0.5, 0.2
		leastRequests                   = 5
		// allowances raises each share under an SLO that allows nearly as much.
		allowances = 1.5
	)
	if len(settled) < shortSpan {
		return false
	}
	over := func(count int, w loadgen.Window, most, allowed units.Share) bool {
		return count >= leastRequests && units.Of(count, w.Offered-w.Unsent) > max(most, allowances*allowed)
	}
	long := loadgen.Merge(settled[max(0, len(settled)-longSpan):])
	short := loadgen.Merge(settled[len(settled)-shortSpan:])
	return over(long.Bad()-long.Unsent, long, mostBad, slo.AllowedBad()) ||
		over(short.Failed, short, mostFailed, slo.Errors)
}

// backingOff has a trial end as soon as that is so, and say that it did.
func backingOff(plan measure.Plan, slo model.SLO, t *measure.Trial) measure.Plan {
	enough := plan.Enough
	plan.Probe = false
	plan.Enough = func(settled []loadgen.Window) bool {
		t.BackedOff = clearlyPast(settled, slo)
		return t.BackedOff || enough != nil && enough(settled)
	}
	return plan
}
