package calibrate

import (
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/internal/units"
)

// judge gives a scored run its verdict. most is the max of the true settings.
//
// A rehearsal is harder than its load, since start-up is not sped up with the
// rest. So a miss in one is a failure only if it would be one at any speed.
func judge(r *result.Run, slo profile.SLO, p profile.Profile, most int) {
	miss := shortfall(*r, slo)
	var beyond string
	if limit := p.BestCapacity(most) * p.Capacity.High / p.Capacity.Low; r.Rehearsal != nil && r.Rehearsal.TruePeak > limit {
		beyond = fmt.Sprintf("its peak of %s is more than %s can serve at the SLO (%s at most)", r.Rehearsal.TruePeak, units.Count(most, "replica"), limit)
	}
	switch {
	case r.Requests < score.MinRequests:
		r.Verdict, r.Why = result.Inconclusive, fmt.Sprintf("it had %d requests, and a verdict needs %d", r.Requests, score.MinRequests)
	case miss == "" && beyond != "":
		r.Verdict, r.Why = result.Inconclusive, "the rehearsal went well, but "+beyond
	case miss == "":
		r.Verdict, r.Void = result.Passed, ""
	case r.Void != "":
		r.Verdict, r.Why = result.Inconclusive, fmt.Sprintf("%s, but %s", miss, r.Void)
	case r.Rehearsal == nil, onlySpedUp(*r):
		r.Verdict, r.Why = result.Failed, miss
	case beyond != "":
		r.Verdict, r.Why = result.Failed, miss+": "+beyond
	default:
		r.Verdict, r.Why = result.Inconclusive, miss+", but only in a rehearsal; --speed 1 plays a load in true time"
	}
}

// onlySpedUp reports whether a rehearsal was its load on a faster clock, with no
// start-up in it for that to be unfair to.
func onlySpedUp(r result.Run) bool {
	cut := r.Rehearsal
	return cut.Shortened < 1.01 && cut.Size == 1 && cut.Capped == 0 && !slices.ContainsFunc(r.Decisions, func(d result.Decision) bool { return d.To > d.From })
}

// shortfall says how a run did not do what it expects, and is empty if it did.
func shortfall(r result.Run, slo profile.SLO) string {
	switch {
	case r.Held, r.Expect == result.Recover && r.Recovered:
		return ""
	case r.Expect == result.Recover && len(r.Breaches) > 0:
		return fmt.Sprintf("it was in breach until %s, after the peak had ended", r.Breaches[len(r.Breaches)-1].End)
	case r.Failed > slo.Errors:
		return fmt.Sprintf("%s of requests failed, and the SLO allows %s", r.Failed, slo.Errors)
	case !slo.Met(r.Bad, 0):
		return fmt.Sprintf("%s of requests were bad, and the SLO allows %s", r.Bad, slo.AllowedBad())
	default:
		return fmt.Sprintf("a breach outlasted the %s allowed", slo.MaxBreach)
	}
}
