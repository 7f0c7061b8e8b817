package reports

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/setpoint/setpoint/calibrate/result"
)

// PlanPage is the plan's page in an output folder. Its Markdown and CSV are beside it.
const PlanPage = "plan.html"

func writePlan(dir string, data pageData) error {
	html, pageErr := data.render(PlanPage)
	sheet, sheetErr := planCSV(data.Result)
	if err := errors.Join(pageErr, sheetErr); err != nil {
		return err
	}
	write := func(name string, content []byte) error {
		return renameio.WriteFile(filepath.Join(dir, name), content, 0o644)
	}
	return errors.Join(
		write(PlanPage, html),
		write("plan.md", []byte(planMarkdown(data.Result))),
		write("plan.csv", sheet),
	)
}

func planMarkdown(r *result.Result) string {
	d := planOf(r)
	var b strings.Builder
	fmt.Fprintf(&b, "# Capacity plan: %s\n\n", inMarkdown(r.Name))
	fmt.Fprintf(&b, "**%s.** %s\n\n", inMarkdown(d.Headline), inMarkdown(d.Detail))
	b.WriteString(inMarkdown(basisText(r)) + "\n")
	for _, s := range d.Sections {
		if s.Source != "" {
			s.Title += " (" + string(s.Source) + ")"
		}
		fmt.Fprintf(&b, "\n## %s\n\n%s\n\n%s\n", s.Title, inMarkdown(s.Text), s.Table.markdown())
		b.WriteString(markdownList(s.Lines))
	}
	b.WriteString("\n## Before you act on it\n\n" + markdownList(d.Notes))
	return strings.ReplaceAll(b.String(), "\n\n\n", "\n\n")
}
