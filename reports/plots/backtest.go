package plots

import (
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/lists"
	"github.com/setpoint/setpoint/internal/units"
)

// Backtest is the real fleet and the twin's, under the rate that both had.
func Backtest(r *result.Result) (Figure, bool) {
	b := r.Backtest
	if b == nil {
		return Figure{}, false
	}
	end := float64(r.History.Length)
	rates, fleets := newPanel("Requests a second"), newPanel("Replicas")
	if len(b.Fitted) > 0 {
		fleets.band("learnt from, and not judged", 0, float64(b.Timeline[0].T), pale)
	}
	for _, p := range b.Partings {
		fleets.band("far apart", float64(p.Start), float64(p.End), paleRed)
	}
	rows := slices.Concat(b.Fitted, b.Timeline)
	step := (r.History.Length - r.History.Gaps) / units.Seconds(len(rows))
	for _, part := range unbroken(rows, step) {
		line := func(value func(result.Counts) float64) (points plotter.XYs) {
			for _, c := range part {
				points = append(points, plotter.XY{X: float64(c.T), Y: value(c)})
			}
			return append(points, plotter.XY{X: min(end, points[len(part)-1].X+float64(step)), Y: points[len(part)-1].Y})
		}
		low := line(func(c result.Counts) float64 { return float64(c.Low) })
		high := line(func(c result.Counts) float64 { return float64(c.High) })
		rates.line("", line(func(c result.Counts) float64 { return float64(c.Rate) }), solid(muted))
		fleets.between("90% interval", thinned(low), thinned(high), low[len(low)-1].X, paleBlue)
		fleets.steps("real", line(func(c result.Counts) float64 { return float64(c.Real) }), stroke(orange, 2), nil)
		fleets.steps("simulated", line(func(c result.Counts) float64 { return float64(c.Twin) }), stroke(blue, 1), nil)
	}
	unit, marks := timeAxis(end)
	if start := r.History.Start; !start.IsZero() {
		unit += " from " + start.UTC().Format("2 Jan 2006, 15:04 UTC")
	}
	return Figure{
		Title:  r.Name + ": the simulation beside the real autoscaler",
		xLabel: unit,
		xMax:   end,
		xTicks: marks,
		panels: []*panel{fleets.fromZero(countTicks), rates.fromZero(numberTicks)},
	}, true
}

// unbroken cuts rows at each gap that is wide enough to see.
func unbroken(rows []result.Counts, step units.Seconds) [][]result.Counts {
	const leastSteps, ofWhole = 3, 300
	wide := max(leastSteps*step, rows[len(rows)-1].T/ofWhole)
	return lists.Runs(rows, func(a, b result.Counts) bool { return b.T-a.T <= wide })
}
