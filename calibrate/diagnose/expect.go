package diagnose

import (
	"fmt"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

// Capacity holds a profile to an expected capacity. It is met only at the low end.
func Capacity(want model.Expected, p model.Profile) []result.Expectation {
	if want.Capacity == 0 {
		return nil
	}
	e := result.Expectation{Figure: result.Capacity, Limit: float64(want.Capacity), Verdict: result.Inconclusive}
	switch c := p.Capacity; {
	case c == nil && p.Saturation > 0 && p.Saturation < model.Near*want.Capacity:
		e.Verdict, e.Why = result.Failed, fmt.Sprintf("a replica completes only %s at any latency", p.Saturation)
	case c == nil:
		e.Why = "capacity was not measured, which a comparison does from --effort normal"
	case c.Low >= want.Capacity:
		e.Verdict, e.Why = result.Passed, "it is at least "+c.Low.String()
	case c.High < want.Capacity:
		e.Verdict, e.Why = result.Failed, "it is at most "+c.High.String()
	default:
		e.Why = fmt.Sprintf("it is from %s to %s, which more --effort would narrow", c.Low, c.High)
	}
	return []result.Expectation{e}
}

// Runs holds the worst of some runs to the expected reaction time and reversals.
func Runs(want model.Expected, runs []result.Run) (all []result.Expectation) {
	check := func(f result.Figure, limit float64, none string) {
		e, worst := result.Expectation{Figure: f, Limit: limit, Verdict: result.Inconclusive, Why: none}, -1.0
		for _, run := range runs {
			if v, known := f.Of(run); known && v > worst {
				e.Verdict, e.Why, worst = result.Passed, fmt.Sprintf("the most is %s, on %s", f.Format(v), run.Load), v
			}
		}
		if worst > limit {
			e.Verdict = result.Failed
		}
		if len(runs) == 0 {
			e.Why = "no load was judged, which a comparison does from --effort normal"
		}
		all = append(all, e)
	}
	if want.Reaction > 0 {
		check(result.Reaction, float64(want.Reaction), "no step or spike added a replica")
	}
	if want.Reversals != nil {
		check(result.Reversals, float64(*want.Reversals), "")
	}
	return all
}

// Expectations are those that a result has the figures for.
func Expectations(want model.Expected, r *result.Result) (all []result.Expectation) {
	if r.Profile.Capacity != nil {
		all = Capacity(want, r.Profile)
	}
	var runs []result.Run
	for _, run := range r.Runs {
		if run.Config == r.Judged && atTrueScale(r, run) {
			runs = append(runs, run)
		}
	}
	if len(runs) == 0 {
		return all
	}
	return append(all, Runs(want, runs)...)
}
