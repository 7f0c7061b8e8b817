package measure_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// queue is a first-come-first-served service in virtual time. It goes on serving
// requests whose clients have given up.
type queue struct {
	servers int
	// work draws a service time, in seconds.
	work func(*rand.Rand) float64
	slo  model.SLO

	// room is the most requests that a replica holds. It rejects the rest.
	room int
	// quota is the work that one server may do in each 100 ms.
	quota time.Duration
	// All servers stand still for a pause, once in every pauseEvery.
	pause, pauseEvery time.Duration
	// thrash is the number of requests held at which each takes twice the work.
	thrash float64
	// stray is the share of requests that fail at any load.
	stray float64
	// cold is how long after it is ready a replica takes a second over each request.
	cold time.Duration
}

func exponential(mean float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return mean * r.ExpFloat64() }
}

func fixed(d float64) func(*rand.Rand) float64 { return func(*rand.Rand) float64 { return d } }

func logNormal(mean, sigma float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return mean * math.Exp(sigma*r.NormFloat64()-sigma*sigma/2) }
}

func slo(percentile float64, latency units.Seconds) model.SLO {
	return model.SLO{Latency: latency, Percentile: percentile, Errors: 0.01}
}

func (q queue) timeout() time.Duration { return 10 * q.slo.Latency.Duration() }

// line is a queue that has been serving since it was last empty.
type line struct {
	queue
	rng    *rand.Rand
	slowed float64
	free   []time.Duration // when each server is
	ends   []time.Duration // of the requests held, in order

	period, spent time.Duration // of the quota
}

func (q queue) empty(replicas int, rng *rand.Rand) *line {
	q.room *= replicas
	return &line{queue: q, rng: rng, slowed: 1, free: make([]time.Duration, q.servers*replicas)}
}

func (l *line) held(now time.Duration) int {
	for len(l.ends) > 0 && l.ends[0] <= now {
		l.ends = l.ends[1:]
	}
	return len(l.ends)
}

// serve takes a request that arrives at a moment of the replica's life.
func (l *line) serve(at time.Duration) (loadgen.Outcome, time.Duration) {
	held := l.held(at)
	if l.room > 0 && held >= l.room || l.stray > 0 && l.rng.Float64() < l.stray {
		return loadgen.Failed, l.timeout()
	}
	work := l.slowed * l.work(l.rng)
	if l.thrash > 0 {
		work *= min(10, 1+math.Pow(float64(held)/l.thrash, 2))
	}
	server := slices.Index(l.free, slices.Min(l.free))
	l.free[server] = l.finish(max(l.free[server], at), units.Seconds(work).Duration())
	end := l.free[server]
	if at < l.cold {
		end += time.Second
	}
	place, _ := slices.BinarySearch(l.ends, end)
	l.ends = slices.Insert(l.ends, place, end)
	switch took := end - at; {
	case took > l.timeout():
		return loadgen.Failed, l.timeout()
	case took > l.slo.Latency.Duration():
		return loadgen.Late, took
	default:
		return loadgen.Good, took
	}
}

// finish is when work that could start now is done.
func (l *line) finish(now, work time.Duration) time.Duration {
	const period = 100 * time.Millisecond
	for work > 0 {
		can := work
		switch {
		case l.quota > 0:
			if l.period == now/period && l.spent == l.quota {
				now = (l.period + 1) * period
			}
			if l.period != now/period {
				l.period, l.spent = now/period, 0
			}
			can = min(can, l.quota-l.spent, period-now%period)
			l.spent += can
		case l.pause > 0:
			now += max(0, l.pause-now%l.pauseEvery)
			can = min(can, l.pauseEvery-now%l.pauseEvery)
		}
		now, work = now+can, work-can
	}
	return now
}

