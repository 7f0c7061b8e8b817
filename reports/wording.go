package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The terminal, the pages and Markdown draw the same facts and tables, so that each is worded once.

// fact is a named figure, and what a reader needs beside it.
type fact struct {
	Name, Value, Detail string
	Source              model.Source
}

// table is rows of cells, the first of them headings.
type table [][]string

// absent stands where there is no value.
const absent = "–"

// optional shows a time that may be absent.
func optional(s *units.Seconds) string {
	if s == nil {
		return absent
	}
	return s.String()
}

// percent shows a share to so many significant digits.
func percent(s units.Share, digits int) string {
	return units.Number(units.Round(100*float64(s), digits)) + "%"
}

// notes are the result's own, then the recommendation's and the twin's.
func notes(r *result.Result) []string {
	all := slices.Clone(r.Notes)
	if r.Recommendation != nil {
		all = append(all, r.Recommendation.Caveats...)
	}
	if len(r.Modelled) > 0 {
		all = append(all, modelledText(r))
	}
	return all
}

func modelledText(r *result.Result) string {
	return "The twin assumes that " + strings.Join(r.Modelled, "; ") + "."
}

func assumedText(all []result.Assumption) string {
	var parts []string
	for _, a := range all {
		parts = append(parts, a.Key+" "+a.Value)
	}
	return "Assumed of the platform, and set by autoscaler.assume: " + strings.Join(parts, ", ") + "."
}

func expectationText(e result.Expectation) string {
	return fmt.Sprintf("Expected %s: %s, as %s.", e.Name(), e.Verdict, e.Why)
}
