package targets

import (
	"slices"
	"sync"
	"time"
)

// series holds the recent readings of one quantity. Its methods that read take
// the readings from one time to another, and report false when there are too few.
type series struct {
	mu       sync.Mutex
	readings []reading
}

type reading struct {
	at    time.Time
	value float64
}

// seriesLength is a limit: an hour of readings outlasts any trial.
const seriesLength = 3600

func (s *series) add(at time.Time, value float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	expired := max(0, len(s.readings)-seriesLength)
	s.readings = append(s.readings[expired:], reading{at, value})
}

func (s *series) within(span Span) []reading {
	s.mu.Lock()
	defer s.mu.Unlock()
	find := func(t time.Time) int {
		i, _ := slices.BinarySearchFunc(s.readings, t, func(r reading, t time.Time) int { return r.at.Compare(t) })
		return i
	}
	from := find(span.From)
	return s.readings[from:max(from, find(span.To))]
}

// rate is a counter's growth a second. A fall means that it restarted from zero.
func (s *series) rate(span Span) (float64, bool) {
	in := s.within(span)
	if len(in) < 2 {
		return 0, false
	}
	var growth float64
	for i, r := range in[1:] {
		growth += r.value
		if r.value >= in[i].value {
			growth -= in[i].value
		}
	}
	elapsed := in[len(in)-1].at.Sub(in[0].at)
	return growth / elapsed.Seconds(), elapsed > 0
}

func (s *series) mean(span Span) (mean float64, ok bool) {
	in := s.within(span)
	for _, r := range in {
		mean += r.value / float64(len(in))
	}
	return mean, len(in) > 0
}

func (s *series) peak(span Span) (peak float64, ok bool) {
	in := s.within(span)
	for _, r := range in {
		peak = max(peak, r.value)
	}
	return peak, len(in) > 0
}