// meets reports whether Poisson arrivals from an empty queue meet the SLO.
func (q queue) meets(rate units.Rate, from, d time.Duration, rng *rand.Rand) bool {
	l := q.empty(1, rng)
	var all, bad, failed int
	for at := from + units.Seconds(rng.ExpFloat64()/float64(rate)).Duration(); at < from+d; at += units.Seconds(rng.ExpFloat64() / float64(rate)).Duration() {
		all++
		switch outcome, _ := l.serve(at); outcome {
		case loadgen.Failed:
			failed, bad = failed+1, bad+1
		case loadgen.Late:
			bad++
		}
		if float64(bad) > 0.3*rate.Count(d) {
			return false
		}
	}
	return q.slo.Met(units.Of(bad, all), units.Of(failed, all))
}

// bisect doubles a rate until it misses, then halves the gap to this precision.
func bisect(first units.Rate, precision float64, meets func(units.Rate) bool) units.Rate {
	low, high := units.Rate(0), first
	for meets(high) {
		low, high = high, 2*high
	}
	for float64(high-low) > precision*float64(high) && high > first/100 {
		if middle := (low + high) / 2; meets(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// known is a queue and its true capacity.
type known struct {
	name string
	queue
	truth units.Rate
}

// One server with exponential service has exponential latency at rate μ−λ, so
// its capacity is μ − ln(1/tail)/latency.
func single(name string, saturation, percentile float64, latency units.Seconds) known {
	q := queue{servers: 1, work: exponential(1 / saturation), slo: slo(percentile, latency)}
	return known{name, q, units.Rate(saturation + math.Log(1-percentile/100)/float64(latency))}
}

// Truths with no formula are from long runs, which BenchmarkSearch repeats.
var queues = []known{
	single("1 × exponential 5 ms, p95 100 ms", 200, 95, 0.1),
	{"8 × exponential 40 ms, p95 250 ms", queue{servers: 8, work: exponential(0.04), slo: slo(95, 0.25)}, 185.5},
	{"4 × fixed 20 ms, p95 100 ms", queue{servers: 4, work: fixed(0.02), slo: slo(95, 0.1)}, 182.6},
	{"4 × log-normal 10 ms, p99 100 ms", queue{servers: 4, work: logNormal(0.01, 0.8), slo: slo(99, 0.1)}, 351},
	single("1 × exponential 0.5 ms, p99 20 ms", 2000, 99, 0.02),
	{"2 × exponential 40 ms, p95 500 ms", queue{servers: 2, work: exponential(0.04), slo: slo(95, 0.5)}, 43.9},

	{"a CPU quota of 250m", queue{servers: 1, work: logNormal(0.0025, 0.5), quota: 25 * time.Millisecond, slo: slo(95, 0.25)}, 93.6},
	{"a 150 ms pause every 2 s", queue{servers: 4, work: exponential(0.01), pause: 150 * time.Millisecond, pauseEvery: 2 * time.Second, slo: slo(95, 0.15)}, 299.5},
	// It rejects (1−ρ)ρ¹⁰/(1−ρ¹¹) of requests, which is 1% at ρ = 0.7139.
	{"rejects beyond 10", queue{servers: 1, work: exponential(0.005), room: 10, slo: slo(95, 0.25)}, 142.8},
	{"collapses in overload", queue{servers: 4, work: exponential(0.02), thrash: 200, slo: slo(95, 0.1)}, 161.8},
	{"1 in 20 is 20 times slower", queue{servers: 4, slo: slo(95, 0.3), work: func(r *rand.Rand) float64 {
		if r.IntN(20) == 0 {
			return 0.2 * r.ExpFloat64()
		}
		return 0.01 * r.ExpFloat64()
	}}, 152.9},
}

// The fit's constants were not set on these.
var otherQueues = []known{
	single("2 a second", 2.5, 95, 6),
	single("20,000 a second", 20_600, 95, 0.005),
	{"8 × log-normal 20 ms, σ 1.3, p95 400 ms", queue{servers: 8, work: logNormal(0.02, 1.3), slo: slo(95, 0.4)}, 378.4},
	{"fails 0.2% at any load", queue{servers: 4, work: fixed(0.02), stray: 0.002, slo: slo(95, 0.1)}, 182.6},
	{"64 × log-normal 100 ms, p95 250 ms", queue{servers: 64, work: logNormal(0.1, 0.4), slo: slo(95, 0.25)}, 626},
}
