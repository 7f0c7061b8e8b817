package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mitchellh/go-wordwrap"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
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
		writeFacts(&b, settingFacts(r.Recommendation))
	}
	if facts := profileFacts(r.Profile); len(facts) > 0 {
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
		b.WriteString(hanging(fmt.Sprintf("  %-13s %-14s ", f.Name, f.Value), f.Detail))
	}
}

func writeRuns(out io.Writer, r *result.Result) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(cells ...any) {
		_, _ = fmt.Fprintf(table, "  "+strings.Repeat("%v\t", len(cells)-1)+"%v\n", cells...)
	}
	row("Load", "Expects", "Verdict", "Bad", "Breach", "Reaction", "Settling", "Reversals", "Replica-s")
	for _, run := range byLoad(r.Runs) {
		name := loadName(r, run)
		if run.Rehearsal != nil {
			name += "*"
		}
		row(name, run.Expect, run.Verdict, run.Bad, run.Breach, optional(run.Reaction), optional(run.Settling), run.Reversals, units.Number(float64(run.ReplicaSeconds)))
	}
	_ = table.Flush() // into a strings.Builder
	var rehearsals []string
	for _, run := range byLoad(r.Runs) {
		if run.Rehearsal != nil {
			rehearsals = append(rehearsals, hanging("  * ", run.Load+" was a rehearsal: "+run.Rehearsal.Describe(run.Duration)))
		}
	}
	_, _ = io.WriteString(out, strings.Join(slices.Compact(rehearsals), ""))
}
