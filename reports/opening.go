package reports

import (
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/reports/text"
)

// openingOf goes by what the result is mainly about.
func openingOf(r *result.Result) (o opening) {
	switch {
	case r.Partial:
		o = opening{Headline: "Partial result: the run did not finish", Verdict: result.Inconclusive}
		o.answer(whatToChange, "Nothing yet. What was found before it stopped is below.")
		return o
	case r.Judged == result.Current && len(r.Runs) > 0:
		o = ownOpening(r)
	case r.Recommendation != nil:
		o = adviceOpening(r)
	case r.Backtest != nil:
		o = backtestOpening(r)
	default:
		o = profileOpening(r)
	}
	if len(r.Expectations) > 0 {
		o.Verdict = r.Overall()
	}
	if len(unmet(r)) > 0 {
		o.Headline += ". Your scenario expects more than this gives"
	}
	return o
}

// unmet has a sentence for each expectation that did not pass.
func unmet(r *result.Result) (sentences []string) {
	for _, e := range r.Expectations {
		if e.Verdict != result.Passed {
			sentences = append(sentences, expectationText(e))
		}
	}
	return sentences
}

// ownOpening is for the user's own settings, which were tried as they are.
func ownOpening(r *result.Result) opening {
	t := trialsOf(r, result.Current)
	o := opening{Verdict: r.Verdict(result.Current)}
	settings := text.Settings(*r.Today())
	switch o.Verdict {
	case result.Passed:
		o.Headline = "Your settings pass"
		o.answer(whatToChange, "Nothing has to change. Your settings are "+settings+".",
			"`setpoint tune` looks for cheaper ones.")
	case result.Failed:
		o.Headline = fmt.Sprintf("Your settings fail on %d of %s", len(t.loads(result.Failed)), t.loadCount())
		o.answer(whatToChange, "Your settings are not enough. They are "+settings+".",
			"`setpoint tune` looks for settings that pass.")
	case result.Inconclusive:
		o.Headline = "It is unclear whether your settings pass"
		o.answer(whatToChange, "Nothing yet. Your settings are "+settings+".")
	}
	o.Headline += " (" + t.status() + ")"
	o.answer(whatItCosts, ownCost(r))
	if passed := t.passedLoads(); len(passed) > 0 {
		o.answer(whatItGuards, fmt.Sprintf("They meet %s on %s, or get back to it in the time allowed.",
			sloText(r), text.List(passed)))
	} else {
		o.answer(whatItGuards, "They were not seen to meet "+sloText(r)+" on any load.")
	}
	o.answer(whatMayFail, slices.Concat(t.troubles(), t.misses(), unmet(r), findingsInBrief(r, result.Current))...)
	o.answer(howSure, t.confidence()...)
	return o
}

func ownCost(r *result.Result) string {
	run := mainRun(r, result.Current)
	if run == nil {
		return ""
	}
	cost := fmt.Sprintf("They run %s on average on the load %s", replicasText(run.MeanReplicas()), text.Load(run.Load))
	if monthly := r.Monthly(run.MeanReplicas()); monthly != nil {
		return fmt.Sprintf("%s, which is %s a month.", cost, monthly)
	}
	return cost + ". " + givePrice
}

// mainRun is a config's on the first everyday load, or else on the first load.
func mainRun(r *result.Result, config result.Config) (main *result.Run) {
	for i, run := range r.Runs {
		if run.Config != config || run.Moment != nil {
			continue
		}
		if r.IsEveryday(run.Load) {
			return &r.Runs[i]
		}
		if main == nil {
			main = &r.Runs[i]
		}
	}
	return main
}

// findingsInBrief names the first few kinds that bear on a config, or with none those of any.
func findingsInBrief(r *result.Result, config result.Config) []string {
	const named = 3
	var problems []string
	for _, f := range r.Findings {
		bears := f.Config == "" || config == "" || f.Config == config
		if bears && f.Code != result.FlatLoad {
			problems = append(problems, text.Problem(f.Code))
		}
	}
	problems = distinct(problems)
	if len(problems) == 0 {
		return nil
	}
	return []string{"The findings below show that " + text.List(problems[:min(named, len(problems))]) + "."}
}

func backtestOpening(r *result.Result) opening {
	o := opening{Headline: text.BacktestHeadline(*r.Backtest)}
	o.answer(whatToChange, "Nothing. This replays your production traffic in Setpoint's simulation, to show how close",
		"that comes to what your autoscaler really did. `setpoint tune` turns it into advice.")
	o.answer(whatMayFail, slices.Concat(unmet(r), findingsInBrief(r, result.Current))...)
	o.answer(howSure, text.BacktestDetail(*r.Backtest))
	return o
}

func profileOpening(r *result.Result) (o opening) {
	c := r.Profile.Capacity
	if c == nil {
		o.Headline = fmt.Sprintf("One replica completes at most %s", r.Profile.Saturation)
		o.answer(whatToChange, "Nothing yet. `setpoint measure` finds how much of that is within your SLO.")
		o.answer(whatMayFail, slices.Concat(unmet(r), findingsInBrief(r, result.Current))...)
		return o
	}
	o.Headline = fmt.Sprintf("One replica can serve %s", c.RPS)
	o.answer(whatToChange, fmt.Sprintf("Plan on %s a replica, which is the safe end of what meets %s.", c.Low, sloText(r)),
		"`setpoint tune` turns that into settings.")
	o.answer(whatMayFail, slices.Concat(unmet(r), findingsInBrief(r, result.Current))...)
	o.answer(howSure, fmt.Sprintf("The true figure is from %s to %s, with 90%% confidence.", c.Low, c.High),
		hardwareText(r))
	return o
}
