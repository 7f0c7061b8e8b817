package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/internal/units"
)

// table is the rows that have a time, and what stands above them.
type table struct {
	separator rune
	above     []row
	// header has no cells in a table without one. Rows of units may be below it.
	header row
	rows   []row
	stamps []stamp

	time int
	// dated are all the columns of dates and times, which are neither values nor labels.
	dated []int
	// localDates marks dates that have the year last, and monthFirst those that are American.
	localDates, monthFirst bool
}

func (t *table) name(column int) string {
	return cmp.Or(strings.Join(strings.Fields(t.header.cell(column)), " "), fmt.Sprint("column ", column+1))
}

func (r reader) table(text []byte) error {
	rows, separator, err := split(text)
	if err != nil {
		return err
	}
	r.dateElapsed(rows)
	t := &table{separator: separator}
	if err := t.findTimes(rows, r.Time); err != nil {
		return err
	}
	if err := r.readTimes(t); err != nil {
		return err
	}
	if r.Options.Unit == Request {
		return r.requests(t)
	}
	all, err := r.columns(t)
	if err == nil && len(all) == 0 {
		return r.timesOnly(t)
	}
	if err == nil {
		all, err = r.setAside(all)
	}
	if err == nil {
		err = r.measure(all)
	}
	if err != nil && t.scattered() {
		return fmt.Errorf("its times are uneven or repeated, as in a log: if each row is one request, set %s. "+
			"Otherwise, %w", setting("unit", Request), err)
	}
	return err
}

// timesOnly reads a table with no column of numbers, which makes sense only as a log.
func (r reader) timesOnly(t *table) error {
	if r.Options.Unit != "" || !t.scattered() {
		return fmt.Errorf("it has times but no column of numbers: if each row is one request, set %s",
			setting("unit", Request))
	}
	r.Evidence = "uneven times and no values"
	return r.requests(t)
}

var summaryRow = regexp.MustCompile(`(?i)^(#|(grand |sub-?)?totals?\b|sum\b)`)

// readTimes keeps the rows that have a time. Only totals, comments and a footer may lack one.
func (r reader) readTimes(t *table) error {
	order, err := r.dateOrder(t)
	if err != nil {
		return err
	}
	t.monthFirst = t.localDates && order == MonthFirst
	if n := len(t.above); n > 0 && len(t.above[n-1].cells) > 1 && t.hasBrokenTime(t.above[n-1]) {
		return t.notTimeError(t.above[n-1])
	}
	const longestFooter = 20 // assumed: rows
	clock := newClock(order)
	kept := t.rows[:0]
	var leftOut, footer []row
	for _, row := range t.rows {
		s, ok := clock.read(row.cell(t.time))
		switch {
		case ok && len(footer) > 0, len(footer) > longestFooter:
			return t.notTimeError(footer[0])
		case ok:
			s.line = int32(row.line)
			kept = append(kept, row)
			t.stamps = append(t.stamps, s)
		case slices.Equal(row.cells, t.header.cells):
		case t.hasBrokenTime(row):
			return t.notTimeError(row)
		case summaryRow.MatchString(row.cell(0)), summaryRow.MatchString(row.cell(t.time)):
			leftOut = append(leftOut, row)
		default:
			footer = append(footer, row)
		}
	}
	leftOut = append(leftOut, footer...)
	if len(leftOut) > 0 {
		r.note("Left out %s with no time, such as line %d.", units.Count(len(leftOut), "row"), leftOut[0].line)
	}
	t.rows = kept
	if len(kept) < 2 {
		return errTooShort
	}
	return nil
}

// hasBrokenTime reports whether a row whose time cannot be read was meant to have one.
func (t *table) hasBrokenTime(r row) bool {
	cell := r.cell(t.time)
	return cell != "" && isDigit(cell[0]) && (dateLike.MatchString(cell) || !strings.Contains(cell, " "))
}

func (t *table) notTimeError(r row) error {
	return fmt.Errorf("line %d: %.60q is not a time: want one such as 2026-03-02 04:00:00, or Unix time in full",
		r.line, r.cell(t.time))
}
