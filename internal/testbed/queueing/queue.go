// Package queueing has simulated services whose capacities are known, and a bench that runs trials on
// them in virtual time.
package queueing

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Queue is a first-come-first-served service. It goes on serving requests whose clients have given up.
type Queue struct {
	Servers int
	Work    Work
	SLO     model.SLO

	// Room is the most requests that a replica holds. It rejects the rest.
	Room int
	// Quota is the work that one server may do in each 100 ms.
	Quota time.Duration
	// All servers stand still for a Pause, once in every PauseEvery.
	Pause, PauseEvery time.Duration
	// Thrash is the number of requests held at which each takes twice the work.
	Thrash float64
	// Stray is the share of requests that fail at any load.
	Stray float64
	// Cold is how long after it is ready a replica takes a second over each request.
	Cold time.Duration
}

// Work draws a service time, in seconds.
type Work func(*rand.Rand) float64

// Exponential is that of the textbook's queue.
func Exponential(mean float64) Work {
	return func(r *rand.Rand) float64 { return mean * r.ExpFloat64() }
}

// Fixed never varies.
func Fixed(seconds float64) Work { return func(*rand.Rand) float64 { return seconds } }

// LogNormal has a longer tail the greater sigma is.
func LogNormal(mean, sigma float64) Work {
	return func(r *rand.Rand) float64 { return mean * math.Exp(sigma*r.NormFloat64()-sigma*sigma/2) }
}

// SLO allows 1% of requests to fail.
func SLO(percentile float64, latency units.Seconds) model.SLO {
	return model.SLO{Latency: latency, Percentile: percentile, Errors: 0.01}
}

func (q Queue) timeout() time.Duration { return 10 * q.SLO.Latency.Duration() }

// Meets reports whether Poisson arrivals from an empty queue meet the SLO, over a span of the replica's life.
func (q Queue) Meets(rate units.Rate, from, d time.Duration, rng *rand.Rand) bool {
	const hopeless = 0.3 // the share of bad requests that is far beyond any SLO here
	f := q.empty(1, rng)
	gap := func() time.Duration { return units.Seconds(rng.ExpFloat64() / float64(rate)).Duration() }
	var all, bad, failed int
	for at := from + gap(); at < from+d; at += gap() {
		all++
		outcome, _ := f.serve(at)
		if outcome != loadgen.Good {
			bad++
		}
		if outcome == loadgen.Failed {
			failed++
		}
		if float64(bad) > hopeless*rate.Count(d) {
			return false
		}
	}
	return q.SLO.Met(units.Of(bad, all), units.Of(failed, all))
}

// fleet is the replicas of a queue, which have been serving since they were last empty.
type fleet struct {
	Queue
	rng    *rand.Rand
	slowed float64         // a factor on all work
	free   []time.Duration // when each server is
	ends   []time.Duration // of the requests held, in order

	period, spent time.Duration // of the quota
}

func (q Queue) empty(replicas int, rng *rand.Rand) *fleet {
	q.Room *= replicas
	return &fleet{Queue: q, rng: rng, slowed: 1, free: make([]time.Duration, q.Servers*replicas)}
}

func (f *fleet) held(now time.Duration) int {
	for len(f.ends) > 0 && f.ends[0] <= now {
		f.ends = f.ends[1:]
	}
	return len(f.ends)
}

// serve takes a request that arrives at a moment of the replica's life.
func (f *fleet) serve(at time.Duration) (loadgen.Outcome, time.Duration) {
	const worstThrash = 10 // a limit on its factor
	held := f.held(at)
	if f.Room > 0 && held >= f.Room || f.Stray > 0 && f.rng.Float64() < f.Stray {
		return loadgen.Failed, f.timeout()
	}
	work := f.slowed * f.Work(f.rng)
	if f.Thrash > 0 {
		work *= min(worstThrash, 1+math.Pow(float64(held)/f.Thrash, 2))
	}
	server := slices.Index(f.free, slices.Min(f.free))
	f.free[server] = f.finish(max(f.free[server], at), units.Seconds(work).Duration())
	end := f.free[server]
	if at < f.Cold {
		end += time.Second
	}
	place, _ := slices.BinarySearch(f.ends, end)
	f.ends = slices.Insert(f.ends, place, end)

	took := end - at
	switch {
	case took > f.timeout():
		return loadgen.Failed, f.timeout()
	case took > f.SLO.Latency.Duration():
		return loadgen.Late, took
	}
	return loadgen.Good, took
}

// finish is when work that could start now is done.
func (f *fleet) finish(now, work time.Duration) time.Duration {
	const period = 100 * time.Millisecond // Linux's default for a CPU quota
	for work > 0 {
		can := work
		switch {
		case f.Quota > 0:
			if f.period == now/period && f.spent == f.Quota {
				now = (f.period + 1) * period
			}
			if f.period != now/period {
				f.period = now / period
				f.spent = 0
			}
			can = min(can, f.Quota-f.spent, period-now%period)
			f.spent += can
		case f.Pause > 0:
			now += max(0, f.Pause-now%f.PauseEvery)
			can = min(can, f.PauseEvery-now%f.PauseEvery)
		}
		now += can
		work -= can
	}
	return now
}
