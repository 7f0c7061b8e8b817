package trace

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Gaps are the stretches for which a file has no value.
type Gaps struct {
	Count          int
	Total, Longest time.Duration
	// LongestAt is when the longest starts.
	LongestAt time.Time
}

// longGap is long enough to hide a rush hour.
const longGap = time.Hour

// lay adds up series of rates on the trace's steps, and fills the gaps. A series adds
// nothing before its first value or after its last, as when it is one replica's.
func (r reader) lay(all []*series) error {
	var ends []point
	all = keep(all, func(s *series) bool { return len(s.points) > 0 })
	for _, s := range all {
		ends = append(ends, s.points[0], s.points[len(s.points)-1])
	}
	if len(ends) == 0 {
		return errTooShort
	}
	slices.SortFunc(ends, byTime)
	step := r.Trace.Step
	if err := checkSpan(ends, step); err != nil {
		return err
	}
	r.Start = ends[0].time()

	// A series one step short of an end is a ragged export, unless another stands in for it there.
	first, last := ends[0].at, ends[len(ends)-1].at
	raggedStart := !slices.ContainsFunc(all, func(s *series) bool { return s.last()-first < step/2 })
	raggedEnd := !slices.ContainsFunc(all, func(s *series) bool { return last-s.points[0].at < step/2 })

	var total []float64
	var known []bool
	for _, s := range all {
		from, _ := stepsIn(s.points[0].at-first, step)
		rates := r.place(s.points)
		short, _ := stepsIn(last-s.last(), step)
		if from == 1 && raggedStart {
			from, rates = 0, slices.Insert(rates, 0, rates[0])
		}
		if short == 1 && raggedEnd {
			short, rates = 0, append(rates, rates[len(rates)-1])
		}
		for len(total) < from+len(rates) {
			total, known = append(total, math.NaN()), append(known, false)
		}
		for i, v := range rates {
			known[from+i] = known[from+i] || !math.IsNaN(v)
		}
		r.fill(rates, from)
		for i, v := range rates {
			if math.IsNaN(total[from+i]) {
				total[from+i] = 0
			}
			total[from+i] += v
		}
		if from > 0 || short > 0 {
			r.note("Some of the series start late or end early, and add nothing outside their own times.")
		}
	}
	r.fill(total, 0)

	var sum float64
	var present int
	r.Rates = make([]units.Rate, len(total))
	for i, v := range total {
		if r.Rates[i] = units.Rate(v); known[i] || r.Fill == Zero {
			sum, present = sum+v, present+1
		}
	}
	r.Mean = units.Rate(sum / float64(present))
	return r.reportGaps(present)
}

func (s *series) last() time.Duration { return s.points[len(s.points)-1].at }

// place gives each step its rate, or NaN.
func (r reader) place(points []point) []float64 {
	rates := []float64{points[0].value}
	// Steps are counted from a recent point, so that a drifting clock leaves no gaps.
	anchor, anchored := points[0].at, 0
	for _, p := range points[1:] {
		n, near := stepsIn(p.at-anchor, r.Trace.Step)
		i := anchored + n
		if near {
			anchor, anchored = p.at, i
		}
		if i < len(rates) {
			rates[i] = max(rates[i], p.value)
			r.note("Some rows are closer together than the step of %s. The highest in each step is kept.", span(r.Trace.Step))
			continue
		}
		for len(rates) < i {
			rates = append(rates, math.NaN())
		}
		rates = append(rates, p.value)
	}
	return rates
}

// fill replaces each run of NaN between two rates. The first of them is at step from.
func (r reader) fill(rates []float64, from int) {
	last := 0
	for i, v := range rates {
		if math.IsNaN(v) {
			continue
		}
		for j := last + 1; j < i; j++ {
			if rates[j] = 0; r.Fill != Zero {
				rates[j] = rates[last] + (v-rates[last])*float64(j-last)/float64(i-last)
			}
		}
		if length := time.Duration(i-last-1) * r.Trace.Step; length > 0 {
			r.Gaps.Count++
			if r.Gaps.Total += length; length > r.Gaps.Longest {
				r.Gaps.Longest, r.Gaps.LongestAt = length, r.at(from+last+1)
			}
		}
		last = i
	}
}

func (r reader) reportGaps(present int) error {
	g := r.Gaps
	if g.Count == 0 {
		return nil
	}
	gaps := fmt.Sprintf("%s, %s in all; the longest is %s from %s", units.Count(g.Count, "gap"), span(g.Total), span(g.Longest), date(g.LongestAt))
	switch missing := len(r.Rates) - present; {
	case r.Fill == Zero:
		r.note("Read as no traffic: %s.", gaps)
	case r.Fill == "" && missing > present && time.Duration(missing)*r.Trace.Step > longGap:
		return fmt.Errorf("most of it is missing (%s): remove any stray time; or set %s to draw straight lines across, or %s if the source leaves out steps with no traffic",
			gaps, setting("gaps", Bridge), setting("gaps", Zero))
	case g.Longest > max(longGap, r.Trace.Step):
		r.note("Bridged with straight lines: %s. So long a gap is invented traffic, and any peak in it is missing: export a stretch without it.", gaps)
	default:
		r.note("Bridged with straight lines: %s.", gaps)
	}
	return nil
}
