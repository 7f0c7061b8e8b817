package reports

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
)

func comparisonHeadline(c *result.Comparison) string {
	named := func(o result.Outcome) string {
		var names []string
		for _, f := range c.Figures {
			if f.Outcome == o {
				names = append(names, f.Name())
			}
		}
		for _, e := range c.Expectations {
			if e.Verdict.Outcome() == o {
				names = append(names, "expected "+e.Name())
			}
		}
		return strings.Join(names, "; ")
	}
	switch {
	case c.Unlike != "":
		return "Inconclusive: these cannot be compared, because " + c.Unlike
	case c.Outcome == result.Worse:
		return "Worse: " + named(result.Worse)
	case c.Outcome == result.Unsettled:
		return "Inconclusive: " + named(result.Unsettled)
	case c.Outcome == result.Better:
		return "Better: " + named(result.Better)
	}
	return "No regression beyond " + c.Tolerance.String()
}

func comparisonMethod(c *result.Comparison) string {
	text := fmt.Sprintf("%s against %s, with a tolerance of %s", c.New, c.Base, c.Tolerance)
	if c.Pairs > 0 {
		text += ", measured in turns over " + units.Count(c.Pairs, "pair")
	}
	return text + "."
}

func comparedRow(f result.Compared) []string {
	value := func(v *float64) string {
		if v == nil {
			return "–"
		}
		return f.Figure.Format(*v)
	}
	change := func(v *float64) string { return fmt.Sprintf("%+.1f%%", 100*(*v / *f.Base - 1)) }
	row := []string{f.Name(), string(f.Source), value(f.Base), value(f.New), "", "", string(f.Outcome)}
	if f.Base != nil && f.New != nil && *f.Base > 0 && f.Figure != result.Passes && f.Figure != result.Reversals {
		if row[4] = change(f.New); f.Low != nil && f.High != nil && *f.Low < *f.High {
			row[5] = change(f.Low) + " to " + change(f.High)
		}
	}
	return row
}

func comparisonTable(c *result.Comparison) table {
	t := table{{"Figure", "Source", "Base", "New", "Change", "90% interval", "Outcome"}}
	for _, f := range c.Figures {
		t = append(t, comparedRow(f))
	}
	return t
}

func expectationText(e result.Expectation) string {
	return fmt.Sprintf("Expected %s: %s, as %s.", e.Name(), e.Verdict, e.Why)
}

func comparisonNotes(c *result.Comparison) (all []string) {
	for _, e := range c.Expectations {
		all = append(all, expectationText(e))
	}
	for _, f := range c.Figures {
		if f.Why != "" {
			all = append(all, fmt.Sprintf("Inconclusive on %s: %s.", f.Name(), f.Why))
		}
	}
	return slices.Concat(all, c.Notes)
}

// Comparison is one for a terminal.
func Comparison(c *result.Comparison) string {
	var b strings.Builder
	b.WriteString(hanging("", comparisonHeadline(c)) + hanging("", comparisonMethod(c)) + "\n")
	if len(c.Figures) > 0 {
		writeTable(&b, comparisonTable(c))
		b.WriteString("\n")
	}
	for _, note := range comparisonNotes(c) {
		b.WriteString(hanging("- ", note))
	}
	return Plain(strings.TrimRight(b.String(), "\n") + "\n")
}

// special is what Markdown, or a forge, would make markup, a link or a mention of.
var special = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$!#@]|://|www\\.|:\\w+:")

// inMarkdown keeps text as text. A zero-width space stops the links that no escape does.
func inMarkdown(text string) string {
	return special.ReplaceAllStringFunc(strings.Join(strings.Fields(Plain(text)), " "), func(s string) string {
		switch {
		case s == "@" || s == "#" || s == "!":
			return `\` + s + "&#8203;"
		case len(s) > 1:
			return s[:1] + "&#8203;" + strings.ReplaceAll(s[1:], "_", `\_`)
		}
		return `\` + s
	})
}

func (t table) markdown() string {
	var b strings.Builder
	for i, row := range t {
		for _, cell := range row {
			if cell = inMarkdown(cell); cell == string(result.Worse) || cell == string(result.Unsettled) {
				cell = "**" + cell + "**"
			}
			b.WriteString("| " + cell + " ")
		}
		if b.WriteString("|\n"); i == 0 {
			b.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return b.String()
}

func comparisonMarkdown(c *result.Comparison) string {
	text := fmt.Sprintf("### Scaling · %s\n\nSetpoint compared %s\n\n", inMarkdown(comparisonHeadline(c)), inMarkdown(comparisonMethod(c)))
	if len(c.Figures) > 0 {
		text += comparisonTable(c).markdown() + "\n"
	}
	for _, note := range comparisonNotes(c) {
		text += "- " + inMarkdown(note) + "\n"
	}
	return text
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Output  string        `xml:"system-out"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// comparisonJUnit makes doubt an error and not a skip, which dashboards show as green.
func comparisonJUnit(c *result.Comparison) ([]byte, error) {
	suite := junitSuite{Name: "setpoint"}
	add := func(name string, o result.Outcome, text string) {
		test := junitCase{Class: "scaling", Name: name, Output: text}
		switch o {
		case result.Worse:
			test.Failure, suite.Failures = &junitMessage{text}, suite.Failures+1
		case result.Unsettled:
			test.Error, suite.Errors = &junitMessage{text}, suite.Errors+1
		}
		suite.Cases, suite.Tests = append(suite.Cases, test), suite.Tests+1
	}
	if len(c.Figures) == 0 {
		add("comparable", result.Unsettled, comparisonHeadline(c))
	}
	for _, f := range c.Figures {
		row := comparedRow(f)
		add(f.Name(), f.Outcome, strings.TrimSuffix(fmt.Sprintf("%s: from %s to %s (%s); %s", f.Outcome, row[2], row[3], f.Source, f.Why), "; "))
	}
	for _, e := range c.Expectations {
		add("expected "+e.Name(), e.Verdict.Outcome(), expectationText(e))
	}
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return slices.Concat([]byte(xml.Header), data, []byte("\n")), err
}

var comparisonFiles = map[string]func(*result.Comparison) ([]byte, error){
	"comparison.json": func(c *result.Comparison) ([]byte, error) { return c.JSON() },
	"comparison.md":   func(c *result.Comparison) ([]byte, error) { return []byte(comparisonMarkdown(c)), nil },
	"junit.xml":       comparisonJUnit,
}

// WriteComparison puts its three files in a folder.
func WriteComparison(dir string, c *result.Comparison) (err error) {
	for name, draw := range comparisonFiles {
		data, drawErr := draw(c)
		err = errors.Join(err, drawErr, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	return err
}

// ClearComparison removes an earlier one, and refuses a folder that has somebody else's junit.xml.
func ClearComparison(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, "comparison.json")); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Join(dir, "junit.xml")); err == nil {
			return fmt.Errorf("%s was not written by Setpoint: choose another output folder with -o", filepath.Join(dir, "junit.xml"))
		}
		return nil
	}
	for name := range comparisonFiles {
		_ = os.Remove(filepath.Join(dir, name)) // what cannot be removed cannot be written either, which is reported
	}
	return nil
}
