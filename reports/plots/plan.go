package plots

import (
	"image/color"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/setpoint/setpoint/calibrate/result"
)

// Plan is the peak against the limits, over the fleet that serves it.
func Plan(r *result.Result) (Figure, bool) {
	p := r.Plan
	if p == nil {
		return Figure{}, false
	}
	each := func(value func(result.Month) float64) (points plotter.XYs) {
		for _, m := range p.Months {
			points = append(points, plotter.XY{X: float64(m.Month), Y: value(m)})
		}
		return points
	}
	last := float64(len(p.Months) - 1)
	demand, fleet := newPanel("Peak, "+r.SLO.Unit()+"s a second"), newPanel("Replicas")
	var top float64
	for _, m := range p.Months {
		if top = max(top, float64(m.Peak)); m.Outlook == result.Unserved {
			shade := band{max(0, float64(m.Month)-0.5), min(last, float64(m.Month)+0.5), paleRed}
			demand.add("cannot be served", shade)
			fleet.add("", shade)
		}
	}
	if p.Growth.Low < p.Growth.High {
		demand.line("90% interval", each(func(m result.Month) float64 { return float64(m.PeakLow) }), dashed(grey))
		demand.line("", each(func(m result.Month) float64 { return min(float64(m.PeakHigh), 3*top) }), dashed(grey))
	}
	demand.line("peak", each(func(m result.Month) float64 { return float64(m.Peak) }), draw.LineStyle{Color: blue, Width: 2})
	demand.line("with a surge", each(func(m result.Month) float64 { return float64(m.Peak) * float64(1+p.Surge) }), dashed(blue))
	for i, l := range p.Limits {
		if float64(l.Allows) < 3*top { // a far one would flatten the rest
			demand.add(l.Name(), level{float64(l.Allows), solid([]color.Color{red, orange, ink}[i%3])})
		}
	}
	fleet.line("max", each(func(m result.Month) float64 { return float64(m.Max) }), draw.LineStyle{Color: amber, Width: 4})
	fleet.line("fixed fleet", each(func(m result.Month) float64 { return float64(m.Fixed) }), dashed(ink))
	fleet.line("autoscaled, on average", each(func(m result.Month) float64 { return m.ReplicaHours / result.HoursInAMonth }), draw.LineStyle{Color: blue, Width: 2})
	fleet.line("min", each(func(m result.Month) float64 { return float64(m.Min) }), solid(grey))
	return Figure{
		Title: r.Name + ": capacity plan", xLabel: "months from " + p.Months[0].Date.Format("January 2006"), xMax: last, xTicks: countTicks,
		panels: []*panel{demand.fromZero(numberTicks), fleet.fromZero(countTicks)},
	}, true
}
