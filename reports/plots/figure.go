// Package plots draws a result's figures as SVG, with gonum/plot.
package plots

import (
	"bytes"
	"image/color"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Widths at which a figure's text has its intended size.
const (
	Wide   vg.Length = 660
	Narrow vg.Length = 260
)

const (
	fontSize  vg.Length = 9.5
	rowHeight vg.Length = 14
	margin    vg.Length = 4
	panelGap  vg.Length = 12
	// tickWidth is the room for each label on the horizontal axis.
	tickWidth vg.Length = 65
	// A key shows each mark in a swatch, and keyPad is the space around that.
	swatchWidth vg.Length = 14
	keyPad      vg.Length = 4
)

// pastData ends a horizontal axis a little beyond its last point.
const pastData = 1.06

// Figure is a stack of panels over one horizontal axis.
type Figure struct {
	Title  string
	xLabel string
	xMax   float64
	xTicks axisTicks
	panels []*panel
	// low is set if it must fit on a first screen.
	low bool
}

// SVG is a file of the figure, on white and under its title.
func (f Figure) SVG() []byte { return f.draw(Wide, true) }

// Inline is an element of a page, whose background and theme it takes.
func (f Figure) Inline(width vg.Length) string {
	_, svg, _ := strings.Cut(string(f.draw(width, false)), "<svg")
	return "<svg" + themed.Replace(svg)
}

func (f Figure) draw(width vg.Length, alone bool) []byte {
	// Every panel gets room for the tallest heading, so that they are evenly spaced.
	var heading, title vg.Length
	for _, p := range f.panels {
		heading = max(heading, p.heading(nil, width))
	}
	if alone {
		title = 2 * rowHeight
	}
	body := min(150, width/2.3)
	if len(f.panels) == 1 {
		body *= 1.4
	}
	if f.low {
		body = min(body, 115)
	}
	canvas := vgsvg.New(width, title+vg.Length(len(f.panels))*(body+heading+panelGap))
	whole := draw.New(canvas)
	if alone {
		whole.FillPolygon(color.White, []vg.Point{whole.Min, {X: whole.Max.X}, whole.Max, {Y: whole.Max.Y}})
		at := vg.Point{X: margin, Y: whole.Max.Y - rowHeight - margin}
		whole.FillText(style(ink, fontSize+3), at, printable(f.Title))
	}
	tiles := draw.Tiles{
		Rows:      len(f.panels),
		Cols:      1,
		PadTop:    title + heading + margin,
		PadY:      heading + panelGap,
		PadLeft:   margin,
		PadRight:  3 * margin,
		PadBottom: margin,
	}
	for i, row := range plot.Align(f.column(width), tiles, whole) {
		p := f.panels[i]
		p.Draw(row[0])
		above := whole
		above.Max.Y = row[0].Max.Y + p.heading(nil, width)
		p.heading(&above, width)
	}
	return encode(canvas)
}

// column gives every panel the figure's horizontal axis, and puts each in a row of its own.
func (f Figure) column(width vg.Length) (rows [][]*plot.Plot) {
	for _, p := range f.panels {
		p.X.Min, p.X.Max = 0, f.xMax
		p.X.Tick.Marker = f.xTicks(int(width/tickWidth) + 1)
		rows = append(rows, []*plot.Plot{p.Plot})
	}
	f.panels[len(f.panels)-1].X.Label.Text = f.xLabel
	return rows
}

func encode(canvas *vgsvg.Canvas) []byte {
	// Few viewers have the font that the text was measured in. The others here have its widths.
	const (
		measured  = "font-family:Liberation Sans;"
		fallbacks = "font-family:Liberation Sans,Arial,Helvetica,sans-serif;"
	)
	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out) // a buffer takes everything
	return bytes.ReplaceAll(out.Bytes(), []byte(measured), []byte(fallbacks))
}

// heading lays out a panel's title and key in rows from the top of c, drawing
// them unless c is nil, and returns their height. gonum's own legend would cover data.
func (p *panel) heading(c *draw.Canvas, width vg.Length) vg.Length {
	x, y := margin, rowHeight
	place := func(k key, sty text.Style) {
		size := sty.Width(k.label)
		if k.thumb != nil {
			size += swatchWidth + keyPad
		}
		if x > margin && x+size > width {
			x = margin
			y += rowHeight
		}
		if c != nil {
			k.draw(c, sty, vg.Point{X: x, Y: c.Max.Y - y + keyPad})
		}
		x += size + 3*keyPad
	}
	place(key{label: p.title}, style(ink, fontSize+1))
	for _, k := range p.keys {
		k.label = printable(k.label)
		place(k, style(muted, fontSize))
	}
	return y + keyPad
}

// draw puts the label after its swatch, if it has one.
func (k key) draw(c *draw.Canvas, sty text.Style, at vg.Point) {
	if k.thumb != nil {
		swatch := vg.Rectangle{Min: at.Add(vg.Point{Y: 1}), Max: at.Add(vg.Point{X: swatchWidth, Y: 9})}
		k.thumb.Thumbnail(&draw.Canvas{Canvas: c.Canvas, Rectangle: swatch})
		at.X += swatchWidth + keyPad
	}
	c.FillText(sty, at, k.label)
}

func style(c color.Color, size vg.Length) text.Style {
	return text.Style{
		Color:   c,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

// printable drops what would make the XML invalid. The canvas escapes the rest.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s)
}
