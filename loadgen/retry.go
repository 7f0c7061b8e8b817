package loadgen

import (
	"math"
	"net/http"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Budget keeps retries to a share of the first attempts of about the last ten
// seconds. With no share it allows them all.
type Budget struct {
	Share   units.Share
	balance float64
	at      time.Duration
}

// Earn counts first attempts.
func (b *Budget) Earn(now time.Duration, attempts float64) {
	const memory = 10 * time.Second
	b.balance = b.balance*math.Exp(-float64(now-b.at)/float64(memory)) + float64(b.Share)*attempts
	b.at = now
}

// Spend returns how many of some retries are allowed.
func (b *Budget) Spend(retries float64) float64 {
	if b.Share > 0 {
		retries = min(retries, math.Floor(b.balance))
		b.balance -= retries
	}
	return retries
}

// retrying repeats a request that fails, each time on a newly picked replica.
type retrying struct {
	*Attack
	once http.RoundTripper
}

func (a retrying) RoundTrip(r *http.Request) (*http.Response, error) {
	f := &a.flights[slotOf(r.URL.Fragment)]
	for left := a.retry.Times; ; left-- {
		resp, err := a.once.RoundTrip(r)
		if left == 0 || err == nil && f.request.Accepts(resp.StatusCode) || !a.mayRetry() {
			return resp, err
		}
		f.done(time.Since(a.Began)-f.attempted < a.traffic.Timeout)
		select {
		case <-time.After(a.retry.After.Duration()):
		case <-a.ctx.Done():
		}
		addr, done, ok := a.pick()
		if f.done = func(bool) {}; !ok {
			return resp, err
		}
		f.addr, f.done, f.attempted = addr, done, time.Since(a.Began)
		a.countRetry(f, err == nil)

		again := r.Clone(r.Context())
		if again.URL.Host = addr; r.Host == r.URL.Host {
			again.Host = addr
		}
		if r.GetBody != nil {
			again.Body, _ = r.GetBody() // it is in memory
		}
		r = again
	}
}

func (a *Attack) mayRetry() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.ctx.Err() == nil && a.budget.Spend(1) > 0
}

// countRetry books one, and the answer that it follows if there was one.
func (a *Attack) countRetry(f *flight, answered bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if f.attempted >= a.recorder.end {
		return
	}
	w := a.recorder.window(f.attempted)
	w.Retried += f.weight
	if answered {
		w.Refused += f.weight
	}
}
