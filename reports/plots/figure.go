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
)

// Figure is a stack of panels over one horizontal axis.
type Figure struct {
	Title  string
	xLabel string
	xMax   float64
	xTicks func(most int) plot.Ticker
	panels []*panel
}

// SVG draws the figure at a width, under its title if it is to stand alone.
func (f Figure) SVG(width vg.Length, titled bool) []byte {
	// Every panel gets room for the tallest heading, so that they are evenly spaced.
	var heading, title vg.Length
	grid := make([][]*plot.Plot, len(f.panels))
	for i, p := range f.panels {
		heading = max(heading, p.heading(nil, width))
		p.X.Min, p.X.Max, p.X.Tick.Marker = 0, f.xMax, f.xTicks(int(width/65)+1)
		grid[i] = []*plot.Plot{p.Plot}
	}
	f.panels[len(f.panels)-1].X.Label.Text = f.xLabel
	if titled {
		title = 2 * rowHeight
	}
	body := min(150, width/2.3)
	if len(f.panels) == 1 {
		body *= 1.4
	}
	const margin, gap = 4, 12
	canvas := vgsvg.New(width, title+vg.Length(len(f.panels))*(body+heading+gap))
	whole := draw.New(canvas)
	whole.FillPolygon(color.White, []vg.Point{whole.Min, {X: whole.Max.X}, whole.Max, {Y: whole.Max.Y}})
	if titled {
		whole.FillText(style(ink, fontSize+3), vg.Point{X: margin, Y: whole.Max.Y - rowHeight - margin}, printable(f.Title))
	}
	tiles := draw.Tiles{Rows: len(grid), Cols: 1, PadTop: title + heading + margin, PadY: heading + gap, PadLeft: margin, PadRight: 3 * margin, PadBottom: margin}
	for i, row := range plot.Align(grid, tiles, whole) {
		f.panels[i].Draw(row[0])
		above := whole
		above.Max.Y = row[0].Max.Y + f.panels[i].heading(nil, width)
		f.panels[i].heading(&above, width)
	}

	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out) // a buffer takes everything
	// Few viewers have the font that the text was measured in. These have its widths.
	return bytes.ReplaceAll(out.Bytes(), []byte("font-family:Liberation Sans;"), []byte("font-family:Liberation Sans,Arial,Helvetica,sans-serif;"))
}

// heading lays out a panel's title and key in rows from the top of c, drawing
// them unless c is nil, and returns their height. gonum's own legend would cover data.
func (p *panel) heading(c *draw.Canvas, width vg.Length) vg.Length {
	const margin, swatch, pad = 4, 14, 4
	var x, y vg.Length = margin, rowHeight
	place := func(label string, sty text.Style, thumb plot.Thumbnailer) {
		size := sty.Width(label)
		if thumb != nil {
			size += swatch + pad
		}
		if x > margin && x+size > width {
			x, y = margin, y+rowHeight
		}
		if c != nil {
			at := vg.Point{X: x, Y: c.Max.Y - y + pad}
			if thumb != nil {
				thumb.Thumbnail(&draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: at.Add(vg.Point{Y: 1}), Max: at.Add(vg.Point{X: swatch, Y: 9})}})
				at.X += swatch + pad
			}
			c.FillText(sty, at, label)
		}
		x += size + 3*pad
	}
	place(p.title, style(ink, fontSize+1), nil)
	for _, k := range p.keys {
		place(printable(k.label), style(muted, fontSize), k.thumb)
	}
	return y + pad
}

func style(c color.Color, size vg.Length) text.Style {
	return text.Style{Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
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
