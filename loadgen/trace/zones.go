package trace

import (
	"fmt"
	"slices"
	"time"
)

// localize moves times without a zone into the one given. Where clocks go back, a
// time is the earlier of its two instants, unless again says that it is the later.
func (r reader) localize(points []point, again func(early, previous time.Duration) bool) error {
	if len(points) > 1 && points[0].at > points[len(points)-1].at {
		slices.Reverse(points)
	}
	var previous time.Duration
	for i, p := range points {
		if !p.wall {
			continue
		}
		if r.Zone == nil {
			r.ZoneAssumed = true
			continue
		}
		instants := instantsOf(p.at, r.Zone)
		if len(instants) == 0 {
			return fmt.Errorf("%s does not exist in the `zone` (--zone) given, whose clocks skip that hour: "+
				"check the zone", p.stamp)
		}
		at := slices.Min(instants)
		if late := slices.Max(instants); late != at && again(at, previous) {
			at = late
		}
		points[i].at = at
		points[i].wall = false
		previous = at
	}
	return nil
}

// instantsOf are those at which a zone's clocks show a time, by its offsets a day before and a day after.
func instantsOf(wall time.Duration, zone *time.Location) []time.Duration {
	var instants []time.Duration
	for _, near := range []time.Duration{wall - day, wall + day} {
		if offset := offsetAt(near, zone); offsetAt(wall-offset, zone) == offset {
			instants = append(instants, wall-offset)
		}
	}
	return instants
}

func offsetAt(at time.Duration, zone *time.Location) time.Duration {
	_, seconds := stamp{at: at}.time().In(zone).Zone()
	return time.Duration(seconds) * time.Second
}
