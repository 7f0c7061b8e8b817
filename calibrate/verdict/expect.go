package verdict

import (
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Expectations are those that a result has the figures for.
func Expectations(want model.Expected, r *result.Result) (all []result.Expectation) {
	if r.Profile.Capacity != nil {
		all = OfCapacity(want, r.Profile)
	}
	var runs []result.Run
	for _, run := range r.Runs {
		if run.Config == r.Judged && r.SpeaksForLoad(run) {
			runs = append(runs, run)
		}
	}
	if len(runs) == 0 {
		return all
	}
	return append(all, OfRuns(want, runs)...)
}

// OfCapacity holds a profile to an expected capacity. It is met only at the low end.
func OfCapacity(want model.Expected, p model.Profile) []result.Expectation {
	if want.Capacity == 0 {
		return nil
	}
	d := ofCapacity(want.Capacity, p)
	return []result.Expectation{d.on(result.Capacity, float64(want.Capacity))}
}

func ofCapacity(want units.Rate, p model.Profile) Decision {
	at := func(code model.ReasonCode, rate units.Rate) model.Reason {
		return model.Reason{Code: code, Seen: model.Amounts{Rate: rate}}
	}
	switch c := p.Capacity; {
	case c == nil && p.Saturation > 0 && p.Saturation < model.Near*want:
		return failed(at(model.SaturatesBelow, p.Saturation))
	case c == nil:
		return inconclusive(model.Reason{Code: model.NoCapacity})
	case c.Low >= want:
		return Decision{Verdict: result.Passed, Reason: new(at(model.CapacityAbove, c.Low))}
	case c.High < want:
		return failed(at(model.CapacityBelow, c.High))
	}
	unsure := at(model.CapacityUnsure, p.Capacity.Low)
	unsure.Limit.Rate = p.Capacity.High
	return inconclusive(unsure)
}

// OfRuns holds the worst of some runs to the expected reaction time and reversals.
func OfRuns(want model.Expected, runs []result.Run) (all []result.Expectation) {
	if want.Reaction > 0 {
		all = append(all, ofWorst(result.Reaction, float64(want.Reaction), runs))
	}
	if want.Reversals != nil {
		all = append(all, ofWorst(result.Reversals, float64(*want.Reversals), runs))
	}
	return all
}

func ofWorst(f result.Figure, limit float64, runs []result.Run) result.Expectation {
	worst, load := -1.0, ""
	for _, run := range runs {
		if v, known := f.Of(run); known && v > worst {
			worst, load = v, run.Load
		}
	}
	reason := model.Reason{Code: model.MostReversals, Name: load, Seen: model.Amounts{Count: int(worst)}}
	if f == result.Reaction {
		reason = model.Reason{Code: model.WorstReaction, Name: load, Seen: model.Amounts{Time: units.Seconds(worst)}}
	}
	d := Decision{Verdict: result.Passed, Reason: &reason}
	switch {
	case len(runs) == 0:
		d = inconclusive(model.Reason{Code: model.NoLoads})
	case worst < 0:
		d = inconclusive(model.Reason{Code: model.NoReaction})
	case worst > limit:
		d = failed(reason)
	}
	return d.on(f, limit)
}

func (d Decision) on(f result.Figure, limit float64) result.Expectation {
	return result.Expectation{Figure: f, Limit: limit, Verdict: d.Verdict, Reason: d.Reason}
}
