package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

var orderedDate = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.]\d\d`)

// localDate is the start of a date that has the year last.
type localDate struct {
	first, second int
	dotted        bool
}

func readLocalDate(cell string) (localDate, bool) {
	// Most cells start with a year, which shows without the pattern.
	if len(cell) < 3 || isDigit(cell[1]) && isDigit(cell[2]) {
		return localDate{}, false
	}
	m := orderedDate.FindStringSubmatch(cell)
	if m == nil {
		return localDate{}, false
	}
	first, _ := strconv.Atoi(m[1])
	second, _ := strconv.Atoi(m[3])
	return localDate{first: first, second: second, dotted: m[2] == "."}, true
}

// order is the only one in which it can be read, if there is one.
func (d localDate) order() (order DateOrder, shown bool) {
	const months = 12
	switch {
	case d.first > months && d.second <= months:
		return DayFirst, true
	case d.second > months && d.first <= months:
		return MonthFirst, true
	}
	return "", false
}

// needsOrder reports whether it could be either of two days. With dots, no country writes the month first.
func (d localDate) needsOrder() bool { return d.first != d.second && !d.dotted }

// dateOrder settles whether the day or the month comes first.
func (r reader) dateOrder(t *table) (DateOrder, error) {
	order := r.Dates
	by := "`dates` (--dates) says " + string(r.Dates)
	var ambiguous *row
	for i, row := range t.rows {
		cell := row.cell(t.time)
		d, ok := readLocalDate(cell)
		if !ok {
			continue
		}
		t.localDates = true
		own, shown := d.order()
		switch {
		case !shown:
			if ambiguous == nil && d.needsOrder() {
				ambiguous = &t.rows[i]
			}
		case order == "":
			order = own
			by = fmt.Sprintf("line %d is %s", row.line, own)
		case order != own:
			return "", fmt.Errorf("line %d: %.40q can only be %s, but %s", row.line, cell, own, by)
		}
	}
	if order == "" && ambiguous != nil {
		return "", fmt.Errorf("line %d: %.40q could have the day or the month first, "+
			"and no date in the file has a day above 12: set %s or %s",
			ambiguous.line, ambiguous.cell(t.time), setting("dates", DayFirst), setting("dates", MonthFirst))
	}
	return cmp.Or(order, DayFirst), nil
}
