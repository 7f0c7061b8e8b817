package reports

import (
	"errors"
	"fmt"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

func planFiles(data pageData) ([]model.File, error) {
	html, pageErr := data.render(PlanPage)
	sheet, sheetErr := planCSV(data.Result)
	return []model.File{
		{Name: PlanPage, Content: string(html)},
		{Name: "plan.md", Content: planMarkdown(data.Result)},
		{Name: "plan.csv", Content: string(sheet)},
	}, errors.Join(pageErr, sheetErr)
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
