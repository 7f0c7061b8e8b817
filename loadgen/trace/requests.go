package trace

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

func (t *table) points() []point {
	points := make([]point, len(t.stamps))
	for i, s := range t.stamps {
		points[i].stamp = s
	}
	return points
}

// scattered reports whether the times are like those of requests, not of steps.
func (t *table) scattered() bool {
	points := t.points()
	slices.SortFunc(points, byTime)
	step, _ := usualStep(points)
	distinct := len(slices.CompactFunc(slices.Clone(points), func(a, b point) bool { return a.at == b.at }))
	return !even(points, step) || step == time.Second && distinct < len(points)
}

// requests counts the rows in each step of the clock. A step with none had no traffic.
func (r reader) requests(t *table) error {
	if r.Column != "" || r.Sum || r.Fill == Bridge {
		return errors.New("each row is one request, so there is no column to choose or sum and no gap to bridge: leave out `column`, `sum` and `gaps`")
	}
	points := t.points()
	// A log is a little out of order, so only a long way back is the repeated hour.
	if err := r.localize(points, func(early, previous time.Duration) bool { return early < previous-10*time.Minute }); err != nil {
		return err
	}
	if back, ok := clockChange(points); ok {
		return fmt.Errorf("at %s the times go back an hour, which would double that hour's traffic: set the zone, as in %s, or UTC if no clock was changed", back, setting("zone", "Europe/Berlin"))
	}
	slices.SortFunc(points, byTime)
	first, last, tick := points[0], points[len(points)-1], resolution(points)
	if step, share := usualStep(points); step >= 10*time.Second && share > 0.9 && int((last.at-first.at)/step)+1 >= len(points) && len(t.rows[0].cells) > 1 {
		return fmt.Errorf("`unit` (--unit) says request, but there is one row every %s, as in a table of counts or rates: want count, /s or /min", span(step))
	}
	length := last.at - first.at + tick
	step, err := r.bucket(len(points), length, tick)
	if err != nil {
		return err
	}
	if err := checkSpan(points, step); err != nil {
		return err
	}
	if err := r.checkSilence(points); err != nil {
		return err
	}
	start := first.at.Truncate(step)
	r.Start, r.Trace.Step, r.Trace.Unit = stamp{at: start}.time(), step, Request
	r.Values, r.Mean = len(points), units.Per(len(points), length)
	r.Rates = make([]units.Rate, (last.at-start)/step+1)
	for _, p := range points {
		r.Rates[(p.at-start)/step]++
	}
	for i := range r.Rates {
		r.Rates[i] /= units.Rate(step.Seconds())
	}
	// The log covers only part of its first and last steps, which must not pass for a rise
	// and a fall. Each is made up for that, as far as its neighbour's rate.
	if n := len(r.Rates); n > 1 {
		makeUp := func(i, neighbour int, covered time.Duration) {
			r.Rates[i] = max(r.Rates[i], min(r.Rates[neighbour], r.Rates[i]*units.Rate(step)/units.Rate(covered)))
		}
		makeUp(0, 1, start+step-first.at)
		makeUp(n-1, n-2, (last.at-start)%step+tick)
	}
	if tick <= time.Second {
		r.noteBursts(points)
	}
	return nil
}

// clockChange finds where a log without a zone, and otherwise in order, goes back an hour at night.
func clockChange(points []point) (at stamp, found bool) {
	for i := 1; i < len(points); i++ {
		switch p, back := points[i], points[i-1].at-points[i].at; {
		case back < 10*time.Minute:
		case p.wall && back > 45*time.Minute && back <= time.Hour && atNight(p.stamp):
			at, found = p.stamp, true
		default:
			return stamp{}, false
		}
	}
	return at, found
}

// resolution is the unit to which the times are rounded.
func resolution(points []point) time.Duration {
	for _, unit := range []time.Duration{day, time.Hour, 15 * time.Minute, 5 * time.Minute, time.Minute, 10 * time.Second, time.Second} {
		if !slices.ContainsFunc(points, func(p point) bool { return (p.at-points[0].at)%unit != 0 }) {
			return unit
		}
	}
	return time.Microsecond
}

// bucket is the shortest step that holds 100 requests on average, up to a minute. Fewer
// would show chance as spikes, and playing the trace adds chance of its own.
func (r reader) bucket(requests int, length, tick time.Duration) (time.Duration, error) {
	const enough = 100
	switch given := r.Options.Step; {
	case length < 2*time.Second || length == tick:
		return 0, errTooShort
	case given%tick != 0:
		return 0, fmt.Errorf("its times are rounded to %s, so `step` (--step) must be a multiple of that", span(tick))
	case given > length:
		return 0, fmt.Errorf("`step` (--step) is longer than the %s that it covers", span(length))
	case given > 0:
		return given, nil
	}
	for _, step := range []time.Duration{time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second} {
		full := units.Per(requests, length).Count(step) >= enough
		if step >= tick && (full || length < 10*step) {
			return step, nil
		}
	}
	return max(time.Minute, tick), nil
}

func (r reader) checkSilence(sorted []point) error {
	var longest time.Duration
	var after stamp
	for i := 1; i < len(sorted); i++ {
		if d := sorted[i].at - sorted[i-1].at; d > longest {
			longest, after = d, sorted[i-1].stamp
		}
	}
	if r.Fill == "" && longest > day && 2*longest > sorted[len(sorted)-1].at-sorted[0].at {
		return fmt.Errorf("it has no request for %s after %s, which is most of it: remove any stray time, or set %s if there was no traffic", span(longest), after, setting("gaps", Zero))
	}
	if longest > longGap {
		r.note("It has no request for %s after %s. That is read as no traffic, which is wrong if part of the log is missing.", span(longest), date(after.time()))
	}
	return nil
}

// noteBursts says when some second was busier than chance at the peak rate explains.
func (r reader) noteBursts(sorted []point) {
	var busiest, run int
	for i, p := range sorted {
		if run++; i > 0 && p.at/time.Second != sorted[i-1].at/time.Second {
			run = 1
		}
		busiest = max(busiest, run)
	}
	if peak := float64(slices.Max(r.Rates)); float64(busiest) > peak+5*math.Sqrt(peak)+5 {
		r.note("Steps of %s are too coarse to show its bursts: the busiest second had %s. To play them, set a shorter step, as in %s.",
			span(r.Trace.Step), units.Count(busiest, "request"), setting("step", time.Second))
	}
}
