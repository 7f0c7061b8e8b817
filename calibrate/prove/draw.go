package prove

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// These are standard deviations, as shares, of what differs between a measurement and a run some minutes later.
const (
	// drift is in a replica's speed. It is fitted to repeated trials of saturation on a shared virtual machine.
	drift = 0.06
	// misreading is in a signal's curve, which rests on a few seconds at each load. It is assumed.
	misreading = 0.06
	// leastStartSpread is assumed, since a few starts can agree by chance.
	leastStartSpread = 0.15
)

// drawn is one of the twins that a profile allows. Each unknown goes through its whole range, in an order of its own.
func drawn(s spec.Spec, p model.Profile, i int) *twin.Twin {
	if p.Capacity.Source != model.Measured {
		return twin.New(s, p, twin.Likely)
	}
	// Since seeds is prime, any stride meets every rank. These are assumed to leave the unknowns unrelated.
	const capacityStride, speedStride, startStride, readingStride = 1, 29, 12, 44
	deviations := func(stride int) float64 {
		rank := i * stride % seeds
		return distuv.UnitNormal.Quantile((float64(rank) + 0.5) / seeds)
	}
	c := *p.Capacity
	c.RPS = capacityAt(c, deviations(capacityStride))
	p.Capacity = &c
	return twin.New(s, p, twin.Likely).Varied(twin.Variation{
		Speed:   math.Exp(drift * deviations(speedStride)),
		Start:   math.Exp(startSpread(p.Warmup) * deviations(startStride)),
		Reading: math.Exp(misreading * deviations(readingStride)),
	})
}

// capacityAt is some standard deviations from the estimate, by the width of its 90% interval on that side.
func capacityAt(c model.Capacity, deviations float64) units.Rate {
	end := c.High
	if deviations < 0 {
		end = c.Low
	}
	ends := math.Abs(deviations) / distuv.UnitNormal.Quantile(0.95)
	return c.RPS * units.Rate(math.Pow(float64(end/c.RPS), ends))
}

// startSpread is worked out from the range of the starts.
func startSpread(w *model.Warmup) float64 {
	if w == nil || w.UsefulLow == 0 {
		return 0
	}
	const rangeOfThree = 1.7 // standard deviations, derived: the mean range of three normal draws
	return max(leastStartSpread, math.Log(float64(w.UsefulHigh/w.UsefulLow))/rangeOfThree)
}
