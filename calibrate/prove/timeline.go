package prove

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
)

// at gives one quantity of every run at a moment, in order.
func at[T cmp.Ordered](runs []result.Run, t units.Seconds, read func(result.Tick) T) []T {
	return sorted(runs, func(r result.Run) T {
		next := sort.Search(len(r.Timeline), func(i int) bool { return r.Timeline[i].T > t })
		return read(r.Timeline[max(0, next-1)])
	})
}

func (f Forecast) timeline(live result.Run) (all []result.Predicted) {
	for _, tick := range live.Timeline {
		ready := at(f.runs, tick.T, func(t result.Tick) int { return t.Ready })
		all = append(all, result.Predicted{
			T:       tick.T,
			Ready:   median(ready),
			Fewest:  ready[0],
			Most:    ready[len(ready)-1],
			Served:  median(at(f.runs, tick.T, func(t result.Tick) units.Rate { return t.Served })),
			Latency: median(at(f.runs, tick.T, func(t result.Tick) units.Seconds { return t.Latency })),
		})
	}
	return all
}

// parted is when the running gap in what makes a figure first became clear.
func (f Forecast) parted(live result.Run, figure result.Figure) *units.Seconds {
	const clearAt = 5 // it is assumed to be clear at a fifth of its widest
	read := desiredReplicas
	if figure == result.BadShare || figure == result.LongestBreach {
		read = badRate
	}
	var gaps []float64
	var gap float64
	for _, tick := range live.Timeline {
		gap += read(tick) - median(at(f.runs, tick.T, read))
		gaps = append(gaps, math.Abs(gap))
	}
	widest := slices.Max(gaps)
	first := slices.IndexFunc(gaps, func(gap float64) bool { return gap >= widest/clearAt })
	return &live.Timeline[first].T
}

func desiredReplicas(t result.Tick) float64 { return float64(t.Desired) }

func badRate(t result.Tick) float64 {
	if t.Bad == nil {
		return 0
	}
	return float64(t.Offered) * float64(*t.Bad)
}
