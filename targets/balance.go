package targets

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
)

// Picker returns a function that names a ready replica for one request, and
// counts the request as in flight there until done is called.
func (f *Fleet) Picker(
	balance model.Balance, clients model.Clients,
) func() (addr string, done func(rejected bool), ok bool) {
	began := time.Now()
	balancer := model.Balancer[*replica]{
		Balance: balance, Clients: clients, Rand: f.rng, InFlight: func(r *replica) int64 { return r.inFlight.Load() },
	}
	return func() (string, func(bool), bool) {
		f.mu.Lock()
		defer f.mu.Unlock()
		among := f.routable()
		if len(among) == 0 {
			return "", nil, false
		}
		r := balancer.Choose(time.Since(began), among)
		r.inFlight.Add(1)
		return r.addr, func(rejected bool) { f.requestDone(r, rejected) }, true
	}
}

// routable are the replicas that get requests. The caller holds the lock.
func (f *Fleet) routable() []*replica {
	if len(f.serving) == 0 && f.spec.Checks.FailOpen {
		return f.unready
	}
	return f.serving
}

// Endpoint is a serving replica's addresses, as its Instance has them.
type Endpoint struct{ Addr, Peer string }

// Serving lists the replicas that get requests.
func (f *Fleet) Serving() (all []Endpoint) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.serving {
		all = append(all, Endpoint{r.addr, r.life.Peer})
	}
	return all
}

func (f *Fleet) requestDone(r *replica, rejected bool) {
	r.inFlight.Add(-1)
	if !rejected {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !r.life.Signalled.IsZero() {
		r.life.Dropped++
	}
}

// Dropped books, by Peer, the requests that a balancer elsewhere saw fail on replicas that it had been told to leave.
func (f *Fleet) Dropped(counts map[string]int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for peer, n := range counts {
		for _, l := range slices.Backward(f.lives) {
			if l.Peer == peer && !l.Signalled.IsZero() {
				l.Dropped += n
				break
			}
		}
	}
}

// withdraw stops a replica's traffic. The caller holds the lock.
func (f *Fleet) withdraw(r *replica) {
	same := func(other *replica) bool { return other == r }
	f.serving = slices.DeleteFunc(f.serving, same)
	f.unready = slices.DeleteFunc(f.unready, same)
	r.unready = time.Time{}
}

// route tells a balancer elsewhere which replicas are serving, and returns once it knows.
func (f *Fleet) route() {
	if f.options.Route == nil {
		return
	}
	f.routing.Lock()
	defer f.routing.Unlock()
	var peers []string
	for _, e := range f.Serving() {
		peers = append(peers, e.Peer)
	}
	if !slices.Equal(peers, f.routed) {
		f.options.Route(peers)
		f.routed = peers
	}
}

// routeOnChange calls route at each change, until the fleet is closed.
func (f *Fleet) routeOnChange() {
	for f.ctx.Err() == nil {
		f.mu.Lock()
		changed := f.changed
		f.mu.Unlock()
		f.route()
		select {
		case <-changed:
		case <-f.ctx.Done():
		}
	}
}
