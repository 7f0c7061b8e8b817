package loadgen

import (
	"cmp"
	"slices"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Outcome is what became of a scheduled request.
type Outcome string

// The outcomes. All but Good are bad.
const (
	Good   Outcome = "good"
	Late   Outcome = "late"   // the expected answer, after the SLO's latency
	Failed Outcome = "failed" // another answer, none in time, or no replica to go to
	Unsent Outcome = "unsent" // too many were in flight already, or its timeout had passed
)

// Window is the record of one interval.
type Window struct {
	Start, Length time.Duration

	// Offered counts the requests scheduled in the window. Once they have all
	// ended, the four outcomes add up to it.
	Offered                    int
	Good, Late, Failed, Unsent int
	// Retried counts the repeats that were sent in the window, which are not among Offered.
	Retried int
	// Logins counts the requests that users made to log in again, which are not among Offered either.
	Logins int
	// EarlyRefusals counts the sessions that were turned away at an age at which others had been accepted.
	EarlyRefusals int
	// Limit is set where all its requests are of a kind that has a latency of its own.
	Limit time.Duration
	// Lagged counts those that the generator itself sent noticeably late.
	Lagged int
	// GeneratorFailure says how one of several generators fell short, if one did.
	GeneratorFailure *model.Reason
	// Longest is the slowest of the expected answers.
	Longest time.Duration
	// Failures counts Failed by cause.
	Failures map[string]int

	// Served counts the expected answers that arrived in the window, whenever
	// they were scheduled.
	// Refused counts the other answers.
	Served, Refused int
	// Busy is the time that all requests together spent in flight in the window.
	Busy time.Duration
	// Backlog is the most jobs that a queue held.
	Backlog int
	// Unready is the most replicas that a failed readiness check kept out of the balancer.
	Unready int
	// Usage is what the fleet and its dependencies used, where a plant has read that.
	Usage []Used

	// Tail is the latency at the SLO's percentile in a simulated window, which has
	// no requests to rank. Windows that are joined keep the worst, and the mean in meanTail.
	Tail     time.Duration
	meanTail time.Duration

	latency *ddsketch.DDSketch
}

// Used is a signal over the time for which it was read.
type Used struct {
	Signal        model.Signal
	area, seconds float64
}

// Using is a signal that had a mean for a time.
func Using(s model.Signal, mean float64, d time.Duration) Used {
	return Used{s, mean * d.Seconds(), d.Seconds()}
}

// Mean is over the time that it was read.
func (u Used) Mean() float64 { return u.area / u.seconds }

// Used is a signal's mean, and zero if it was not read.
func (w Window) Used(s model.Signal) float64 {
	if i := w.find(s); i >= 0 {
		return w.Usage[i].Mean()
	}
	return 0
}

func (w *Window) find(s model.Signal) int {
	return slices.IndexFunc(w.Usage, func(u Used) bool { return u.Signal == s })
}

// Record counts the end of a request that was scheduled in the window.
func (w *Window) Record(o Outcome, latency time.Duration) { w.record(o, latency, latency, 1) }

// record has the request count in the percentiles as if it had taken ranked.
func (w *Window) record(o Outcome, latency, ranked time.Duration, requests int) {
	switch o {
	case Good:
		w.Good += requests
	case Late:
		w.Late += requests
	case Failed:
		w.Failed += requests
	case Unsent:
		w.Unsent += requests
	}
	if o == Good || o == Late {
		w.Longest = max(w.Longest, latency)
	}
	_ = w.sketch().AddWithCount(ranked.Seconds(), float64(requests)) // fails only for NaN and the like
}

func (w *Window) fail(cause string, n int) {
	if w.Failures == nil {
		w.Failures = map[string]int{}
	}
	w.Failures[cause] += n
}

func (w *Window) sketch() *ddsketch.DDSketch {
	if w.latency == nil {
		w.latency, _ = ddsketch.NewDefaultDDSketch(0.01) // fails only for an accuracy outside (0, 1)
	}
	return w.latency
}

// Rank gives a simulated window latencies, so that it counts in the percentiles of one that it joins.
// Its bad requests, or all if none is bad, are taken to be as slow as its tail.
func (w *Window) Rank() {
	slow := cmp.Or(w.Bad(), w.Offered)
	_ = w.sketch().AddWithCount(w.Tail.Seconds(), float64(slow)) // fails only for NaN and the like
	_ = w.sketch().AddWithCount(0, float64(w.Offered-slow))
}

// Merge joins consecutive windows into one.
func Merge(windows []Window) (sum Window) {
	for i := range windows {
		sum.Start = windows[0].Start
		sum.Add(&windows[i])
	}
	return sum
}

// Add takes in the window that follows.
func (w *Window) Add(next *Window) {
	if all := w.Offered + next.Offered; all > 0 {
		mean, nextMean := cmp.Or(w.meanTail, w.Tail), cmp.Or(next.meanTail, next.Tail)
		w.meanTail = mean + time.Duration(float64(nextMean-mean)*float64(next.Offered)/float64(all))
	}
	w.Length += next.Length
	w.Offered += next.Offered
	w.Good += next.Good
	w.Late += next.Late
	w.Failed += next.Failed
	w.Unsent += next.Unsent
	w.Retried += next.Retried
	w.Logins += next.Logins
	w.EarlyRefusals += next.EarlyRefusals
	w.Limit = max(w.Limit, next.Limit)
	w.Lagged += next.Lagged
	w.GeneratorFailure = cmp.Or(w.GeneratorFailure, next.GeneratorFailure)
	w.Backlog = max(w.Backlog, next.Backlog)
	w.Unready = max(w.Unready, next.Unready)
	w.Longest = max(w.Longest, next.Longest)
	w.Tail = max(w.Tail, next.Tail)
	w.Served += next.Served
	w.Refused += next.Refused
	w.Busy += next.Busy
	for _, u := range next.Usage {
		if i := w.find(u.Signal); i >= 0 {
			w.Usage[i] = Used{u.Signal, w.Usage[i].area + u.area, w.Usage[i].seconds + u.seconds}
		} else {
			w.Usage = append(w.Usage, u)
		}
	}
	for cause, n := range next.Failures {
		w.fail(cause, n)
	}
	if next.latency != nil {
		_ = w.sketch().MergeWith(next.latency) // fails only for unlike accuracies
	}
}

// Bad counts the requests that are not good. It is final as soon as the SLO's
// latency has passed, even with some still in flight.
func (w Window) Bad() int { return w.Offered - w.Good }

// BadShare is the share of offered requests that were bad.
func (w Window) BadShare() units.Share { return units.Of(w.Bad(), w.Offered) }

// FailedShare is the share of offered requests that never got their answer.
func (w Window) FailedShare() units.Share { return units.Of(w.Failed+w.Unsent, w.Offered) }

// RejectedShare is the share of offered requests that failed without timing out.
func (w Window) RejectedShare() units.Share {
	return units.Of(w.Failed-w.Failures[TimedOut], w.Offered)
}

// OfferedRate is the rate at which requests were scheduled.
func (w Window) OfferedRate() units.Rate { return units.Per(w.Offered, w.Length) }

// RetriedRate is the rate at which requests were repeated.
func (w Window) RetriedRate() units.Rate { return units.Per(w.Retried, w.Length) }

// ServedRate is the rate at which expected answers arrived.
func (w Window) ServedRate() units.Rate { return units.Per(w.Served, w.Length) }

// AnsweredRate is the rate at which answers of any kind arrived.
func (w Window) AnsweredRate() units.Rate { return units.Per(w.Served+w.Refused, w.Length) }

// Concurrency is the mean number of requests in flight.
func (w Window) Concurrency() float64 { return float64(w.Busy) / float64(w.Length) }

// Latency is a quantile of latency to within 1%, and zero for an empty window.
func (w Window) Latency(quantile float64) time.Duration {
	if w.latency == nil {
		// A moment that was slow for too few of the requests is not their percentile.
		if float64(w.BadShare()) <= 1-quantile {
			return cmp.Or(w.meanTail, w.Tail)
		}
		return w.Tail
	}
	// The sketch rounds a rank down, which would understate a small window's tail.
	n := w.latency.GetCount()
	rank := float64(units.Ceil(quantile*n)) - 0.5
	v, _ := w.latency.GetValueAtQuantile(min(1, max(0, rank/max(1, n-1))))
	return units.Seconds(v).Duration()
}
