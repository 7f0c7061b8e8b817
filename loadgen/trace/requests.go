package trace

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// logDisorder is how far out of order a log may be. Assumed.
const logDisorder = 10 * time.Minute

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
		return errors.New("each row is one request, so there is no column to choose or sum and no gap to bridge: " +
			"leave out `column`, `sum` and `gaps`")
	}
	points, err := r.requestTimes(t)
	if err != nil {
		return err
	}
	if step, regular := oneRowEach(points); regular && len(t.rows[0].cells) > 1 {
		return fmt.Errorf("`unit` (--unit) says request, but there is one row every %s, "+
			"as in a table of counts or rates: want count, /s or /min", span(step))
	}
	tick := resolution(points)
	length := points[len(points)-1].at - points[0].at + tick
	step, err := r.countingStep(len(points), length, tick)
	if err != nil {
		return err
	}
	if err := checkSpan(points, step); err != nil {
		return err
	}
	if err := r.checkSilence(points); err != nil {
		return err
	}
	r.Trace.Step = step
	r.Trace.Unit = Request
	r.Values = len(points)
	r.Mean = units.Per(len(points), length)
	r.countRequests(points, tick)
	if tick <= time.Second {
		r.noteBursts(points)
	}
	return nil
}

// requestTimes are those of a log, in order and in its zone.
func (r reader) requestTimes(t *table) ([]point, error) {
	points := t.points()
	// Only a long way back is the repeated hour.
	again := func(early, previous time.Duration) bool { return early < previous-logDisorder }
	if err := r.localize(points, again); err != nil {
		return nil, err
	}
	if back, ok := clockChange(points); ok {
		return nil, fmt.Errorf("at %s the times go back an hour, which would double that hour's traffic: "+
			"set the zone, as in %s, or UTC if no clock was changed", back, setting("zone", "Europe/Berlin"))
	}
	slices.SortFunc(points, byTime)
	return points, nil
}

// oneRowEach finds a step for which there is one row each, too regularly for requests.
func oneRowEach(sorted []point) (step time.Duration, regular bool) {
	const (
		shortestStep = 10 * time.Second // assumed: a log with times to the second can look regular
		nearlyAll    = 0.9              // assumed
	)
	step, share := usualStep(sorted)
	length := sorted[len(sorted)-1].at - sorted[0].at
	return step, step >= shortestStep && share > nearlyAll && int(length/step)+1 >= len(sorted)
}

// countRequests sets the trace's start and rates.
func (r reader) countRequests(sorted []point, tick time.Duration) {
	step := r.Trace.Step
	first, last := sorted[0].at, sorted[len(sorted)-1].at
	start := first.Truncate(step)
	r.Start = stamp{at: start}.time()
	r.Rates = make([]units.Rate, (last-start)/step+1)
	for _, p := range sorted {
		r.Rates[(p.at-start)/step]++
	}
	for i := range r.Rates {
		r.Rates[i] /= units.Rate(step.Seconds())
	}
	// The log covers only part of its first and last steps, which must not pass for a rise
	// and a fall. Each is made up for that, as far as its neighbour's rate.
	makeUp := func(i, neighbour int, covered time.Duration) {
		whole := r.Rates[i] * units.Rate(step) / units.Rate(covered)
		r.Rates[i] = max(r.Rates[i], min(r.Rates[neighbour], whole))
	}
	if n := len(r.Rates); n > 1 {
		makeUp(0, 1, start+step-first)
		makeUp(n-1, n-2, (last-start)%step+tick)
	}
}

// clockChange finds where a log without a zone, and otherwise in order, goes back an hour at night.
func clockChange(points []point) (at stamp, found bool) {
	const leastJump = 45 * time.Minute // assumed: a quiet log has no request just at the change
	for i := 1; i < len(points); i++ {
		p := points[i]
		back := points[i-1].at - p.at
		switch {
		case back < logDisorder:
		case p.wall && back > leastJump && back <= time.Hour && atNight(p.stamp):
			at, found = p.stamp, true
		default:
			return stamp{}, false
		}
	}
	return at, found
}

// resolution is the unit to which the times are rounded.
func resolution(points []point) time.Duration {
	for _, unit := range []time.Duration{
		day, time.Hour, 15 * time.Minute, 5 * time.Minute, time.Minute, 10 * time.Second, time.Second,
	} {
		if !slices.ContainsFunc(points, func(p point) bool { return (p.at-points[0].at)%unit != 0 }) {
			return unit
		}
	}
	return time.Microsecond
}

// countingStep is the shortest step that holds enough requests on average, up to a minute. Fewer
// would show chance as spikes, and playing the trace adds chance of its own.
func (r reader) countingStep(requests int, length, tick time.Duration) (time.Duration, error) {
	const (
		enough     = 100 // assumed: chance moves such a count by a tenth
		leastSteps = 10  // assumed: a short log gets short steps, to have a shape at all
	)
	given := r.Options.Step
	switch {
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
		if step >= tick && (full || length < leastSteps*step) {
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
	const straySilence = day // assumed: a longer one that is most of a log comes from a stray time
	length := sorted[len(sorted)-1].at - sorted[0].at
	if r.Fill == "" && longest > straySilence && 2*longest > length {
		return fmt.Errorf("it has no request for %s after %s, which is most of it: "+
			"remove any stray time, or set %s if there was no traffic", span(longest), after, setting("gaps", Zero))
	}
	if longest > longGap {
		r.note("It has no request for %s after %s. That is read as no traffic, "+
			"which is wrong if part of the log is missing.", span(longest), date(after.time()))
	}
	return nil
}

// noteBursts says when some second was busier than chance at the peak rate explains.
func (r reader) noteBursts(sorted []point) {
	const (
		deviations = 5 // assumed: of a Poisson count
		slack      = 5 // assumed: requests, for low rates at which that count has a longer tail
	)
	var busiest, inSecond int
	for i, p := range sorted {
		if i > 0 && p.at/time.Second != sorted[i-1].at/time.Second {
			inSecond = 0
		}
		inSecond++
		busiest = max(busiest, inSecond)
	}
	peak := float64(slices.Max(r.Rates))
	if float64(busiest) > peak+deviations*math.Sqrt(peak)+slack {
		r.note("Steps of %s are too coarse to show its bursts: the busiest second had %s. "+
			"To play them, set a shorter step, as in %s.",
			span(r.Trace.Step), units.Count(busiest, "request"), setting("step", time.Second))
	}
}
