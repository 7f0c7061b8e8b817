package twin_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// service is a first-come-first-served queue. Times are in seconds.
type service struct {
	name    string
	servers int
	// work is the mean, and sigma that of its logarithm, or zero if it is exponential.
	work, sigma float64
	latency     float64
	percentile  float64
	// capacity is from a formula, or from runs of five million requests.
	capacity    float64
	boot, stall float64
}

var services = []service{
	{
		name: "1 × exponential 2 ms", servers: 1, work: 0.002,
		latency: 0.03, percentile: 95, capacity: 500 + math.Log(0.05)/0.03, boot: 20,
	},
	{
		name: "4 × log-normal 10 ms, cold for 3 s", servers: 4, work: 0.01, sigma: 0.8,
		latency: 0.1, percentile: 99, capacity: 351, boot: 10, stall: 3,
	},
	{
		name: "8 × exponential 40 ms", servers: 8, work: 0.04,
		latency: 0.25, percentile: 95, capacity: 185.5, boot: 5,
	},
}

func (s service) saturation() float64 { return float64(s.servers) / s.work }

func (s service) draw(rng *rand.Rand) float64 {
	if s.sigma == 0 {
		return s.work * rng.ExpFloat64()
	}
	return s.work * math.Exp(s.sigma*rng.NormFloat64()-s.sigma*s.sigma/2)
}

// profile is what measuring it would find. At 70% of capacity, the wait behind a
// stall falls by the spare share of saturation each second.
func (s service) profile() model.Profile {
	c, mu := units.Rate(s.capacity), s.saturation()
	cpu := func(percent float64) map[model.Signal]float64 { return map[model.Signal]float64{model.CPU: percent} }
	p := model.Profile{
		Capacity:   &model.Capacity{Source: model.Measured, RPS: c, Low: c, High: c},
		Saturation: units.Rate(mu),
	}
	for _, rate := range []float64{0.2 * s.capacity, 0.6 * s.capacity, 0.85 * s.capacity} {
		w := loadgen.Merge(s.steady(rate, 100_000).Windows)
		p.Curve = append(p.Curve, model.Point{
			Rate:     units.Rate(rate),
			Requests: w.Offered,
			Latency:  units.InSeconds(w.Latency(s.percentile / 100)),
			Bad:      new(w.BadShare()),
			Failed:   new(w.FailedShare()),
			Signals:  cpu(100 * rate / mu),
		})
	}
	p.Curve = append(p.Curve, model.Point{Rate: units.Rate(mu), Saturated: true, Signals: cpu(100)})
	useful := units.Seconds(s.boot + max(0, s.stall-s.latency)/(1-0.7*s.capacity/mu))
	first := model.Latency{T: units.Seconds(s.boot), Value: units.Seconds(min(s.stall, 10*s.latency))}
	p.Warmup = &model.Warmup{
		Ready: units.Seconds(s.boot), Useful: useful, UsefulLow: useful, UsefulHigh: useful, Rate: 0.7 * c,
		Starts: []model.ColdStart{{Useful: useful, Latency: []model.Latency{first}}},
	}
	return p
}

func (s service) steady(rate float64, requests int) loop.History {
	r := s.fleet(loadgen.Steady(units.Rate(rate), units.Rate(rate).Time(requests).Round(time.Second)), 1, 1)
	r.ranked = true
	for {
		if _, more := r.Advance(context.Background()); !more {
			return r.Finish()
		}
	}
}

// reference is the plain simulation that the twin must agree with: every request is
// drawn, sent to a replica at random, queued and served. It implements loop.Plant.
type reference struct {
	service
	shape loadgen.Shape
	rng   *rand.Rand
	// ranked keeps latencies, which is slow.
	ranked bool

	now     time.Duration
	all     []*replica
	present []*replica
	windows []loadgen.Window
}

type replica struct {
	loop.Life
	free []float64 // when each server is
	// work has what it was given in each of the seconds to come.
	work []float64
}

func (s service) fleet(shape loadgen.Shape, replicas int, seed uint64) *reference {
	r := &reference{service: s, shape: shape, rng: rand.New(rand.NewPCG(seed, 1)), now: -controller.Settled}
	r.Add(loop.Order{Count: replicas})
	r.now = 0
	r.windows = make([]loadgen.Window, shape.Duration()/time.Second)
	return r
}

func (r *reference) Add(o loop.Order) {
	for range o.Count {
		ready := r.now + o.Delay + units.Seconds(r.boot).Duration()
		added := &replica{
			Life: loop.Life{Ordered: r.now, Launched: r.now + o.Delay, Ready: ready, Left: loop.Never},
			free: slices.Repeat([]float64{ready.Seconds() + r.stall}, r.servers),
			work: make([]float64, 64),
		}
		r.all = append(r.all, added)
		r.present = append(r.present, added)
	}
}

func (r *reference) Remove(n int) {
	for _, gone := range r.present[len(r.present)-n:] {
		gone.Left = r.now
	}
	r.present = r.present[:len(r.present)-n]
}

func (*reference) InjectFault(model.Fault, time.Duration) { panic("the reference has no faults") }

func (r *reference) Finish() (h loop.History) {
	for _, replica := range r.all {
		h.Lives = append(h.Lives, replica.Life)
	}
	h.Windows = r.windows
	return h
}

func (r *reference) Advance(context.Context) (loop.Snapshot, bool) {
	second := int(r.now / time.Second)
	w := &r.windows[second]
	w.Start, w.Length = r.now, time.Second
	rate := float64(r.shape.Rate(r.now + time.Second/2))
	ready := slices.DeleteFunc(slices.Clone(r.present), func(x *replica) bool { return x.Ready > r.now })
	longest := 4096 / r.saturation() // a full listen backlog
	for at := float64(second) + r.rng.ExpFloat64()/rate; at < float64(second+1); at += r.rng.ExpFloat64() / rate {
		w.Offered++
		to := ready[r.rng.IntN(len(ready))]
		server := slices.Index(to.free, slices.Min(to.free))
		if to.free[server]-at > longest {
			w.Failed++
			continue
		}
		work := r.draw(r.rng)
		done := max(at, to.free[server]) + work
		to.free[server] = done
		to.work[int(done)%len(to.work)] += work
		r.count(w, at, done)
	}
	r.now += time.Second
	seen := loop.Snapshot{T: r.now}
	seen.Totals = controller.Readings{{Signal: model.RPS, Value: float64(w.Offered)}}
	for _, x := range r.present {
		worked := &x.work[second%len(x.work)]
		seen.Groups = append(seen.Groups, controller.Group{
			Count:    1,
			Launched: x.Launched <= r.now,
			Ready:    x.Ready <= r.now,
			Age:      r.now - x.Launched,
			ReadyFor: r.now - x.Ready,
			Readings: controller.Readings{
				{Signal: model.CPU, Value: min(100, 100**worked/float64(r.servers))},
				{Signal: model.RPS, Value: float64(w.Served) / float64(len(ready))},
			},
		})
		*worked = 0
	}
	return seen, r.now < r.shape.Duration()
}

// count books a request that came in a window.
func (r *reference) count(w *loadgen.Window, came, done float64) {
	took := done - came
	late := took > r.latency
	switch {
	case took > 10*r.latency:
		w.Failed++
		return
	case r.ranked && late:
		w.Record(loadgen.Late, units.Seconds(took).Duration())
	case r.ranked:
		w.Record(loadgen.Good, units.Seconds(took).Duration())
	case late:
		w.Late++
	default:
		w.Good++
	}
	if int(done) < len(r.windows) {
		r.windows[int(done)].Served++
	}
}
