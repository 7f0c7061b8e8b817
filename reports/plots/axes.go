package plots

import (
	"fmt"
	"math"

	"gonum.org/v1/plot"

	"github.com/setpoint/setpoint/internal/units"
)

// axisTicks makes the ticks of an axis that has room for so many.
type axisTicks func(most int) plot.Ticker

// ticks marks multiples of a step from zero.
func ticks(step func(top float64) float64, label func(float64) string) plot.Ticker {
	const rounding = 1e-9 // keeps a tick that is at the very top
	return plot.TickerFunc(func(_, top float64) (all []plot.Tick) {
		size := step(top)
		for i := 0.0; i*size <= top*(1+rounding); i++ {
			all = append(all, plot.Tick{Value: i * size, Label: label(i * size)})
		}
		return all
	})
}

// powerOfTenBelow is the largest that is at most v.
func powerOfTenBelow(v float64) float64 { return math.Pow(10, math.Floor(math.Log10(v))) }

// roundStep is the first of 1, 2, 5, 10 and so on that reaches the top in so many steps.
func roundStep(top float64, most int) float64 {
	least := top / float64(most)
	decade := powerOfTenBelow(least)
	for _, n := range []float64{1, 2, 5} {
		if n*decade >= least {
			return n * decade
		}
	}
	return 10 * decade
}

func numberTicks(most int) plot.Ticker {
	return ticks(func(top float64) float64 { return roundStep(top, most) }, units.Number)
}

func countTicks(most int) plot.Ticker {
	return ticks(func(top float64) float64 { return max(1, roundStep(top, most)) }, units.Number)
}

// riseTicks marks rises in percent.
func riseTicks(most int) plot.Ticker {
	label := func(v float64) string { return fmt.Sprintf("+%.0f%%", v) }
	return ticks(func(top float64) float64 { return roundStep(top, most) }, label)
}

// timeAxis picks the unit in which a span of seconds reads best.
func timeAxis(span float64) (name string, marks axisTicks) {
	const (
		minute = 60
		hour   = 60 * minute
		day    = 24 * hour
	)
	switch {
	case span > 3*day:
		return "days", timeTicks(day)
	case span > 4*hour:
		return "hours", timeTicks(hour)
	case span > 5*minute:
		return "minutes", timeTicks(minute)
	}
	return "seconds", timeTicks(1)
}

// timeTicks marks an axis of seconds in a unit of so many of them.
func timeTicks(unit float64) axisTicks {
	return func(most int) plot.Ticker {
		step := func(top float64) float64 { return unit * roundStep(top/unit, most) }
		label := func(v float64) string { return units.Number(v / unit) }
		return ticks(step, label)
	}
}

// fromZero ends a panel with a vertical axis from zero to a little over its data.
func (p *panel) fromZero(marks axisTicks) *panel {
	const leastTop = 1e-3 // gives an axis to data that are all zero
	p.Y.Min = 0
	p.Y.Max = max(1.08*p.Y.Max, leastTop)
	p.Y.Tick.Marker = marks(6)
	return p
}

// shortest is the floor of a latency axis, which has no place for zero.
const shortest = 1e-4

func seconds(s units.Seconds) float64 { return max(float64(s), shortest) }

// logLatency ends a panel with a logarithmic axis of seconds.
func (p *panel) logLatency() *panel {
	p.Y.Min = powerOfTenBelow(0.9 * p.Y.Min)
	p.Y.Max *= 1.8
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
