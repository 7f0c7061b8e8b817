package twin

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// recorder books each step into windows.
type recorder struct {
	replica    *queue
	allowedBad float64
	windows    []loadgen.Window
	// Steps that are all well or all in breach share a window up to longestWindow, and others
	// up to the length of a span, so that a long load takes little memory.
	longestWindow time.Duration
	owed          struct{ offered, retried, late, failed, served, refused carry }
	// held are the requests that wait for a first replica. They are booked as failed until one comes.
	held []held
	// breach is the steps since the last one that met the SLO.
	breach loadgen.Window
	// inBreach is the time of all the steps that did not.
	inBreach time.Duration
}

type held struct {
	at            time.Duration
	window, count int
}

// carry turns amounts into whole numbers, and keeps what is left over for the next.
type carry float64

// unlimited is more than any step has.
const unlimited = 1 << 40

func (c *carry) take(amount float64, most int) int {
	*c += carry(amount)
	n := max(0, min(int(*c), most))
	*c -= carry(n)
	return n
}

func newRecorder(slo model.SLO, q *queue, end time.Duration) recorder {
	// These limits are assumed to leave a timeline detail enough.
	const fewestWindows, longestWindow = 1500, 10 * time.Minute
	return recorder{
		replica:       q,
		allowedBad:    float64(slo.AllowedBad()),
		longestWindow: min(end/fewestWindows, longestWindow),
	}
}

// book fills in a window from the tally of its step, and keeps it.
func (r *recorder) book(w *loadgen.Window, sum *tally) {
	const mostInFlight = 1e9 // request-seconds, a limit so that they fit in a Duration
	q := r.replica
	offered := float64(w.Offered)
	good := max(0, offered-sum.late-sum.failed)
	w.Failed = r.owed.failed.take(sum.failed+good*q.baseline.failed, w.Offered)
	w.Late = r.owed.late.take(sum.late+good*q.baseline.late, w.Offered-w.Failed)
	w.Good = w.Offered - w.Late - w.Failed
	w.Served = r.owed.served.take(sum.served, unlimited)
	w.Refused = r.owed.refused.take(sum.refused, unlimited)
	w.Busy = time.Duration(min(sum.inFlight, mostInFlight) * float64(time.Second))

	tail := q.idleLatency + q.allowedWait*sum.tailWait
	switch {
	case sum.failed > r.allowedBad*offered:
		tail = q.timeout
	case sum.lateSeconds > 0 && sum.late > r.allowedBad*offered:
		tail = q.idleLatency + sum.lateSeconds/sum.late
	}
	w.Tail = time.Duration(min(tail, q.timeout) * float64(time.Second))
	r.keep(w)
}

func (r *recorder) isBreach(w *loadgen.Window) bool {
	return float64(w.Offered-w.Good) > score.BreachFactor*r.allowedBad*float64(w.Offered)
}

// keep adds a window whose requests have all ended.
func (r *recorder) keep(w *loadgen.Window) {
	if r.isBreach(w) {
		r.inBreach += w.Length
		r.breach.Length += w.Length
		r.breach.Offered += w.Offered
	} else {
		r.breach.Length = 0
		r.breach.Offered = 0
	}
	if last := len(r.windows) - 1; last >= 0 && len(r.held) == 0 && r.joins(&r.windows[last], w) {
		r.windows[last].Add(w)
	} else {
		r.windows = append(r.windows, *w)
		r.windows[last+1].Usage = slices.Clone(w.Usage)
	}
}

// joins reports whether two windows can be one. A margin of two is assumed to put each clear of a breach's edge.
func (r *recorder) joins(last, next *loadgen.Window) bool {
	well := func(w *loadgen.Window) bool {
		return float64(w.Offered-w.Good) <= r.allowedBad/2*float64(w.Offered)
	}
	inBreach := func(w *loadgen.Window) bool {
		return float64(w.Good) < (1-score.BreachFactor*r.allowedBad)/2*float64(w.Offered)
	}
	if last.Length >= r.longestWindow {
		return false
	}
	// A very long run gives up detail for memory, where that cannot change its verdict. Both are limits.
	const manyWindows, hopeless = 100_000, 24 * time.Hour
	if len(r.windows) > manyWindows && (r.inBreach > hopeless || !r.isBreach(last) && !r.isBreach(next)) {
		return true
	}
	return last.Length < score.SpanTime || well(last) && well(next) || inBreach(last) && inBreach(next)
}

// breached reports whether the scorer is sure to find a breach of some length that is still going on.
func (r *recorder) breached(length time.Duration) bool {
	// These margins are assumed to cover the scorer's spans, which may straddle either end.
	const extraTime, leastRequests = 2 * score.SpanTime, 4 * score.MinRequests
	return r.breach.Length > 2*length+extraTime && r.breach.Offered > leastRequests
}

// hold keeps requests for a first replica, and returns how many are waiting.
func (r *recorder) hold(at time.Duration, count int) (waiting float64) {
	r.held = append(r.held, held{at: at, window: len(r.windows), count: count})
	for (at - r.held[0].at).Seconds() > r.replica.timeout {
		r.held = r.held[1:]
	}
	for _, h := range r.held {
		waiting += float64(h.count)
	}
	return waiting
}

// release hands the held requests to a fleet that serves them after a stall, and returns how many they were.
func (r *recorder) release(at time.Duration, stall, serviceRate float64) (ahead float64) {
	for _, h := range r.held {
		ahead += float64(h.count)
		wait := (at - h.at).Seconds() + stall + ahead/serviceRate
		if h.window == len(r.windows) || wait > r.replica.timeout {
			continue
		}
		w := &r.windows[h.window]
		saved := min(h.count, w.Failed)
		w.Failed -= saved
		w.Tail = units.Seconds(wait).Duration()
		if wait > r.replica.allowedWait {
			w.Late += saved
		} else {
			w.Good += saved
		}
	}
	r.held = nil
	return ahead
}
