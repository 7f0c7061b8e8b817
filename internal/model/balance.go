package model

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Balance is how requests are spread over the ready replicas.
type Balance string

// The ways to balance. With Random, each replica of a fleet sees the same kind
// of arrivals that it saw when measured alone.
const (
	Random        Balance = "random"
	RoundRobin    Balance = "round-robin"
	LeastRequests Balance = "least-requests"
)

// Choose picks one of n replicas, for a request that has its turn.
func (b Balance) Choose(n, turn int, rng *rand.Rand, inFlight func(replica int) int64) int {
	chosen := turn % n
	switch b {
	case Random:
		chosen = rng.IntN(n)
	case LeastRequests:
		for other := range n {
			if inFlight(other) < inFlight(chosen) {
				chosen = other
			}
		}
	case RoundRobin:
	}
	return chosen
}

// Clients keep their connections, so that each stays with one replica. They all send alike. The zero
// value has each request balanced afresh.
type Clients struct {
	Count int `json:"clients"`
	// Lifetime is zero for connections that last as long as their replica does.
	Lifetime units.Seconds `json:"lifetimeSeconds,omitzero"`
}

// Expired counts the connections that have reached their lifetime. They do so at even intervals, each
// client's in turn, so the nth of them is that of client n modulo Count.
func (c Clients) Expired(now time.Duration) int {
	if c.Lifetime == 0 {
		return 0
	}
	return int(float64(c.Count) * now.Seconds() / float64(c.Lifetime))
}

// Balancer picks a replica for each request of one load. It is not safe for concurrent use.
type Balancer[R comparable] struct {
	Balance Balance
	Clients Clients
	Rand    *rand.Rand
	// Turn is where round robin goes on from.
	Turn     int
	InFlight func(R) int64

	// kept has each client's replica, and connections counts those of each.
	kept        map[int]R
	connections map[R]int64
	expired     int
}

// Choose takes the time since the load began, and at least one replica.
func (b *Balancer[R]) Choose(now time.Duration, ready []R) R {
	if b.Clients.Count == 0 {
		return b.next(ready, b.InFlight)
	}
	if b.kept == nil {
		b.kept = map[int]R{}
		b.connections = map[R]int64{}
	}
	for ; b.expired < b.Clients.Expired(now); b.expired++ {
		b.disconnect(b.expired % b.Clients.Count)
	}
	client := b.Rand.IntN(b.Clients.Count)
	if replica, connected := b.kept[client]; connected && slices.Contains(ready, replica) {
		return replica
	}
	b.disconnect(client)
	replica := b.next(ready, func(r R) int64 { return b.connections[r] })
	b.kept[client] = replica
	b.connections[replica]++
	return replica
}

func (b *Balancer[R]) next(ready []R, load func(R) int64) R {
	b.Turn++
	return ready[b.Balance.Choose(len(ready), b.Turn, b.Rand, func(i int) int64 { return load(ready[i]) })]
}

func (b *Balancer[R]) disconnect(client int) {
	if replica, connected := b.kept[client]; connected {
		b.connections[replica]--
		delete(b.kept, client)
	}
}
