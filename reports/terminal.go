package reports

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/mitchellh/go-wordwrap"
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
