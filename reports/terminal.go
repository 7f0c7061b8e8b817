package reports

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"github.com/setpoint/setpoint/calibrate/result"
)

const terminalWidth = 100

// Plain makes foreign text safe for a terminal, by dropping control characters
// other than line ends and tabs.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s)
}

// terminal has a picture, if there is one, after the opening.
func (d document) terminal(picture string) string {
	var b strings.Builder
	b.WriteString(hanging("", d.Headline))
	for _, p := range d.Points {
		b.WriteString("\n" + hanging(fmt.Sprintf("  %-*s  ", len(whatItGuards), p.Label), p.Text))
	}
	if picture != "" {
		b.WriteString("\n" + picture)
	}
	for _, s := range d.Sections {
		b.WriteString("\n" + s.heading() + "\n")
		s.writeTo(&b)
	}
	// By then the headline has scrolled away.
	const screenful = 50
	if strings.Count(b.String(), "\n") > screenful {
		b.WriteString("\n" + hanging("", "In short · "+d.Headline))
	}
	return Plain(b.String())
}

func (s section) writeTo(b *strings.Builder) {
	if s.Text != "" {
		b.WriteString(hanging("  ", s.Text))
	}
	if s.Text != "" && len(s.Facts)+len(s.Table)+len(s.Diff) > 0 {
		b.WriteString("\n")
	}
	writeFacts(b, s.Facts)
	writeTable(b, s.Table)
	b.WriteString(s.Diff)
	writeFindings(b, "  ", s.Findings)
	writeList(b, "  - ", s.Lines)
}

func writeFindings(b *strings.Builder, indent string, findings []result.Finding) {
	for _, f := range findings {
		b.WriteString(hanging(indent+"! ", string(f.Code)+": "+f.Message))
	}
}

// hanging wraps text under the end of its lead.
func hanging(lead, text string) string {
	indent := len([]rune(lead))
	wrapped := wordwrap.WrapString(text, uint(max(40, terminalWidth-indent)))
	return lead + strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", indent)) + "\n"
}

// writeList starts each item with the same lead.
func writeList(b *strings.Builder, lead string, items []string) {
	for _, item := range items {
		b.WriteString(hanging(lead, item))
	}
}

func writeFacts(b *strings.Builder, facts []fact) {
	const longestAligned = 22
	names, values := 13, 13
	for _, f := range facts {
		names = max(names, min(longestAligned, utf8.RuneCountInString(f.Name)))
		values = max(values, min(longestAligned, utf8.RuneCountInString(f.Value)))
	}
	for _, f := range facts {
		b.WriteString(hanging(fmt.Sprintf("  %-*s  %-*s  ", names, f.Name, values, f.Value), f.Detail))
	}
}

func writeTable(b *strings.Builder, t table) {
	out := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	for _, row := range t {
		_, _ = fmt.Fprintln(out, "  "+strings.Join(row, "\t"))
	}
	_ = out.Flush() // into a strings.Builder
}
