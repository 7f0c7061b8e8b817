package measure_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// queue is a first-come-first-served service in virtual time.
type queue struct {
	servers int
	// work draws a service time, in seconds.
	work func(*rand.Rand) float64
	slo  profile.SLO
	// room, if set, is the most requests that a replica holds. It rejects the rest.
	room int
	// cold is how long after it is ready a replica takes a second over each request.
	cold time.Duration
	// usage, if set, gives what the fleet's surroundings read, and the factor by
	// which they slow it.
	usage func(replicas int) (targets.Usage, float64)
}

func exponential(mean float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return mean * r.ExpFloat64() }
}

func fixed(d float64) func(*rand.Rand) float64 { return func(*rand.Rand) float64 { return d } }

func logNormal(mean, sigma float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return mean * math.Exp(sigma*r.NormFloat64()-sigma*sigma/2) }
}

func slo(percentile float64, latency units.Seconds) profile.SLO {
	return profile.SLO{Latency: latency, Percentile: percentile, Errors: 0.01}
}

// bench implements measure.Bench on a queue.
type bench struct {
	queue
	rng      *rand.Rand
	replicas int
	// age is how long the first replica has been ready, and load all the trials' time.
	age, load time.Duration
}

const bootTime = 2 * time.Second

func newMeasurer(q queue, effort measure.Effort, seed uint64) (*measure.Measurer, *bench) {
	b := &bench{queue: q, rng: rand.New(rand.NewPCG(seed, 0))}
	return &measure.Measurer{
		Bench: b, Profile: new(profile.Profile), SLO: q.slo, Timeout: 10 * q.slo.Latency.Duration(), Effort: effort,
		Progress: func(string, ...any) {}, FreeMemory: 1 << 30,
	}, b
}

func (b *bench) Resize(_ context.Context, replicas int) error {
	if b.replicas = replicas; replicas == 0 {
		b.age = 0
	}
	return nil
}

func (b *bench) Idle(context.Context) time.Duration {
	return units.Seconds(min(b.work(b.rng), b.work(b.rng))).Duration()
}

func (b *bench) Trial(_ context.Context, plan measure.Plan) (measure.Trial, error) {
	t := measure.Trial{Began: time.Time{}.Add(bootTime)}
	slowed := 1.0
	if b.usage != nil {
		t.Usage, slowed = b.usage(b.replicas)
	}
	t.Usage.Replicas = make([]targets.ReplicaUsage, b.replicas)
	t.Usage.Replicas[0].Ready = t.Began

	windows := make([]loadgen.Window, plan.Duration/measure.Interval)
	for i := range windows {
		windows[i].Start, windows[i].Length = time.Duration(i)*measure.Interval, measure.Interval
	}
	timeout := 10 * b.slo.Latency.Duration()
	free := make([]time.Duration, b.servers*b.replicas)
	var ends []time.Duration // of the requests in flight, in order
	settled := 0
	for at := range loadgen.Poisson.Schedule(loadgen.Steady(plan.Rate, plan.Duration), b.rng) {
		i := int(at / measure.Interval)
		if settled < i {
			if settled = i; plan.Enough != nil && plan.Enough(windows[:i]) {
				windows = windows[:i]
				break
			}
		}
		w := &windows[i]
		w.Offered++
		for len(ends) > 0 && ends[0] <= at {
			ends = ends[1:]
		}
		if plan.InFlight > 0 && len(ends) >= plan.InFlight {
			w.Record(loadgen.Unsent, timeout)
			continue
		}
		if b.room > 0 && len(ends) >= b.room*b.replicas {
			w.Record(loadgen.Failed, timeout)
			continue
		}
		server := slices.Index(free, slices.Min(free))
		free[server] = max(free[server], at) + units.Seconds(slowed*b.work(b.rng)).Duration()
		end := free[server]
		if b.age+at < b.cold {
			end += time.Second
		}
		place, _ := slices.BinarySearch(ends, end)
		ends = slices.Insert(ends, place, end)
		switch took := end - at; {
		case took > timeout:
			w.Record(loadgen.Failed, timeout)
			continue
		case took > b.slo.Latency.Duration():
			w.Record(loadgen.Late, took)
		default:
			w.Record(loadgen.Good, took)
		}
		if j := int(end / measure.Interval); j < len(windows) {
			windows[j].Served++
		}
	}
	t.Windows = windows
	b.age += time.Duration(len(windows)) * measure.Interval
	b.load += time.Duration(len(windows)) * measure.Interval
	return t, nil
}
