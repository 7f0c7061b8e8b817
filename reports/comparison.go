package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
)

// Comparison is one for a terminal.
func Comparison(c *result.Comparison) string {
	var b strings.Builder
	b.WriteString(hanging("", comparisonHeadline(c)) + hanging("", comparisonMethod(c)) + "\n")
	if len(c.Figures) > 0 {
		writeTable(&b, comparisonTable(c))
		b.WriteString("\n")
	}
	writeList(&b, "- ", comparisonNotes(c))
	return Plain(strings.TrimRight(b.String(), "\n") + "\n")
}

func comparisonHeadline(c *result.Comparison) string {
	if c.Unlike != "" {
		return "Inconclusive: these cannot be compared, because " + c.Unlike
	}
	switch c.Outcome {
	case result.Worse:
		return "Worse: " + namesWithOutcome(c)
	case result.Unsettled:
		return "Inconclusive: " + namesWithOutcome(c)
	case result.Better:
		return "Better: " + namesWithOutcome(c)
	}
	return "No regression beyond " + c.Tolerance.String()
}

// namesWithOutcome lists the figures and expectations that have the outcome of the whole comparison.
func namesWithOutcome(c *result.Comparison) string {
	var names []string
	for _, f := range c.Figures {
		if f.Outcome == c.Outcome {
			names = append(names, f.Name())
		}
	}
	for _, e := range c.Expectations {
		if e.Verdict.Outcome() == c.Outcome {
			names = append(names, "expected "+e.Name())
		}
	}
	return strings.Join(names, "; ")
}

func comparisonMethod(c *result.Comparison) string {
	text := fmt.Sprintf("%s against %s, with a tolerance of %s", c.New, c.Base, c.Tolerance)
	if c.Pairs > 0 {
		text += ", measured against each other over " + units.Count(c.Pairs, "pair")
	}
	return text + "."
}

func comparisonTable(c *result.Comparison) table {
	t := table{{"Figure", "Source", "Base", "New", "Change", "90% interval", "Outcome"}}
	for _, f := range c.Figures {
		t = append(t, comparedRow(f))
	}
	return t
}

func comparedRow(f result.Compared) []string {
	var change, interval string
	if share, ok := f.Change(); ok {
		change = changeText(share)
	}
	if low, high, ok := f.ChangeInterval(); ok {
		interval = changeText(low) + " to " + changeText(high)
	}
	before, after := sideText(f.Figure, f.Base), sideText(f.Figure, f.New)
	return []string{f.Name(), string(f.Source), before, after, change, interval, string(f.Outcome)}
}

func changeText(share float64) string { return fmt.Sprintf("%+.1f%%", 100*share) }

// sideText shows a figure on a side that may have no samples of it.
func sideText(f result.Figure, value *float64) string {
	if value == nil {
		return absent
	}
	return f.Format(*value)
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
