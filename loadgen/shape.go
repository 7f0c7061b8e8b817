// Package loadgen sends open-loop load through Vegeta and counts what became
// of every scheduled request.
package loadgen

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Shape is a noiseless rate as a pure function of time.
type Shape interface {
	Rate(t time.Duration) units.Rate
	Duration() time.Duration
	// Highest is the top rate from one time to another.
	Highest(from, to time.Duration) units.Rate
	// Rise is the moment from which reaction time counts, if there is one.
	Rise() (time.Duration, bool)
	// PeakEnd is the moment by which a fleet must have recovered.
	PeakEnd() time.Duration
	// Scaled plays the shape speed times faster, at size times its rates.
	Scaled(speed, size float64) Shape
	// Shortened cuts the shape to d, changing its character as little as it can.
	Shortened(d time.Duration) Shape
}

// Peak is the top rate of a shape.
func Peak(s Shape) units.Rate { return s.Highest(0, s.Duration()) }

// PeakTime is a moment at which a shape is as high as it gets.
func PeakTime(s Shape) time.Duration {
	from, to := time.Duration(0), s.Duration()
	for to-from > time.Millisecond {
		if middle := (from + to) / 2; s.Highest(from, middle) > s.Highest(middle, to) {
			to = middle
		} else {
			from = middle
		}
	}
	if s.Rate(from) > s.Rate(to) {
		return from
	}
	return to
}

// Mean is a shape's rate over a short span. Only ramps can change within one.
func Mean(s Shape, from, to time.Duration) (mean units.Rate) {
	ramps, sharp := s.(Ramps)
	if !sharp || from < 0 || to > s.Duration() {
		return s.Rate((from + to) / 2)
	}
	var start time.Duration
	for _, piece := range ramps {
		if a, b := max(from, start), min(to, start+piece.For); a < b {
			mean += s.Rate((a+b)/2) * units.Rate(float64(b-a)/float64(to-from))
		}
		start += piece.For
	}
	return mean
}

// Ramp moves in a straight line from one rate to another.
type Ramp struct {
	From, To units.Rate
	For      time.Duration
	// Batch is the part of the rate that comes in an exact number, and not by chance.
	Batch units.Rate
}

// Ramps is a shape made of straight pieces.
type Ramps []Ramp

// Steady is one rate throughout.
func Steady(rate units.Rate, d time.Duration) Ramps { return Ramps{{From: rate, To: rate, For: d}} }

// Step jumps from one rate to another at a time, and back after hold.
func Step(from, to units.Rate, at, hold, duration time.Duration) Ramps {
	return Spike(from, to, at, 0, hold, duration)
}

// Spike climbs from base to peak over rise, holds, and falls in as long as it
// rose, or in what is left of the duration.
func Spike(base, peak units.Rate, at, rise, hold, duration time.Duration) Ramps {
	left := duration - at - rise - hold
	r := Ramps{
		{From: base, To: base, For: at},
		{From: base, To: peak, For: rise},
		{From: peak, To: peak, For: hold},
		{From: peak, To: base, For: min(rise, left)},
		{From: base, To: base, For: left - rise},
	}
	return slices.DeleteFunc(r, func(piece Ramp) bool { return piece.For <= 0 })
}

// Burst adds some jobs to a steady rate, within the second that starts at a time.
func Burst(base units.Rate, jobs int, at, duration time.Duration) Ramps {
	batch := units.Per(jobs, time.Second)
	r := Step(base, base+batch, at, time.Second, duration)
	r[slices.IndexFunc(r, func(piece Ramp) bool { return piece.From == base+batch })].Batch = batch
	return r
}

// Batched is the mean rate of a shape's batches over a span, and the jobs that they bring in it.
func Batched(s Shape, from, to time.Duration) (mean units.Rate, jobs int) {
	ramps, _ := s.(Ramps)
	var start time.Duration
	for _, piece := range ramps {
		if a, b := max(from, start), min(to, start+piece.For); a < b && piece.Batch > 0 {
			mean += piece.Batch * units.Rate(float64(b-a)/float64(to-from))
			jobs += int(math.Round(piece.Batch.Count(b-start)) - math.Round(piece.Batch.Count(a-start)))
		}
		start += piece.For
	}
	return mean, jobs
}

