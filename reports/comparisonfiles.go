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
		{Name: ComparisonMarkdown, Content: comparisonOf(c).markdown(3, "Scaling", "")},
		{Name: ComparisonJUnit, Content: string(junit)},
	}, errors.Join(jsonErr, junitErr)
}
