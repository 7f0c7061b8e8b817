package score

import (
	"time"

	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// A breach is judged in spans that are long and full enough not to be chance.
const (
	// SpanTime is the least length of a span. It is assumed.
	SpanTime = 5 * time.Second
	// MinRequests is the least evidence for a span, as it is for a run.
	MinRequests = verdict.MinRequests
	// BreachFactor is how many times the allowed share a span may have bad. It is assumed to be beyond chance.
	BreachFactor = 2
	// mergeGap is assumed: breaches that are closer than that are one.
	mergeGap = 10 * time.Second
)

type span struct {
	start, end   time.Duration
	offered, bad int
	// badFrom and badUntil enclose the trouble of the bad requests.
	badFrom, badUntil time.Duration
}

// extend adds the span that follows.
func (s *span) extend(next span) {
	if s.bad == 0 {
		s.badFrom = next.badFrom
	}
	s.badUntil = max(s.badUntil, next.badUntil)
	s.end = next.end
	s.offered += next.offered
	s.bad += next.bad
}

// spans groups the windows. What is left at the end joins the last span, or else is filled up with good requests.
func (s *Scorer) spans(windows []loadgen.Window, least time.Duration) (all []span) {
	var open span
	for i := range windows {
		w := &windows[i]
		next := span{end: w.Start + w.Length, offered: w.Offered, bad: w.Bad(), badFrom: w.Start}
		if next.bad > 0 {
			next.badUntil = s.variant.troubleEnds(w)
		}
		open.extend(next)
		if open.end-open.start >= least && open.offered >= MinRequests {
			all = append(all, open)
			open = span{start: open.end, end: open.end}
		}
	}
	if len(all) == 0 {
		open.offered = max(open.offered, MinRequests)
		return []span{open}
	}
	all[len(all)-1].extend(open)
	return all
}

// breaches are the stretches with far more than the allowed share of bad requests.
func (s *Scorer) breaches(windows []loadgen.Window) (found []span) {
	least := units.Times(SpanTime, 1/s.Speed)
	for _, next := range s.spans(windows, least) {
		if units.Of(next.bad, next.offered) <= BreachFactor*s.SLO.AllowedBad() {
			continue
		}
		start, end := s.variant.inBreach(next, least)
		if last := len(found) - 1; last >= 0 && units.Times(start-found[last].end, s.Speed) < mergeGap {
			found[last].end = max(found[last].end, end)
		} else {
			found = append(found, span{start: start, end: end})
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
