package trace

import (
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// stepSum is the sum of some series, in the trace's steps.
type stepSum struct {
	// rates has NaN where no series runs.
	rates []float64
	// known marks the steps for which some series had a value of its own.
	known []bool
}

// sumSeries adds up series of rates on the trace's steps, and fills the gaps. A series adds
// nothing before its first value or after its last, as when it is one replica's.
func (r reader) sumSeries(all []*series) error {
	all = keep(all, func(s *series) bool { return len(s.points) > 0 })
	if len(all) == 0 {
		return errTooShort
	}
	var ends []point
	for _, s := range all {
		ends = append(ends, s.points[0], s.points[len(s.points)-1])
	}
	slices.SortFunc(ends, byTime)
	if err := checkSpan(ends, r.Trace.Step); err != nil {
		return err
	}
	r.Start = ends[0].time()
	total := r.alignAndAdd(all, ends[0].at, ends[len(ends)-1].at)
	r.fill(total.rates, 0)

	var sum float64
	var present int
	r.Rates = make([]units.Rate, len(total.rates))
	r.Bridged = make([]bool, len(total.rates))
	for i, v := range total.rates {
		r.Rates[i] = units.Rate(v)
		r.Bridged[i] = !total.known[i] && r.Fill != Zero
		if !r.Bridged[i] {
			sum += v
			present++
		}
	}
	r.Mean = units.Rate(sum / float64(present))
	return r.reportGaps(present)
}

// alignAndAdd sums series that together run from first to last.
func (r reader) alignAndAdd(all []*series, first, last time.Duration) (total stepSum) {
	step := r.Trace.Step
	// A series one step short of an end is a ragged export, unless another stands in for it there.
	raggedStart := !slices.ContainsFunc(all, func(s *series) bool { return s.last()-first < step/2 })
	raggedEnd := !slices.ContainsFunc(all, func(s *series) bool { return last-s.first() < step/2 })
	for _, s := range all {
		rates := r.place(s.points)
		stepsLate, _ := stepsIn(s.first()-first, step)
		stepsEarly, _ := stepsIn(last-s.last(), step)
		if stepsLate == 1 && raggedStart {
			rates = slices.Insert(rates, 0, rates[0])
			stepsLate = 0
		}
		if stepsEarly == 1 && raggedEnd {
			rates = append(rates, rates[len(rates)-1])
			stepsEarly = 0
		}
		r.addTo(&total, rates, stepsLate)
		if stepsLate > 0 || stepsEarly > 0 {
			r.note("Some of the series start late or end early, and add nothing outside their own times.")
		}
	}
	return total
}

// addTo fills the gaps in one series' rates, and adds them to the total from a step on.
func (r reader) addTo(total *stepSum, rates []float64, from int) {
	for len(total.rates) < from+len(rates) {
		total.rates = append(total.rates, math.NaN())
		total.known = append(total.known, false)
	}
	for i, v := range rates {
		if !math.IsNaN(v) {
			total.known[from+i] = true
		}
	}
	r.fill(rates, from)
	for i, v := range rates {
		if math.IsNaN(total.rates[from+i]) {
			total.rates[from+i] = 0
		}
		total.rates[from+i] += v
	}
}

func (s *series) first() time.Duration { return s.points[0].at }
func (s *series) last() time.Duration  { return s.points[len(s.points)-1].at }

// place gives each step the rate of the row that is nearest in time, or NaN.
func (r reader) place(points []point) []float64 {
	rates := []float64{points[0].value}
	for n, p := range points[1:] {
		i, _ := stepsIn(p.at-points[0].at, r.Trace.Step)
		// Where a clock drifts, two rows in turn can fall in one step, or leave one out that is no gap.
		apart, _ := stepsIn(p.at-points[n].at, r.Trace.Step)
		if i < len(rates) {
			rates[i] = max(rates[i], p.value)
			if clearlyShorter(p.at-points[n].at, r.Trace.Step) {
				r.note("Some rows are closer together than the step of %s. The highest in each step is kept.",
					span(r.Trace.Step))
			}
			continue
		}
		between := math.NaN()
		if apart <= 1 {
			between = p.value
		}
		for len(rates) < i {
			rates = append(rates, between)
		}
		rates = append(rates, p.value)
	}
	return rates
}
