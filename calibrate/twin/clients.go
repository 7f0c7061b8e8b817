package twin

import (
	"time"
)

// Where clients keep their connections, replicas of one age get different loads. Each is then a cohort of its own.

// clients has the replica that each is connected to.
type clients struct {
	connected []*cohort
	// expired counts the connections that have reached their lifetime.
	expired int
	// stranded is set if some may have no replica, or one that has gone.
	stranded bool
	turn     int
	// ready is used again at each reconnection.
	ready []*cohort
}

func (f *fleet) keepsConnections() bool { return f.spec.Clients.Count > 0 }

// reconnect finds a replica for each client whose connection has ended by a time.
func (f *fleet) reconnect(at time.Duration, serves func(*cohort) bool) {
	all := &f.clients
	expired := f.spec.Clients.Expired(at)
	all.ready = all.ready[:0]
	for _, c := range f.cohorts {
		if serves(c) {
			all.ready = append(all.ready, c)
		} else if c.clients > 0 {
			all.stranded = true
		}
	}
	if len(all.ready) == 0 {
		return
	}
	for n := max(all.expired, expired-len(all.connected)); n < expired; n++ {
		f.connect(n % len(all.connected))
	}
	all.expired = expired
	if !all.stranded {
		return
	}
	for client, c := range all.connected {
		if c == nil || c.count == 0 || !serves(c) {
			f.connect(client)
		}
	}
	all.stranded = false
}

func (f *fleet) connect(client int) {
	all := &f.clients
	if old := all.connected[client]; old != nil {
		old.clients--
	}
	all.turn++
	connections := func(i int) int64 { return int64(all.ready[i].clients) }
	c := all.ready[f.spec.Balance.Choose(len(all.ready), all.turn, f.rng, connections)]
	c.clients++
	all.connected[client] = c
}

// shareOf is the part of the load that each replica of a cohort gets, when so many are ready.
func (f *fleet) shareOf(c *cohort, ready int) float64 {
	if f.keepsConnections() {
		return float64(c.clients) / float64(f.spec.Clients.Count)
	}
	return 1 / float64(ready)
}
