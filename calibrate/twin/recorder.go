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
	replica *queue
	allowed float64
	windows []loadgen.Window
	// Steps that are all well or all in breach share a window up to the length of grain,
	// and others up to that of a span, so that a long load takes little memory.
	grain time.Duration
	owed  struct{ offered, retried, late, failed, served, refused carry }
	// held are the requests that wait for a first replica. They are booked as failed until one comes.
	held []held
	// breach is the steps since the last one that met the SLO.
	breach loadgen.Window
}

type held struct {
	at            time.Duration
	window, count int
}

// carry turns amounts into whole numbers, and keeps what is left over for the next.
type carry float64

func (c *carry) take(amount float64, most int) int {
	*c += carry(amount)
	n := max(0, min(int(*c), most))
	*c -= carry(n)
	return n
}

func newRecorder(slo model.SLO, q *queue, end time.Duration) recorder {
	return recorder{replica: q, allowed: float64(slo.AllowedBad()), grain: min(end/1500, 10*time.Minute)}
}

func (l *recorder) book(w *loadgen.Window, sum *tally) {
	q, offered := l.replica, float64(w.Offered)
	good := max(0, offered-sum.late-sum.failed)
	w.Failed = l.owed.failed.take(sum.failed+good*q.stray.failed, w.Offered)
	w.Late = l.owed.late.take(sum.late+good*q.stray.late, w.Offered-w.Failed)
	w.Good = w.Offered - w.Late - w.Failed
	w.Served, w.Refused = l.owed.served.take(sum.served, 1<<40), l.owed.refused.take(sum.refused, 1<<40)
	w.Busy = time.Duration(min(sum.inFlight, 1e9) * float64(time.Second))

	tail := q.idle + q.patience*sum.wait
	switch {
	case sum.failed > l.allowed*offered:
		tail = q.timeout
	case sum.waited > 0 && sum.late > l.allowed*offered:
		tail = q.idle + sum.waited/sum.late
	}
	w.Tail = time.Duration(min(tail, q.timeout) * float64(time.Second))
	l.keep(w)
}

// keep adds a window whose requests have all ended.
func (l *recorder) keep(w *loadgen.Window) {
	if float64(w.Bad()) > 2*l.allowed*float64(w.Offered) {
		l.breach.Length, l.breach.Offered = l.breach.Length+w.Length, l.breach.Offered+w.Offered
	} else {
		l.breach.Length, l.breach.Offered = 0, 0
	}
	if last := len(l.windows) - 1; last >= 0 && len(l.held) == 0 && l.joins(&l.windows[last], w) {
		l.windows[last].Add(w)
	} else {
		l.windows = append(l.windows, *w)
		l.windows[last+1].Usage = slices.Clone(w.Usage)
	}
}

func (l *recorder) joins(last, next *loadgen.Window) bool {
	well := func(w *loadgen.Window) bool { return float64(w.Offered-w.Good) <= l.allowed/2*float64(w.Offered) }
	lost := func(w *loadgen.Window) bool { return float64(w.Good) < (1-2*l.allowed)/2*float64(w.Offered) }
	return last.Length < l.grain && (last.Length < score.SpanTime || well(last) && well(next) || lost(last) && lost(next))
}

// breached reports whether the scorer is sure to find a breach of some length that is still going on.
func (l *recorder) breached(length time.Duration) bool {
	return l.breach.Length > 2*length+10*time.Second && l.breach.Offered > 4*score.MinRequests
}

// hold keeps requests for a first replica, and returns how many are waiting.
func (l *recorder) hold(at time.Duration, count int) (waiting float64) {
	l.held = append(l.held, held{at, len(l.windows), count})
	for (at - l.held[0].at).Seconds() > l.replica.timeout {
		l.held = l.held[1:]
	}
	for _, h := range l.held {
		waiting += float64(h.count)
	}
	return waiting
}

// release hands the held requests to a fleet that serves a rate after a stall, and returns how many they were.
func (l *recorder) release(at time.Duration, stall, rate float64) (ahead float64) {
	for _, h := range l.held {
		ahead += float64(h.count)
		wait := (at - h.at).Seconds() + stall + ahead/rate
		if h.window == len(l.windows) || wait > l.replica.timeout {
			continue
		}
		w := &l.windows[h.window]
		n := min(h.count, w.Failed)
		if w.Failed, w.Tail = w.Failed-n, units.Seconds(wait).Duration(); wait > l.replica.patience {
			w.Late += n
		} else {
			w.Good += n
		}
	}
	l.held = nil
	return ahead
}
