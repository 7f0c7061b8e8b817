package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

// pair is a turn of the base and one of the new side.
type pair struct {
	turns [2]measure.Turn
	// replicas numbers the two that it was taken on.
	replicas int
}

func pairedChanges(pairs []pair, base, other model.Profile, slo model.SLO) []Change {
	capacity := paired(result.Capacity, pairs, func(t measure.Turn) float64 { return float64(t.Capacity) })
	saturation := paired(result.Saturation, pairs, func(t measure.Turn) float64 { return float64(t.Saturation) })
	cpu := paired(result.CPUPerRequest, pairs, func(t measure.Turn) float64 { return float64(t.CPUPerRequest) })
	latency := paired(result.Latency, pairs, func(t measure.Turn) float64 { return float64(t.Latency) })
	startup := paired(result.Startup, pairs, func(t measure.Turn) float64 { return float64(t.Startup) })
	ceiling := paired(result.Ceiling, pairs, func(t measure.Turn) float64 { return float64(t.Ceiling) })

	// A few seconds' tail is rough, and matters only as it nears the SLO.
	const latencySlack = 0.25 // assumed, as a share of the SLO's
	latency.Slack = latencySlack * float64(slo.Latency)
	cpu.Slack = cpuSlack / saturation.Base
	startup.Slack = startupSlack
	ceiling.markUnreached(base, other)
	return withSamples([]Change{capacity, saturation, cpu, latency, startup, ceiling})
}

// paired is the change of a figure over the pairs in which both sides have it.
func paired(f result.Figure, pairs []pair, read func(measure.Turn) float64) Change {
	const (
		leastError = 0.002 // assumed, since samples that happen to agree are not exact
		standsOut  = 1.7   // derived: three groups that are alike differ by more than this one time in ten
		anyError   = 1     // is so wide that too few samples settle nothing
	)
	c := Change{Figure: f, Source: model.Measured}
	var bases, logRatios []float64
	byReplicas := make([][]float64, MostRounds+1)
	for _, p := range pairs {
		a, b := read(p.turns[0]), read(p.turns[1])
		c.Base = max(c.Base, a)
		c.New = max(c.New, b)
		if a > 0 && b > 0 {
			bases = append(bases, a)
			logRatios = append(logRatios, math.Log(b/a))
			byReplicas[p.replicas] = append(byReplicas[p.replicas], math.Log(b/a))
		}
	}
	c.Pairs = len(logRatios)
	if c.Pairs == 0 {
		return c
	}
	c.Base = stat.GeometricMean(bases, nil)
	mean := trimmedMean(logRatios)
	c.New = c.Base * math.Exp(mean.value)
	c.Error, c.Freedom = max(leastError, mean.error), mean.freedom
	if between := errorBetween(byReplicas); between > standsOut*standardError(logRatios) {
		c.Error = max(c.Error, between)
	}
	if c.Pairs < leastRounds {
		c.Error = anyError
	}
	return c
}

// trimmedMean leaves out a sixth at each end, since a machine's noise comes in spikes. Its error is Yuen's.
func trimmedMean(samples []float64) reading {
	sorted := slices.Sorted(slices.Values(samples))
	cut := len(sorted) / 6
	kept := sorted[cut : len(sorted)-cut]
	for i, v := range sorted {
		sorted[i] = min(max(v, kept[0]), kept[len(kept)-1])
	}
	share := float64(len(kept)) / float64(len(sorted))
	return reading{value: stat.Mean(kept, nil), error: standardError(sorted) / share, freedom: float64(len(kept) - 1)}
}

func standardError(samples []float64) float64 {
	return stat.StdErr(stat.StdDev(samples, nil), float64(len(samples)))
}

// errorBetween is that of the groups' means. It shows a replica that is quicker by luck for all its life.
func errorBetween(groups [][]float64) float64 {
	var means []float64
	for _, g := range groups {
		if len(g) > 0 {
			means = append(means, stat.Mean(g, nil))
		}
	}
	if len(means) < 2 {
		return 0
	}
	return standardError(means)
}
