package loadgen

import (
	"math"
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
	const memory = 10 * time.Second // assumed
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

// retry readies a failed request for another attempt, and reports whether it gets one.
func (a *Attack) retry(f *flight, got answer) bool {
	if !a.mayRetry() {
		return false
	}
	rejected := time.Since(a.Began)-f.attempted < a.traffic.Timeout
	f.done(rejected)
	f.done = func(bool) {}
	select {
	case <-time.After(a.plan.Retry.After.Duration()):
	case <-a.ctx.Done():
	}
	addr, done, ok := a.pick()
	if !ok {
		return false
	}
	f.addr, f.done = addr, done
	f.attempted = time.Since(a.Began)
	a.countRetry(f, got)
	return true
}

func (a *Attack) mayRetry() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.ctx.Err() == nil && a.budget.Spend(1) > 0
}

// countRetry books one, and the answer that it follows if there was one.
func (a *Attack) countRetry(f *flight, got answer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if f.attempted >= a.recorder.end {
		return
	}
	w := a.recorder.window(f.attempted)
	w.Retried += f.weight
	if got.err == nil {
		w.Refused += f.weight
	}
}
