package trace

import (
	"cmp"
	"errors"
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
	// localDates marks dates that have the year last.
	localDates bool
}

func (t *table) name(column int) string {
	return cmp.Or(strings.Join(strings.Fields(t.header.cell(column)), " "), fmt.Sprint("column ", column+1))
}

func (r reader) table(text []byte) error {
	rows, separator, err := split(text)
	if err != nil {
		return err
	}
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
	if err == nil && len(all) > 0 {
		err = r.measure(all)
	} else if err == nil {
		if r.Options.Unit == "" && t.scattered() {
			r.Evidence = "uneven times and no values"
			return r.requests(t)
		}
		return fmt.Errorf("it has times but no column of numbers: if each row is one request, set %s", setting("unit", Request))
	}
	if err != nil && t.scattered() {
		return fmt.Errorf("its times are uneven or repeated, as in a log: if each row is one request, set %s. Otherwise, %w", setting("unit", Request), err)
	}
	return err
}

var (
	timeName  = regexp.MustCompile(`[a-z](Time|Date)|(?i:(^|[\W_])(time|date)|^(ts|t|day|hour|minute|epoch|when|start|from|zeit|datum|label)\b|_at$)`)
	endName   = regexp.MustCompile(`(?i)^(end|stop|until|to)([\W_]|time|date|$)|[\W_]end$`)
	timeOfDay = regexp.MustCompile(`(?i)^\d\d?:\d\d(:\d\d([.,]\d+)?)?(\s?[ap]m)?$`)
)

// findTimes picks the column of times, and with it the header and the first row of data.
func (t *table) findTimes(rows []row, wanted string) error {
	head, times := rows[:min(sample, len(rows))], newDetector()
	timed := map[int][]int{} // by column, the rows that have a time there
	most := 0
	for i, row := range head {
		for column, cell := range row.cells[:min(len(row.cells), maxSeries)] {
			if times.isTime(cell) {
				timed[column] = append(timed[column], i)
				most = max(most, len(timed[column]))
			}
		}
	}
	var best table
	var bestRank int
	var tied, names []string
	var dated []int
	for column := range maxSeries {
		if 2*len(timed[column]) <= most {
			continue
		}
		candidate := table{separator: t.separator, time: column}
		candidate.cut(rows, timed[column])
		rank := candidate.rank(wanted)
		// Values can look like serial dates or Unix time, and must stay values.
		first := candidate.rows[0].cell(column)
		if _, numeric := numericTime(first); !numeric || len(first) >= 9 && timeName.MatchString(candidate.header.cell(column)) {
			dated = append(dated, column)
		}
		if names = append(names, candidate.name(column)); rank > bestRank {
			best, bestRank, tied = candidate, rank, nil
		}
		if rank == bestRank {
			tied = append(tied, candidate.name(column))
		}
	}
	switch {
	case bestRank == 0:
		return errors.New("no row has a date and time: want CSV or TSV with times such as 2026-03-02 04:00:00 or Unix time, or JSON from Prometheus or CloudWatch")
	case wanted != "" && !strings.EqualFold(wanted, best.name(best.time)):
		return fmt.Errorf("`time` (--time) names no column of times: want one of %s", list(names))
	case len(tied) > 1:
		return fmt.Errorf("it has several columns of times, %s: choose one with %s", list(tied), setting("time", "NAME"))
	}
	dated = append(dated, best.time)
	*t = best
	t.dated = dated
	t.joinTimeOfDay()
	return nil
}

// rank is how surely its column holds the times. A bare number may as well be a value.
func (t *table) rank(wanted string) int {
	name, first := t.header.cell(t.time), t.rows[0].cell(t.time)
	_, numeric := numericTime(first)
	named := timeName.MatchString(name)
	switch {
	case strings.EqualFold(wanted, t.name(t.time)):
		return 6
	case numeric && !named && t.time > 0 && len(first) < 9:
		return 0
	case numeric && !named && t.time > 0:
		return 1
	case endName.MatchString(name), numeric && !named:
		return 2
	case !numeric && !strings.Contains(first, ":"):
		return 3
	case numeric && len(first) < 9, !named:
		return 4
	}
	return 5
}

// cut parts the data from what is above it, given the rows that have a time.
func (t *table) cut(rows []row, timed []int) {
	isHeader := func(r row) bool { return timeName.MatchString(r.cell(t.time)) }
	start := timed[0]
	// A time may be above the header too, such as that of the export.
	for i := 1; i < len(timed) && i <= 5; i++ {
		above := rows[timed[i]-1]
		repeats := slices.ContainsFunc(rows[:start], func(r row) bool { return slices.Equal(r.cells, above.cells) })
		if timed[i]-1 > timed[i-1] && isHeader(above) && !repeats && len(above.cells) >= len(rows[timed[i]].cells) {
			start = timed[i]
		}
	}
	t.above, t.rows = rows[:start], rows[start:]
	for _, r := range t.above {
		fits := len(r.cells) >= min(2, len(t.rows[0].cells))
		if fits && (isHeader(r) || !isHeader(t.header) || t.header.line < r.line-1 || len(r.cells) > len(t.header.cells)) {
			t.header = r
		}
	}
}

// joinTimeOfDay adds a column of times of day to a column of bare dates.
func (t *table) joinTimeOfDay() {
	column := slices.IndexFunc(t.rows[0].cells, timeOfDay.MatchString)
	if column < 0 {
		return
	}
	t.dated = append(t.dated, column)
	if first := t.rows[0].cell(t.time); strings.Contains(first, ":") || !dateLike.MatchString(first) {
		return
	}
	for _, r := range t.rows {
		if r.cell(t.time) != "" && !slices.Equal(r.cells, t.header.cells) {
			r.cells[t.time] += " " + r.cell(column)
		}
	}
}

var summaryRow = regexp.MustCompile(`(?i)^(#|(grand |sub-?)?totals?\b|sum\b)`)

// readTimes keeps the rows that have a time. Only totals, comments and a footer may lack one.
func (r reader) readTimes(t *table) error {
	order, err := r.dateOrder(t)
	if err != nil {
		return err
	}
	notTime := func(row row) error {
		return fmt.Errorf("line %d: %.60q is not a time: want one such as 2026-03-02 04:00:00, or Unix time in full", row.line, row.cell(t.time))
	}
	spoilt := func(row row) bool {
		cell := row.cell(t.time)
		return cell != "" && isDigit(cell[0]) && (dateLike.MatchString(cell) || !strings.Contains(cell, " "))
	}
	if n := len(t.above); n > 0 && len(t.above[n-1].cells) > 1 && spoilt(t.above[n-1]) {
		return notTime(t.above[n-1])
	}
	const longestFooter = 20
	clock, kept := newClock(order), t.rows[:0]
	var left, footer []row
	for _, row := range t.rows {
		s, ok := clock.read(row.cell(t.time))
		switch {
		case ok && len(footer) > 0, len(footer) > longestFooter:
			return notTime(footer[0])
		case ok:
			s.line = int32(row.line)
			kept, t.stamps = append(kept, row), append(t.stamps, s)
		case slices.Equal(row.cells, t.header.cells):
		case spoilt(row):
			return notTime(row)
		case summaryRow.MatchString(row.cell(0)), summaryRow.MatchString(row.cell(t.time)):
			left = append(left, row)
		default:
			footer = append(footer, row)
		}
	}
	if left = append(left, footer...); len(left) > 0 {
		r.note("Left out %s with no time, such as line %d.", units.Count(len(left), "row"), left[0].line)
	}
	if t.rows = kept; len(kept) < 2 {
		return errTooShort
	}
	return nil
}
