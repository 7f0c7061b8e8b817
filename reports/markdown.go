package reports

import (
	"regexp"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
)

// special is what Markdown, or a forge, would make markup, a link or a mention of.
var special = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$!#@]|://|www\\.|:\\w+:")

// inMarkdown keeps text as text, on one line.
func inMarkdown(text string) string {
	oneLine := strings.Join(strings.Fields(Plain(text)), " ")
	return special.ReplaceAllStringFunc(oneLine, escapeMarkdown)
}

func escapeMarkdown(match string) string {
	const zeroWidthSpace = "&#8203;" // stops the links that no escape does
	switch {
	case match == "@" || match == "#" || match == "!":
		return `\` + match + zeroWidthSpace
	case len(match) > 1:
		return match[:1] + zeroWidthSpace + strings.ReplaceAll(match[1:], "_", `\_`)
	}
	return `\` + match
}

func markdownList(items []string) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString("- " + inMarkdown(item) + "\n")
	}
	return b.String()
}

func (t table) markdown() string {
	var b strings.Builder
	for i, row := range t {
		for _, cell := range row {
			cell = inMarkdown(cell)
			if cell == string(result.Worse) || cell == string(result.Unsettled) {
				cell = "**" + cell + "**"
			}
			b.WriteString("| " + cell + " ")
		}
		b.WriteString("|\n")
		if i == 0 {
			b.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return b.String()
}
