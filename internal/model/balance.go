package model

import (
	"math/rand/v2"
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
