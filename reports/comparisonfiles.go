package reports

import (
	"errors"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

// The files of a comparison.
const (
	ComparisonJSON     = "comparison.json"
	ComparisonMarkdown = "comparison.md"
	ComparisonJUnit    = "junit.xml"
)

// ComparisonFiles draws them.
func ComparisonFiles(c *result.Comparison) ([]model.File, error) {
	json, jsonErr := c.JSON()
	junit, junitErr := comparisonJUnit(c)
	return []model.File{
		{Name: ComparisonJSON, Content: string(json)},
		{Name: ComparisonMarkdown, Content: comparisonMarkdown(c)},
		{Name: ComparisonJUnit, Content: string(junit)},
	}, errors.Join(jsonErr, junitErr)
}

func comparisonMarkdown(c *result.Comparison) string {
	text := "### Scaling · " + inMarkdown(comparisonHeadline(c)) + "\n\n"
	text += "Setpoint compared " + inMarkdown(comparisonMethod(c)) + "\n\n"
	if len(c.Figures) > 0 {
		text += comparisonTable(c).markdown() + "\n"
	}
	return text + markdownList(comparisonNotes(c))
}
