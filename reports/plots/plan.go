package plots

import (
	"image/color"

	"gonum.org/v1/plot/plotter"

	"github.com/setpoint/setpoint/calibrate/result"
)

// Plan is the peak against the limits, over the fleet that serves it.
func Plan(r *result.Result) (Figure, bool) {
	if r.Plan == nil {
		return Figure{}, false
	}
	plan := calendar{r.Plan}
	return Figure{
		Title:  r.Name + ": capacity plan",
		xLabel: "months from " + plan.Months[0].Date.Format("January 2006"),
		xMax:   plan.end(),
		xTicks: countTicks,
		panels: []*panel{plan.demand(r.SLO.Unit()), plan.fleet()},
		low:    true,
	}, true
}

// calendar is a plan to be drawn.
type calendar struct{ *result.Plan }

func (plan calendar) end() float64 { return float64(len(plan.Months) - 1) }

// curve has a point for each month.
func (plan calendar) curve(value func(result.Month) float64) (points plotter.XYs) {
	for _, m := range plan.Months {
		points = append(points, plotter.XY{X: float64(m.Month), Y: value(m)})
	}
	return points
}

func (plan calendar) shadeUnserved(p *panel, label string) {
	for _, m := range plan.Months {
		if m.Outlook == result.Unserved {
			middle := float64(m.Month)
			p.band(label, max(0, middle-0.5), min(plan.end(), middle+0.5), paleRed)
		}
	}
}

// highestShown keeps a far limit or a wide interval from flattening the rest.
func (plan calendar) highestShown() float64 {
	var peak float64
	for _, m := range plan.Months {
		peak = max(peak, float64(m.Peak))
	}
	return 3 * peak
}

func (plan calendar) demand(unit string) *panel {
	p := newPanel("Peak, " + unit + "s a second")
	plan.shadeUnserved(p, "cannot be served")
	top := plan.highestShown()
	if plan.Growth.Low < plan.Growth.High {
		low := plan.curve(func(m result.Month) float64 { return float64(m.PeakLow) })
		high := plan.curve(func(m result.Month) float64 { return min(float64(m.PeakHigh), top) })
		p.line("90% interval", low, dashed(grey))
		p.line("", high, dashed(grey))
	}
	peak := plan.curve(func(m result.Month) float64 { return float64(m.Peak) })
	surge := plan.curve(func(m result.Month) float64 { return float64(m.Peak) * float64(1+plan.Surge) })
	p.line("peak", peak, stroke(blue, 2))
	p.line("with a sudden rise", surge, dashed(blue))
	colors := []color.Color{red, orange, ink}
	for i, l := range plan.Limits {
		if float64(l.Allows) < top {
			p.level(l.Name(), float64(l.Allows), solid(colors[i%len(colors)]))
		}
	}
	return p.fromZero(numberTicks)
}

func (plan calendar) fleet() *panel {
	most := plan.curve(func(m result.Month) float64 { return float64(m.Max) })
	fixed := plan.curve(func(m result.Month) float64 { return float64(m.Fixed) })
	mean := plan.curve(func(m result.Month) float64 { return m.ReplicaHours / result.HoursInAMonth })
	least := plan.curve(func(m result.Month) float64 { return float64(m.Min) })

	p := newPanel("Replicas")
	plan.shadeUnserved(p, "")
	p.line("max", most, stroke(amber, 4))
	p.line("fixed fleet", fixed, dashed(ink))
	p.line("autoscaled, on average", mean, stroke(blue, 2))
	p.line("min", least, solid(grey))
	return p.fromZero(countTicks)
}
