package loop

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
)

// supplier works out when each new replica launches, in the controller's time.
type supplier struct {
	controller.Supply
	traits controller.Traits
	// usualDelay is that of a replica that needs no new node, and boot its time to ready.
	usualDelay, boot time.Duration

	started bool
	// pool has the time at which each prepared replica is ready, in order.
	pool []time.Duration
	// room is the pods that fit on the first nodes, and nodes when each added one is up.
	room     int
	nodes    []time.Duration
	lastFull time.Duration
}

// unneeded is how long Cluster Autoscaler leaves a node that could go: its documented default.
const unneeded = 10 * time.Minute

func newSupplier(s Setup) *supplier {
	// On average a replica waits for half of a probe's period.
	usualDelay := s.Supply.Provisioning + s.Supply.Probe.Lag(s.Boot) - s.Supply.Probe.Period/2
	return &supplier{
		Supply:     s.Supply,
		traits:     s.Config.Traits(),
		usualDelay: usualDelay,
		boot:       units.Times(s.Boot, s.Speed),
	}
}

// standby is the replicas of the warm pool that are kept running.
func (s *supplier) standby() int {
	if s.traits.Booted {
		return len(s.pool)
	}
	return 0
}

// resize returns the orders that take a fleet to a size, and refills a warm pool to its own.
func (s *supplier) resize(now time.Duration, from, to, pool int) (orders []Order) {
	if !s.started {
		s.settle(now, from, to, pool)
	}
	for n := from + 1; n <= to; n++ {
		o := s.order(now, n)
		if last := len(orders) - 1; last >= 0 && orders[last].Delay == o.Delay && orders[last].Booted == o.Booted {
			orders[last].Count++
		} else {
			orders = append(orders, o)
		}
	}
	s.pool = s.pool[:min(pool, len(s.pool))]
	if missing := pool - len(s.pool); missing > 0 {
		ready := now + s.usualDelay + s.boot
		s.pool = append(s.pool, slices.Repeat([]time.Duration{ready}, missing)...)
	}
	s.release(now, to)
	return orders
}

// settle starts a run on nodes that just hold its fleet. Any warm pool is full, and has enough for
// the first decision.
func (s *supplier) settle(now time.Duration, from, to, pool int) {
	s.started = true
	s.room = from
	s.lastFull = now
	if pool > 0 {
		s.pool = make([]time.Duration, max(pool, to-from))
	}
}

// order is for the nth replica, which comes from the warm pool if one is ready there.
func (s *supplier) order(now time.Duration, n int) Order {
	wait := s.nodeWait(now, n) // one from the pool takes up room on a node too
	if len(s.pool) == 0 || s.pool[0] > now {
		return Order{Count: 1, Delay: s.usualDelay + wait}
	}
	s.pool = s.pool[1:]
	return Order{Count: 1, Delay: s.traits.Resume, Booted: s.traits.Booted}
}

// nodeWait is how long the nth pod waits for its node.
func (s *supplier) nodeWait(now time.Duration, n int) time.Duration {
	if s.Nodes == nil || n <= s.room+s.Nodes.Spare {
		return 0
	}
	node := (n - s.room - s.Nodes.Spare - 1) / s.Nodes.Pods
	for len(s.nodes) <= node {
		s.nodes = append(s.nodes, now+s.Nodes.Delay)
	}
	return max(0, s.nodes[node]-now)
}

// release gives up the nodes that have not been needed for a while.
func (s *supplier) release(now time.Duration, pods int) {
	if s.Nodes == nil {
		return
	}
	empty := (s.room + len(s.nodes)*s.Nodes.Pods - pods) / s.Nodes.Pods
	if empty <= 0 {
		s.lastFull = now
	} else if now-s.lastFull >= unneeded {
		// The added nodes go first, and then those that were there at the start.
		added := min(empty, len(s.nodes))
		s.nodes = s.nodes[:len(s.nodes)-added]
		s.room -= (empty - added) * s.Nodes.Pods
		s.lastFull = now
	}
}
