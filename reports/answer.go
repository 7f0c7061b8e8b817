package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// answer is the first thing said.
type answer struct {
	Headline, Detail string
	// Verdict is empty when nothing was tried.
	Verdict result.Verdict
}

func answerOf(r *result.Result) answer {
	if r.Partial {
		const headline = "Partial result: the run did not finish"
		return answer{Headline: headline, Detail: r.Stopped, Verdict: result.Inconclusive}
	}
	config := cmp.Or(r.Judged, result.Recommended)
	var a answer
	if runs := decidingRuns(r, config); len(runs) > 0 {
		a.Detail = trialText(runs, config == result.Recommended && r.Confirmed())
		a.Verdict = r.Verdict(config)
	}
	switch {
	case config == result.Current && len(r.Runs) > 0:
		a.Headline = "Your settings: " + settingsText(r.Runs[len(r.Runs)-1].Settings)
	case r.Recommendation != nil:
		a = recommendationAnswer(r, a)
	case r.Backtest != nil:
		a.Headline, a.Detail = text.BacktestHeadline(*r.Backtest), text.BacktestDetail(*r.Backtest)
	case r.Profile.Capacity != nil:
		c := r.Profile.Capacity
		a.Headline = fmt.Sprintf("Capacity: %s a replica; plan on %s", c.RPS, c.Low)
	default:
		a.Headline = fmt.Sprintf("Saturation: %s a replica", r.Profile.Saturation)
	}
	if r.Backtest != nil && len(r.Runs) > 0 && r.Judged == result.Current {
		a.Detail += " " + text.BacktestInBrief(*r.Backtest)
	}
	for _, e := range r.Expectations {
		a.Detail = strings.TrimSpace(a.Detail + " " + expectationText(e))
	}
	if len(r.Expectations) > 0 {
		a.Verdict = r.Overall()
	}
	return a
}

// recommendationAnswer gives a headline to what the runs showed. It never recommends what did not work.
func recommendationAnswer(r *result.Result, a answer) answer {
	settings := settingsText(r.Recommendation.Settings)
	if r.ChangesNothingUnproven() {
		a = answer{Detail: "Simulated, and not tried live."}
	}
	switch {
	case !r.Recommendation.Feasible:
		a.Headline = "No setting serves every load"
		a.Detail = strings.TrimSpace("The findings say why. The least bad: " + settings + ". " + a.Detail)
		a.Verdict = r.Verdict(result.Recommended)
	case a.Verdict == result.Failed:
		a.Headline = "These settings failed when tried: " + settings
	case a.Verdict == result.Inconclusive:
		a.Headline = "Recommended, but unconfirmed: " + settings
	default:
		headline, gain := adviceText(r.Recommendation)
		if r.Backtest != nil {
			gain += " " + text.BacktestInBrief(*r.Backtest)
		}
		a.Headline = headline + settings
		a.Detail = strings.TrimSpace(gain + " " + cmp.Or(a.Detail, "Worked out from the profile, and not tried live."))
		if len(r.Recommendation.ByHand) > 0 {
			a.Detail += " The diff is not the whole change: the rest is listed after it."
		}
	}
	return a
}

// adviceText is the start of a headline, and what is gained by following it.
func adviceText(rec *result.Recommendation) (headline, gain string) {
	headline = "Recommended: "
	switch {
	case rec.Keep && rec.Unproven:
		return "Keep your settings: ", text.KeepUnproven
	case rec.Keep:
		return "Keep your settings: ", text.KeepThem
	case rec.Fixed:
		headline = "Recommended, a fixed fleet: "
	}
	if rec.Saving != nil {
		gain = text.Saving(*rec.Saving)
	}
	for _, a := range rec.Alternatives {
		if a.Kind == result.Own && a.Verdict == result.Failed {
			gain += " Those fail: " + a.Why + "."
		}
	}
	return headline, gain
}

func decidingRuns(r *result.Result, config result.Config) (runs []result.Run) {
	for _, run := range r.Runs {
		if run.Config == config && r.Decides(run) {
			runs = append(runs, run)
		}
	}
	return runs
}

// trialText says how one config's runs went.
func trialText(runs []result.Run, confirmed bool) string {
	var loads, troubled, problems []string
	var live []result.Run
	for _, run := range runs {
		loads = append(loads, run.Load)
		if run.Mode == result.Live {
			live = append(live, run)
		}
		if run.Verdict != result.Passed {
			troubled = append(troubled, run.Load)
			problems = append(problems, fmt.Sprintf("%s (%s): %s.", run.Name(), run.Verdict, run.Why))
		}
	}
	how := "Simulated, and not tried live"
	if confirmed {
		how = "Confirmed, as the twin predicted each live run"
	} else if len(live) > 0 {
		how = "Tried live"
	}
	tried := len(distinct(loads))
	passed := tried - len(distinct(troubled))
	count := fmt.Sprintf("%s: %d of %s did what was expected.", how, passed, units.Count(tried, "load"))
	return strings.Join(slices.Concat([]string{count}, problems, leftToTwinText(live)), " ")
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// leftToTwinText says what the live runs left to the twin.
func leftToTwinText(live []result.Run) (sentences []string) {
	var moments, rehearsed, untried []string
	var standIns, most int
	for _, run := range live {
		if run.Moment != nil {
			moments = append(moments, run.Name())
		}
		if run.Rehearsal != nil && run.Verdict == result.Passed {
			rehearsed = append(rehearsed, run.Load)
		}
		if run.StandIns > 0 {
			standIns = max(standIns, run.StandIns)
			most = max(most, run.MostDesired)
		}
		untried = append(untried, run.Untried...)
	}
	add := func(names []string, format string) {
		if len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, strings.Join(distinct(names), ", ")))
		}
	}
	add(moments, "The tightest moments ran live (%s), and the rest was simulated.")
	add(rehearsed, "These were rehearsed live, and judged on the twin: %s.")
	if standIns > 0 {
		sentences = append(sentences, "At most "+standInText(standIns, most)+".")
	}
	add(untried, "The whole fleet's load was not tried on %s.")
	return sentences
}
