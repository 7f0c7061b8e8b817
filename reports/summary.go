package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports/plots"
	"github.com/setpoint/setpoint/reports/text"
)

// Summary is a result for a terminal.
func Summary(r *result.Result) string {
	var picture string
	if p, drawn := plots.PairOf(r); drawn {
		picture = sketch(p)
	}
	return documentOf(r).terminal(picture)
}

func documentOf(r *result.Result) document {
	d := document{opening: openingOf(r)}
	d.add(reasonsSection(r), changeSection(r), warningsSection(r), backtestSection(r), historySection(r))
	d.add(alternativesSection(r), leversSection(r), runsSection(r), serviceSection(r), methodSection(r))
	return d
}

// warningsSection has the findings, and then the result's notes and the recommendation's.
func warningsSection(r *result.Result) section {
	s := section{Title: "Before you act on it", Findings: r.Findings, Lines: slices.Clone(r.Notes)}
	if r.Recommendation != nil {
		s.Lines = append(s.Lines, r.Recommendation.Caveats...)
	}
	return s
}

// methodSection has what the figures take for granted.
func methodSection(r *result.Result) section {
	s := section{Title: "Method and assumptions", Folded: true}
	for _, e := range r.Expectations {
		if e.Verdict == result.Passed {
			s.Lines = append(s.Lines, expectationText(e))
		}
	}
	if len(r.Modelled) > 0 {
		s.Lines = append(s.Lines, modelledText(r))
	}
	if len(r.Assumptions) > 0 {
		s.Lines = append(s.Lines, assumedText(r.Assumptions))
	}
	return s
}

func modelledText(r *result.Result) string {
	return "The simulation assumes that " + strings.Join(r.Modelled, "; that ") + "."
}

func assumedText(all []result.Assumption) string {
	var parts []string
	for _, a := range all {
		parts = append(parts, a.Key+" "+a.Value)
	}
	return "These are assumed of your platform, and autoscaler.assume changes them: " + strings.Join(parts, ", ") + "."
}

// missText defines the term that the tables use.
func missText(slo model.SLO) string {
	return fmt.Sprintf("Your SLO lets %s of %ss be late or fail. It counts as missed while twice that share are, "+
		"for 5 s or more.", text.Percent(slo.AllowedBad()), slo.Unit())
}
