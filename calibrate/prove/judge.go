package prove

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
)

// Evidence is all that a live run's verdict rests on.
type Evidence struct {
	// Live has the scorer's verdict, its prediction, and any earlier attempts.
	Live result.Run
	// Doubt is why the run can say nothing either way, if there is such a reason.
	Doubt string
	// Simulated is the twin's run of the whole load at true scale. If it could not play the config, Lacks says why.
	Simulated *result.Run
	Lacks     string
	// Repeatable is set if the run is short enough to be played again.
	Repeatable bool
}

// Judgement is a verdict. With Again, it stands only until the run has been played once more.
type Judgement struct {
	Verdict result.Verdict
	Why     string
	// InvalidReason is the run's, if that made a difference.
	InvalidReason string
	Again         bool
}

// mostAttempts lets two that disagree be settled by a third.
const mostAttempts = 3

// Judge gives a live run its verdict. A failure needs a second opinion, from the twin or from another
// attempt, and a machine that was not disturbed. A recommendation also needs the twin to have been right.
func Judge(e Evidence) Judgement {
	live := e.Live
	switch {
	case e.Doubt != "":
		return Judgement{Verdict: result.Inconclusive, Why: e.Doubt}
	case live.Verdict == result.Inconclusive:
		return Judgement{Verdict: live.Verdict, Why: live.Why}
	case live.Verdict == result.Failed && live.Rehearsal.NoHarder():
		return e.failure()
	case live.Rehearsal != nil, live.Moment != nil && live.Moment.Unfinished:
		return e.ofTheTwin()
	case e.missed() && live.Config == result.Recommended:
		return e.miss()
	case e.failures() > 0 && len(live.Earlier) == 1:
		return e.doubt("it failed once and passed once", mostAttempts)
	}
	return Judgement{Verdict: result.Passed}
}

func (e Evidence) missed() bool { return e.Live.Prediction != nil && e.Live.Prediction.Miss != "" }

// failures counts the earlier attempts that failed on an undisturbed machine.
func (e Evidence) failures() int {
	spared := func(a result.Attempt) bool { return a.Verdict != result.Failed || a.InvalidReason != "" }
	return len(slices.DeleteFunc(slices.Clone(e.Live.Earlier), spared))
}

// doubt asks for another attempt unless there have been so many.
func (e Evidence) doubt(why string, attempts int) Judgement {
	return Judgement{Verdict: result.Inconclusive, Why: why, Again: e.Repeatable && len(e.Live.Earlier)+1 < attempts}
}

func (e Evidence) spoiled(what string) Judgement {
	j := e.doubt(what+", but "+e.Live.InvalidReason, mostAttempts)
	j.InvalidReason = e.Live.InvalidReason
	return j
}

func (e Evidence) failure() Judgement {
	live := e.Live
	failed := Judgement{Verdict: result.Failed, Why: live.Why}
	passedBefore := slices.ContainsFunc(live.Earlier, func(a result.Attempt) bool { return a.Verdict == result.Passed })
	switch {
	case live.Prediction != nil && live.Prediction.Verdict == result.Failed && !passedBefore:
		return failed
	case live.InvalidReason != "":
		return e.spoiled(live.Why)
	case passedBefore:
		return e.doubt(live.Why+", but it passed another time", mostAttempts)
	case e.failures() > 0, !e.Repeatable:
		return failed
	}
	return e.doubt(live.Why+", which the twin had not predicted", mostAttempts)
}

func (e Evidence) miss() Judgement {
	p := e.Live.Prediction
	why := fmt.Sprintf("the twin missed it from %s on: %s", *p.Parted, p.Miss)
	if e.Live.InvalidReason != "" {
		return e.spoiled(why)
	}
	// The range holds 19 runs in 20, so a second miss is the twin's own.
	return e.doubt(why, 2)
}

// ofTheTwin is for a run that could test only the twin, whose verdict it takes if it went as predicted.
func (e Evidence) ofTheTwin() Judgement {
	live := e.Live
	switch r := live.Rehearsal; {
	case r != nil && r.Speed*r.Shortened > 1 && live.Config == result.Recommended:
		return e.doubt("it was sped up, which cannot confirm: leave out --speed", 0)
	case e.missed():
		return e.miss()
	case e.Simulated == nil:
		lacks := cmp.Or(e.Lacks, "there is no such run")
		return e.doubt("only the twin can carry it to the whole load, and "+lacks+"; --speed 1 plays a load whole", 0)
	case e.Simulated.Why == "":
		return Judgement{Verdict: e.Simulated.Verdict}
	}
	return Judgement{Verdict: e.Simulated.Verdict, Why: "at true scale on the twin, " + e.Simulated.Why}
}
