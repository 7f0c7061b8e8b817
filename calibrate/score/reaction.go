package score

import (
	"cmp"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
)

// added lists the replicas that were ordered during the peak and turned ready,
// the first to do so first.
func added(lives []loop.Life, rise, peakEnd time.Duration) []loop.Life {
	lives = slices.DeleteFunc(slices.Clone(lives), func(l loop.Life) bool {
		return l.Ordered < rise || l.Ordered >= peakEnd || l.Ready == loop.Never
	})
	slices.SortFunc(lives, func(a, b loop.Life) int { return cmp.Compare(a.Ready, b.Ready) })
	return lives
}

// peakEnd is when demand starts to fall, which a queue puts off.
func (t Terms) peakEnd() time.Duration { return t.Shape.PeakEnd() + t.SLO.Buffer() }

// parts splits the time from the rise until a replica is useful, in true
// seconds. A rehearsal speeds up the first two parts and cannot the others.
func (t Terms) parts(rise time.Duration, l loop.Life) result.Parts {
	return result.Parts{
		Detecting:    units.InSeconds(units.Times(l.Ordered-rise, t.Speed)),
		Provisioning: units.InSeconds(units.Times((l.Launched - l.Ordered).Round(10*time.Millisecond), t.Speed)),
		Booting:      units.InSeconds(l.Ready - l.Launched),
		Warming:      t.Profile.Warming(),
	}
}

func reaction(lives []loop.Life, t Terms) (result.Parts, bool) {
	if rise, ok := t.Shape.Rise(); ok {
		for _, l := range added(lives, rise, t.peakEnd()) {
			if !l.Replacement {
				return t.parts(rise, l), true
			}
		}
	}
	return result.Parts{}, false
}

// settling is the time from the rise until the useful replicas meet the peak's demand.
func settling(lives []loop.Life, t Terms, demand int) (units.Seconds, bool) {
	rise, ok := t.Shape.Rise()
	if !ok {
		return 0, false
	}
	useful := census(lives, t.useful, time.Nanosecond)
	if useful.At(rise) >= demand {
		return 0, true
	}
	// A replica ordered just before the rise counts too, so this looks from the start.
	for _, l := range added(lives, 0, t.peakEnd()) {
		if at := t.useful(l); at > rise && at <= t.peakEnd() && useful.At(at) >= demand {
			if l.Ordered < rise {
				return units.InSeconds(t.trueLength(at - rise)), true
			}
			return t.parts(rise, l).Total(), true
		}
	}
	return 0, false
}
