package measure

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Many services work on their whole queue at once, and so answer in waves. A plain count then depends on
// where in a wave it starts and ends, and a steady service seems erratic. The counts here taper at both ends.

// throughput is the slope of the line that best fits the running count of answers.
func throughput(windows []loadgen.Window) units.Rate {
	var served, seconds float64
	for i, w := range windows {
		weight := float64((i + 1) * (len(windows) - i))
		served += weight * float64(w.Served)
		seconds += weight * w.Length.Seconds()
	}
	return units.Rate(served / seconds)
}

// saturation pools trials into a rate and its relative standard error. The error is the larger of that
// within the trials and that between them, which shows a machine that drifts.
func saturation(trials []saturationTrial) (rate units.Rate, relative float64) {
	const (
		// tapering is derived: a fitted slope has this many times the variance of a plain count.
		tapering = 1.2
		// least is assumed of even a quiet machine.
		least = 0.005
	)
	var rates []float64
	var served int
	for _, s := range trials {
		rates = append(rates, float64(s.served))
		served += loadgen.Merge(s.steady).Served
	}
	mean := stat.Mean(rates, nil)
	relative = math.Sqrt(tapering * dispersion(trials) / float64(served))
	if len(rates) > 1 {
		relative = max(relative, stat.StdErr(stat.StdDev(rates, nil), float64(len(rates)))/mean)
	}
	return units.Rate(mean), max(relative, least)
}

// dispersion is the variance of the number completed in a while over its mean: 0 for
// fixed work, 1 for exponential, and more where a few requests are far slower than the rest.
func dispersion(trials []saturationTrial) float64 {
	const (
		// waveWindows come to two seconds, which is assumed to outlast a wave.
		waveWindows = 8
		// spans is how many fit end to end in a long trial. So many are assumed to be enough for a variance.
		spans = 8
	)
	var seen, poisson float64
	for _, s := range trials {
		n := len(s.steady)
		mean := float64(loadgen.Merge(s.steady).Served) / float64(n)
		size := min(n/2, max(waveWindows, n/spans))
		for first := 0; first+size <= n; first++ {
			var excess, weights, squares float64
			for i, w := range s.steady[first : first+size] {
				weight := float64(min(i+1, size-i))
				excess += weight * (float64(w.Served) - mean)
				weights += weight
				squares += weight * weight
			}
			seen += excess * excess
			// The mean is itself from these windows, which takes off a part of the variance.
			poisson += mean * (squares - weights*weights/float64(n))
		}
	}
	if poisson == 0 {
		return 1
	}
	return seen / poisson
}
