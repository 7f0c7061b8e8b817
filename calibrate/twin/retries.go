package twin

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// nearZero stands in for a divisor of zero.
const nearZero = 1e-9

// retries are clients that send again what failed: at once if it was refused, and
// otherwise when it has timed out.
type retries struct {
	model.Retry
	budget  loadgen.Budget
	pending []repeat
	// sent has this step's attempts, by how many came before each.
	sent [model.MostRetries + 1]float64
	// wanted and granted are what the budget was last asked for, and gave.
	wanted, granted float64
}

type repeat struct {
	at      time.Duration
	attempt int
	count   float64
}

// few reports whether those to come are too few to be worth a short step.
func (r *retries) few(rate units.Rate) bool {
	const negligible = 0.01 // an assumed share of a second's requests
	return !slices.ContainsFunc(r.pending, func(p repeat) bool { return p.count > negligible*float64(rate) })
}

// due takes those that are sent by a time, as far as the budget allows.
func (r *retries) due(by time.Duration) float64 {
	if r.Times == 0 {
		return 0
	}
	clear(r.sent[:])
	r.wanted = 0
	later := r.pending[:0]
	for _, p := range r.pending {
		if p.at < by {
			r.sent[p.attempt] += p.count
			r.wanted += p.count
		} else {
			later = append(later, p)
		}
	}
	r.pending = later
	r.granted = r.budget.Spend(r.wanted)
	for i := range r.sent {
		r.sent[i] *= r.grantedShare()
	}
	return r.granted
}

func (r *retries) grantedShare() float64 {
	if r.wanted == 0 {
		return 1
	}
	return r.granted / r.wanted
}

// schedule has some failures, which are known at a time, sent again as an attempt.
func (r *retries) schedule(failedAt time.Duration, attempt int, count float64) {
	const negligible = 1e-3 // requests, assumed
	if count > negligible {
		r.pending = append(r.pending, repeat{at: failedAt + r.After.Duration(), attempt: attempt, count: count})
	}
}

// follow schedules the retries of a step's failures, and turns its tally of attempts into one
// of requests. A request's later attempts are taken to fare as this step's did.
func (r *retries) follow(now time.Duration, offered float64, q *queue, sum *tally) {
	r.sent[0] = offered
	r.budget.Earn(now, offered)
	attempts := offered + r.granted
	if attempts == 0 {
		return
	}
	// These are shares of the attempts. With no replica to go to, a client gives up.
	late := sum.late / attempts
	unrouted := sum.unrouted / attempts
	failing := min(1, sum.failed/attempts) - unrouted
	// These are shares of the failures: those that are known at once, and those that no retry saves.
	refused := min(1, sum.refused/max(sum.failed-sum.unrouted, nearZero))
	lost := 1.0

	timedOut := now + units.Seconds(q.timeout).Duration()
	for attempt, count := range r.sent[:r.Times] {
		r.schedule(now, attempt+1, count*failing*refused)
		r.schedule(timedOut, attempt+1, count*failing*(1-refused))
		lost = 1 - r.grantedShare()*(1-failing*lost)
	}
	// A request that a retry saves is late, unless it was refused and soon got a good answer.
	savedLate := failing * (1 - lost)
	if float64(r.After) < q.allowedWait {
		inTime := 1 - late/max(1-failing, nearZero)
		savedLate *= 1 - refused*inTime
	}
	sum.lateSeconds *= offered / attempts
	sum.late = offered * (late + savedLate)
	sum.failed = offered * (failing*lost + unrouted)
}
