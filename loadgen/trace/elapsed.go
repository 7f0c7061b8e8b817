package trace

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// undatedStart is the Monday from which elapsed times are counted.
var undatedStart = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

var (
	elapsedName = regexp.MustCompile(`(?i)^(?:(?:elapsed|offset|relative|time|timestamp|since|start|t)[\W_]*)*` +
		`(?:(ms|millis\w*)|(s|secs?|seconds?)|(m|mins?|minutes?)|(h|hrs?|hours?))?[\W_]*(?:elapsed|since start)?$`)
	elapsedUnits = []time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour}
	stopwatch    = regexp.MustCompile(`^(\d+):([0-5]\d):([0-5]\d)$`)
)

// dateElapsed gives dates to a table whose times are counted from its start, and leaves any other as it is.
func (r reader) dateElapsed(rows []row) {
	times := newDetector()
	isDated := func(cell string) bool { return times.isTime(cell) && len(cell) >= len("20060102") }
	for i := 1; i < min(len(rows)-1, sampleRows); i++ {
		if slices.ContainsFunc(rows[i].cells, isDated) && r.Time == "" {
			return
		}
		for column, name := range rows[i-1].cells {
			found := elapsedName.FindStringSubmatch(name)
			named := name != "" && (r.Time == "" && found != nil || strings.EqualFold(name, r.Time))
			if named && startsNearZero(firstElapsed(rows[i:], column)) {
				r.ungroup(rows[i:], column)
				r.dateColumn(rows[i:], column, r.elapsedUnit(found, firstElapsed(rows[i:], column)))
				rows[i-1].cells[column] = cmp.Or(r.Time, "time")
				return
			}
		}
	}
}

// ungroup takes the thousands separators out of a column. A mark is one if the times would otherwise go back.
func (r reader) ungroup(rows []row, column int) {
	var highest float64
	for i, row := range rows {
		n, isNumber := splitNumber(row.cell(column))
		mark, sure := n.mark()
		if isNumber && mark != "" && !sure {
			if n.value(mark) < highest || r.Decimal == otherMark[mark] {
				rewrite(rows[i:], column, otherMark[mark])
			}
			return
		}
		highest, _ = elapsed(row.cell(column))
	}
}

func rewrite(rows []row, column int, decimal Decimal) {
	for _, row := range rows {
		if n, isNumber := splitNumber(row.cell(column)); isNumber {
			row.cells[column] = strconv.FormatFloat(n.value(decimal), 'f', -1, 64)
		}
	}
}

// elapsed reads a number, or a stopwatch's time as one of seconds.
func elapsed(cell string) (float64, bool) {
	if parts := stopwatch.FindStringSubmatch(cell); parts != nil {
		d, err := time.ParseDuration(parts[1] + "h" + parts[2] + "m" + parts[3] + "s")
		return d.Seconds(), err == nil
	}
	v, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return v, err == nil && v >= 0 && v < float64(maxSpan.Milliseconds())
}

// firstElapsed are the first cells of a column that can be times. A row of units or a bad one may be among them.
func firstElapsed(rows []row, column int) (cells []string) {
	const few = 5
	for _, row := range rows[:min(few, len(rows))] {
		if _, ok := elapsed(row.cell(column)); ok {
			cells = append(cells, row.cell(column))
		}
	}
	return cells
}

// startsNearZero tells elapsed times from serial dates and Unix time.
func startsNearZero(cells []string) bool {
	const lowestSerial = 30_000 // derived from earliestUnix
	if len(cells) < 2 {
		return false
	}
	first, _ := elapsed(cells[0])
	return first < lowestSerial || first <= firstGap(cells) || stopwatch.MatchString(cells[0])
}

func firstGap(cells []string) float64 {
	first, _ := elapsed(cells[0])
	second, _ := elapsed(cells[1])
	return second - first
}

// elapsedUnit is the one in the column's name, or else that which makes the rows a given step apart.
func (r reader) elapsedUnit(name, cells []string) time.Duration {
	if stopwatch.MatchString(cells[0]) {
		return time.Second
	}
	for i, unit := range elapsedUnits {
		if name != nil && name[i+1] != "" {
			return unit
		}
	}
	if gap := firstGap(cells); r.Options.Step > 0 && gap > 0 && r.Options.Unit != Request {
		return units.Times(r.Options.Step, 1/gap)
	}
	r.note("Its times have no unit, and are taken as seconds. If they are minutes or the like, "+
		"give the time between two rows, as in %s.", setting("step", time.Minute))
	return time.Second
}

func (r reader) dateColumn(rows []row, column int, unit time.Duration) {
	r.Undated = true
	r.note("Its times have no date, so it is taken to start on a Monday at midnight. A load's `start` moves it.")
	for _, row := range rows {
		if v, ok := elapsed(row.cell(column)); ok && v*unit.Seconds() < maxSpan.Seconds() {
			row.cells[column] = undatedStart.Add(units.Times(unit, v)).Format(time.RFC3339Nano)
		}
	}
}
