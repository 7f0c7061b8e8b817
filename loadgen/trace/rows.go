package trace

import (
	"bytes"
	"cmp"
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

// The start of a table shows its separator, its times and its header. How much that takes is assumed.
const (
	sampleRows  = 200
	sampleBytes = 1 << 20
)

var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([,;|\t])"?[,;\t]*\n`)

// split cuts a text into rows, by the separator that sets its times apart.
func split(text []byte) ([]row, rune, error) {
	const mostLines = maxRows + sampleRows
	if bytes.Count(text, []byte("\n")) > mostLines || bytes.Count(text, []byte("\r")) > mostLines {
		return nil, 0, tooMany(maxRows, "row")
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	// The comma is last, since it may also be in the numbers.
	candidates := "\t;|,"
	if m := separatorLine.FindSubmatch(text); m != nil {
		candidates = string(m[1]) + candidates
		text = text[len(m[0])-1:] // its line end stays, so that lines keep their numbers
	}
	times := newDetector()
	separator := findSeparator(text, candidates, times)
	if bytes.Count(text, []byte{byte(separator)}) > maxCells {
		return nil, 0, tooMany(maxCells, "cell")
	}
	rows, err := readRows(text, separator, mostLines)
	if err != nil {
		return nil, 0, err
	}
	if err := checkQuotes(rows, separator, times); err != nil {
		return nil, 0, err
	}
	return rows, separator, nil
}

// findSeparator is the first candidate that gives the most rows with a time, and a cell beside it.
// Where none has a time, as with elapsed ones, it is the first that most rows have.
func findSeparator(text []byte, candidates string, times *detector) rune {
	var separator, common rune
	best := 0
	for _, candidate := range candidates {
		rows, _ := readRows(text[:min(len(text), sampleBytes)], candidate, sampleRows)
		score, parted := 0, 0
		for _, r := range rows {
			parted += min(len(r.cells), 2) - 1
			if slices.ContainsFunc(r.cells, times.isTime) {
				score += min(len(r.cells), 2)
			}
		}
		if score > best {
			separator, best = candidate, score
		}
		if 2*parted > len(rows) {
			common = cmp.Or(common, candidate)
		}
	}
	return cmp.Or(separator, common, ',')
}

// checkQuotes finds a cell that runs on over what look like rows.
func checkQuotes(rows []row, separator rune, times *detector) error {
	const longestRemark = 20 // assumed: lines
	for _, r := range rows {
		for _, cell := range r.cells {
			_, rest, wrapped := strings.Cut(cell, "\n")
			if !wrapped {
				continue
			}
			nextLine, _, _ := strings.Cut(rest, "\n")
			nextCells := strings.Split(nextLine, string(separator))
			if strings.Count(rest, "\n") > longestRemark || slices.ContainsFunc(nextCells, times.isTime) {
				return fmt.Errorf("line %d: a quote is not closed, so it swallows the rows after it: "+
					"close or remove it", r.line)
			}
		}
	}
	return nil
}

func readRows(text []byte, separator rune, most int) (rows []row, err error) {
	in := csv.NewReader(bytes.NewReader(text))
	in.Comma = separator
	in.FieldsPerRecord = -1
	in.LazyQuotes = true
	in.TrimLeadingSpace = separator != '\t' // it would take an empty cell for a space
	for len(rows) < most {
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return rows, err
		}
		width := 0
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
			if cells[i] != "" {
				width = i + 1
			}
		}
		if width > 0 {
			line, _ := in.FieldPos(0)
			rows = append(rows, row{line: line, cells: cells[:width]})
		}
	}
	return rows, nil
}

// detector knows a time before the order of its day and month is settled. It tries first the
// order that worked last.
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
