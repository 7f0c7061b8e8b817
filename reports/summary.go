package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/reports/text"
)

// Summary is a result on one screen, with the answer first.
func Summary(r *result.Result) string {
	var b strings.Builder
	a := answerOf(r)
	b.WriteString(hanging("", a.Headline))
	if a.Detail != "" && !r.Partial { // the error is printed in full after the summary
		b.WriteString(hanging("", a.Detail))
	}
	if r.Recommendation != nil {
		b.WriteString("\n")
		writeRecommendation(&b, r)
	}
	if r.Backtest != nil {
		b.WriteString("\n")
		writeList(&b, "- ", backtestLines(r))
	}
	if r.History != nil {
		b.WriteString("\nIn production\n")
		writeFacts(&b, historyFacts(r.History))
	}
	if facts := profileFacts(r.Profile, r.SLO); len(facts) > 0 {
		fmt.Fprintf(&b, "\n%s, %s at %s\n", r.Name, facts[0].Source, r.SLO)
		writeFacts(&b, facts)
	}
	if len(r.Runs) > 0 {
		b.WriteString("\n")
		writeRuns(&b, r)
	}
	writeCaveats(&b, r)
	if rec := r.Recommendation; rec != nil && r.Judged != result.Current {
		writeChange(&b, rec)
	}
	return Plain(b.String())
}

func writeChange(b *strings.Builder, rec *result.Recommendation) {
	if rec.Diff != "" {
		b.WriteString("\n" + rec.Diff)
	}
	if len(rec.ByHand) > 0 {
		b.WriteString("\n" + hanging("", text.ByHandLead))
	}
	for _, edit := range rec.ByHand {
		b.WriteString(hanging("- ", text.ByHand(edit)))
	}
}

// writeRecommendation is brief where the user's own settings are the subject.
func writeRecommendation(b *strings.Builder, r *result.Result) {
	rec := r.Recommendation
	if r.Judged == result.Current {
		b.WriteString("Recommended earlier\n")
		writeFacts(b, settingFacts(rec))
		return
	}
	writeFacts(b, settingFacts(rec))
	if len(rec.Alternatives) > 0 {
		b.WriteString("\nSimulated, at true scale\n")
		writeTable(b, alternativesTable(rec.Alternatives))
		writeList(b, "  - ", rowNotes(rec.Alternatives))
	}
	savesNothing := func(l result.Lever) bool { return l.Saving == nil || *l.Saving == 0 }
	helps := slices.DeleteFunc(slices.Clone(rec.Levers), savesNothing)
	if len(helps) > 0 {
		b.WriteString("\nWhat would help most\n")
	}
	for _, l := range leverFacts(helps) {
		b.WriteString(hanging("  - ", fmt.Sprintf("%s %s. %s", l.Name, l.Value, l.Detail)))
	}
}

func writeRuns(b *strings.Builder, r *result.Result) {
	writeTable(b, runsTable(r))
	var lines []string
	for _, run := range byLoad(r.Runs) {
		if run.Rehearsal != nil {
			lines = append(lines, run.Load+" was rehearsed: "+text.Rehearsal(*run.Rehearsal, run.Duration))
		}
		if events := eventsText(run); len(events) > 0 && r.Decides(run) {
			lines = append(lines, loadName(r, run)+": "+strings.Join(events, "; "))
		}
	}
	writeList(b, "  - ", slices.Compact(lines))
}

func writeCaveats(b *strings.Builder, r *result.Result) {
	caveats := notes(r)
	if len(r.Findings)+len(caveats) > 0 {
		b.WriteString("\n")
	}
	for _, f := range r.Findings {
		b.WriteString(hanging("! ", string(f.Code)+": "+f.Message))
	}
	writeList(b, "- ", caveats)
	if len(r.Assumptions) > 0 {
		b.WriteString(hanging("- ", assumedText(r.Assumptions)))
	}
}
