package plots

import (
	"fmt"
	"image/color"
	"strings"
)

// shade is a colour on white, and what stands for it on a dark page.
type shade struct {
	color.NRGBA
	dark uint32
}

func hex(light uint32, opacity uint8, dark uint32) shade {
	return shade{NRGBA: color.NRGBA{R: uint8(light >> 16), G: uint8(light >> 8), B: uint8(light), A: opacity}, dark: dark}
}

const opaque = 0xff

// Blue, orange and green stay apart for colour-blind readers; red is kept for the SLO.
var (
	ink         = hex(0x1c2430, opaque, 0xe6eaf0)
	muted       = hex(0x556070, opaque, 0xa9b3c1)
	grey        = hex(0x98a2b0, opaque, 0x707b8a)
	pale        = hex(0xe2e6ec, opaque, 0x2c3441)
	blue        = hex(0x0066b0, opaque, 0x6cb6ff)
	paleBlue    = hex(0xd6e8f7, opaque, 0x203a55)
	orange      = hex(0xe08600, opaque, 0xf0a030)
	amber       = hex(0xf6bd60, opaque, 0x9a6a1c)
	green       = hex(0x008a66, opaque, 0x45c9a0)
	red         = hex(0xc42b2b, opaque, 0xff7b72)
	paleAmber   = hex(0xfdeed3, opaque, 0x40331a)
	paleRed     = hex(0xe04040, 0x38, 0xff7b72)
	paleGreen   = hex(0x008a66, 0x30, 0x45c9a0)
	missedToday = hex(0xe08600, 0x60, 0xf0a030)
)

// themed lets the page choose each colour of a drawing.
var themed = func() *strings.Replacer {
	var pairs []string
	for _, s := range []shade{ink, muted, grey, pale, blue, paleBlue, orange, amber, green, red, paleAmber, paleRed} {
		light := fmt.Sprintf("#%02X%02X%02X", s.R, s.G, s.B)
		for _, property := range []string{"fill:", "stroke:"} {
			pairs = append(pairs, property+light, fmt.Sprintf("%slight-dark(%s,#%06X)", property, light, s.dark))
		}
	}
	return strings.NewReplacer(pairs...)
}()
