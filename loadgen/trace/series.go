package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// point is a value at a time. A missing one is NaN.
type point struct {
	stamp
	value float64
}

func byTime(a, b point) int { return cmp.Compare(a.at, b.at) }

// series is one column or time series of a file.
type series struct {
	name string
	// labels are the other names that choose it.
	labels []string
	// suffix is what its values are written with.
	suffix string
	// about is text that may say what it measures.
	about []string
	// shown is the unit that the file's format or values show.
	shown  evidence
	points []point
	// rowStep is the usual time between rows, counting those without a value.
	rowStep time.Duration
	partial bool
	// foreign says why it is not traffic, and broken why it cannot be read.
	// They matter only if it is chosen.
	foreign, broken error
}

var (
	errTooShort = errors.New("it is too short: want values at two times or more, to tell the step; " +
		"export a longer time")
	errTooManySeries = fmt.Errorf("it has more than the limit of %d series: sum them in the query", maxSeries)
)

// measure turns the series that are asked for into the trace's rates.
func (r reader) measure(all []*series) error {
	chosen, err := r.choose(all)
	if err != nil {
		return err
	}
	for _, s := range chosen {
		if err := r.tidy(s); err != nil {
			return err
		}
		r.Values += len(s.points)
	}
	chosen = slices.DeleteFunc(chosen, func(s *series) bool { return len(s.points) == 0 })
	if len(chosen) == 0 {
		return errors.New("every value is missing: check the query and its time range")
	}
	fullest := slices.MaxFunc(chosen, func(a, b *series) int { return cmp.Compare(len(a.points), len(b.points)) })
	if len(fullest.points) < 2 {
		return errTooShort
	}
	r.Trace.Step, err = r.step(fullest.points)
	if err != nil {
		return err
	}
	for _, s := range chosen {
		if err := r.toRates(s); err != nil {
			return err
		}
	}
	return r.sumSeries(chosen)
}

var (
	totalName = regexp.MustCompile(`(?i)^(total|sum|all|\*)$|^total\b|\btotal$`)
	unquoted  = strings.NewReplacer(`"`, "", "'", "", ", ", ",")
)

func sameName(a, b string) bool {
	return strings.EqualFold(unquoted.Replace(strings.TrimSpace(a)), unquoted.Replace(b))
}

func names(all []*series) (names []string) {
	for _, s := range all {
		names = append(names, s.name)
	}
	return names
}

func keep(all []*series, wanted func(*series) bool) []*series {
	return slices.DeleteFunc(slices.Clone(all), func(s *series) bool { return !wanted(s) })
}

func (r reader) choose(all []*series) ([]*series, error) {
	if len(all) > maxSeries {
		return nil, errTooManySeries
	}
	if !slices.ContainsFunc(all, func(s *series) bool { return len(s.points) > 0 || s.broken != nil }) {
		return nil, errors.New("it has no data, as the query matched nothing: " +
			"check the metric, its labels and the time range")
	}
	for _, s := range all {
		s.foreign = cmp.Or(s.foreign, s.notTraffic())
	}
	chosen := matching(all, r.Column)
	totals := keep(chosen, func(s *series) bool { return totalName.MatchString(s.name) })
	switch {
	case len(chosen) == 0 && r.Column != "":
		return nil, fmt.Errorf("`column` (--column) names no column or series with numbers: want one of %s",
			list(names(all)))
	case len(chosen) == 0:
		return nil, all[0].foreign
	case len(chosen) > 1 && !r.Sum:
		return nil, fmt.Errorf("it has %d columns or series, %s: choose one with %s, or add them up with %s",
			len(chosen), list(names(chosen)), setting("column", "NAME"), setting("sum", true))
	case len(totals) > 0 && len(totals) < len(chosen):
		return nil, fmt.Errorf("%.80q looks like a total, which a sum would count twice: choose it with %s",
			totals[0].name, setting("column", "NAME"))
	}
	r.Series = chosen[0].name
	if len(chosen) > 1 {
		r.Series = "the sum of " + list(names(chosen))
	}
	return chosen, nil
}

// matching are the series of a name, or else of a label. With none wanted, they are all that can be traffic.
func matching(all []*series, wanted string) []*series {
	if wanted == "" {
		return keep(all, func(s *series) bool { return s.foreign == nil })
	}
	isWanted := func(name string) bool { return sameName(wanted, name) }
	if byName := keep(all, func(s *series) bool { return isWanted(s.name) }); len(byName) > 0 {
		return byName
	}
	return keep(all, func(s *series) bool { return slices.ContainsFunc(s.labels, isWanted) })
}

// tidy leaves a series in order of time, with one value at each.
func (r reader) tidy(s *series) error {
	if err := cmp.Or(s.foreign, s.broken); err != nil {
		return err
	}
	if s.partial {
		r.note("CloudWatch marked it PartialData, so values are missing and the peak may be among them. " +
			"Fetch the rest with NextToken.")
	}
	seen := map[time.Duration]bool{}
	err := r.localize(s.points, func(early, _ time.Duration) bool {
		again := seen[early]
		seen[early] = true
		return again
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(s.points, byTime)
	s.rowStep, _ = usualStep(s.points)
	return r.dropBlanksAndCopies(s)
}

// dropBlanksAndCopies keeps one value for each time of a sorted series. A few exact copies are exports
// that overlap. Many, or any in a sum, may be series that have no names.
func (r reader) dropBlanksAndCopies(s *series) error {
	rows := len(s.points)
	kept := s.points[:0]
	copies := 0
	for i, p := range s.points {
		last := len(kept) - 1
		switch {
		case math.IsNaN(p.value):
			if i == 0 || i == rows-1 {
				r.note("Rows without a value at its start or end are left out.")
			}
		case p.value < 0:
			return fmt.Errorf("the value at %s is negative, which it cannot be: "+
				"correct it, or empty it to make it a gap", p.stamp)
		case last < 0 || kept[last].at != p.at:
			kept = append(kept, p)
		case kept[last].value != p.value || 2*copies >= rows || r.Sum:
			return repeatedError(kept[last], p)
		default:
			copies++
		}
	}
	s.points = kept
	if copies > 0 {
		r.note("Read once: %s with the time and value of another.", units.Count(copies, "row"))
	}
	return nil
}

func repeatedError(first, second point) error {
	text := fmt.Sprintf("the time %s is repeated, with the values %s and %s",
		second.stamp, units.Exact(first.value), units.Exact(second.value))
	if second.wall && atNight(second.stamp) {
		return fmt.Errorf("%s: if clocks went back for daylight saving, set the zone, as in %s; "+
			"otherwise keep one row for each time", text, setting("zone", "Europe/Berlin"))
	}
	return fmt.Errorf("%s: keep one row for each time, or add a column that names each row's series", text)
}

// atNight reports whether a time is in the hours when clocks are put back.
func atNight(s stamp) bool {
	const from, until = 23, 4 // assumed: to cover every zone's rule
	hour := s.time().Hour()
	return hour >= from || hour < until
}
