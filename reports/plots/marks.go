package plots

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// mark is something drawn in a panel that can also stand in its key.
type mark interface {
	plot.Plotter
	plot.Thumbnailer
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
	left, right := x(b.from), x(b.to) // x reads c, so both come before c is narrowed
	c.Min.X = left
	c.Max.X = max(right, left+1) // however short it is, it can be seen
	b.Thumbnail(&c)
}

func (b band) Thumbnail(c *draw.Canvas) {
	c.FillPolygon(b.color, []vg.Point{c.Min, {X: c.Max.X, Y: c.Min.Y}, c.Max, {X: c.Min.X, Y: c.Max.Y}})
}
