package trace

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// stamp is a time as a file gives it.
type stamp struct {
	// at is from the Unix epoch.
	at time.Duration
	// line is zero in JSON.
	line int32
	// wall marks one without a zone, which is held as if it were UTC.
	wall bool
}

func (s stamp) time() time.Time { return time.Unix(0, int64(s.at)).UTC() }

func (s stamp) String() string {
	if s.line == 0 {
		return date(s.time())
	}
	return fmt.Sprintf("%s (line %d)", date(s.time()), s.line)
}

type layout struct {
	text string
	wall bool
}

var layouts = map[DateOrder][]layout{
	DayFirst:   layoutsWith("2/1/2006", "2.1.2006", "2-1-2006", "2/1/06", "2.1.06"),
	MonthFirst: layoutsWith("1/2/2006", "1.2.2006", "1-2-2006", "1/2/06", "1.2.06"),
}

// layoutsWith crosses dates, times of day and zones. Any may have a fraction of a second.
func layoutsWith(ordered ...string) []layout {
	all := []layout{{"2/Jan/2006:15:04:05 -0700", false}, {"20060102 150405Z07", false}, {"20060102150405", true}, {"200601021504", true}}
	for _, d := range append([]string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006",
		"2-Jan-2006", "2-Jan-06", "Mon 2 Jan 2006", "Mon Jan 2 2006",
	}, ordered...) {
		all = append(all, layout{d, true})
		for _, t := range []string{" 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", " 3:04:05PM", " 3:04PM"} {
			all = append(all, layout{d + t, true})
			for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 UTC"} {
				all = append(all, layout{d + t + zone, false})
			}
		}
	}
	return all
}

// clock reads times. It tries first the layouts that worked last.
type clock struct{ layouts []layout }

func newClock(order DateOrder) *clock { return &clock{slices.Clone(layouts[order])} }

var (
	timeSpacing = strings.NewReplacer(", ", " ", " @ ", " ", "\u00a0", " ", "\u202f", " ")
	dateLike    = regexp.MustCompile(`\d[-/.]\w+[-/.]\d|\d:\d\d|\d \pL+ \d{4}|\d,? \d{4}|^\d{8}(T|\d{4}$|\d{6}$)`)
)

func (c *clock) read(text string) (stamp, bool) {
	if s, ok := numericTime(text); ok {
		return s, true
	}
	plain := strings.ToUpper(timeSpacing.Replace(strings.Trim(text, "[]")))
	if i := strings.IndexByte(plain, 'T'); i > 0 && isDigit(plain[i-1]) {
		plain = plain[:i] + " " + plain[i+1:]
	}
	for i, l := range c.layouts {
		t, err := time.Parse(l.text, plain)
		if err == nil {
			copy(c.layouts[1:], c.layouts[:i])
			c.layouts[0] = l
			return stamp{at: time.Duration(t.UnixNano()), wall: l.wall}, t.Year() >= 1900 && t.Year() < 2150
		}
		if i == 0 && (len(text) > 50 || !dateLike.MatchString(text)) {
			break
		}
	}
	return stamp{}, false
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// numericTime reads Unix time or a spreadsheet's serial date. Between 1990 and 2100
// their ranges are far apart, so the size of the number tells which it is.
func numericTime(text string) (stamp, bool) {
	const first, last, serialEpoch = 631152000, 4102444800, 25569
	v, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	// A spreadsheet shortens Unix time to 1.70965E+12, which has lost the hours.
	if mantissa := strings.IndexByte(text, 'E'); err != nil || mantissa >= 0 && mantissa <= len("1.70965") {
		return stamp{}, false
	}
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if s := v / perSecond; s >= first && s < last {
			return stamp{at: time.Duration(math.Round(s*1e6)) * time.Microsecond}, true
		}
	}
	s := math.Round((v - serialEpoch) * day.Seconds())
	return stamp{at: time.Duration(s) * time.Second, wall: true}, s >= first && s < last
}

var orderedDate = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.]\d\d`)

// dateOrder settles whether the day or the month comes first.
func (r reader) dateOrder(t *table) (DateOrder, error) {
	order, by := r.Dates, "`dates` (--dates) says "+string(r.Dates)
	var open *row
	for i, row := range t.rows {
		cell := row.cell(t.time)
		if len(cell) < 3 || isDigit(cell[1]) && isDigit(cell[2]) {
			continue
		}
		m := orderedDate.FindStringSubmatch(cell)
		if m == nil {
			continue
		}
		a, _ := strconv.Atoi(m[1])
		b, _ := strconv.Atoi(m[3])
		shown := DayFirst
		switch {
		case (a > 12) == (b > 12):
			// With dots, no country writes the month first.
			if a != b && m[2] != "." && open == nil {
				open = &t.rows[i]
			}
			t.localDates = true
			continue
		case b > 12:
			shown = MonthFirst
		}
		if t.localDates = true; order == "" {
			order, by = shown, fmt.Sprintf("line %d is %s", row.line, shown)
		} else if order != shown {
			return "", fmt.Errorf("line %d: %.40q can only be %s, but %s", row.line, cell, shown, by)
		}
	}
	if order == "" && open != nil {
		return "", fmt.Errorf("line %d: %.40q could have the day or the month first, and no date in the file has a day above 12: set %s or %s",
			open.line, open.cell(t.time), setting("dates", DayFirst), setting("dates", MonthFirst))
	}
	return cmp.Or(order, DayFirst), nil
}

// localize moves times without a zone into the one given. Where clocks go back, a
// time is the earlier of its two instants, unless again says that it is the later.
func (r reader) localize(points []point, again func(early, previous time.Duration) bool) error {
	if len(points) > 1 && points[0].at > points[len(points)-1].at {
		slices.Reverse(points)
	}
	var previous time.Duration
	for i, p := range points {
		if r.ZoneAssumed = r.ZoneAssumed || p.wall && r.Zone == nil; !p.wall || r.Zone == nil {
			continue
		}
		var instants []time.Duration
		for _, near := range []time.Duration{p.at - day, p.at + day} {
			if offset := r.offset(near); r.offset(p.at-offset) == offset {
				instants = append(instants, p.at-offset)
			}
		}
		if len(instants) == 0 {
			return fmt.Errorf("%s does not exist in the `zone` (--zone) given, whose clocks skip that hour: check the zone", p.stamp)
		}
		at := slices.Min(instants)
		if late := slices.Max(instants); late != at && again(at, previous) {
			at = late
		}
		points[i].at, points[i].wall, previous = at, false, at
	}
	return nil
}

func (r reader) offset(at time.Duration) time.Duration {
	_, seconds := stamp{at: at}.time().In(r.Zone).Zone()
	return time.Duration(seconds) * time.Second
}
