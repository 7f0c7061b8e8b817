package controller

import (
	"math"
	"sort"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Never is a time so long ago that every cooldown since has run out.
const Never = time.Duration(math.MinInt64 / 2)

// ClockSlack is how early a moment counts as come, since a clock sped up by 10/3 is not exact.
// It is assumed to be more than that error and less than any step.
const ClockSlack = time.Millisecond

// Ticker fires once a period.
type Ticker struct{ period, next time.Duration }

// Every is a ticker that is the start's phase into its first period.
func (s Start) Every(period time.Duration) Ticker {
	return Ticker{period: period, next: period - units.Times(period, s.Phase)}
}

// Due reports whether a tick has come since it was last asked.
func (t *Ticker) Due(now time.Duration) bool {
	now += ClockSlack
	if now < t.next {
		return false
	}
	t.next += ((now-t.next)/t.period + 1) * t.period
	return true
}

// Series holds a signal's recent past, from which any span's mean can be had.
type Series struct {
	// Keep is the age of the oldest moment that will be asked about.
	Keep time.Duration
	sums []sums
}

// sums are the integrals from the start up to a moment: of the value, and of time
// for which it was incomplete.
type sums struct {
	at            time.Duration
	area, unknown float64
}

const (
	// firstSums is the room that a series starts with.
	firstSums = 64
	// A mean is rounded to one part in meanPrecision, which is assumed to take out the error of
	// subtracting two large sums.
	meanPrecision = 1e6
)

// Add records the mean since the last reading, or since the start.
func (s *Series) Add(now time.Duration, v float64, complete bool) {
	if s.sums == nil {
		s.sums = append(make([]sums, 0, firstSums), sums{})
	}
	if len(s.sums) == cap(s.sums) {
		oldest := max(0, s.after(now-s.Keep)-1)
		s.sums = append(s.sums[:0], s.sums[oldest:]...)
	}
	next := s.sums[len(s.sums)-1]
	length := float64(now - next.at)
	next.at = now
	next.area += v * length
	if !complete {
		next.unknown += length
	}
	s.sums = append(s.sums, next)
}

// after finds the first sums at or after a time.
func (s *Series) after(t time.Duration) int {
	return sort.Search(len(s.sums), func(i int) bool { return s.sums[i].at >= t })
}

// upTo interpolates between the sums on each side of a time.
func (s *Series) upTo(t time.Duration) sums {
	i := min(s.after(t), len(s.sums)-1)
	b := s.sums[i]
	if i == 0 || b.at <= t {
		return b
	}
	a := s.sums[i-1]
	share := float64(t-a.at) / float64(b.at-a.at)
	return sums{at: t, area: a.area + share*(b.area-a.area), unknown: a.unknown + share*(b.unknown-a.unknown)}
}

// Mean covers the span that ends at a time. A run starts settled, so one that
// reaches back before it is moved up to its start.
func (s *Series) Mean(end, span time.Duration) (mean float64, complete bool) {
	if s.sums == nil {
		return 0, false
	}
	from, to := s.upTo(end-span), s.upTo(max(end, span))
	if to.at == from.at {
		return 0, false
	}
	mean = (to.area - from.area) / float64(to.at-from.at)
	return math.Round(mean*meanPrecision) / meanPrecision, to.unknown == from.unknown
}

// Peak is the most of the counts that are aged less than a span.
type Peak struct {
	Span time.Duration
	// falling has the counts that no later one has matched, so the first is the most.
	falling []stamped
}

type stamped struct {
	at time.Duration
	n  int
}

// Add takes a count, and returns the most with that one included.
func (p *Peak) Add(now time.Duration, n int) int {
	old, kept := 0, len(p.falling)
	for old < kept && now-p.falling[old].at >= p.Span {
		old++
	}
	for kept > old && p.falling[kept-1].n <= n {
		kept--
	}
	p.falling = append(p.falling[:0], p.falling[old:kept]...)
	p.falling = append(p.falling, stamped{at: now, n: n})
	return p.falling[0].n
}

// CountSlack is how far a need may pass a count of replicas and still be taken for it.
// It is assumed to cover the error of floating point.
const CountSlack = 1e-9

// Proportional is the count that would bring a mean on these replicas to its target.
func Proportional(replicas int, mean, target float64) int {
	return units.Ceil(float64(replicas) * mean / target)
}
