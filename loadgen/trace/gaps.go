package trace

import (
	"fmt"
	"math"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Gaps are the stretches for which a file has no value.
type Gaps struct {
	Count          int
	Total, Longest time.Duration
	// LongestAt is when the longest starts.
	LongestAt time.Time
}

// longGap is long enough to hide a rush hour. Assumed.
const longGap = time.Hour

// fill replaces each run of NaN between two rates. The first of them is at step from.
func (r reader) fill(rates []float64, from int) {
	last := 0
	for i, v := range rates {
		if math.IsNaN(v) {
			continue
		}
		for j := last + 1; j < i; j++ {
			if r.Fill == Zero {
				rates[j] = 0
			} else {
				rates[j] = rates[last] + (v-rates[last])*float64(j-last)/float64(i-last)
			}
		}
		if length := time.Duration(i-last-1) * r.Trace.Step; length > 0 {
			r.Gaps.Count++
			r.Gaps.Total += length
			if length > r.Gaps.Longest {
				r.Gaps.Longest, r.Gaps.LongestAt = length, r.at(from+last+1)
			}
		}
		last = i
	}
}

func (r reader) reportGaps(present int) error {
	g := r.Gaps
	if g.Count == 0 {
		return nil
	}
	gaps := fmt.Sprintf("%s, %s in all; the longest is %s from %s",
		units.Count(g.Count, "gap"), span(g.Total), span(g.Longest), date(g.LongestAt))
	missing := len(r.Rates) - present
	switch {
	case r.Fill == Zero:
		r.note("Read as no traffic: %s.", gaps)
	case r.Fill == "" && missing > present && time.Duration(missing)*r.Trace.Step > longGap:
		return fmt.Errorf("most of it is missing (%s): remove any stray time; "+
			"or set %s to draw straight lines across, or %s if the source leaves out steps with no traffic",
			gaps, setting("gaps", Bridge), setting("gaps", Zero))
	case g.Longest > max(longGap, r.Trace.Step):
		r.note("Bridged with straight lines: %s. So long a gap is invented traffic, "+
			"and any peak in it is missing: export a stretch without it.", gaps)
	default:
		r.note("Bridged with straight lines: %s.", gaps)
	}
	return nil
}
