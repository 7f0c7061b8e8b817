package compare

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

// LeastPairs is the fewest from which a change is judged.
const LeastPairs = 6

// Looks are the numbers of pairs after which the samples are judged. The second is
// reached only if the first leaves doubt.
func Looks(pairs int) []int {
	if pairs == 0 {
		return []int{LeastPairs, 10}
	}
	return []int{pairs}
}

// Turns measures two sides in the order AB BA AB, so that the machine's drift cancels.
// Where both have a whole profile, capacity and ceiling are among the changes.
func (t Terms) Turns(ctx context.Context, sides [2]*measure.Measurer, looks []int, say func(string, ...any)) (changes []Change, err error) {
	shared, err := measure.Share(ctx, sides[0], sides[1])
	if err != nil {
		return nil, err
	}
	say("latency and start-up are taken at %s", shared.Rate)
	var pairs [][2]measure.Turn
	for _, upTo := range looks {
		for n := len(pairs); n < upTo; n++ {
			var pair [2]measure.Turn
			for _, side := range []int{n % 2, 1 - n%2} {
				if pair[side], err = sides[side].Turn(ctx, shared); err != nil {
					return nil, err
				}
			}
			pairs = append(pairs, pair)
			say("pair %d: saturation %s and %s, start-up %s and %s", n+1, pair[0].Saturation, pair[1].Saturation, pair[0].Startup, pair[1].Startup)
		}
		changes = paired(pairs, *sides[0].Profile, *sides[1].Profile, sides[0].SLO)
		c := result.Comparison{Figures: t.Judge(changes)}
		if c.Conclude(); c.Outcome != result.Unsettled {
			break
		}
	}
	return changes, nil
}

func paired(pairs [][2]measure.Turn, base, other model.Profile, slo model.SLO) (all []Change) {
	change := func(f result.Figure, slack float64, read func(measure.Turn) float64) Change {
		var bases, ratios []float64
		c := Change{Figure: f, Source: model.Measured, Slack: slack}
		for _, pair := range pairs {
			a, b := read(pair[0]), read(pair[1])
			if c.Base, c.New = max(c.Base, a), max(c.New, b); a > 0 && b > 0 {
				bases, ratios = append(bases, a), append(ratios, math.Log(b/a))
			}
		}
		if c.Pairs = len(ratios); c.Pairs < LeastPairs {
			if c.Base > 0 {
				c.New = 0 // too few to be a reading
			}
			return c
		}
		mean, spread := stat.MeanStdDev(ratios, nil)
		c.Base = stat.GeometricMean(bases, nil)
		// Samples that happen to agree are not exact.
		c.New, c.Error, c.Freedom = c.Base*math.Exp(mean), max(0.002, stat.StdErr(spread, float64(c.Pairs))), float64(c.Pairs-1)
		return c
	}
	saturation := change(result.Saturation, 0, func(t measure.Turn) float64 { return float64(t.Saturation) })
	ceiling := change(result.Ceiling, 0, func(t measure.Turn) float64 { return float64(t.Ceiling) })
	ceiling.BaseAtLeast, ceiling.NewAtLeast = base.Reached() == nil, other.Reached() == nil
	all = append(all, change(result.Capacity, 0, func(t measure.Turn) float64 { return float64(t.Capacity) }), saturation,
		change(result.CPUPerRequest, cpuSlack/saturation.Base, func(t measure.Turn) float64 { return float64(t.CPUPerRequest) }),
		// A few seconds' tail is rough, and matters only as it nears the SLO.
		change(result.Latency, float64(slo.Latency)/4, func(t measure.Turn) float64 { return float64(t.Latency) }),
		change(result.Startup, startupSlack, func(t measure.Turn) float64 { return float64(t.Startup) }),
		ceiling)
	return slices.DeleteFunc(all, func(c Change) bool { return c.Base == 0 && c.New == 0 })
}
