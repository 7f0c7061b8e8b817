package trace

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// tally counts requests by the second, in any order, in two bytes for each second.
type tally struct {
	pages map[int64]*page
	// carried has what a second's two bytes could not hold.
	carried     map[int64]int
	requests    int
	first, last stamp
	// apart divides the time between any two requests.
	apart time.Duration
}

const (
	pageBits = 12
	// mostPages is a stated limit: 400 days.
	mostPages = 400 * 86400 >> pageBits
)

type page [1 << pageBits]uint16

var errTooManyDays = errors.New("it has requests on more than the limit of 400 days: take a part of it")

func newTally() *tally { return &tally{pages: map[int64]*page{}, carried: map[int64]int{}} }

func (t *tally) add(s stamp) error {
	if t.requests == 0 {
		t.first, t.last = s, s
	}
	for d := (s.at - t.first.at).Abs(); d != 0; {
		t.apart, d = d, t.apart%d
	}
	if s.at < t.first.at {
		t.first = s
	} else if s.at > t.last.at {
		t.last = s
	}
	t.requests++
	second := int64(s.at / time.Second)
	p := t.pages[second>>pageBits]
	if p == nil {
		if len(t.pages) > mostPages {
			return errTooManyDays
		}
		p = new(page)
		t.pages[second>>pageBits] = p
	}
	count := &p[second&(1<<pageBits-1)]
	if *count++; *count == 0 {
		t.carried[second] += 1 << 16
	}
	return nil
}

// seconds yields those that had a request, in order, and how many.
func (t *tally) seconds() iter.Seq2[time.Duration, int] {
	return func(yield func(time.Duration, int) bool) {
		for _, number := range slices.Sorted(maps.Keys(t.pages)) {
			for i, count := range t.pages[number] {
				second := number<<pageBits + int64(i)
				if n := int(count) + t.carried[second]; n > 0 && !yield(time.Duration(second)*time.Second, n) {
					return
				}
			}
		}
	}
}

// rates are for some steps from a start.
func (t *tally) rates(start, step time.Duration, steps int) []units.Rate {
	rates := make([]units.Rate, steps)
	for at, n := range t.seconds() {
		rates[max(0, at-start)/step] += units.Rate(n)
	}
	for i := range rates {
		rates[i] /= units.Rate(step.Seconds())
	}
	return rates
}

// resolution is the unit to which the times are rounded.
func (t *tally) resolution() time.Duration {
	for _, unit := range []time.Duration{
		day, time.Hour, 15 * time.Minute, 5 * time.Minute, time.Minute, 10 * time.Second, time.Second,
	} {
		if t.apart%unit == 0 {
			return unit
		}
	}
	return time.Microsecond
}
