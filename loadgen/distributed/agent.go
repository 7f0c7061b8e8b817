// Package distributed sends one load from several generators, and merges what they count.
package distributed

import (
	"context"
	"encoding/gob"
	"errors"
	"math/rand/v2"
	"net"
	"net/rpc"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/protocols"
)

// protocol changes whenever the calls or what they carry do.
const protocol = 3

// An agent gives up on a harness that has been quiet for silence, or has not come within lateness.
const (
	silence  = 15 * time.Second
	lateness = 30 * time.Minute
)

func init() {
	gob.Register(loadgen.Ramps{})
	gob.Register(loadgen.Diurnal{})
	gob.Register(loadgen.Recorded{})
}

// Serve is one agent. It works for the first harness that connects, and returns, with
// all its load stopped, when that hangs up or goes quiet.
func Serve(ctx context.Context, l net.Listener) error { return serve(ctx, l, silence) }

func serve(ctx context.Context, l net.Listener, silence time.Duration) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	quiet := time.AfterFunc(lateness, func() { cancel(errors.New("the harness has gone quiet")) })
	defer quiet.Stop()
	context.AfterFunc(ctx, func() { _ = l.Close() })
	conn, err := l.Accept()
	if err != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	_ = l.Close()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	server := rpc.NewServer()
	m := &Agent{ctx: ctx, born: time.Now(), heard: func() { quiet.Reset(silence) }}
	if err := server.Register(m); err != nil {
		return err
	}
	m.heard()
	// The server waits for calls under way before it returns, and one of those waits for the load.
	server.ServeConn(watched{conn, func() { cancel(errHungUp) }})
	if err := context.Cause(ctx); !errors.Is(err, errHungUp) {
		return err
	}
	return nil
}

var errHungUp = errors.New("the harness hung up")

// watched is a connection that says when it has ended.
type watched struct {
	net.Conn
	ended func()
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if err != nil {
		w.ended()
	}
	return n, err
}

// Agent has the calls that a harness makes.
type Agent struct {
	ctx       context.Context
	born      time.Time
	heard     func()
	generator *loadgen.Generator
	attack    atomic.Pointer[loadgen.Attack]

	mu       sync.Mutex
	rng      *rand.Rand
	replicas []*replica
	dropped  map[string]int
}

type replica struct {
	addr     string
	inFlight int64
}

// Terms are what an agent is joined on.
type Terms struct {
	Protocol int
	Traffic  loadgen.Traffic
	// Part has the agent's own seed.
	Part loadgen.Part
}

// Join comes first.
func (m *Agent) Join(t Terms, _ *bool) (err error) {
	if t.Protocol != protocol {
		return errors.New("its image is of another version of Setpoint")
	}
	m.rng = rand.New(rand.NewPCG(t.Part.Seed, 1))
	m.generator, err = protocols.Generator(t.Traffic, t.Part)
	return err
}

// LogIn is Generator's. It gives what went wrong as its reply, since the agent itself is well.
func (m *Agent) LogIn(addr string, problem *string) error {
	if err := m.generator.LogIn(m.ctx, addr); err != nil {
		*problem = err.Error()
	}
	return nil
}

// Clock gives the agent's own, and keeps it alive.
func (m *Agent) Clock(_ bool, now *time.Duration) error {
	m.heard()
	*now = time.Since(m.born)
	return nil
}

// Route names the replicas that are to get requests from now on.
func (m *Agent) Route(addrs []string, _ *bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replicas = slices.DeleteFunc(m.replicas, func(r *replica) bool { return !slices.Contains(addrs, r.addr) })
	for _, addr := range addrs {
		if !slices.ContainsFunc(m.replicas, func(r *replica) bool { return r.addr == addr }) {
			m.replicas = append(m.replicas, &replica{addr: addr})
		}
	}
	return nil
}

func (m *Agent) picker(o Order) loadgen.Pick {
	balancer := model.Balancer[*replica]{
		Balance: o.Balance, Clients: o.Plan.Clients, Rand: m.rng, Turn: o.Plan.Part.Index,
		InFlight: func(r *replica) int64 { return r.inFlight },
	}
	return func() (string, func(bool), bool) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if len(m.replicas) == 0 {
			return "", nil, false
		}
		r := balancer.Choose(time.Since(o.Plan.At), m.replicas)
		r.inFlight++
		return r.addr, func(rejected bool) {
			m.mu.Lock()
			defer m.mu.Unlock()
			r.inFlight--
			if rejected && !slices.Contains(m.replicas, r) {
				m.dropped[r.addr]++
			}
		}, true
	}
}

// Order is a plan that starts at a time on the agent's clock.
type Order struct {
	Plan    loadgen.Plan
	Balance model.Balance
	At      time.Duration
}

// Start says how late the order came.
func (m *Agent) Start(o Order, late *time.Duration) error {
	m.mu.Lock()
	m.dropped = map[string]int{}
	m.mu.Unlock()
	o.Plan.At = m.born.Add(o.At)
	m.attack.Store(m.generator.Start(m.ctx, o.Plan, m.picker(o)))
	*late = max(0, time.Since(o.Plan.At))
	return nil
}

// Peek is Attack's.
func (m *Agent) Peek(span [2]time.Duration, w *loadgen.Window) error {
	*w = m.attack.Load().Peek(span[0], span[1])
	return nil
}

// Recent is Attack's.
func (m *Agent) Recent(_ bool, w *loadgen.Window) error {
	*w = m.attack.Load().Recent()
	return nil
}

// Stop is Attack's.
func (m *Agent) Stop(bool, *bool) error {
	m.attack.Load().Stop()
	return nil
}

// Account is all that an agent counted in an attack.
type Account struct {
	Windows []loadgen.Window
	ByName  map[string]*loadgen.Window
	// Dropped counts, by address, the requests that failed on replicas that had been taken out.
	Dropped map[string]int
}

// Wait returns once every request has ended.
func (m *Agent) Wait(_ bool, a *Account) error {
	attack := m.attack.Load()
	*a = Account{attack.Wait(), attack.ByName(), m.dropped}
	return m.ctx.Err() // an attack that was cut off would pass for a lighter one
}

// Time is Generator's.
func (m *Agent) Time(addr string, took *time.Duration) error {
	*took = m.generator.Time(m.ctx, addr)
	return nil
}
