package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
)

// trialText says how one config's runs went, and is empty if it has none.
func trialText(r *result.Result, config result.Config) string {
	var loads, troubled, problems []string
	var live []result.Run
	for _, run := range r.Runs {
		if run.Config != config || !r.Decides(run) {
			continue
		}
		loads = append(loads, run.Load)
		if run.Mode == result.Live {
			live = append(live, run)
		}
		if run.Verdict != result.Passed {
			troubled = append(troubled, run.Load)
			problems = append(problems, fmt.Sprintf("%s (%s): %s.", run.Name(), run.Verdict, run.Why))
		}
	}
	if len(loads) == 0 {
		return ""
	}
	text := "Simulated, and not tried live"
	if config == result.Recommended && r.Confirmed() {
		text = "Confirmed, as the twin predicted each live run"
	} else if len(live) > 0 {
		text = "Tried live"
	}
	tried := len(distinct(loads))
	text += fmt.Sprintf(": %d of %s did what was expected.", tried-len(distinct(troubled)), units.Count(tried, "load"))
	return strings.Join(slices.Concat([]string{text}, problems, limitsText(live)), " ")
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// limitsText says what the live runs left to the twin.
func limitsText(live []result.Run) (sentences []string) {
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
			standIns, most = max(standIns, run.StandIns), max(most, run.MostDesired)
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
		sentences = append(sentences, fmt.Sprintf("At most %s stood in for up to %d.", units.Count(standIns, "real replica"), most))
	}
	add(untried, "The whole fleet's load was not tried on %s.")
	return sentences
}

// liveText has a line for each way in which a live run was not simply the whole load on the whole fleet, played once.
func liveText(run result.Run) (lines []string) {
	if m := run.Moment; m != nil {
		lines = append(lines, fmt.Sprintf("%s of it, from %s in", run.Duration, m.At))
	}
	if run.StandIns > 0 {
		lines = append(lines, fmt.Sprintf("%s stood in for up to %d", units.Count(run.StandIns, "real replica"), run.MostDesired))
	}
	if run.Simulated > 0 {
		lines = append(lines, fmt.Sprintf("%d added ones had no stand-in, and came from the measured cold starts", run.Simulated))
	}
	for _, a := range run.Earlier {
		lines = append(lines, "it was played again, because "+a.Why)
	}
	return lines
}
