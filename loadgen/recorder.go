package loadgen

import (
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// recorder books the events of an attack into windows.
type recorder struct {
	interval, end, timeout time.Duration
	// latency is the slowest good answer to a request that has none of its own.
	latency time.Duration
	watch   func(Outcome, time.Duration)

	windows []Window
	// recent has the latencies that have become known since it was last read.
	recent   Window
	byName   map[string]*Window
	cut      time.Duration // when the attack was stopped, if it was
	inFlight int
	moved    time.Duration // up to when Busy is booked
}

func (l *recorder) index(t time.Duration) int { return int(min(t, l.end-1) / l.interval) }

func (l *recorder) window(t time.Duration) *Window {
	for i := len(l.windows); i <= l.index(t); i++ {
		start := time.Duration(i) * l.interval
		l.windows = append(l.windows, Window{Start: start, Length: min(l.interval, l.end-start)})
	}
	return &l.windows[l.index(t)]
}

// settle books an outcome. A request without its answer counts as taking the
// whole timeout, so that quick rejections never improve a percentile.
func (l *recorder) settle(f flight, o Outcome, latency time.Duration, cause string) {
	if o == Failed || o == Unsent {
		latency = max(latency, l.timeout)
	}
	w, kind := l.window(f.scheduled), l.byName[f.request.Name]
	if kind == nil {
		kind = &Window{Limit: f.request.Latency}
		l.byName[f.request.Name] = kind
	}
	kind.Offered += f.weight
	kind.record(o, latency, latency, f.weight)
	w.record(o, latency, l.ranked(f.request, o, latency), f.weight)
	if o == Failed && f.weight > 0 {
		w.fail(cause, f.weight)
	}
	if l.watch != nil {
		l.watch(o, latency)
	}
}

// ranked puts a latency on the traffic's scale, so that one percentile holds each request to its own limit.
func (l *recorder) ranked(r *Request, o Outcome, latency time.Duration) time.Duration {
	if r.Latency == 0 || o == Failed || o == Unsent {
		return latency
	}
	return min(l.timeout, units.Times(latency, float64(l.latency)/float64(r.Latency)))
}

func (l *recorder) serve(t time.Duration, requests int) {
	if t < l.end {
		l.window(t).Served += requests
	}
}

// move books the time in flight up to now, then changes the number in flight.
func (l *recorder) move(now time.Duration, by int) {
	for now = min(now, l.end); l.moved < now; {
		w := l.window(l.moved)
		upTo := min(now, w.Start+w.Length)
		w.Busy += time.Duration(l.inFlight) * (upTo - l.moved)
		l.moved = upTo
	}
	l.inFlight += by
}

// close returns the windows. Those of a stopped attack end with the last whole one.
func (l *recorder) close() []Window {
	if l.cut > 0 && l.cut < l.end {
		l.window(l.cut)
		return l.windows[:l.index(l.cut)]
	}
	l.window(l.end - 1)
	return l.windows
}
