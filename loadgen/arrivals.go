package loadgen

import (
	"iter"
	"math/rand/v2"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Arrivals is how requests are spread in time.
type Arrivals string

// The kinds of arrivals. Even pacing flatters a service, so Poisson is the default.
const (
	Poisson Arrivals = "poisson"
	Even    Arrivals = "even"
)

// Schedule yields the time of each request. One is due whenever the integral of
// the rate has grown by a gap: 1 for even arrivals, and exponential with mean 1
// for Poisson.
func (a Arrivals) Schedule(shape Shape, rng *rand.Rand) iter.Seq[time.Duration] {
	gap := rng.ExpFloat64
	if a == Even {
		gap = func() float64 { return 1 }
	}
	return func(yield func(time.Duration) bool) {
		c := arrivalClock{gap: gap, owed: gap()}
		if a == Even {
			c.owed /= 2
		}
		for start, end := time.Duration(0), shape.Duration(); start < end; start += slice {
			if !c.advance(shape, start, end, yield) {
				return
			}
		}
	}
}

// slice is the time within which a rate counts as steady.
const slice = 10 * time.Millisecond

// arrivalClock has the part of a gap that the rate has yet to fill.
type arrivalClock struct {
	gap  func() float64
	owed float64
}

// advance yields the arrivals of one slice of a shape that has an end.
func (c *arrivalClock) advance(shape Shape, start, end time.Duration, yield func(time.Duration) bool) bool {
	length := min(slice, end-start)
	batch, jobs := Batched(shape, start, start+length)
	for range jobs {
		if !yield(start) {
			return false
		}
	}
	rate := shape.Rate(start + length/2)
	if batch > 0 {
		rate = Mean(shape, start, start+length) - batch
	}
	expected := max(0, rate.Count(length))
	for ; c.owed < expected; c.owed += c.gap() {
		if !yield(min(end-1, start+units.Times(length, c.owed/expected))) {
			return false
		}
	}
	c.owed -= expected
	return true
}
