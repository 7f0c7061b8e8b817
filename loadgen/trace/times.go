package trace

import (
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
	all := []layout{
		{text: "2/Jan/2006:15:04:05 -0700"},
		{text: "2/Jan/2006:15:04:05", wall: true},
		{text: "2/Jan/2006 15:04:05", wall: true},
		{text: "20060102 150405Z07"},
		{text: "20060102150405", wall: true},
		{text: "200601021504", wall: true},
	}
	for _, d := range append([]string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006",
		"2-Jan-2006", "2-Jan-06", "Mon 2 Jan 2006", "Mon Jan 2 2006",
	}, ordered...) {
		all = append(all, layout{text: d, wall: true})
		for _, t := range []string{" 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", " 3:04:05PM", " 3:04PM"} {
			all = append(all, layout{text: d + t, wall: true})
			for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 UTC"} {
				all = append(all, layout{text: d + t + zone})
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
	const (
		firstYear, endYear = 1900, 2150 // assumed: any other is a misreading
		longestTime        = 50         // assumed: bytes
	)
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
			return stamp{at: time.Duration(t.UnixNano()), wall: l.wall}, t.Year() >= firstYear && t.Year() < endYear
		}
		if i == 0 && (len(text) > longestTime || !dateLike.MatchString(text)) {
			break
		}
	}
	return stamp{}, false
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// A number is a time only from 1990 to 2100, in Unix seconds. That is assumed, and keeps the ranges of its
// units far apart.
const (
	earliestUnix = 631152000
	latestUnix   = 4102444800
)

// numericTime reads Unix time or a spreadsheet's serial date. The size of the number tells which it is.
func numericTime(text string) (stamp, bool) {
	const serialEpoch = 25569 // derived: the serial date of 1 January 1970
	v, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	// A spreadsheet shortens Unix time to 1.70965E+12, which has lost the hours.
	mantissa := strings.IndexByte(text, 'E')
	shortened := mantissa >= 0 && mantissa <= len("1.70965")
	if err != nil || shortened {
		return stamp{}, false
	}
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if s := v / perSecond; s >= earliestUnix && s < latestUnix {
			return stamp{at: time.Duration(math.Round(s*1e6)) * time.Microsecond}, true
		}
	}
	s := math.Round((v - serialEpoch) * day.Seconds())
	return stamp{at: time.Duration(s) * time.Second, wall: true}, s >= earliestUnix && s < latestUnix
}
