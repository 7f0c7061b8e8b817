package score

import (
	"time"

	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// A breach is judged in spans that are long and full enough not to be chance.
const (
	SpanTime = 5 * time.Second
	// MinRequests is the least evidence for a span, as it is for a run.
	MinRequests = verdict.MinRequests
	mergeGap    = 10 * time.Second
)

type span struct {
	start, end   time.Duration
	offered, bad int
	// from and to enclose the bad requests. A late job is trouble for as long as it is overdue.
	from, to time.Duration
}

func (s span) and(next span) span {
	if s.bad == 0 {
		s.from = next.from
	}
	s.end, s.offered, s.bad, s.to = next.end, s.offered+next.offered, s.bad+next.bad, max(s.to, next.to)
	return s
}

// spans groups the windows. What is left at the end joins the last span, or else is filled up with good requests.
func (t Terms) spans(windows []loadgen.Window, least time.Duration) (all []span) {
	var s span
	for i := range windows {
		w := &windows[i]
		next := span{end: w.Start + w.Length, offered: w.Offered, bad: w.Bad(), from: w.Start}
		if next.bad > 0 {
			next.to = next.end
		}
		if next.bad > 0 && t.SLO.Queue {
			next.to += max(0, w.Longest-t.SLO.Latency.Duration())
		}
		if s = s.and(next); s.end-s.start >= least && s.offered >= MinRequests {
			all, s = append(all, s), span{start: s.end, end: s.end}
		}
	}
	if len(all) == 0 {
		s.offered = max(s.offered, MinRequests)
		return []span{s}
	}
	all[len(all)-1] = all[len(all)-1].and(s)
	return all
}

// breaches are the stretches with over twice the allowed share of bad requests.
func breaches(windows []loadgen.Window, t Terms) (found []span) {
	least := units.Times(SpanTime, 1/t.Speed)
	for _, s := range t.spans(windows, least) {
		if units.Of(s.bad, s.offered) <= 2*t.SLO.AllowedBad() {
			continue
		}
		// A span that had to wait for its requests is not in breach while it waited.
		start, end := max(s.start, s.from-least), min(s.end, s.to+least)
		if t.SLO.Queue {
			start, end = s.from, s.to
		}
		if last := len(found) - 1; last >= 0 && units.Times(start-found[last].end, t.Speed) < mergeGap {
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
