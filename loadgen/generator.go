package loadgen

import (
	"iter"
	"math/rand/v2"
	"time"

	"github.com/setpoint/setpoint/internal/model"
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
	// Protocol is left out of a scenario's fingerprint while it is the default.
	Protocol Protocol `json:",omitzero"`
}

func (t Traffic) outcome(latency time.Duration) Outcome {
	if latency > t.Latency {
		return Late
	}
	return Good
}

// Plan is one attack.
type Plan struct {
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
	// At, if set, is when it begins.
	At   time.Time
	Part Part
}

func (p Plan) arrivals(kind Arrivals, rng *rand.Rand) iter.Seq[time.Duration] {
	if p.Part.Of == 0 {
		return kind.Schedule(p.Shape, rng)
	}
	shared := rand.New(rand.NewPCG(p.Part.Seed, 0))
	return p.Part.of(kind.Schedule(p.Shape, shared))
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
}

// New returns a generator whose arrivals and choice of requests follow from the seed.
func New(traffic Traffic, sender Sender, seed uint64) *Generator {
	return &Generator{traffic: traffic, rng: rand.New(rand.NewPCG(seed, 0)), sender: sender}
}

// Close drops the idle connections.
func (g *Generator) Close() { g.sender.Close() }
