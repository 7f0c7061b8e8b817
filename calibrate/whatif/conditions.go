package whatif

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// The spike that is added to a load with none, each part of which is at most a quarter of what holds it. Assumed.
const (
	spikeHold = 10 * time.Minute
	spikeRise = 10 * time.Second
)

// withStartup is a profile with replicas that take another time to be useful.
func withStartup(p model.Profile, useful units.Seconds) model.Profile {
	w := model.Warmup{Ready: useful, Useful: useful, UsefulLow: useful, UsefulHigh: useful}
	if own := p.Warmup; own != nil && own.Useful > 0 {
		if useful == startupOf(p) {
			return p
		}
		w.Ready = useful * own.Ready / own.Useful
		w.Idle = useful * own.Idle / own.Useful
		w.Rate = own.Rate
	}
	p.Warmup = &w
	return p
}

func startupOf(p model.Profile) units.Seconds {
	if p.Warmup == nil {
		return 0
	}
	return units.Seconds(units.Ceil(float64(p.Warmup.Useful)))
}

// spiked multiplies the peak of a step or a spike. Any other load gets a spike at its peak.
func spiked(shape loadgen.Shape, factor float64) loadgen.Shape {
	if factor == 1 {
		return shape
	}
	if _, sharp := shape.Rise(); sharp {
		return withHigherPeak(shape.(loadgen.Ramps), units.Rate(factor))
	}
	hold := min(spikeHold, shape.Duration()/4)
	rise := min(spikeRise, hold/4)
	at := min(max(loadgen.PeakTime(shape), hold), shape.Duration()-2*hold)
	return loadgen.Spiked{Shape: shape, By: loadgen.Spike(1, units.Rate(factor), at, rise, hold, shape.Duration())}
}

// withHigherPeak multiplies every batch, and every rate above the first.
func withHigherPeak(ramps loadgen.Ramps, factor units.Rate) loadgen.Ramps {
	ramps = slices.Clone(ramps)
	base := ramps[0].From
	for i := range ramps {
		r := &ramps[i]
		r.Batch *= factor
		if r.From > base {
			r.From *= factor
		}
		if r.To > base {
			r.To *= factor
		}
	}
	return ramps
}
