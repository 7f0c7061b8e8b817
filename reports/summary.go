package reports

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mitchellh/go-wordwrap"

	"github.com/setpoint/setpoint/calibrate/result"
)

const terminalWidth = 100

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
		if r.Judged == result.Current {
			b.WriteString("Recommended earlier\n")
		}
		if writeFacts(&b, settingFacts(r.Recommendation)); r.Judged != result.Current {
			writeTuning(&b, r.Recommendation)
		}
	}
	if facts := profileFacts(r.Profile, r.SLO); len(facts) > 0 {
		fmt.Fprintf(&b, "\n%s, %s at %s\n", r.Name, facts[0].Source, r.SLO)
		writeFacts(&b, facts)
	}
	if len(r.Runs) > 0 {
		b.WriteString("\n")
		writeRuns(&b, r)
	}
	if len(r.Findings)+len(notes(r)) > 0 {
		b.WriteString("\n")
	}
	for _, f := range r.Findings {
		b.WriteString(hanging("! ", string(f.Code)+": "+f.Message))
	}
	for _, note := range notes(r) {
		b.WriteString(hanging("- ", note))
	}
	if len(r.Assumptions) > 0 {
		b.WriteString(hanging("- ", assumedText(r.Assumptions)))
	}
	if rec := r.Recommendation; rec != nil && rec.Diff != "" && r.Judged != result.Current {
		b.WriteString("\n" + rec.Diff)
	}
	return Plain(b.String())
}

// hanging wraps text under the end of its lead.
func hanging(lead, text string) string {
	indent := len([]rune(lead))
	wrapped := wordwrap.WrapString(text, uint(max(40, terminalWidth-indent)))
	return lead + strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", indent)) + "\n"
}

func writeFacts(b *strings.Builder, facts []fact) {
	for _, f := range facts {
		b.WriteString(hanging(fmt.Sprintf("  %-14s %-14s ", f.Name, f.Value), f.Detail))
	}
}

func writeTable(b *strings.Builder, t table) {
	out := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	for _, row := range t {
		_, _ = fmt.Fprintln(out, "  "+strings.Join(row, "\t"))
	}
	_ = out.Flush() // into a strings.Builder
}

func writeRuns(b *strings.Builder, r *result.Result) {
	writeTable(b, runsTable(r))
	var lines []string
	for _, run := range byLoad(r.Runs) {
		if run.Rehearsal != nil {
			lines = append(lines, hanging("  - ", run.Load+" was rehearsed: "+run.Rehearsal.Describe(run.Duration)))
		}
		if events := eventsText(run); len(events) > 0 && r.Decides(run) {
			lines = append(lines, hanging("  - ", loadName(r, run)+": "+strings.Join(events, "; ")))
		}
	}
	b.WriteString(strings.Join(slices.Compact(lines), ""))
}

func writeTuning(b *strings.Builder, rec *result.Recommendation) {
	if len(rec.Alternatives) > 0 {
		b.WriteString("\nSimulated, at true scale\n")
		writeTable(b, alternativesTable(rec.Alternatives))
	}
	helps := slices.DeleteFunc(slices.Clone(rec.Levers), func(l result.Lever) bool { return l.Saving == nil || *l.Saving == 0 })
	if len(helps) > 0 {
		b.WriteString("\nWhat would help most\n")
	}
	for _, l := range leverFacts(helps) {
		b.WriteString(hanging("  - ", fmt.Sprintf("%s %s. %s", l.Name, l.Value, l.Detail)))
	}
}
