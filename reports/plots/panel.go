package plots

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func stroke(c color.Color, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: c, Width: width}
}

func solid(c color.Color) draw.LineStyle { return stroke(c, 1.4) }

func dashed(c color.Color) draw.LineStyle {
	return draw.LineStyle{Color: c, Width: 1.1, Dashes: []vg.Length{4, 2.5}}
}

// panel is one plot, with its title and key above it.
type panel struct {
	*plot.Plot
	title string
	keys  []key
}

type key struct {
	label string
	thumb plot.Thumbnailer
}

func newPanel(title string) *panel {
	p := &panel{Plot: plot.New(), title: title}
	p.BackgroundColor = nil
	labels := style(muted, fontSize)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color = grey
		axis.Padding = 0
		axis.Tick.Color = grey
		axis.Tick.Length = 3
		axis.Tick.Label.Font = labels.Font
		axis.Tick.Label.Color = labels.Color
		axis.Label.TextStyle.Font = labels.Font
		axis.Label.TextStyle.Color = labels.Color
	}
	p.Add(&plotter.Grid{Horizontal: stroke(pale, 0.5)})
	return p
}

// add gives a label one place in the key, however many marks have it.
func (p *panel) add(label string, m mark) {
	p.Add(m)
	if label != "" && !slices.ContainsFunc(p.keys, func(k key) bool { return k.label == label }) {
		p.keys = append(p.keys, key{label: label, thumb: m})
	}
}

// unlabelled draws marks and leaves them out of the key, where another panel's key has them.
func (p *panel) unlabelled(drawOn func(*panel)) {
	keys := p.keys
	drawOn(p)
	p.keys = keys
}

func (p *panel) level(label string, y float64, sty draw.LineStyle) {
	p.add(label, level{y: y, LineStyle: sty})
}

func (p *panel) upright(label string, x float64, sty draw.LineStyle) {
	p.add(label, upright{x: x, LineStyle: sty})
}

func (p *panel) band(label string, from, to float64, fill color.Color) {
	p.add(label, band{from: from, to: to, color: fill})
}

func (p *panel) line(label string, points plotter.XYs, sty draw.LineStyle) {
	if len(points) > 0 {
		p.add(label, &plotter.Line{XYs: thinned(points), LineStyle: sty})
	}
}

// steps holds each value until the next point.
func (p *panel) steps(label string, points plotter.XYs, sty draw.LineStyle, fill color.Color) {
	if len(points) > 0 {
		line := plotter.Line{XYs: thinned(points), LineStyle: sty, StepStyle: plotter.PostStep, FillColor: fill}
		p.add(label, &line)
	}
}

// between shades from one line of steps up to another, as far as an end.
func (p *panel) between(label string, low, high plotter.XYs, end float64, fill color.Color) {
	outline := func(steps plotter.XYs) (corners plotter.XYs) {
		for i, at := range steps {
			if i == 0 || at.Y != steps[i-1].Y {
				corners = append(corners, plotter.XY{X: at.X, Y: steps[max(0, i-1)].Y}, at)
			}
		}
		return append(corners, plotter.XY{X: end, Y: steps[len(steps)-1].Y})
	}
	back := outline(high)
	slices.Reverse(back)
	p.add(label, &plotter.Polygon{XYs: []plotter.XYs{append(outline(low), back...)}, Color: fill})
}

func (p *panel) dots(label string, points plotter.XYs, c color.Color, shape draw.GlyphDrawer) {
	if len(points) > 0 {
		glyph := draw.GlyphStyle{Color: c, Radius: 2.8, Shape: shape}
		p.add(label, &plotter.Scatter{XYs: points, GlyphStyle: glyph})
	}
}

// thinned keeps the lowest and the highest point of each stretch of a long line.
func thinned(points plotter.XYs) (kept plotter.XYs) {
	const stretches = 400
	if len(points) <= 2*stretches {
		return points
	}
	for stretch := range slices.Chunk(points, len(points)/stretches+1) {
		var low, high int
		for i, p := range stretch {
			if p.Y < stretch[low].Y {
				low = i
			}
			if p.Y > stretch[high].Y {
				high = i
			}
		}
		kept = append(kept, stretch[min(low, high)], stretch[max(low, high)])
	}
	return append(kept, points[len(points)-1])
}
