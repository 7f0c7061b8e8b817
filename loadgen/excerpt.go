package loadgen

import (
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Excerpt is a part of a shape, in true time.
func Excerpt(s Shape, from, length time.Duration) Shape {
	if from == 0 && length == s.Duration() {
		return s
	}
	if ramps, straight := s.(Ramps); straight && from+length <= s.Duration() {
		return ramps.excerpt(from, from+length)
	}
	return part{s, from, length}
}

// excerpt keeps the batches, which only ramps have.
func (r Ramps) excerpt(from, to time.Duration) (out Ramps) {
	var start time.Duration
	for _, piece := range r {
		at := func(t time.Duration) units.Rate {
			return piece.From + (piece.To-piece.From)*units.Rate(float64(t-start)/float64(piece.For))
		}
		first, last := max(from, start), min(to, start+piece.For)
		if first < last {
			out = append(out, Ramp{From: at(first), To: at(last), For: last - first, Batch: piece.Batch})
		}
		start += piece.For
	}
	return out
}

type part struct {
	whole        Shape
	from, length time.Duration
}

func (e part) Rate(t time.Duration) units.Rate { return e.whole.Rate(e.from + t) }
func (e part) Duration() time.Duration         { return e.length }
func (e part) PeakEnd() time.Duration          { return min(max(0, e.whole.PeakEnd()-e.from), e.length) }

func (e part) Highest(from, to time.Duration) units.Rate {
	return e.whole.Highest(e.from+from, e.from+to)
}

func (e part) Rise() (time.Duration, bool) {
	at, sharp := e.whole.Rise()
	at -= e.from
	return at, sharp && 0 <= at && at < e.length
}

func (e part) Scaled(speed, size float64) Shape {
	return part{e.whole.Scaled(speed, size), units.Times(e.from, 1/speed), units.Times(e.length, 1/speed)}
}

func (e part) Shortened(d time.Duration) Shape { return part{e.whole, e.from, min(d, e.length)} }

// Portion is a share of a shape's rate that can change while it is played.
type Portion struct {
	Shape
	Share func() units.Share
}

// Rate implements Shape.
func (p Portion) Rate(t time.Duration) units.Rate { return p.Shape.Rate(t) * units.Rate(p.Share()) }

// Highest implements Shape.
func (p Portion) Highest(from, to time.Duration) units.Rate {
	return p.Shape.Highest(from, to) * units.Rate(p.Share())
}