// Rate implements Shape. Outside the shape it is the rate at the nearer end.
func (r Ramps) Rate(t time.Duration) units.Rate {
	t = max(t, 0)
	for _, piece := range r {
		if t < piece.For {
			return piece.From + (piece.To-piece.From)*units.Rate(float64(t)/float64(piece.For))
		}
		t -= piece.For
	}
	return r[len(r)-1].To
}

// Duration implements Shape.
func (r Ramps) Duration() time.Duration { return r.cappedAt(math.MaxInt64) }

func (r Ramps) cappedAt(limit time.Duration) (total time.Duration) {
	for _, piece := range r {
		total += min(piece.For, limit)
	}
	return total
}

// Highest implements Shape.
func (r Ramps) Highest(from, to time.Duration) units.Rate {
	top := max(r.Rate(from), r.Rate(to))
	var t time.Duration
	for _, piece := range r {
		if from <= t && t <= to {
			top = max(top, piece.From)
		}
		t += piece.For
		if from < t && t <= to {
			top = max(top, piece.To)
		}
	}
	return top
}

// Scaled implements Shape.
func (r Ramps) Scaled(speed, size float64) Shape {
	out := make(Ramps, len(r))
	by := units.Rate(size)
	for i, piece := range r {
		length := units.Times(piece.For, 1/speed)
		out[i] = Ramp{From: by * piece.From, To: by * piece.To, For: length, Batch: by * piece.Batch}
	}
	return out
}

// Shortened cuts the longest pieces first, so that a brief spike in a long
// load keeps its length and its slope.
func (r Ramps) Shortened(d time.Duration) Shape {
	const resolution = time.Millisecond
	longEnough := func(n int) bool { return r.cappedAt(resolution*time.Duration(n)) >= d }
	limit := resolution * time.Duration(sort.Search(int(d/resolution), longEnough))
	out := slices.Clone(r)
	for i := range out {
		out[i].For = min(out[i].For, limit)
	}
	return out
}

// Rise is when the shape first climbs above its first rate.
func (r Ramps) Rise() (time.Duration, bool) {
	var t time.Duration
	for _, piece := range r {
		if max(piece.From, piece.To) > r[0].From {
			return t, true
		}
		t += piece.For
	}
	return 0, false
}

// PeakEnd is the last moment at which the shape is at its peak.
func (r Ramps) PeakEnd() (end time.Duration) {
	var t time.Duration
	for _, piece := range r {
		t += piece.For
		if piece.To == Peak(r) {
			end = t
		}
	}
	return end
}

// Diurnal is one cosine wave: from the trough, to the crest at half the
// period, and back.
type Diurnal struct {
	Trough, Crest units.Rate
	Period        time.Duration
}

// Rate implements Shape.
func (d Diurnal) Rate(t time.Duration) units.Rate {
	lift := (1 - math.Cos(2*math.Pi*float64(t)/float64(d.Period))) / 2
	return d.Trough + (d.Crest-d.Trough)*units.Rate(lift)
}

// Duration implements Shape.
func (d Diurnal) Duration() time.Duration { return d.Period }

// Highest implements Shape.
func (d Diurnal) Highest(from, to time.Duration) units.Rate {
	if from <= d.Period/2 && d.Period/2 <= to {
		return d.Crest
	}
	return max(d.Rate(from), d.Rate(to))
}

// Scaled implements Shape.
func (d Diurnal) Scaled(speed, size float64) Shape {
	return Diurnal{d.Trough * units.Rate(size), d.Crest * units.Rate(size), units.Times(d.Period, 1/speed)}
}

// Shortened implements Shape.
func (d Diurnal) Shortened(to time.Duration) Shape {
	return Diurnal{d.Trough, d.Crest, min(d.Period, to)}
}

// PeakEnd is when the wave has fallen a tenth of the way back to its trough.
func (d Diurnal) PeakEnd() time.Duration { return units.Times(d.Period, 0.6) }

// Rise is absent: a wave has no moment at which it starts to climb.
func (Diurnal) Rise() (time.Duration, bool) { return 0, false }
