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
	// usual is the delay of a replica that needs no new node, and boot its time to ready.
	usual, boot time.Duration

	started bool
	// pool has the time at which each prepared replica is ready, in order.
	pool []time.Duration
	// room is the pods that fit on the first nodes, and nodes when each added one is up.
	room     int
	nodes    []time.Duration
	lastFull time.Duration
}

// unneeded is how long Cluster Autoscaler leaves a node that could go.
const unneeded = 10 * time.Minute

func newSupplier(s Setup) *supplier {
	// On average a replica waits for half of a probe's period.
	usual := s.Supply.Provisioning + s.Supply.Probe.Lag(s.Boot) - s.Supply.Probe.Period/2
	return &supplier{Supply: s.Supply, traits: s.Config.Traits(), usual: usual, boot: units.Times(s.Boot, s.Speed)}
}

func (s *supplier) standby() int {
	if s.traits.Booted {
		return len(s.pool)
	}
	return 0
}

func (s *supplier) resize(now time.Duration, from, to, pool int) (orders []Order) {
	if !s.started { // a run starts settled
		s.started, s.room, s.lastFull = true, from, now
		s.pool = make([]time.Duration, max(pool, min(pool, 1)*(to-from)))
	}
	for n := from + 1; n <= to; n++ {
		o := Order{Count: 1, Delay: s.usual + s.nodeWait(now, n)}
		if len(s.pool) > 0 && s.pool[0] <= now {
			o.Delay, o.Booted, s.pool = s.traits.Resume, s.traits.Booted, s.pool[1:]
		}
		if last := len(orders) - 1; last >= 0 && orders[last].Delay == o.Delay && orders[last].Booted == o.Booted {
			orders[last].Count++
		} else {
			orders = append(orders, o)
		}
	}
	if s.pool = s.pool[:min(pool, len(s.pool))]; len(s.pool) < pool {
		s.pool = append(s.pool, slices.Repeat([]time.Duration{now + s.usual + s.boot}, pool-len(s.pool))...)
	}
	s.release(now, to)
	return orders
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
		added := min(empty, len(s.nodes))
		s.nodes, s.room, s.lastFull = s.nodes[:len(s.nodes)-added], s.room-(empty-added)*s.Nodes.Pods, now
	}
}
