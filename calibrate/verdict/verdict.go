// Package verdict decides whether a run, or a scenario's expectation, has passed. Nothing else does.
package verdict

import (
	"cmp"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// MinRequests is the least evidence for a verdict. It is derived: 5% of it is 10 requests, which chance moves by 3.
const MinRequests = 200

// Evidence is all that a run's verdict rests on.
type Evidence struct {
	// Run has its figures. Any verdict that it has already is ignored.
	Run *result.Run
	SLO model.SLO
	// OtherEnd, for a simulated run, is the same load at the end of the profile that could overturn it.
	OtherEnd *result.Run
	// FromHistory is set if the twin takes any load beyond those seen to be too much. HeldInProduction is set if
	// that history had these very settings and this load, and met the SLO.
	FromHistory, HeldInProduction bool
	// Live is set for a run on real replicas.
	Live *Live
}

// Decision is a verdict. With Again, it stands only until the run has been played once more.
type Decision struct {
	Verdict result.Verdict
	// Reason is nil for a pass.
	Reason *model.Reason
	Again  bool
}

// Decide gives a run the verdict of its own figures, unless the other evidence overturns that.
func Decide(e Evidence) Decision {
	own := ofFigures(e.Run, e.SLO)
	switch {
	case e.Live != nil:
		return attempt{run: e.Run, Live: e.Live, own: own}.decide()
	case e.FromHistory && own.Verdict == result.Failed && e.HeldInProduction:
		return passed
	case e.FromHistory && own.Verdict == result.Failed && ofFigures(e.OtherEnd, e.SLO).Verdict == result.Passed:
		return inconclusive(model.Reason{Code: model.HotterThanSeen})
	case e.OtherEnd != nil:
		return acrossProfile(own, ofFigures(e.OtherEnd, e.SLO))
	}
	return own
}

// Record writes it into its run. The run stays marked invalid only if that decided the verdict.
func (d Decision) Record(run *result.Run) {
	run.Verdict = d.Verdict
	run.Reason = d.Reason
	run.Invalid = nil
	if d.Reason != nil {
		run.Invalid = d.Reason.Disturbance
	}
}

var passed = Decision{Verdict: result.Passed}

func failed(r model.Reason) Decision { return Decision{Verdict: result.Failed, Reason: &r} }

func inconclusive(r model.Reason) Decision { return Decision{Verdict: result.Inconclusive, Reason: &r} }

func ofFigures(run *result.Run, slo model.SLO) Decision {
	whole := run.WholeLoad()
	overShare := func(code model.ReasonCode, seen, allowed units.Share) Decision {
		return failed(model.Reason{
			Code: code, Name: slo.Unit(), Seen: model.Amounts{Share: seen}, Limit: model.Amounts{Share: allowed},
		})
	}
	recovering := run.Expect == model.Recover
	sent := cmp.Or(run.Sent, run.Requests)
	// A short load has failed only if no number of good requests up to the least could save it.
	savable := recovering || run.Bad*units.Of(sent, MinRequests) <= slo.AllowedBad()
	switch {
	case sent < MinRequests && savable:
		return inconclusive(model.Reason{
			Code: model.TooFewRequests, Name: slo.Unit(),
			Seen: model.Amounts{Count: sent}, Limit: model.Amounts{Count: MinRequests},
		})
	case run.Held, recovering && run.Recovered:
		return passed
	case recovering && len(run.Breaches) > 0:
		last := run.Breaches[len(run.Breaches)-1]
		return failed(model.Reason{Code: model.StillInBreach, Seen: model.Amounts{Time: last.End}})
	case whole.Failed > slo.Errors:
		return overShare(model.TooManyFailed, whole.Failed, slo.Errors)
	case !slo.Met(whole.Bad, 0):
		return overShare(model.TooManyBad, whole.Bad, slo.AllowedBad())
	}
	return failed(model.Reason{
		Code: model.BreachTooLong, Seen: model.Amounts{Time: run.Longest}, Limit: model.Amounts{Time: slo.MaxBreach},
	})
}

// acrossProfile lets a simulated verdict stand only if the profile's other end agrees.
func acrossProfile(likely, other Decision) Decision {
	switch {
	case likely.Verdict == result.Passed && other.Verdict == result.Failed:
		return inconclusive(model.Reason{Code: model.FailsAtLowEnd, Cause: other.Reason})
	case likely.Verdict == result.Failed && other.Verdict == result.Passed:
		return inconclusive(model.Reason{Code: model.PassesAtHighEnd, Cause: likely.Reason})
	}
	return likely
}
