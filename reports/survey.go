package reports

import (
	"fmt"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// SurveyJSON is the name of a survey in an output folder.
const SurveyJSON = "survey.json"

// SurveySummary is one table, with the services most at risk first.
func SurveySummary(s *result.Survey) string {
	var atRisk, tuned int
	var saved, fleet float64
	var diffs, problems []string
	t := table{{"Service", "Risk", "Replicas", "CPU used", "Backtest", "Change", "Saving"}}
	for _, v := range s.Services {
		if v.Error != "" {
			problems = append(problems, v.Name+": "+v.Error)
		}
		if v.Diff != "" {
			diffs = append(diffs, v.Diff)
		}
		if v.Recommended != nil {
			tuned++
		}
		if len(v.Risks) > 0 {
			atRisk++
		}
		if v.History != nil {
			t = append(t, surveyRow(v))
			fleet += v.History.MeanReplicas
		}
		if v.History != nil && v.Saving != nil {
			saved += v.History.MeanReplicas * float64(v.Saving.Share)
		}
	}
	var d document
	d.Headline = fmt.Sprintf("Of %s read, %d showed a risk in production", units.Count(len(t)-1, "service"), atRisk)
	first := "Start at the top of the table, where the risk is greatest."
	if atRisk == 0 {
		first = "Nothing is urgent."
	}
	next := "To get a diff for each, run it without --risks-only."
	if tuned > 0 || len(problems) > 0 {
		d.Headline += fmt.Sprintf(", and %d can be improved by a diff", len(diffs))
		next = ""
	}
	d.answer(whatToChange, first, "Each service's folder has its report.", next)
	if len(diffs) > 0 {
		d.answer(whatItSaves, fmt.Sprintf("With every diff applied, the %s that run on average would cost %s.",
			replicasText(fleet), text.MoreOrLess(units.Share(-saved/fleet))))
	}
	d.answer(whatItGuards, "The advice never plans for a busier replica than production has held. A load test can find",
		"more to save, most of all in a large fleet that uses little of its CPU.")
	d.answer(howSure, "Nothing was tried live. Backtest is how much more replica time a simulation used than the real",
		"autoscaler, on history that it had not learnt from. No smaller saving is claimed.", assumedSLOText(s))
	d.add(section{Title: "Each service", Table: t}, section{Title: "Diffs", Lines: diffs})
	d.add(section{Title: "Not finished", Lines: problems})
	return d.terminal("")
}

func assumedSLOText(s *result.Survey) string {
	if !s.LatencyAssumed {
		return ""
	}
	return "Each SLO is assumed: p95 within three times its usual value, and at most 1% errors. " +
		"Give --latency, or edit a service's scenario.yaml and tune it again."
}

func surveyRow(v result.Surveyed) []string {
	cpu, backtest, change, saving := absent, absent, absent, absent
	if v.History.CPU > 0 {
		cpu = v.History.CPU.String()
	}
	if v.BacktestError != nil {
		backtest = changeText(float64(*v.BacktestError))
	}
	if v.Recommended != nil {
		change = adviceInBrief(*v.Current, *v.Recommended, v.Diff != "")
	}
	if s := v.Saving; s != nil && s.Share >= text.Negligible {
		saving = text.Percent(s.Share)
	} else if s != nil && s.Share <= -text.Negligible {
		saving = "costs " + text.MoreOrLess(-s.Share)
	}
	return []string{v.Name, riskText(v), units.Number(v.History.MeanReplicas), cpu, backtest, change, saving}
}

// riskText is the gravest in a few words.
func riskText(v result.Surveyed) string {
	if len(v.Risks) == 0 {
		return "none seen"
	}
	switch h := v.History; v.Risks[0].Code {
	case result.MissedInProduction:
		return "missed SLO for " + text.Span(*h.Missed)
	case result.MaxReached:
		return "at max for " + text.Span(h.AtMax)
	case result.Oscillation:
		return "flapped " + units.Count(h.Flaps, "time")
	}
	return "runs other settings"
}

func adviceInBrief(from, to model.Settings, hasDiff bool) string {
	var parts []string
	add := func(name, was, now string) {
		if was != now {
			parts = append(parts, fmt.Sprintf("%s %s to %s", name, was, now))
		}
	}
	add("target", targetValue(from), targetValue(to))
	add("min", fmt.Sprint(from.Min), fmt.Sprint(to.Min))
	add("max", fmt.Sprint(from.Max), fmt.Sprint(to.Max))
	add("scale-in", from.ScaleInWindow.String(), to.ScaleInWindow.String())
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case hasDiff:
		return "see the diff"
	}
	return "keep"
}
