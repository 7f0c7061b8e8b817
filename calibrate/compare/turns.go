package compare

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports/text"
)

// Both are assumed, and BenchmarkGate shows what they achieve.
const (
	// LeastPairs is the fewest from which a change is judged.
	LeastPairs = 6
	// pairsInDoubt is how many are taken if those leave doubt.
	pairsInDoubt = 10
)

// Looks are the numbers of pairs after which the samples are judged. The second is
// reached only if the first leaves doubt.
func Looks(pairs int) []int {
	if pairs == 0 {
		return []int{LeastPairs, pairsInDoubt}
	}
	return []int{pairs}
}

// pair is a turn of the base and one of the new side.
type pair [2]measure.Turn

// Turns measures two sides in the order AB BA AB, so that the machine's drift cancels.
// Where both have a whole profile, capacity and ceiling are among the changes.
func (t Terms) Turns(
	ctx context.Context, sides [2]*measure.Measurer, looks []int, say func(string, ...any),
) (changes []Change, err error) {
	base, other := sides[0], sides[1]
	shared, err := measure.Share(ctx, base, other)
	if err != nil {
		return nil, err
	}
	say("%s", text.TurnsTakenAt(shared.Rate))
	var pairs []pair
	for _, upTo := range looks {
		for len(pairs) < upTo {
			p, err := takeTurns(ctx, sides, shared, len(pairs)%2)
			if err != nil {
				return nil, err
			}
			pairs = append(pairs, p)
			say("%s", text.TurnsOfPair(len(pairs), p[0].Saturation, p[1].Saturation, p[0].Startup, p[1].Startup))
		}
		changes = pairedChanges(pairs, *base.Profile, *other.Profile, base.SLO)
		if t.settles(changes) {
			break
		}
	}
	return changes, nil
}

// takeTurns measures one side first, and then the other.
func takeTurns(ctx context.Context, sides [2]*measure.Measurer, shared measure.Shared, first int) (p pair, err error) {
	for _, side := range []int{first, 1 - first} {
		p[side], err = sides[side].Turn(ctx, shared)
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

func (t Terms) settles(changes []Change) bool {
	c := result.Comparison{Figures: t.Judge(changes)}
	c.Conclude()
	return c.Outcome != result.Unsettled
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
	const leastError = 0.002 // assumed, since samples that happen to agree are not exact
	c := Change{Figure: f, Source: model.Measured}
	var bases, logRatios []float64
	for _, p := range pairs {
		a, b := read(p[0]), read(p[1])
		c.Base = max(c.Base, a)
		c.New = max(c.New, b)
		if a > 0 && b > 0 {
			bases = append(bases, a)
			logRatios = append(logRatios, math.Log(b/a))
		}
	}
	c.Pairs = len(logRatios)
	if c.Pairs < LeastPairs {
		if c.Base > 0 {
			c.New = 0 // too few to be a reading
		}
		return c
	}
	mean, spread := stat.MeanStdDev(logRatios, nil)
	c.Base = stat.GeometricMean(bases, nil)
	c.New = c.Base * math.Exp(mean)
	c.Error = max(leastError, stat.StdErr(spread, float64(c.Pairs)))
	c.Freedom = float64(c.Pairs - 1)
	return c
}
