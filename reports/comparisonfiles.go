package reports

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/setpoint/setpoint/calibrate/result"
)

const (
	jsonName     = "comparison.json"
	markdownName = "comparison.md"
	junitName    = "junit.xml"
)

// WriteComparison puts its three files in a folder.
func WriteComparison(dir string, c *result.Comparison) error {
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(dir, name), data, 0o644) }
	json, jsonErr := c.JSON()
	junit, junitErr := comparisonJUnit(c)
	return errors.Join(
		jsonErr,
		junitErr,
		write(jsonName, json),
		write(markdownName, []byte(comparisonMarkdown(c))),
		write(junitName, junit),
	)
}

func comparisonMarkdown(c *result.Comparison) string {
	text := "### Scaling · " + inMarkdown(comparisonHeadline(c)) + "\n\n"
	text += "Setpoint compared " + inMarkdown(comparisonMethod(c)) + "\n\n"
	if len(c.Figures) > 0 {
		text += comparisonTable(c).markdown() + "\n"
	}
	return text + markdownList(comparisonNotes(c))
}

// ClearComparison removes an earlier one, and refuses a folder that has somebody else's junit.xml.
func ClearComparison(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, jsonName)); errors.Is(err, fs.ErrNotExist) {
		junit := filepath.Join(dir, junitName)
		if _, err := os.Stat(junit); err == nil {
			return fmt.Errorf("%s was not written by Setpoint: choose another output folder with -o", junit)
		}
		return nil
	}
	for _, name := range []string{jsonName, markdownName, junitName} {
		// What cannot be removed cannot be written either, which is reported.
		_ = os.Remove(filepath.Join(dir, name))
	}
	return nil
}
