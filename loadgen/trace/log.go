package trace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen/accesslog"
)

// log counts the requests of an access log as it streams by.
func (r reader) log(in accesslog.Text) error {
	if cmp.Or(r.Options.Unit, Request) != Request || r.Fill == Bridge {
		return errors.New("it is an access log, with a line for each request: leave out `unit` and `gaps`")
	}
	l := &logReader{reader: r, format: in.Format, clock: newClock(cmp.Or(r.Dates, DayFirst)), tally: newTally()}
	l.upstreams = map[string]bool{}
	for line, err := range in.Lines() {
		if err = cmp.Or(err, l.take(line)); err != nil {
			return err
		}
	}
	if err := l.report(); err != nil {
		return err
	}
	r.Evidence = "the lines of an access log"
	if err := r.count(l.tally); err != nil {
		return err
	}
	if r.Options.Step == 0 {
		r.keepBursts(l.tally)
	}
	r.noteBursts(l.tally)
	return nil
}

type logReader struct {
	reader
	format    accesslog.Format
	clock     *clock
	tally     *tally
	upstreams map[string]bool

	line, leftOut, firstLeftOut int
	// previous is the last request's time. second and zone are how it was written, around its fraction.
	previous     stamp
	second, zone string
}

func (l *logReader) take(line string) error {
	l.line++
	if line == "" {
		return nil
	}
	at, ok, err := l.when(l.format.Time(line))
	if !ok {
		l.leftOut++
		l.firstLeftOut = cmp.Or(l.firstLeftOut, l.line)
		return err
	}
	upstream := l.format.Upstream(line)
	if len(upstream) > 1 && !l.upstreams[upstream] && len(l.upstreams) < maxSeries {
		l.upstreams[strings.Clone(upstream)] = true
	}
	if l.Column != "" && upstream != l.Column {
		return nil
	}
	return l.tally.add(at)
}

// when reads a time to the second, and only if that is not the same as on the line before.
func (l *logReader) when(written string) (_ stamp, ok bool, _ error) {
	second, zone := written, ""
	if i := strings.LastIndexAny(written, ".,"); i >= len("1700000000") {
		second, zone = written[:i], strings.TrimLeft(written[i+1:], "0123456789")
	}
	if second == l.second && zone == l.zone {
		return l.previous, written != "", nil
	}
	s, ok := l.clock.read(written)
	if !ok {
		return stamp{}, false, nil
	}
	s.at = s.at.Truncate(time.Second)
	s.line = int32(l.line)
	placed := []point{{stamp: s}}
	again := func(early, _ time.Duration) bool { return early < l.previous.at-logDisorder }
	if err := l.localize(placed, again); err != nil {
		return stamp{}, false, err
	}
	if repeatsHour(l.previous, placed[0].stamp) {
		return stamp{}, false, repeatedHourError(s)
	}
	l.previous, l.second, l.zone = placed[0].stamp, second, zone
	return l.previous, true, nil
}

func (l *logReader) report() error {
	upstreams := slices.Sorted(maps.Keys(l.upstreams))
	switch {
	case l.tally.requests == 0 && l.Column != "":
		return fmt.Errorf("`column` (--column) names no upstream of the log, which has %s", cmp.Or(list(upstreams), "none"))
	case l.tally.requests == 0:
		return errors.New("it is an access log whose times cannot be read: want ones such as 2026-03-02T04:00:00Z")
	case len(upstreams) > 1 && l.Column == "" && !l.Sum:
		l.note("It has requests for %d upstreams, %s, and all are counted. To count one, set %s.",
			len(upstreams), list(upstreams), setting("column", "NAME"))
	}
	if l.leftOut > 0 {
		l.note("Left out %s with no request or no time, such as line %d.", units.Count(l.leftOut, "line"), l.firstLeftOut)
	}
	l.Series = l.Column
	return nil
}

// keepBursts shortens the steps if any had a burst. The others keep their means, since playing them adds chance again.
func (r reader) keepBursts(t *tally) {
	const mostSteps = 200_000 // assumed: more would slow the search
	coarse := r.Trace.Step
	for _, fine := range []time.Duration{time.Second, 5 * time.Second, 10 * time.Second} {
		parts := int(coarse / fine)
		if fine < t.resolution() || parts < 2 || parts*len(r.Rates) > mostSteps {
			continue
		}
		rates := t.rates(time.Duration(r.Start.UnixNano()), fine, parts*len(r.Rates))
		if flatten(rates, r.Rates, fine) {
			r.Trace.Step = fine
			r.Rates = rates
		}
		return
	}
}

// flatten gives the parts of each step its mean, unless one is a burst. It reports whether any is.
func flatten(fine, means []units.Rate, step time.Duration) (bursts bool) {
	parts := len(fine) / len(means)
	for i, mean := range means {
		within := fine[i*parts : (i+1)*parts]
		if beyondChance(slices.Max(within).Count(step), mean.Count(step)) {
			bursts = true
			continue
		}
		for j := range within {
			within[j] = mean
		}
	}
	return bursts
}
