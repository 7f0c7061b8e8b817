package twin

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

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
	return !slices.ContainsFunc(r.pending, func(p repeat) bool { return p.count > 0.01*float64(rate) })
}

// due takes those that are sent by a time, as far as the budget allows.
func (r *retries) due(by time.Duration) float64 {
	if r.Times == 0 {
		return 0
	}
	r.sent, r.wanted = [len(r.sent)]float64{}, 0
	r.pending = slices.DeleteFunc(r.pending, func(p repeat) bool {
		if p.at < by {
			r.sent[p.attempt], r.wanted = r.sent[p.attempt]+p.count, r.wanted+p.count
		}
		return p.at < by
	})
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

// follow schedules the retries of a step's failures, and turns its tally of attempts into one
// of requests. A request's later attempts are taken to fare as this step's did.
func (r *retries) follow(now time.Duration, offered float64, q *queue, sum *tally) {
	r.sent[0] = offered
	r.budget.Earn(now, offered)
	attempts := offered + r.granted
	if attempts == 0 {
		return
	}
	// With no replica to go to, a client gives up.
	unrouted := sum.unrouted / attempts
	failing := min(1, sum.failed/attempts) - unrouted
	quick := min(1, sum.refused/max(sum.failed-sum.unrouted, 1e-9))
	lost := 1.0
	for attempt, count := range r.sent[:r.Times] {
		for i, share := range [2]float64{quick, 1 - quick} {
			if n := count * failing * share; n > 1e-3 {
				r.pending = append(r.pending, repeat{now + units.Seconds(float64(i)*q.timeout).Duration() + r.After.Duration(), attempt + 1, n})
			}
		}
		lost = 1 - r.grantedShare()*(1-failing*lost)
	}
	late, saved := sum.late/attempts, failing*(1-lost)
	if float64(r.After) < q.patience {
		saved *= 1 - quick*(1-late/max(1-failing, 1e-9))
	}
	sum.waited *= offered / attempts
	sum.late, sum.failed = offered*(late+saved), offered*(failing*lost+unrouted)
}
