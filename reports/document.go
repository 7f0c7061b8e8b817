package reports

import (
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

// The terminal, the pages and Markdown draw the same document, so that each thing is worded once.

// document is a summary: what a reader with two minutes needs, and then the rest.
type document struct {
	opening
	Sections []section
}

// add leaves out a section with nothing in it.
func (d *document) add(sections ...section) {
	d.Sections = append(d.Sections, slices.DeleteFunc(sections, section.IsEmpty)...)
}

// opening is the first screen.
type opening struct {
	Headline string
	// Verdict is empty when nothing was tried.
	Verdict result.Verdict
	Points  []point
}

// point answers one of a reader's questions.
type point struct{ Label, Text string }

// The questions, in the order in which they are answered.
const (
	whatToChange = "What to change"
	whatItSaves  = "What it saves"
	whatItCosts  = "What it costs"
	whatItGuards = "What it protects against"
	whatMayFail  = "What could go wrong"
	howSure      = "How sure this is"
)

// answer leaves out a question to which all the sentences are empty.
func (o *opening) answer(label string, sentences ...string) {
	if text := paragraph(sentences...); text != "" {
		o.Points = append(o.Points, point{Label: label, Text: text})
	}
}

func paragraph(sentences ...string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

// section is drawn in the order of its fields.
type section struct {
	Title  string
	Source model.Source
	// Text explains the terms of what follows.
	Text     string
	Facts    []fact
	Table    table
	Diff     string
	Findings []result.Finding
	Lines    []string
	// Folded is set for what few readers need.
	Folded bool
}

// IsEmpty reports whether it has no more than headings.
func (s section) IsEmpty() bool {
	return len(s.Facts)+len(s.Diff)+len(s.Findings)+len(s.Lines) == 0 && len(s.Table) <= 1
}

func (s section) heading() string {
	if s.Source == "" {
		return s.Title
	}
	return s.Title + " (" + string(s.Source) + ")"
}

// fact is a named figure, and what a reader needs beside it.
type fact struct {
	Name, Value, Detail string
	Source              model.Source
}

// table is rows of cells, the first of them headings.
type table [][]string

// without drops some columns.
func (t table) without(drop func(column int) bool) table {
	for column := len(t[0]) - 1; column >= 0; column-- {
		if drop(column) {
			for i := range t {
				t[i] = slices.Delete(t[i], column, column+1)
			}
		}
	}
	return t
}

// isBlank reports whether a column has only its heading.
func (t table) isBlank(column int) bool {
	return !slices.ContainsFunc(t[1:], func(row []string) bool { return row[column] != "" })
}
