package score

import (
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// A breach is judged in spans that are long and full enough not to be chance.
const (
	SpanTime = 5 * time.Second
	// MinRequests is the least evidence for a span, and so for a run.
	MinRequests = 200
	mergeGap    = 10 * time.Second
)

type span struct {
	start, end   time.Duration
	offered, bad int
}

// spans groups the windows. What is left at the end joins the last span.
func spans(windows []loadgen.Window, least time.Duration) (all []span) {
	var s span
	for i := range windows {
		w := &windows[i]
		s.end, s.offered, s.bad = w.Start+w.Length, s.offered+w.Offered, s.bad+w.Bad()
		if s.end-s.start >= least && s.offered >= MinRequests {
			all, s = append(all, s), span{start: s.end, end: s.end}
		}
	}
	if len(all) > 0 {
		last := &all[len(all)-1]
		last.end, last.offered, last.bad = s.end, last.offered+s.offered, last.bad+s.bad
	}
	return all
}

// breaches are the stretches with over twice the allowed share of bad requests.
func breaches(windows []loadgen.Window, t Terms) (found []span) {
	for _, s := range spans(windows, units.Times(SpanTime, 1/t.Speed)) {
		switch last := len(found) - 1; {
		case units.Of(s.bad, s.offered) <= 2*t.SLO.AllowedBad():
		case last >= 0 && units.Times(s.start-found[last].end, t.Speed) < mergeGap:
			found[last].end = s.end
		default:
			found = append(found, s)
		}
	}
	return found
}

// trueLength is how long a breach would have lasted in true time. The part of
// it that a replica's start-up explains was not sped up.
func (t Terms) trueLength(d time.Duration) time.Duration {
	startup := min(d, t.Profile.Startup())
	return startup + units.Times(d-startup, t.Speed)
}
