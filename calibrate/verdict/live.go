package verdict

import (
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Live is the further evidence on a live run, which itself has its prediction and its earlier attempts.
type Live struct {
	// GeneratorFailure is set if one of several generators fell short, so that the load is unknown.
	GeneratorFailure *model.Reason
	// Disturbance is set if the machine was not as it should be.
	Disturbance *model.Reason
	// StaleCPU is the time between readings, if that is long enough to hold up a controller that used them.
	StaleCPU units.Seconds
	// Simulated is the twin's run of the whole load at true scale. If there is none for want of a signal, that is Unread.
	Simulated *result.Run
	Unread    model.Signal
	// Repeatable is set if the run is short enough to be played again.
	Repeatable bool
}

// These bound the attempts at one run.
const (
	// toSettle is derived: two that disagree are settled by a third.
	toSettle = 3
	// toMiss is derived: the twin's range holds 19 runs in 20, so a second miss is its own.
	toMiss = 2
	never  = 0
)

// attempt is one playing of a live run, with the verdict of its own figures.
type attempt struct {
	run *result.Run
	*Live
	own Decision
}

// decide asks of a failure a second opinion, from the twin or from another attempt, and a machine that was
// not disturbed. A recommendation also needs the twin to have been right.
func (a attempt) decide() Decision {
	hasFailed := a.own.Verdict == result.Failed
	switch {
	case a.GeneratorFailure != nil:
		return inconclusive(*a.GeneratorFailure)
	case hasFailed && a.StaleCPU > 0:
		interval := model.Amounts{Time: a.StaleCPU}
		return inconclusive(model.Reason{Code: model.StaleReadings, Seen: interval, Cause: a.own.Reason})
	case a.own.Verdict == result.Inconclusive:
		return a.own
	case hasFailed && a.run.Rehearsal.NoHarder():
		return a.failure()
	case a.run.Rehearsal != nil, a.run.Moment != nil && a.run.Moment.Unfinished:
		return a.ofTheTwin()
	case a.missed() && a.run.Config == result.Recommended:
		return a.miss()
	case a.failedBefore() && len(a.run.Earlier) == 1:
		return a.doubt(model.Reason{Code: model.FailedThenPassed}, toSettle)
	}
	return passed
}

func (a attempt) missed() bool { return a.run.Prediction != nil && a.run.Prediction.Missed() }

// failedBefore counts only attempts on an undisturbed machine.
func (a attempt) failedBefore() bool {
	return slices.ContainsFunc(a.run.Earlier, func(earlier result.Attempt) bool {
		return earlier.Verdict == result.Failed && earlier.Reason.Disturbance == nil
	})
}

func (a attempt) passedBefore() bool {
	return slices.ContainsFunc(a.run.Earlier, func(earlier result.Attempt) bool {
		return earlier.Verdict == result.Passed
	})
}

// doubt asks for another attempt unless there have been so many.
func (a attempt) doubt(r model.Reason, attempts int) Decision {
	d := inconclusive(r)
	d.Again = a.Repeatable && len(a.run.Earlier)+1 < attempts
	return d
}

func (a attempt) disturbed(cause *model.Reason) Decision {
	return a.doubt(model.Reason{Code: model.Disturbed, Cause: cause, Disturbance: a.Disturbance}, toSettle)
}

func (a attempt) failure() Decision {
	foreseen := a.run.Prediction != nil && a.run.Prediction.Verdict == result.Failed
	switch {
	case foreseen && !a.passedBefore():
		return a.own
	case a.Disturbance != nil:
		return a.disturbed(a.own.Reason)
	case a.passedBefore():
		return a.doubt(model.Reason{Code: model.PassedBefore, Cause: a.own.Reason}, toSettle)
	case a.failedBefore(), !a.Repeatable:
		return a.own
	}
	return a.doubt(model.Reason{Code: model.Unpredicted, Cause: a.own.Reason}, toSettle)
}

func (a attempt) miss() Decision {
	p := a.run.Prediction
	missed := model.Reason{Code: model.TwinMissed, Seen: model.Amounts{Time: *p.Parted}, Gaps: p.Gaps()}
	if a.Disturbance != nil {
		return a.disturbed(&missed)
	}
	return a.doubt(missed, toMiss)
}

// ofTheTwin is for a run that could test only the twin, whose verdict it takes if it went as predicted.
func (a attempt) ofTheTwin() Decision {
	r := a.run.Rehearsal
	switch {
	case r != nil && r.Speed*r.Shortened > 1 && a.run.Config == result.Recommended:
		return a.doubt(model.Reason{Code: model.SpedUp}, never)
	case a.missed():
		return a.miss()
	case a.Simulated == nil:
		return a.doubt(model.Reason{Code: model.NeedsTwin, Signal: a.Unread}, never)
	case a.Simulated.Verdict == result.Passed:
		return passed
	}
	reason := &model.Reason{Code: model.AtTrueScale, Cause: a.Simulated.Reason}
	return Decision{Verdict: a.Simulated.Verdict, Reason: reason}
}
