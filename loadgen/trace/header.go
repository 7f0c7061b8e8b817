package trace

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	timeName = regexp.MustCompile(`[a-z](Time|Date)|` +
		`(?i:(^|[\W_])(time|date)|^(ts|t|day|hour|minute|epoch|when|start|from|zeit|datum|label)\b|_at$)`)
	endName   = regexp.MustCompile(`(?i)^(end|stop|until|to)([\W_]|time|date|$)|[\W_]end$`)
	timeOfDay = regexp.MustCompile(`(?i)^\d\d?:\d\d(:\d\d([.,]\d+)?)?(\s?[ap]m)?$`)
)

// unixDigits is the fewest that Unix time has. It is derived from earliestUnix. A shorter time is a serial date.
const unixDigits = 9

// findTimes picks the column of times, and with it the header and the first row of data.
func (t *table) findTimes(rows []row, wanted string) error {
	var best table
	var bestRank timeRank
	var tied, names []string
	var dated []int
	for _, candidate := range timeCandidates(rows, t.separator) {
		name := candidate.name(candidate.time)
		names = append(names, name)
		if candidate.surelyDated() {
			dated = append(dated, candidate.time)
		}
		rank := candidate.rank(wanted)
		if rank > bestRank {
			best, bestRank = candidate, rank
			tied = nil
		}
		if rank == bestRank {
			tied = append(tied, name)
		}
	}
	switch {
	case bestRank == notTimes:
		return errors.New("no row has a date and time: want CSV or TSV with times such as 2026-03-02 04:00:00 " +
			"or Unix time, or a column named elapsed_seconds; JSON from Prometheus or CloudWatch; or an access log")
	case wanted != "" && !strings.EqualFold(wanted, best.name(best.time)):
		return fmt.Errorf("`time` (--time) names no column of times: want one of %s", list(names))
	case len(tied) > 1:
		return fmt.Errorf("it has several columns of times, %s: choose one with %s",
			list(tied), setting("time", "NAME"))
	}
	dated = append(dated, best.time)
	*t = best
	t.dated = dated
	t.joinTimeOfDay()
	return nil
}

// timeCandidates has a table for each column with over half as many times as the one that has most.
func timeCandidates(rows []row, separator rune) (all []table) {
	times := newDetector()
	timed := map[int][]int{} // by column, the rows that have a time there
	most := 0
	for i, row := range rows[:min(sampleRows, len(rows))] {
		for column, cell := range row.cells[:min(len(row.cells), maxSeries)] {
			if times.isTime(cell) {
				timed[column] = append(timed[column], i)
				most = max(most, len(timed[column]))
			}
		}
	}
	for column := range maxSeries {
		if 2*len(timed[column]) > most {
			candidate := table{separator: separator, time: column}
			candidate.cut(rows, timed[column])
			all = append(all, candidate)
		}
	}
	return all
}

// surelyDated reports whether its column of times can be nothing else. Values can look like serial dates
// or Unix time, and must stay values.
func (t *table) surelyDated() bool {
	first := t.rows[0].cell(t.time)
	_, numeric := numericTime(first)
	return !numeric || len(first) >= unixDigits && timeName.MatchString(t.header.cell(t.time))
}

// timeRank is how surely a column holds the times.
type timeRank int

const (
	notTimes timeRank = iota
	unnamedLaterNumber
	endOrFirstNumber
	bareDate
	serialOrUnnamedTime
	namedTime
	askedFor
)

// rank is that of its column of times. A bare number may as well be a value.
func (t *table) rank(wanted string) timeRank {
	name := t.header.cell(t.time)
	named := timeName.MatchString(name)
	first := t.rows[0].cell(t.time)
	_, numeric := numericTime(first)
	serial := numeric && len(first) < unixDigits
	switch {
	case strings.EqualFold(wanted, t.name(t.time)):
		return askedFor
	case serial && !named && t.time > 0:
		return notTimes
	case numeric && !named && t.time > 0:
		return unnamedLaterNumber
	case endName.MatchString(name), numeric && !named:
		return endOrFirstNumber
	case !numeric && !strings.Contains(first, ":"):
		return bareDate
	case serial, !named:
		return serialOrUnnamedTime
	}
	return namedTime
}

// cut parts the data from what is above it, given the rows that have a time.
func (t *table) cut(rows []row, timed []int) {
	const mostTimesAbove = 5 // assumed: a time may be above the header too, such as that of the export
	isHeader := func(r row) bool { return timeName.MatchString(r.cell(t.time)) }
	start := timed[0]
	for i := 1; i < len(timed) && i <= mostTimesAbove; i++ {
		first, above := rows[timed[i]], rows[timed[i]-1]
		aboveHasNoTime := timed[i]-1 > timed[i-1]
		repeats := slices.ContainsFunc(rows[:start], func(r row) bool { return slices.Equal(r.cells, above.cells) })
		if aboveHasNoTime && isHeader(above) && !repeats && len(above.cells) >= len(first.cells) {
			start = timed[i]
		}
	}
	t.above, t.rows = rows[:start], rows[start:]
	for _, r := range t.above {
		fits := len(r.cells) >= min(2, len(t.rows[0].cells))
		rowOfUnits := isHeader(t.header) && !isHeader(r) &&
			r.line-1 <= t.header.line && len(r.cells) <= len(t.header.cells)
		if fits && !rowOfUnits {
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
