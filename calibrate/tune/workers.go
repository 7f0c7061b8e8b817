package tune

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// A fleet that tracks its backlog runs flat out whatever the target, which sets how long
// jobs wait and not how busy a worker is. So a plan's top stands for a wait: it is the
// share of capacity that the wait at the target is of the limit.

const (
	// busyAtPeak is the share of its capacity that a worker then has. The rest drains what has built up. Assumed.
	busyAtPeak = 0.8
	// leastWaitShare is the smallest share of the wait allowed that the rule puts a target at. Assumed.
	leastWaitShare = 0.1
)

func (pr problem) onBacklog() bool { return pr.signal == model.Backlog }

// reading is a signal's at the top of a plan's dead band.
func (pr problem) reading(s model.Signal, pl plan) float64 {
	if s == model.Backlog {
		return pl.top.Count(pr.SLO.Latency.Duration())
	}
	if pr.onBacklog() {
		pl.top = busyAtPeak * pr.size.each * units.Rate(1+pr.traits.Tolerance)
	}
	v, _ := pr.profile.SignalAt(s, pl.top)
	return v
}

// backlogPlan leaves room for a surge: the backlog must grow by its factor before the
// fleet is asked to, and goes on growing until the new workers are useful.
func (pr problem) backlogPlan() plan {
	worst := pr.surgeAlone()
	addedMeanwhile := (worst.surge - 1) * float64(pr.reaction) / float64(pr.SLO.Latency.Duration())
	waitShare := (1 - addedMeanwhile) / worst.surge
	replicas := pr.fewest
	if waitShare < leastWaitShare {
		replicas = max(pr.fewest, pr.size.need)
	}
	return plan{
		min:   min(replicas, MostReplicas(pr.profile, pr.Limits)),
		worst: worst,
		top:   pr.size.each * units.Rate(max(leastWaitShare, waitShare)),
	}
}

// fewestAllowed is the lowest min to try, and what sets it.
func (pr problem) fewestAllowed() (int, model.Reason) {
	switch {
	case pr.Limits.MinReplicas > 0 && pr.Limits.LowerMin > 0:
		return pr.Limits.MinReplicas, model.Reason{Code: model.MinIsOwn}
	case pr.Limits.MinReplicas > 0:
		return pr.Limits.MinReplicas, model.Reason{Code: model.MinFromLimits}
	case !pr.traits.Has(controller.Zero) || !pr.onBacklog():
		return 1, model.Reason{Code: model.MinCannotWake}
	case pr.profile.Warmup == nil:
		return 1, model.Reason{Code: model.MinColdStartUnknown}
	}
	coldStart := model.Amounts{Time: units.InSeconds(pr.traits.Wake + pr.provisioning() + pr.profile.Startup())}
	wait := model.Amounts{Time: pr.SLO.Latency}
	if coldStart.Time > wait.Time {
		return 1, model.Reason{Code: model.MinColdStartTooSlow, Seen: coldStart, Limit: wait}
	}
	return 0, model.Reason{Code: model.MinColdStartFits, Seen: coldStart, Limit: wait}
}
