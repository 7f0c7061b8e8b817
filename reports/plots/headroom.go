package plots

import (
	"cmp"
	"image/color"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/setpoint/setpoint/calibrate/result"
)

// kinds has how each kind of alternative is shown. The ideal fleet is a line, and has no shape.
var kinds = map[result.Kind]struct {
	name  string
	color color.Color
	shape draw.GlyphDrawer
}{
	result.Winner:   {name: "Recommended", color: green, shape: draw.BoxGlyph{}},
	result.Own:      {name: "Today", color: orange, shape: draw.PyramidGlyph{}},
	result.Rule:     {name: "Arithmetic only", color: ink, shape: draw.RingGlyph{}},
	result.Defaults: {name: "Platform default", color: red, shape: draw.CrossGlyph{}},
	result.Fixed:    {name: "Fixed fleet", color: muted, shape: draw.SquareGlyph{}},
	result.Ideal:    {name: "Perfect scaling", color: grey},
}

// KindName is an alternative's in a table or a key.
func KindName(rec *result.Recommendation, k result.Kind) string {
	if k == result.Winner && rec != nil && !rec.Feasible {
		return "Least bad"
	}
	return kinds[k].name
}

// CostName heads the cost of the alternatives. An older result does not say how long its loads are.
func CostName(rec *result.Recommendation) string {
	if rec.Hours == 0 {
		return "Replica-hours"
	}
	return "Avg replicas"
}

// Headroom is cost against the largest spike held. It leaves out what does not hold the everyday loads.
func Headroom(r *result.Result) (Figure, bool) {
	rec := r.Recommendation
	if rec == nil || len(rec.Frontier) == 0 {
		return Figure{}, false
	}
	p := newPanel(CostName(rec))
	widest := 10.0 // the axis shows at least this rise, in percent
	var targets plotter.XYs
	for _, a := range rec.Frontier {
		at := headroomPoint(rec, a)
		targets = append(targets, at)
		widest = max(widest, at.X)
	}
	p.line("", targets, solid(paleBlue))
	p.dots("other targets", targets, blue, draw.CircleGlyph{})
	for _, a := range rec.Alternatives {
		kind := kinds[a.Kind]
		switch {
		case a.Kind == result.Ideal:
			p.level(kind.name, headroomPoint(rec, a).Y, dashed(kind.color))
		case a.Spike > 0 && kind.shape != nil:
			at := headroomPoint(rec, a)
			glyph := draw.GlyphStyle{Color: kind.color, Radius: 4.5, Shape: kind.shape}
			p.add(kind.name, &plotter.Scatter{XYs: plotter.XYs{at}, GlyphStyle: glyph})
			widest = max(widest, at.X)
		}
	}
	return Figure{
		Title:  r.Name + ": cost against safety, simulated",
		xLabel: "largest sudden rise held, at any hour",
		xMax:   pastData * widest,
		xTicks: riseTicks,
		panels: []*panel{p.fromZero(numberTicks)},
	}, true
}

func headroomPoint(rec *result.Recommendation, a result.Alternative) plotter.XY {
	return plotter.XY{X: 100 * (a.Spike - 1), Y: a.ReplicaHours / cmp.Or(rec.Hours, 1)}
}
