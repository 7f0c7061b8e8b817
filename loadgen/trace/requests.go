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
	counted := newTally()
	for _, p := range points {
		if err := counted.add(p.stamp); err != nil {
			return err
		}
	}
	if err := r.count(counted); err != nil {
		return err
	}
	r.noteBursts(counted)
	return nil
}

// count turns a tally into the trace's rates.
func (r reader) count(t *tally) error {
	tick := t.resolution()
	length := t.last.at - t.first.at + tick
	step, err := r.countingStep(t.requests, length, tick)
	if err != nil {
		return err
	}
	if err := checkSpan([]point{{stamp: t.first}, {stamp: t.last}}, step); err != nil {
		return err
	}
	if err := r.checkSilence(t); err != nil {
		return err
	}
	r.Trace.Step = step
	r.Trace.Unit = Request
	r.Values = t.requests
	r.Mean = units.Per(t.requests, length)
	r.countRequests(t, tick)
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
		return nil, repeatedHourError(back)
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
func (r reader) countRequests(t *tally, tick time.Duration) {
	step := r.Trace.Step
	first, last := t.first.at, t.last.at
	start := first.Truncate(step)
	r.Start = stamp{at: start}.time()
	r.Rates = t.rates(start, step, int((last-start)/step+1))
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
	for i := 1; i < len(points); i++ {
		p := points[i]
		switch {
		case points[i-1].at-p.at < logDisorder:
		case repeatsHour(points[i-1].stamp, p.stamp):
			at, found = p.stamp, true
		default:
			return stamp{}, false
		}
	}
	return at, found
}

func repeatsHour(previous, s stamp) bool {
	const leastJump = 45 * time.Minute // assumed: a quiet log has no request just at the change
	back := previous.at - s.at
	return s.wall && back > leastJump && back <= time.Hour && atNight(s)
}

func repeatedHourError(at stamp) error {
	return fmt.Errorf("at %s the times go back an hour, which would double that hour's traffic: "+
		"set the zone, as in %s, or UTC if no clock was changed", at, setting("zone", "Europe/Berlin"))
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
	case given%max(tick, time.Second) != 0:
		return 0, fmt.Errorf("its times are rounded to %s, so `step` (--step) must be a multiple of that",
			span(max(tick, time.Second)))
	case given > length:
		return 0, fmt.Errorf("`step` (--step) is longer than the %s that it covers", span(length))
	case given > 0:
		return given, nil
	}
	for _, step := range []time.Duration{time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second} {
		full := units.Per(requests, length).Count(step) >= enough
		if step >= tick && (full || length <= leastSteps*step) {
			return step, nil
		}
	}
	return max(time.Minute, tick), nil
}

func (r reader) checkSilence(t *tally) error {
	var longest time.Duration
	var after stamp
	previous := t.first.at
	for at := range t.seconds() {
		if at-previous > longest {
			longest, after = at-previous, stamp{at: previous}
		}
		previous = at
	}
	const straySilence = day // assumed: a longer one that is most of a log comes from a stray time
	length := t.last.at - t.first.at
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

// beyondChance reports whether a count is more than a mean explains.
func beyondChance(count, mean float64) bool {
	const (
		deviations = 5 // assumed: of a Poisson count
		slack      = 5 // assumed: requests, for low rates at which that count has a longer tail
	)
	return count > mean+deviations*math.Sqrt(mean)+slack
}

// noteBursts says when some second was busier than chance at the peak rate explains.
func (r reader) noteBursts(t *tally) {
	var busiest int
	for _, n := range t.seconds() {
		busiest = max(busiest, n)
	}
	if t.resolution() <= time.Second && beyondChance(float64(busiest), float64(slices.Max(r.Rates))) {
		r.note("Steps of %s are too coarse to show its bursts: the busiest second had %s. "+
			"To play them, set a shorter step, as in %s.",
			span(r.Trace.Step), units.Count(busiest, "request"), setting("step", time.Second))
	}
}
