package loadgen

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Recorded is real traffic: the mean rate in each of some equal steps. Each stands
// in the middle of its step, and straight lines join them, since a jump at every
// boundary would be a spike that nobody saw.
type Recorded struct {
	Step  time.Duration
	Rates []units.Rate
}

// Rate implements Shape. Outside the shape it is the rate at the nearer end.
func (r Recorded) Rate(t time.Duration) units.Rate {
	x := max(0, float64(t)/float64(r.Step)-0.5)
	i := int(x)
	if i+1 >= len(r.Rates) {
		return r.Rates[len(r.Rates)-1]
	}
	return r.Rates[i] + (r.Rates[i+1]-r.Rates[i])*units.Rate(x-float64(i))
}

// Duration implements Shape.
func (r Recorded) Duration() time.Duration { return time.Duration(len(r.Rates)) * r.Step }

func (r Recorded) middle(i int) time.Duration { return time.Duration(i)*r.Step + r.Step/2 }

// Highest implements Shape.
func (r Recorded) Highest(from, to time.Duration) units.Rate {
	top := max(r.Rate(from), r.Rate(to))
	for i := max(0, int(from/r.Step)); i < len(r.Rates) && r.middle(i) <= to; i++ {
		if r.middle(i) >= from {
			top = max(top, r.Rates[i])
		}
	}
	return top
}

// Rise is absent: real traffic has many.
func (Recorded) Rise() (time.Duration, bool) { return 0, false }

// PeakEnd is the end of the recording, so that to recover is not to end in breach.
func (r Recorded) PeakEnd() time.Duration { return r.Duration() }

// Scaled implements Shape.
func (r Recorded) Scaled(speed, size float64) Shape {
	out := Recorded{units.Times(r.Step, 1/speed), slices.Clone(r.Rates)}
	for i := range out.Rates {
		out.Rates[i] *= units.Rate(size)
	}
	return out
}

// Shortened keeps the stretch that climbs the most. Squeezing it all in would turn
// days into noise, so it is squeezed only as far as it takes to hold a dozen steps.
func (r Recorded) Shortened(d time.Duration) Shape {
	n := min(len(r.Rates), max(12, int(d/r.Step)))
	climb := func(from int) units.Rate { return r.Rates[from+n*2/3] - r.Rates[from] }
	best := 0
	for from := range len(r.Rates) - n + 1 {
		if climb(from) > climb(best) {
			best = from
		}
	}
	return Recorded{min(d, r.Duration()) / time.Duration(n), r.Rates[best : best+n]}
}

// Averaged is a shape's mean over the span before each moment, having started steady.
// Workers that serve it keep every wait within that span.
func Averaged(s Shape, span time.Duration) Recorded {
	step := max(time.Second, (s.Duration() / 200_000).Round(time.Second))
	out := Recorded{step, make([]units.Rate, (s.Duration()+step-1)/step)}
	n := max(1, int(span/step))
	sum := units.Rate(n) * s.Rate(0)
	during := func(i int) units.Rate {
		if i < 0 {
			return s.Rate(0)
		}
		return Mean(s, time.Duration(i)*step, time.Duration(i+1)*step)
	}
	for i := range out.Rates {
		sum += during(i) - during(i-n)
		out.Rates[i] = max(0, sum/units.Rate(n))
	}
	return out
}
