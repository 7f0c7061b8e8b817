package plots

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Blue, orange and green stay apart for colour-blind readers; red is kept for the SLO.
var (
	ink       = color.RGBA{0x1c, 0x24, 0x30, 0xff}
	muted     = color.RGBA{0x55, 0x60, 0x70, 0xff}
	grey      = color.RGBA{0x98, 0xa2, 0xb0, 0xff}
	pale      = color.RGBA{0xe2, 0xe6, 0xec, 0xff}
	blue      = color.RGBA{0x00, 0x66, 0xb0, 0xff}
	paleBlue  = color.RGBA{0xd6, 0xe8, 0xf7, 0xff}
	orange    = color.RGBA{0xe0, 0x86, 0x00, 0xff}
	amber     = color.RGBA{0xf6, 0xbd, 0x60, 0xff}
	green     = color.RGBA{0x00, 0x8a, 0x66, 0xff}
	red       = color.RGBA{0xc4, 0x2b, 0x2b, 0xff}
	paleRed   = color.NRGBA{0xe0, 0x40, 0x40, 0x28}
	paleGreen = color.NRGBA{0x00, 0x8a, 0x66, 0x30}
	paleAmber = color.RGBA{0xfd, 0xee, 0xd3, 0xff}
)

func solid(c color.Color) draw.LineStyle { return draw.LineStyle{Color: c, Width: 1.4} }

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
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color, axis.Tick.Color, axis.Tick.Length, axis.Padding = grey, grey, 3, 0
		axis.Tick.Label.Font, axis.Tick.Label.Color = style(muted, fontSize).Font, muted
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = style(muted, fontSize).Font, muted
	}
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: pale, Width: 0.5}})
	return p
}

// mark is something drawn in a panel that can also stand in its key.
type mark interface {
	plot.Plotter
	plot.Thumbnailer
}

// add gives a label one place in the key, however many marks have it.
func (p *panel) add(label string, m mark) {
	p.Add(m)
	if label != "" && !slices.ContainsFunc(p.keys, func(k key) bool { return k.label == label }) {
		p.keys = append(p.keys, key{label, m})
	}
}

func (p *panel) line(label string, points plotter.XYs, sty draw.LineStyle) {
	if len(points) > 0 {
		p.add(label, &plotter.Line{XYs: thinned(points), LineStyle: sty})
	}
}

// steps holds each value until the next point.
func (p *panel) steps(label string, points plotter.XYs, sty draw.LineStyle, fill color.Color) {
	if len(points) > 0 {
		p.add(label, &plotter.Line{XYs: thinned(points), LineStyle: sty, StepStyle: plotter.PostStep, FillColor: fill})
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
		p.add(label, &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: c, Radius: 2.8, Shape: shape}})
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

// level is a line across a panel, which the vertical axis makes room for.
type level struct {
	y float64
	draw.LineStyle
}

func (l level) Plot(c draw.Canvas, p *plot.Plot) {
	_, y := p.Transforms(&c)
	c.StrokeLine2(l.LineStyle, c.Min.X, y(l.y), c.Max.X, y(l.y))
}

func (l level) DataRange() (xMin, xMax, yMin, yMax float64) { return 0, 0, l.y, l.y }

func (l level) Thumbnail(c *draw.Canvas) {
	c.StrokeLine2(l.LineStyle, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
}

// upright is a line up a panel.
type upright struct {
	x float64
	draw.LineStyle
}

func (u upright) Plot(c draw.Canvas, p *plot.Plot) {
	x, _ := p.Transforms(&c)
	c.StrokeLine2(u.LineStyle, x(u.x), c.Min.Y, x(u.x), c.Max.Y)
}

func (u upright) Thumbnail(c *draw.Canvas) { level{LineStyle: u.LineStyle}.Thumbnail(c) }

// band shades a stretch of the horizontal axis.
type band struct {
	from, to float64
	color    color.Color
}

func (b band) Plot(c draw.Canvas, p *plot.Plot) {
	x, _ := p.Transforms(&c)
	c.Min.X, c.Max.X = x(b.from), max(x(b.to), x(b.from)+1)
	b.Thumbnail(&c)
}

func (b band) Thumbnail(c *draw.Canvas) {
	c.FillPolygon(b.color, []vg.Point{c.Min, {X: c.Max.X, Y: c.Min.Y}, c.Max, {X: c.Min.X, Y: c.Max.Y}})
}
