package reports

import (
	"fmt"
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

// codeSpan is a command in one of Setpoint's own sentences, once that has been escaped.
var codeSpan = regexp.MustCompile("\\\\`(setpoint [a-z]+|--price '[\\w. ]+')\\\\`")

func proseInMarkdown(text string) string { return codeSpan.ReplaceAllString(inMarkdown(text), "`$1`") }

// picture shows the file of a figure, and is empty if there is none of that name.
func (d pageData) picture(name string) string {
	f, drawn := d.figures[name]
	if !drawn {
		return ""
	}
	return fmt.Sprintf("\n![%s](%s)\n", inMarkdown(f.Title), plotFile(name))
}

// markdown has a title at some depth, and the picture after its opening.
func (d document) markdown(depth int, title, picture string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s\n\n", strings.Repeat("#", depth), inMarkdown(title+" · "+d.Headline))
	for _, p := range d.Points {
		fmt.Fprintf(&b, "- **%s:** %s\n", p.Label, proseInMarkdown(p.Text))
	}
	b.WriteString(picture)
	for _, s := range d.Sections {
		if s.Folded {
			fmt.Fprintf(&b, "\n<details><summary>%s</summary>\n%s\n</details>\n", s.heading(), s.markdown())
		} else {
			fmt.Fprintf(&b, "\n%s %s\n%s", strings.Repeat("#", depth+1), s.heading(), s.markdown())
		}
	}
	return b.String()
}

// markdown has an empty line before each block.
func (s section) markdown() string {
	var items []string
	for _, f := range s.Facts {
		items = append(items, fmt.Sprintf("%s: %s. %s", f.Name, f.Value, f.Detail))
	}
	for _, f := range s.Findings {
		items = append(items, fmt.Sprintf("%s (%s)", f.Message, f.Code))
	}
	var b strings.Builder
	if s.Text != "" {
		b.WriteString("\n" + proseInMarkdown(s.Text) + "\n")
	}
	for _, block := range []string{s.Table.markdown(), fenced(s.Diff), markdownList(append(items, s.Lines...))} {
		if block != "" {
			b.WriteString("\n" + block)
		}
	}
	return b.String()
}

// fenced cannot be closed by a line of the diff, since each of those starts with a sign.
func fenced(diff string) string {
	if diff == "" {
		return ""
	}
	return "```diff\n" + Plain(diff) + "```\n"
}

func markdownList(items []string) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString("- " + proseInMarkdown(item) + "\n")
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
