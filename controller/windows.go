package controller

import (
	"math"
	"sort"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Never is a time so long ago that every cooldown since has run out.
const Never = time.Duration(math.MinInt64 / 2)

// Ticker fires once a period.
type Ticker struct{ period, next time.Duration }

// Every is a ticker that is the start's phase into its first period.
func (s Start) Every(period time.Duration) Ticker {
	return Ticker{period, period - units.Times(period, s.Phase)}
}

// Due reports whether a tick has come since it was last asked.
func (t *Ticker) Due(now time.Duration) bool {
	now += time.Millisecond // a clock sped up by 10/3 is not exact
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

// Add records the mean since the last reading, or since the start.
func (s *Series) Add(now time.Duration, v float64, complete bool) {
	if s.sums == nil {
		s.sums = append(make([]sums, 0, 64), sums{})
	}
	if len(s.sums) == cap(s.sums) {
		s.sums = append(s.sums[:0], s.sums[max(0, s.after(now-s.Keep)-1):]...)
	}
	next := s.sums[len(s.sums)-1]
	length := float64(now - next.at)
	if next.at, next.area = now, next.area+v*length; !complete {
		next.unknown += length
	}
	s.sums = append(s.sums, next)
}

func (s *Series) after(t time.Duration) int {
	return sort.Search(len(s.sums), func(i int) bool { return s.sums[i].at >= t })
}

func (s *Series) upTo(t time.Duration) sums {
	i := min(s.after(t), len(s.sums)-1)
	b := s.sums[i]
	if i == 0 || b.at <= t {
		return b
	}
	a := s.sums[i-1]
	share := float64(t-a.at) / float64(b.at-a.at)
	return sums{t, a.area + share*(b.area-a.area), a.unknown + share*(b.unknown-a.unknown)}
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
	// Rounding takes out the error of subtracting two large sums.
	return math.Round((to.area-from.area)/float64(to.at-from.at)*1e6) / 1e6, to.unknown == from.unknown
}

// Peak is the most of the counts that are aged less than a span.
type Peak struct {
	Span    time.Duration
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
	p.falling = append(append(p.falling[:0], p.falling[old:kept]...), stamped{now, n})
	return p.falling[0].n
}

// Proportional is the count that would bring a mean on these replicas to its target.
func Proportional(replicas int, mean, target float64) int {
	return units.Ceil(float64(replicas) * mean / target)
}
