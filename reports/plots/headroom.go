package plots

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/setpoint/setpoint/calibrate/result"
)

// KindName is an alternative's in a table or a key.
func KindName(k result.Kind) string {
	return map[result.Kind]string{
		result.Winner: "Recommended", result.Own: "Yours", result.Rule: "Arithmetic", result.Defaults: "Defaults", result.Fixed: "Fixed at peak", result.Ideal: "Ideal",
	}[k]
}

// Headroom is cost against the largest spike held. It leaves out what does not hold the everyday loads.
func Headroom(r *result.Result) (Figure, bool) {
	rec := r.Recommendation
	if rec == nil || len(rec.Frontier) == 0 {
		return Figure{}, false
	}
	p, top := newPanel("Replica-hours"), 10.0
	at := func(a result.Alternative) plotter.XY {
		top = max(top, 100*(a.Spike-1))
		return plotter.XY{X: 100 * (a.Spike - 1), Y: a.ReplicaHours}
	}
	var targets plotter.XYs
	for _, a := range rec.Frontier {
		targets = append(targets, at(a))
	}
	p.line("", targets, solid(paleBlue))
	p.dots("other targets", targets, blue, draw.CircleGlyph{})
	marks := map[result.Kind]struct {
		color color.Color
		shape draw.GlyphDrawer
	}{
		result.Winner: {green, draw.BoxGlyph{}}, result.Own: {orange, draw.PyramidGlyph{}}, result.Rule: {ink, draw.RingGlyph{}},
		result.Defaults: {red, draw.CrossGlyph{}}, result.Fixed: {muted, draw.SquareGlyph{}},
	}
	for _, a := range rec.Alternatives {
		if mark := marks[a.Kind]; a.Kind == result.Ideal {
			p.add(KindName(a.Kind), level{a.ReplicaHours, dashed(grey)})
		} else if a.Spike > 0 && mark.shape != nil {
			p.add(KindName(a.Kind), &plotter.Scatter{XYs: plotter.XYs{at(a)}, GlyphStyle: draw.GlyphStyle{Color: mark.color, Radius: 4.5, Shape: mark.shape}})
		}
	}
	percent := func(most int) plot.Ticker {
		return ticks(func(top float64) float64 { return round(top / float64(most)) }, func(v float64) string { return fmt.Sprintf("+%.0f%%", v) })
	}
	return Figure{Title: r.Name + ": cost against headroom, simulated", xLabel: "largest spike held at any hour", xMax: 1.06 * top, xTicks: percent, panels: []*panel{p.fromZero(numberTicks)}}, true
}
