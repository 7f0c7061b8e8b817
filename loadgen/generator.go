package loadgen

import (
	"cmp"
	"context"
	"iter"
	"math/rand/v2"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// MaxInFlight bounds the generator's memory and sockets when a target hangs.
const MaxInFlight = 4096

// Pick names the replica for the next request, as host:port, and a function to
// call when that request ends, saying if it failed without timing out. It reports
// false when no replica is ready.
type Pick func() (addr string, done func(rejected bool), ok bool)

// Traffic is what stays the same from one attack to the next.
type Traffic struct {
	Mix      []Request
	Arrivals Arrivals
	// Latency is the slowest that a good answer can be.
	Latency time.Duration
	Timeout time.Duration
	model.Transport
	Login Login `json:",omitzero"`
	// Descriptors are a FileDescriptorSet with gRPC's methods. Without them the service is asked.
	Descriptors []byte `json:"-"`
	// Connections, if set, is how many to an address a multiplexed protocol spreads its requests over.
	Connections int `json:"-"`
}

// Slowest is how long it takes for every request to be known to be good or bad.
func (t Traffic) Slowest() time.Duration {
	slowest := t.Latency
	for i := range t.Mix {
		for _, step := range t.Mix[i].Steps() {
			slowest = max(slowest, step.Latency)
		}
	}
	return slowest
}

func (t *Traffic) outcome(r *Request, latency time.Duration) Outcome {
	if latency > cmp.Or(r.Latency, t.Latency) {
		return Late
	}
	return Good
}

// Plan is one attack.
type Plan struct {
	// Shape has a rate of requests. Each step of a flow is one, so flows start at less than that.
	Shape Shape
	// Interval is the length of each window.
	Interval time.Duration
	// InFlight, if set, is the most requests open at once, or jobs waiting. Any
	// others that fall due are counted as unsent, and never sent late.
	InFlight int
	// Hold has a request wait, up to its timeout, while no replica is ready.
	Hold  bool
	Retry model.Retry
	// Ahead is the jobs that the queue holds already.
	Ahead int
	// Latency, if set, replaces the traffic's.
	Latency time.Duration
	// Weight, if set, is how many requests one to an address counts as. The address is empty while no replica is ready.
	Weight func(addr string) int
	// Clients are for the balancer to keep with their replicas.
	Clients model.Clients
	// At, if set, is when it begins.
	At   time.Time
	Part Part
}

// arrivals are those of flows.
func (p Plan) arrivals(t Traffic, rng *rand.Rand) iter.Seq[time.Duration] {
	shape := p.Shape
	if steps := meanSteps(t.Mix); steps > 1 {
		shape = Portion{Shape: shape, Share: func() units.Share { return units.Share(1 / steps) }}
	}
	if p.Part.Of == 0 {
		return t.Arrivals.Schedule(shape, rng)
	}
	shared := rand.New(rand.NewPCG(p.Part.Seed, 0))
	return p.Part.of(t.Arrivals.Schedule(shape, shared))
}

// Part is one generator's share of an attack. All draw the same arrivals from the
// seed, and each takes its turn, so together they send just what one would.
type Part struct {
	Seed      uint64
	Index, Of int
}

func (p Part) of(arrivals iter.Seq[time.Duration]) iter.Seq[time.Duration] {
	return func(yield func(time.Duration) bool) {
		var turn int
		for at := range arrivals {
			turn++
			if turn%p.Of == p.Index && !yield(at) {
				return
			}
		}
	}
}

// Generator runs attacks one after another through one sender.
type Generator struct {
	// Watch, if set, is told of every request as it ends.
	Watch func(Outcome, time.Duration)
	// Queue, if set, is where the requests go.
	Queue *Queue

	traffic Traffic
	rng     *rand.Rand
	sender  Sender
	// users is nil where nobody logs in.
	users  *users
	cancel context.CancelFunc
}

// New returns a generator whose arrivals and choice of requests follow from the seed.
// Of several, each has a part of the users.
func New(traffic Traffic, sender Sender, part Part) *Generator {
	ctx, cancel := context.WithCancel(context.Background())
	g := &Generator{traffic: traffic, rng: rand.New(rand.NewPCG(part.Seed, 0)), sender: sender, cancel: cancel}
	if traffic.Login.Users > 0 {
		g.users = newUsers(ctx, &g.traffic.Login, sender, part)
	}
	return g
}

// Close ends any login, and drops the idle connections.
func (g *Generator) Close() {
	g.cancel()
	g.sender.Close()
}
