package plan

import (
	"math"
	"slices"
	"sort"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

const (
	// leastWeeks is the shortest trace that is given a trend. Assumed.
	leastWeeks = 8
	// busyPercentile stands for the busy hours of a week, and one spike does not move it. Assumed.
	busyPercentile = 95
	// The ends of a 90% interval.
	lowQuantile, highQuantile = 0.05, 0.95
	// The stated limits on growth in a month, as for a scenario's own.
	leastGrowth, mostGrowth = -0.5, 1

	// correlationStep gives 51 correlations from 0 to 0.99. Assumed.
	correlationStep = 0.0198
	// tinyResidual keeps a perfect fit from having an infinite weight.
	tinyResidual = 1e-18
	// A slope is found to slopeGrain, and within slopeSteps of those from zero. Both are stated limits.
	slopeGrain = 1e-6
	slopeSteps = 1_000_000
)

// trend is growth that was fitted to some weeks.
type trend struct {
	result.Growth
	weeks int
}

// fitTrend fits steady growth to the busy hours of each whole week.
func fitTrend(r loadgen.Recorded) (trend, bool) {
	var months, levels []float64
	steps := int(week / r.Step)
	for end := len(r.Rates); end >= steps; end -= steps {
		rates := slices.Sorted(slices.Values(r.Rates[end-steps : end]))
		busy := rates[steps*busyPercentile/100]
		if busy > 0 {
			months = append(months, inMonths(time.Duration(end)*r.Step))
			levels = append(levels, math.Log(float64(busy)))
		}
	}
	if len(levels) < leastWeeks {
		return trend{}, false
	}
	slope := fitSlope(months, levels)
	growthAt := func(p float64) units.Share {
		return units.Share(min(max(math.Expm1(slope.quantile(p)), leastGrowth), mostGrowth))
	}
	growth := result.Growth{
		Source: model.Measured,
		Rate:   growthAt(0.5),
		Low:    growthAt(lowQuantile),
		High:   growthAt(highQuantile),
	}
	return trend{Growth: growth, weeks: len(levels)}, true
}

// mixture is a weighted sum of distributions.
type mixture struct {
	parts   []distuv.StudentsT
	weights []float64
}

// fitSlope is the distribution of a line's slope, where each residual keeps an unknown share of the one
// before. A short series says little of that correlation, so the fits for all its values are mixed.
func fitSlope(x, y []float64) mixture {
	var m mixture
	var logWeights []float64
	for correlation := 0.0; correlation < 1; correlation += correlationStep {
		slope, logLikelihood := fitCorrelated(x, y, correlation)
		m.parts = append(m.parts, slope)
		logWeights = append(logWeights, logLikelihood)
	}
	total := floats.LogSumExp(logWeights)
	for _, w := range logWeights {
		m.weights = append(m.weights, math.Exp(w-total))
	}
	return m
}

// fitCorrelated is the Prais-Winsten fit for one correlation, with its restricted likelihood.
func fitCorrelated(x, y []float64, correlation float64) (slope distuv.StudentsT, logLikelihood float64) {
	// The three columns, with what each row keeps of the one before taken out.
	first := math.Sqrt(1 - correlation*correlation)
	ones := []float64{first}
	xs := []float64{first * x[0]}
	ys := []float64{first * y[0]}
	for i := 1; i < len(x); i++ {
		ones = append(ones, 1-correlation)
		xs = append(xs, x[i]-correlation*x[i-1])
		ys = append(ys, y[i]-correlation*y[i-1])
	}
	// Taking out the intercept and then the slope leaves the residuals in ys.
	size := floats.Dot(ones, ones)
	floats.AddScaled(xs, -floats.Dot(ones, xs)/size, ones)
	floats.AddScaled(ys, -floats.Dot(ones, ys)/size, ones)
	spread := floats.Dot(xs, xs)
	estimate := floats.Dot(xs, ys) / spread
	floats.AddScaled(ys, -estimate, xs)

	squares := max(floats.Dot(ys, ys), tinyResidual)
	freedom := float64(len(x) - 2)
	slope = distuv.StudentsT{Mu: estimate, Sigma: math.Sqrt(squares / freedom / spread), Nu: freedom}
	return slope, math.Log(first) - math.Log(size*spread)/2 - freedom/2*math.Log(squares)
}

func (m mixture) cdf(x float64) (below float64) {
	for i, part := range m.parts {
		below += m.weights[i] * part.CDF(x)
	}
	return below
}

func (m mixture) quantile(p float64) float64 {
	slopeAt := func(step int) float64 { return slopeGrain * float64(step-slopeSteps) }
	return slopeAt(sort.Search(2*slopeSteps, func(step int) bool { return m.cdf(slopeAt(step)) >= p }))
}
