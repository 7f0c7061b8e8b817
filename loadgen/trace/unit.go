package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// evidence is a unit that a file shows beyond doubt.
type evidence struct {
	unit Unit
	// period is the time that a count covers, if the file says.
	period time.Duration
	by     string
}

// per is the time in which a value's requests came. A counter has none.
func (e evidence) per(step time.Duration) time.Duration {
	switch e.unit {
	case Count:
		return cmp.Or(e.period, step)
	case PerSecond:
		return time.Second
	case PerMinute:
		return time.Minute
	case PerHour:
		return time.Hour
	}
	return 0
}

const (
	requestWords = `req|reqs|requests?|hits|calls|ops|c|count`
	timeWords    = `s|sec|second|m|min|minute|h|hr|hour`
)

var (
	requestWord = regexp.MustCompile(`(?i)^(` + requestWords + `)$`)
	rateSuffix  = regexp.MustCompile(`(?i)^(?:(?:` + requestWords + `)? ?(?:/ ?|per )|(?:r|q|req)p)(` + timeWords + `)$`)
	rateInName  = regexp.MustCompile(`(?i)(?:^|[\s_(\[])` +
		`(?:(?:(?:` + requestWords + `) ?/ ?|per[ _]|(?:r|q|req)p)(` + timeWords + `)|/(s|min))` +
		`(?:$|[\s_)\]])`)
	// query is one call of a function, with nothing around it but sums.
	query = regexp.MustCompile(`^(?:sum\s*(?:by\s*\([^()]*\)\s*)?\(\s*)?` +
		`(i?rate|increase)\([\w:]+(?:\{[^{}]*\})?\[([^\]]+)\]\)` +
		`\s*\)?(?:\s*by\s*\([^()]*\))?$`)
	datadog     = regexp.MustCompile(`^\w+:[\w.]+\{[^{}]*\}(?: by \{[^{}]*\})?\.as_(count|rate)\(\)$`)
	counterName = regexp.MustCompile(`^[\w.]+_(total|count)$`)
	totalMetric = regexp.MustCompile(`^\w+_total(\{.*\})?$`)
	shareName   = regexp.MustCompile(`(?i)utili[sz]ation|percent\b|(^|[\s(\[])%`)
	averaged    = regexp.MustCompile(`^(avg|min|max)( by\b| ?[:(])`)
	foreignName = regexp.MustCompile(`(?i)cpu|memory|latency|duration|bytes|iops|response.?time`)
)

// rateUnit reads req/s or rpm.
func rateUnit(text string) Unit {
	if m := rateSuffix.FindStringSubmatch(text); m != nil {
		return timeUnit(m[1])
	}
	return ""
}

func timeUnit(word string) Unit {
	switch strings.ToLower(word[:1]) {
	case "s":
		return PerSecond
	case "m":
		return PerMinute
	case "h":
		return PerHour
	}
	return ""
}

// unitInName is the unit that a header or a query spells out.
func unitInName(text string) evidence {
	by := fmt.Sprintf("the name %.80q", text)
	if m := datadog.FindStringSubmatch(text); m != nil {
		if m[1] == "count" {
			return evidence{unit: Count, by: ".as_count()"}
		}
		return evidence{unit: PerSecond, by: ".as_rate()"}
	}
	if m := query.FindStringSubmatch(text); m != nil {
		if m[1] != "increase" {
			return evidence{unit: PerSecond, by: by}
		}
		if window, err := units.ParseDuration(m[2]); err == nil && window > 0 {
			return evidence{unit: Count, period: window, by: by}
		}
	}
	if m := rateInName.FindStringSubmatch(text); m != nil && !strings.ContainsAny(text, "{*") {
		return evidence{unit: timeUnit(m[1] + m[2]), by: by}
	}
	return evidence{}
}

func (s *series) notTraffic() error {
	for _, text := range s.about {
		if shareName.MatchString(text) && !strings.Contains(text, "{") {
			return fmt.Errorf("%.80q is a percentage, so it is not traffic: export a request rate or count", text)
		}
	}
	return nil
}

// unit settles a series' unit from the file and the options, which must agree.
func (r reader) unit(s *series) (evidence, error) {
	step := r.Trace.Step
	trend := trendOf(s.points)
	shown, err := r.shownUnit(s, trend)
	if err != nil {
		return evidence{}, err
	}
	given := evidence{unit: r.Options.Unit, period: shown.period}
	switch {
	case shown.unit != "" && given.unit != "" && given.per(step) != shown.per(step):
		return evidence{}, fmt.Errorf("`unit` (--unit) says %s, but the file shows %s, by %s: leave it out, or set %s",
			given.unit, shown.unit, shown.by, setting("unit", shown.unit))
	case shown.unit != "":
		return shown, nil
	case given.unit == "" && trend.keepsRising():
		return evidence{}, fmt.Errorf("the values of %.80q keep rising, as a raw counter's do: "+
			"set %s, or else count, /s or /min", s.name, setting("unit", Counter))
	case given.unit == "":
		return evidence{}, fmt.Errorf("nothing says whether the values of %.80q are counts or rates: "+
			"set %s for the requests in each row's %s, %s or %s for a rate, or %s for a running total",
			s.name, setting("unit", Count), span(step),
			setting("unit", PerSecond), setting("unit", PerMinute), setting("unit", Counter))
	case given.unit == Counter && trend.fallsOften():
		return evidence{}, fmt.Errorf("`unit` (--unit) says counter, but the values fall %s, "+
			"and a counter falls only at a restart: want count, /s or /min", units.Count(trend.falls, "time"))
	case given.unit != Counter && trend.keepsRising():
		r.note("Its values keep rising, as a raw counter's do. If it is one, these rates are wrong: set %s.",
			setting("unit", Counter))
	}
	return given, nil
}

// shownUnit is what a series' format and its names say of its unit, on which they must agree.
func (r reader) shownUnit(s *series, trend trend) (evidence, error) {
	shown := s.shown
	if shown.unit == Counter && trend.fallsOften() {
		shown = evidence{} // a gauge with a counter's name
	}
	for _, text := range s.about {
		named := unitInName(text)
		if trend.keepsRising() && totalMetric.MatchString(text) {
			named = evidence{unit: Counter, by: "a name in _total whose values keep rising"}
		}
		shown = cmp.Or(shown, named)
		if named.unit != "" && named.per(r.Trace.Step) != shown.per(r.Trace.Step) {
			return evidence{}, fmt.Errorf("its unit is %s by %s, but %s by %s: correct the one that is wrong",
				shown.unit, shown.by, named.unit, named.by)
		}
		if averaged.MatchString(text) {
			r.note("The query %.80q is not a sum, so it may be one host's traffic. It is read as all of it.", text)
		}
		if foreignName.MatchString(text) && !strings.Contains(text, "_count") && shown.unit != Count {
			r.note("By its name, %.80q may not be traffic. It is read as requests.", text)
		}
	}
	return shown, nil
}

// toRates turns a series' values into requests a second.
func (r reader) toRates(s *series) error {
	e, err := r.unit(s)
	if err != nil {
		return err
	}
	r.Trace.Unit = e.unit
	r.Evidence = e.by
	if e.unit == Counter {
		r.differentiate(s)
		return nil
	}
	if e.unit == Count && e.period == 0 {
		if err := r.checkEven(s); err != nil {
			return err
		}
	}
	per := e.per(r.Trace.Step).Seconds()
	for i := range s.points {
		s.points[i].value /= per
	}
	return nil
}
