package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// labelName is the header of a column that says whose each row is, even with numbers.
var labelName = regexp.MustCompile(`(?i)^(series|group|query|metric|label|name|host|instance|pod|service|region|` +
	`(http[\W_])?(status|code|status[\W_]?code))$`)

// columns makes a series of each column of numbers, for each group of rows.
func (r reader) columns(t *table) ([]*series, error) {
	width, err := t.width()
	if err != nil {
		return nil, err
	}
	numeric, labels := r.sortColumns(t, width)
	if len(numeric) == 0 {
		return nil, nil
	}
	groups := t.groups(labels)
	if len(groups)*len(numeric) > maxSeries {
		return nil, errTooManySeries
	}
	var all []*series
	for _, v := range numeric {
		for _, g := range groups {
			s := t.series(v, g)
			groupName := strings.Join(g.own, " ")
			if len(groups) > 1 && len(numeric) == 1 {
				s.name = groupName
			} else if len(groups) > 1 {
				s.name += " " + groupName
			}
			all = append(all, s)
		}
	}
	return all, nil
}

// width is the number of columns.
func (t *table) width() (int, error) {
	width := len(t.header.cells)
	for _, row := range t.rows {
		if t.header.cells != nil && len(row.cells) > width {
			return 0, fmt.Errorf("line %d has %d cells and the header has %d: name every column, "+
				"and put quotes around a value that has a %q in it", row.line, len(row.cells), width, t.separator)
		}
		width = max(width, len(row.cells))
	}
	if width > maxSeries || width*len(t.rows) > maxCells+maxRows {
		return 0, tooMany(min(maxSeries, maxCells/len(t.rows)), "column")
	}
	return width, nil
}

// sortColumns reads the columns of numbers, and lists those that may label rows.
func (r reader) sortColumns(t *table, width int) (numeric []values, labels []int) {
	for column := range width {
		if slices.Contains(t.dated, column) {
			continue
		}
		name := t.name(column)
		v, ok := r.values(t, column)
		switch {
		case ok && (!labelName.MatchString(name) || width == 2 || strings.EqualFold(name, r.Column)):
			numeric = append(numeric, v)
		case ok || v.broken != nil || v.all == nil:
			labels = append(labels, column)
		case t.header.cell(column) != "" && r.Column == "":
			r.note("The column %.80q has no values.", name)
		}
	}
	return numeric, labels
}

func (t *table) series(v values, g group) *series {
	name := t.name(v.column)
	s := &series{
		name:   name,
		labels: slices.Concat([]string{name, fmt.Sprint("column ", v.column+1)}, g.own, g.shared),
		about:  slices.Concat([]string{name}, g.own, g.shared),
		broken: v.broken,
		suffix: v.suffix,
	}
	for _, i := range g.rows {
		s.points = append(s.points, point{stamp: t.stamps[i], value: v.all[i]})
	}
	for _, row := range t.above {
		cell := row.cell(v.column)
		switch {
		case row.line > t.header.line && t.header.cells != nil:
			s.about = append(s.about, cell)
		case row.cell(0) == "StatusCode":
			s.setStatus(cell)
		case row.cell(0) == "Full label":
			s.setStatistic(cell)
		}
	}
	if unit := rateUnit(v.suffix); unit != "" {
		s.shown = evidence{unit: unit, by: "values written in " + v.suffix}
	} else if v.suffix != "" && !requestWord.MatchString(v.suffix) {
		s.foreign = fmt.Errorf("%.80q is in %q, so it is not traffic: export a request rate or count", name, v.suffix)
	}
	return s
}

// group is the rows of one series in a table that has a row for each series and time.
type group struct {
	// own are the labels that tell it from the others.
	own, shared []string
	rows        []int
}

// groups parts the rows by the columns that tell apart rows of one time, or are named
// as labels. Other text, such as a weekday or a remark, parts nothing.
func (t *table) groups(labels []int) []group {
	var parting []int
	var shared []string
	for _, column := range labels {
		first := t.rows[0].cell(column)
		if !slices.ContainsFunc(t.rows, func(r row) bool { return r.cell(column) != first }) {
			shared = append(shared, first)
		} else if labelName.MatchString(t.name(column)) || t.tellsApart(column) {
			parting = append(parting, column)
		}
	}
	var groups []group
	index := map[string]int{}
	for i, row := range t.rows {
		var own []string
		for _, column := range parting {
			own = append(own, cmp.Or(row.cell(column), "(blank)"))
		}
		key := strings.Join(own, "\x00")
		if _, seen := index[key]; !seen {
			index[key] = len(groups)
			groups = append(groups, group{own: own, shared: shared})
		}
		g := &groups[index[key]]
		g.rows = append(g.rows, i)
		if len(groups) > maxSeries {
			break
		}
	}
	return groups
}

// tellsApart reports whether rows of one time differ in a column, or its values take turns
// from row to row, as they do for series whose times are offset.
func (t *table) tellsApart(column int) bool {
	const (
		longestOffset = time.Hour // assumed
		turnsInTen    = 9         // assumed: of ten rows, so many differ from the row before
		leastRowsEach = 5         // assumed: a series has so many rows, where a remark has one
	)
	seen := map[time.Duration]string{}
	distinct := map[string]bool{}
	turns := 0
	for i, row := range t.rows {
		cell := row.cell(column)
		at := t.stamps[i].at
		if other, ok := seen[at]; ok && other != cell {
			return true
		}
		seen[at] = cell
		distinct[cell] = true
		if i > 0 && cell != t.rows[i-1].cell(column) && (at-t.stamps[i-1].at).Abs() < longestOffset {
			turns++
		}
	}
	return !distinct[""] && 10*turns >= turnsInTen*len(t.rows) && leastRowsEach*len(distinct) <= len(t.rows)
}
