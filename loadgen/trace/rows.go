package trace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// row is a line of a table that is not blank.
type row struct {
	line  int
	cells []string
}

func (r row) cell(i int) string {
	if i >= len(r.cells) {
		return ""
	}
	return r.cells[i]
}

// sample is how many rows are looked at to find the separator, the times and the header.
const sample = 200

var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([,;|\t])"?[,;\t]*\n`)

// split cuts a text into rows, by the separator that sets its times apart.
func split(text []byte) ([]row, rune, error) {
	if bytes.Count(text, []byte("\n")) > maxRows+sample || bytes.Count(text, []byte("\r")) > maxRows+sample {
		return nil, 0, tooMany(maxRows, "row")
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	// The comma is last, since it may also be in the numbers.
	candidates := "\t;|,"
	if m := separatorLine.FindSubmatch(text); m != nil {
		candidates, text = string(m[1])+candidates, text[len(m[0])-1:]
	}
	separator, best, times := ',', 0, newDetector()
	for _, candidate := range candidates {
		rows, _ := readRows(text[:min(len(text), 1<<20)], candidate, sample)
		score := 0
		for _, r := range rows {
			if slices.ContainsFunc(r.cells, times.isTime) {
				score += min(len(r.cells), 2)
			}
		}
		if score > best {
			separator, best = candidate, score
		}
	}
	if bytes.Count(text, []byte{byte(separator)}) > maxCells {
		return nil, 0, tooMany(maxCells, "cell")
	}
	rows, err := readRows(text, separator, maxRows+sample)
	if err != nil {
		return nil, 0, err
	}
	for _, r := range rows {
		for _, cell := range r.cells {
			_, rest, wrapped := strings.Cut(cell, "\n")
			if next, _, _ := strings.Cut(rest, "\n"); wrapped && (strings.Count(rest, "\n") > 20 || slices.ContainsFunc(strings.Split(next, string(separator)), times.isTime)) {
				return nil, 0, fmt.Errorf("line %d: a quote is not closed, so it swallows the rows after it: close or remove it", r.line)
			}
		}
	}
	return rows, separator, nil
}

func readRows(text []byte, separator rune, most int) (rows []row, err error) {
	in := csv.NewReader(bytes.NewReader(text))
	in.Comma, in.FieldsPerRecord, in.LazyQuotes = separator, -1, true
	in.TrimLeadingSpace = separator != '\t' // it would take an empty cell for a space
	for len(rows) < most {
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		width := 0
		for i := range cells {
			if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
				width = i + 1
			}
		}
		if line, _ := in.FieldPos(0); width > 0 {
			rows = append(rows, row{line, cells[:width]})
		}
	}
	return rows, nil
}

// detector knows a time before the order of its day and month is settled.
type detector [2]*clock

func newDetector() *detector { return &detector{newClock(DayFirst), newClock(MonthFirst)} }

func (d *detector) isTime(cell string) bool {
	if _, ok := d[0].read(cell); ok {
		return true
	}
	_, ok := d[1].read(cell)
	if ok {
		d[0], d[1] = d[1], d[0]
	}
	return ok
}
