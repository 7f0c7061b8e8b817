package trace

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// usualStep is the commonest time between sorted points, and the share of them that
// are that far apart. Times that jitter count as one, and give the roundest step among them.
func usualStep(points []point) (step time.Duration, share float64) {
	const jitterPart = 5 // assumed: times within a fifth of each other count as one
	var apart, usual []time.Duration
	for i := 1; i < len(points); i++ {
		if d := points[i].at - points[i-1].at; d > 0 {
			apart = append(apart, d)
		}
	}
	slices.Sort(apart)
	for from, to := 0, 0; to < len(apart); to++ {
		for apart[to]-apart[from] > apart[from]/jitterPart {
			from++
		}
		if to+1-from > len(usual) {
			usual = apart[from : to+1]
		}
	}
	if len(usual) == 0 {
		return 0, 0
	}
	step = usual[len(usual)/2]
	share = float64(len(usual)) / float64(len(apart))
	for _, unit := range []time.Duration{day, time.Hour, time.Minute, 5 * time.Second, time.Second} {
		if round := step.Round(unit); round >= usual[0] && round <= usual[len(usual)-1] {
			return round, share
		}
	}
	return step, share
}

// stepsIn is the whole number of steps nearest to a time, and whether that is near.
func stepsIn(d, step time.Duration) (n int, near bool) {
	const mostOff = 0.15 // assumed: the share of a step by which a row may be early or late
	steps := float64(d) / float64(step)
	return int(math.Round(steps)), steps > 0.5 && math.Abs(steps-math.Round(steps)) <= mostOff
}

// even reports whether most of some sorted points are whole steps apart.
func even(points []point, step time.Duration) bool {
	var off, all int
	for i := 1; i < len(points); i++ {
		if d := points[i].at - points[i-1].at; d > 0 {
			if _, near := stepsIn(d, step); !near {
				off++
			}
			all++
		}
	}
	return step >= time.Second && 2*off <= all
}

func (r reader) step(points []point) (time.Duration, error) {
	if r.Options.Step > 0 {
		return r.Options.Step, nil
	}
	step, _ := usualStep(points)
	if !even(points, step) {
		return 0, fmt.Errorf("its rows have no regular step of a second or more: "+
			"give the time that each covers, as in %s", setting("step", time.Minute))
	}
	return withoutDrift(points, step), nil
}

// withoutDrift is the mean step, if rows that are about one step apart add up to more or less than jitter explains.
func withoutDrift(points []point, step time.Duration) time.Duration {
	const mostDrift = 0.3 // derived: the share of a step between a row that is early and one that is late
	var total, steps time.Duration
	for i := 1; i < len(points); i++ {
		d := points[i].at - points[i-1].at
		if n, near := stepsIn(d, step); near {
			total += d
			steps += time.Duration(n)
		}
	}
	if (total - steps*step).Abs() <= units.Times(step, mostDrift) {
		return step
	}
	return total / steps
}

// checkEven makes sure that every count covers one step, since it is divided by that.
func (r reader) checkEven(s *series) error {
	step := r.Trace.Step
	if r.Options.Step > 0 {
		return checkGivenStep(s.points, step)
	}
	if s.rowStep > 0 && clearlyShorter(s.rowStep, step) {
		return fmt.Errorf("its rows are %s apart but its values %s, so a count could cover either: set %s or %s",
			span(s.rowStep), span(step), setting("step", s.rowStep), setting("step", step))
	}
	for i := 1; i < len(s.points); i++ {
		d := s.points[i].at - s.points[i-1].at
		if _, near := stepsIn(d, step); !near {
			return fmt.Errorf("most rows are %s apart, but %s is %s after the row before, "+
				"so the time that a count covers is unknown: export one resolution, or give that time, as in %s",
				span(step), s.points[i].stamp, span(d), setting("step", min(d, step).Round(time.Second)))
		}
	}
	return checkOneResolution(s.points, step)
}

// clearlyShorter reports whether a time is under three quarters of a step, which is assumed to be past jitter.
func clearlyShorter(d, step time.Duration) bool { return d < step*3/4 }

// checkGivenStep refuses counts that would overlap.
func checkGivenStep(points []point, step time.Duration) error {
	for i := 1; i < len(points); i++ {
		if d := points[i].at - points[i-1].at; clearlyShorter(d, step) {
			return fmt.Errorf("`step` (--step) says that each count covers %s, but %s is only %s after the row before",
				span(step), points[i].stamp, span(d))
		}
	}
	return nil
}

// checkOneResolution looks for a run of rows that are evenly more than a step apart.
func checkOneResolution(points []point, step time.Duration) error {
	const (
		unlikely = 0.01 // assumed
		// Both are assumed: a run of three is suspect, and one of two only if its gaps are wide.
		shortestRun = 2
		wideSteps   = 5
	)
	var run, previous int
	var longest struct{ run, steps, end int }
	timesSeen := map[int]int{} // by the steps between two rows
	for i := 1; i < len(points); i++ {
		steps, _ := stepsIn(points[i].at-points[i-1].at, step)
		timesSeen[steps]++
		if steps != previous {
			run = 0
			previous = steps
		}
		run++
		if steps > 1 && run > longest.run {
			longest.run = run
			longest.steps = steps
			longest.end = i
		}
	}
	// Gaps as common as those elsewhere in the file must be unlikely to line up so by chance.
	rows := float64(len(points))
	chance := rows * math.Pow(float64(timesSeen[longest.steps]-longest.run)/rows, float64(longest.run))
	suspect := longest.run > shortestRun || longest.run == shortestRun && longest.steps >= wideSteps
	if suspect && chance < unlikely {
		from := points[longest.end-longest.run].stamp
		apart := time.Duration(longest.steps) * step
		return fmt.Errorf("most rows are %s apart, but from %s they are %s apart, so it seems to mix resolutions: "+
			"export one; or if every count covers %[1]s, set %[4]s",
			span(step), from, span(apart), setting("step", step))
	}
	return nil
}

// checkSpan refuses a time too long to hold. The usual cause is one stray time.
func checkSpan(sorted []point, step time.Duration) error {
	first, last := sorted[0], sorted[len(sorted)-1]
	if length := last.at - first.at; length > maxSpan || length/step >= maxSteps {
		return fmt.Errorf("it runs from %s to %s, past the limit of 5 years or 2,000,000 steps of %s: "+
			"remove any stray time, or export a shorter time or longer steps", first.stamp, last.stamp, span(step))
	}
	return nil
}
