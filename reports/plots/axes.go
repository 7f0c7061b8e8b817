package plots

import (
	"math"

	"gonum.org/v1/plot"

	"github.com/setpoint/setpoint/internal/units"
)

// ticks marks multiples of a step from zero.
func ticks(step func(top float64) float64, label func(float64) string) plot.Ticker {
	return plot.TickerFunc(func(_, top float64) (all []plot.Tick) {
		size := step(top)
		for i := 0.0; i*size <= top*(1+1e-9); i++ {
			all = append(all, plot.Tick{Value: i * size, Label: label(i * size)})
		}
		return all
	})
}

// round is the first of 1, 2, 5, 10 and so on that is at least v.
func round(v float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(v)))
	for _, n := range []float64{1, 2, 5} {
		if n*decade >= v {
			return n * decade
		}
	}
	return 10 * decade
}

func numberTicks(most int) plot.Ticker {
	return ticks(func(top float64) float64 { return round(top / float64(most)) }, units.Number)
}

func countTicks(most int) plot.Ticker {
	return ticks(func(top float64) float64 { return max(1, round(top/float64(most))) }, units.Number)
}

// timeAxis picks the unit in which a span of seconds reads best.
func timeAxis(span float64) (name string, marks func(most int) plot.Ticker) {
	name, unit := "seconds", 1.0
	switch {
	case span > 3*86400:
		name, unit = "days", 86400
	case span > 4*3600:
		name, unit = "hours", 3600
	case span > 300:
		name, unit = "minutes", 60
	}
	return name, func(most int) plot.Ticker {
		return ticks(func(top float64) float64 { return unit * round(top/unit/float64(most)) },
			func(v float64) string { return units.Number(v / unit) })
	}
}

// fromZero ends a panel with a vertical axis from zero to a little over its data.
func (p *panel) fromZero(marks func(most int) plot.Ticker) *panel {
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0, max(1.08*p.Y.Max, 1e-3), marks(6)
	return p
}

// shortest is the floor of a latency axis, which has no place for zero.
const shortest = 1e-4

func seconds(s units.Seconds) float64 { return max(float64(s), shortest) }

// logLatency ends a panel with a logarithmic axis of seconds.
func (p *panel) logLatency() *panel {
	p.Y.Min, p.Y.Max = math.Pow(10, math.Floor(math.Log10(0.9*p.Y.Min))), 1.8*p.Y.Max
	p.Y.Scale = plot.LogScale{}
	p.Y.Tick.Marker = plot.TickerFunc(func(bottom, top float64) (all []plot.Tick) {
		for exponent := math.Round(math.Log10(bottom)); math.Pow(10, exponent) <= top; exponent++ {
			v := max(bottom, math.Pow(10, exponent))
			all = append(all, plot.Tick{Value: v, Label: units.Seconds(v).String()})
		}
		return all
	})
	return p
}
