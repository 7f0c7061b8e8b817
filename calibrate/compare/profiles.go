package compare

import (
	"cmp"
	"math"
	"reflect"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

// What one measurement cannot show of itself, as standard errors. All are assumed.
const (
	// drift is a quiet machine's from one run to the next.
	drift = 0.02
	// oneTrial is that of a fleet's saturation.
	oneTrial = 0.025
	// wanderBetween is a factor on what a machine wandered within a measurement, since it has longer between two.
	wanderBetween = 2
)

// Profiles sets two that were measured apart side by side. A profile does not differ from itself.
func Profiles(base, other model.Profile) []Change {
	capacity := apart(result.Capacity, base, other, capacityOf)
	cpu := apart(result.CPUPerRequest, base, other, cpuOf)
	cpu.Slack = cpuSlack / float64(cmp.Or(base.Saturation, base.Capacity.RPS))
	startup := apart(result.Startup, base, other, startupOf)
	startup.Slack = startupSlack
	all := []Change{capacity, cpu, startup}
	if base.Reached() != nil || other.Reached() != nil {
		ceiling := apart(result.Ceiling, base, other, ceilingOf)
		ceiling.markUnreached(base, other)
		all = append(all, ceiling)
	}
	return withSamples(all)
}

// apart is the change of a figure that is read from each of two profiles.
func apart(f result.Figure, base, other model.Profile, read func(model.Profile) reading) Change {
	a, b := read(base), read(other)
	both := a.and(b)
	if base.Capacity.Low < base.Capacity.High || other.Capacity.Low < other.Capacity.High {
		both = both.and(reading{error: math.Sqrt2 * drift, freedom: exact})
	}
	c := Change{Figure: f, Source: model.Measured, Base: a.value, New: b.value, Freedom: both.freedom}
	if base.Capacity.Source == model.Assumed || other.Capacity.Source == model.Assumed {
		c.Source = model.Assumed
	}
	if !reflect.DeepEqual(base, other) {
		c.Error = both.error
		c.Unsteady = wanderBetween * max(wander(base), wander(other))
	}
	return c
}

// markUnreached makes a ceiling a lower bound on each side that did not reach one.
func (c *Change) markUnreached(base, other model.Profile) {
	c.BaseAtLeast = base.Reached() == nil
	c.NewAtLeast = other.Reached() == nil
}

// reading is a figure on one side, and the standard error of its logarithm.
type reading struct{ value, error, freedom float64 }

func readingOf(samples []float64) reading {
	if len(samples) == 0 {
		return reading{}
	}
	r := reading{value: stat.Mean(samples, nil), freedom: exact}
	if len(samples) > 1 && r.value > 0 {
		if e := stat.StdErr(stat.StdDev(samples, nil), float64(len(samples))) / r.value; e > 0 {
			r.error = e
			r.freedom = float64(len(samples) - 1)
		}
	}
	return r
}

// and adds an independent error, with Welch's degrees of freedom.
func (r reading) and(other reading) reading {
	sum := math.Hypot(r.error, other.error)
	if sum == 0 {
		return reading{value: r.value, freedom: exact}
	}
	term := func(r reading) float64 { return math.Pow(r.error, 4) / max(1, r.freedom) }
	return reading{value: r.value, error: sum, freedom: math.Pow(sum, 4) / (term(r) + term(other))}
}

func capacityOf(p model.Profile) reading {
	const width = 2 * 1.645 // derived: that of a 90% interval, in standard errors
	c := p.Capacity
	return reading{value: float64(c.RPS), error: math.Log(float64(c.High/c.Low)) / width, freedom: exact}
}

// cpuPerRequest takes the busier trials, in which a replica's idling counts least.
func cpuPerRequest(p model.Profile) (samples []float64) {
	busy := p.Capacity.RPS / 2 // assumed
	for _, point := range p.Curve {
		allServed := point.Saturated || point.Rate <= p.Saturation
		if point.CPU > 0 && point.Rate > busy && allServed {
			samples = append(samples, float64(point.CPU)/float64(point.Rate))
		}
	}
	return samples
}

func cpuOf(p model.Profile) reading { return readingOf(cpuPerRequest(p)) }

// wander is how much the machine's speed moved during a measurement, as the CPU that a
// request took shows it. A replica that hardly uses any shows only the meter's resolution.
func wander(p model.Profile) float64 {
	const leastSamples, leastCores = 3, 5 * cpuSlack // assumed
	samples := cpuPerRequest(p)
	if len(samples) < leastSamples || stat.Mean(samples, nil)*float64(p.Capacity.RPS) < leastCores {
		return 0
	}
	mean, spread := stat.MeanStdDev(samples, nil)
	return spread / mean
}

func startupOf(p model.Profile) reading {
	const instant = 1e-3 // stands for no time at all, since zero would mean no samples
	if p.Warmup == nil {
		return reading{}
	}
	var samples []float64
	for _, start := range p.Warmup.Starts {
		samples = append(samples, float64(start.Useful))
	}
	if len(samples) == 0 { // it was typed in
		samples = []float64{float64(p.Warmup.Useful)}
	}
	r := readingOf(samples)
	r.value = max(r.value, instant)
	return r
}

// ceilingOf is the best fleet's saturation where no ceiling was reached.
func ceilingOf(p model.Profile) reading {
	switch {
	case p.Reached() != nil && p.Ceiling.Source == model.Assumed:
		return reading{value: float64(p.Ceiling.RPS)}
	case p.Reached() != nil:
		return reading{value: float64(p.Ceiling.RPS), error: oneTrial, freedom: exact}
	case p.Scaling != nil:
		return reading{value: float64(p.Scaling.Largest().Saturation), error: oneTrial, freedom: exact}
	}
	return reading{}
}
