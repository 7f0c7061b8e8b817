package plan

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

const (
	week = 7 * 24 * time.Hour
	// leastWeeks is the shortest trace that is given a trend.
	leastWeeks = 8
)

// growth sets the plan's, and returns the loads. A trace that gave its trend is brought to the level at its end.
func (p *planner) growth() []spec.Load {
	if given := p.Spec.Plan.Growth; given != nil {
		p.Growth = result.Growth{Source: model.Assumed, Rate: *given, Low: *given, High: *given}
		return p.Loads
	}
	loads, longest := slices.Clone(p.Loads), -1
	for i, l := range loads {
		if r, recorded := l.Shape.(loadgen.Recorded); recorded && r.Step <= week && (longest < 0 || r.Duration() > loads[longest].Shape.Duration()) {
			longest = i
		}
	}
	var fitted bool
	if longest >= 0 {
		p.Growth, fitted = trend(loads[longest].Shape.(loadgen.Recorded))
	}
	if !fitted {
		p.Growth = result.Growth{Source: model.Assumed}
		p.note("No growth was given, and no trace has %d weeks of traffic to show a trend, so this plan assumes none: give --growth.", leastWeeks)
		return loads
	}
	l := &loads[longest]
	p.Growth.From += " of " + l.Name
	// A decline that may be chance is not taken off the peaks, which may come again.
	rate := p.Growth.Rate
	if p.Growth.High >= 0 {
		rate = max(0, rate)
	}
	r := l.Shape.Scaled(1, 1).(loadgen.Recorded)
	for i := range r.Rates {
		months := (time.Duration(len(r.Rates)-1-i) * r.Step).Hours() / result.HoursInAMonth
		r.Rates[i] *= units.Rate(math.Pow(1+float64(rate), months))
	}
	if l.Shape = r; r.Duration() < 104*week {
		p.note("A trend from under two years cannot tell growth from the season, and its interval is only that of the weeks seen.")
	}
	return loads
}

// trend fits steady growth to the busy hours of each whole week: its 95th percentile, which
// one spike does not move.
func trend(r loadgen.Recorded) (result.Growth, bool) {
	var months, levels []float64
	steps := int(week / r.Step)
	for end := len(r.Rates); end >= steps; end -= steps {
		if busy := slices.Sorted(slices.Values(r.Rates[end-steps : end]))[steps*95/100]; busy > 0 {
			months, levels = append(months, (time.Duration(end)*r.Step).Hours()/result.HoursInAMonth), append(levels, math.Log(float64(busy)))
		}
	}
	if len(levels) < leastWeeks {
		return result.Growth{}, false
	}
	quantile := slopes(months, levels)
	share := func(p float64) units.Share { return units.Share(min(max(math.Expm1(quantile(p)), -0.5), 1)) }
	return result.Growth{Source: model.Measured, Rate: share(0.5), Low: share(0.05), High: share(0.95), From: fmt.Sprintf("%d weeks", len(levels))}, true
}

// slopes gives the quantiles of a line's slope, where each miss keeps an unknown share of the one before. A short
// series says little of that share, so the fits for all its values are mixed, each by its restricted likelihood.
func slopes(x, y []float64) func(p float64) float64 {
	free := float64(len(x) - 2)
	var fits []distuv.StudentsT
	var weights []float64
	for kept := 0.0; kept < 1; kept += 0.0198 {
		first := math.Sqrt(1 - kept*kept)
		// The three columns, with what is kept taken out of each.
		ones, xs, ys := []float64{first}, []float64{first * x[0]}, []float64{first * y[0]}
		for i := 1; i < len(x); i++ {
			ones, xs, ys = append(ones, 1-kept), append(xs, x[i]-kept*x[i-1]), append(ys, y[i]-kept*y[i-1])
		}
		size := floats.Dot(ones, ones)
		floats.AddScaled(xs, -floats.Dot(ones, xs)/size, ones)
		floats.AddScaled(ys, -floats.Dot(ones, ys)/size, ones)
		spread := floats.Dot(xs, xs)
		slope := floats.Dot(xs, ys) / spread
		floats.AddScaled(ys, -slope, xs)
		squares := max(floats.Dot(ys, ys), 1e-18)
		fits = append(fits, distuv.StudentsT{Mu: slope, Sigma: math.Sqrt(squares / free / spread), Nu: free})
		weights = append(weights, math.Log(first)-math.Log(size*spread)/2-free/2*math.Log(squares))
	}
	total := floats.LogSumExp(weights)
	return func(p float64) float64 {
		const grain, most = 1e-6, 1_000_000
		return grain * float64(sort.Search(2*most, func(n int) bool {
			var below float64
			for i, fit := range fits {
				below += math.Exp(weights[i]-total) * fit.CDF(grain*float64(n-most))
			}
			return below >= p
		})-most)
	}
}
