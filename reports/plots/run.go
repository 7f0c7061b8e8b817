package plots

import (
	"fmt"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/setpoint/setpoint/calibrate/result"
)

// Run is the rate, the replicas and the latency of one run, with its breaches shaded
// and any prediction drawn over it.
func Run(r *result.Result, run result.Run) (Figure, bool) {
	if len(run.Timeline) == 0 || run.Duration <= 0 {
		return Figure{}, false
	}
	var offered, served, needed, desired, ready, slow plotter.XYs
	counts := func(x float64, t result.Tick) {
		needed = append(needed, plotter.XY{X: x, Y: float64(t.Needed)})
		desired = append(desired, plotter.XY{X: x, Y: float64(t.Desired)})
		ready = append(ready, plotter.XY{X: x, Y: float64(t.Ready)})
	}
	for i, t := range run.Timeline {
		counts(float64(t.T), t)
		end := run.Duration
		if i+1 < len(run.Timeline) {
			end = run.Timeline[i+1].T
		}
		middle := float64(t.T+end) / 2
		offered = append(offered, plotter.XY{X: middle, Y: float64(t.Offered)})
		served = append(served, plotter.XY{X: middle, Y: float64(t.Served)})
		if t.Latency > 0 {
			slow = append(slow, plotter.XY{X: middle, Y: seconds(t.Latency)})
		}
	}
	counts(float64(run.Duration), run.Timeline[len(run.Timeline)-1])

	rate, replicas, latency := newPanel("Requests a second"), newPanel("Replicas"), newPanel(r.SLO.Rank()+" latency")
	replicas.steps("needed", needed, draw.LineStyle{}, pale)
	var twinServed, twinReady, twinSlow plotter.XYs
	if p := run.Prediction; p != nil {
		var fewest, most plotter.XYs
		for i, t := range p.Timeline {
			x := float64(t.T)
			fewest, most = append(fewest, plotter.XY{X: x, Y: float64(t.Fewest)}), append(most, plotter.XY{X: x, Y: float64(t.Most)})
			twinReady, twinServed = append(twinReady, plotter.XY{X: x, Y: float64(t.Ready)}), append(twinServed, plotter.XY{X: served[i].X, Y: float64(t.Served)})
			if t.Latency > 0 {
				twinSlow = append(twinSlow, plotter.XY{X: served[i].X, Y: seconds(t.Latency)})
			}
		}
		replicas.between("twin's range", fewest, most, float64(run.Duration), paleGreen)
		if p.Parted != nil {
			for _, panel := range []*panel{rate, replicas, latency} {
				panel.add("parted", upright{float64(*p.Parted), solid(ink)})
			}
		}
	}
	for _, b := range run.Breaches {
		shade := band{float64(b.Start), float64(b.End), paleRed}
		rate.add("", shade)
		replicas.add("", shade)
		latency.add("breach", shade)
	}
	rate.line("offered", offered, draw.LineStyle{Color: grey, Width: 2.6})
	rate.line("served", served, draw.LineStyle{Color: blue, Width: 1.1})
	replicas.steps("desired", desired, draw.LineStyle{Color: amber, Width: 4}, nil)
	replicas.steps("ready", ready, solid(blue), nil)
	sloLevel(latency, r.SLO)
	latency.line("", slow, solid(blue))
	rate.line("twin", twinServed, dashed(green))
	replicas.steps("twin", twinReady, dashed(green), nil)
	latency.line("twin", twinSlow, dashed(green))

	unit, marks := timeAxis(float64(run.Duration))
	if run.Rehearsal != nil {
		unit += " of the rehearsal"
	}
	return Figure{
		Title: fmt.Sprintf("%s: %s, %s settings, %s", r.Name, run.Load, run.Config, run.Mode), xLabel: unit, xMax: float64(run.Duration), xTicks: marks,
		panels: []*panel{rate.fromZero(numberTicks), replicas.fromZero(countTicks), latency.logLatency()},
	}, true
}
