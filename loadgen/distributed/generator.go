package distributed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/rpc"
	"sync"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
)

// Generator is the harness's side of some agents.
type Generator struct {
	agents  []*agent
	traffic loadgen.Traffic
	rng     *rand.Rand
	lost    func(error)
	ctx     context.Context // ends at Close, or when an agent is lost
	cancel  context.CancelFunc
}

type agent struct {
	index int
	*rpc.Client

	mu sync.Mutex
	// zero is when its clock read zero, to within half of trip.
	zero time.Time
	trip time.Duration
	// read is when that was measured. Clocks drift, so an old reading gives way to a slower one.
	read time.Time
}

// Dial connects to an agent.
type Dial = func() (io.ReadWriteCloser, error)

// Join connects to each agent. lost is called once, if one of them fails later; every result is then void.
func Join(
	ctx context.Context, dials []Dial, traffic loadgen.Traffic, seed uint64, lost func(error),
) (*Generator, error) {
	c := &Generator{traffic: traffic, rng: rand.New(rand.NewPCG(seed, 0)), lost: lost}
	c.ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for i, dial := range dials {
		m, err := join(ctx, dial, Terms{protocol, traffic, loadgen.Part{Seed: seed + uint64(i), Index: i, Of: len(dials)}})
		if err != nil {
			c.Close()
			return nil, fmt.Errorf("generator %d cannot be used: %w", i, err)
		}
		m.index = i
		c.agents = append(c.agents, m)
		context.AfterFunc(c.ctx, func() { _ = m.Close() })
		c.time(m)
		go func() {
			for ; c.ctx.Err() == nil; time.Sleep(time.Second) {
				c.time(m)
			}
		}()
	}
	return c, nil
}

// join tries for a while, since an agent that is running may not yet be listening.
func join(ctx context.Context, dial Dial, terms Terms) (*agent, error) {
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		conn, err := dial()
		if err == nil {
			m := &agent{Client: rpc.NewClient(conn)}
			stop := context.AfterFunc(ctx, func() { _ = m.Close() })
			err = m.Call("Agent.Join", terms, nil)
			if stop() && err == nil {
				return m, nil
			}
			_ = m.Close()
		}
		_, refused := errors.AsType[rpc.ServerError](err)
		if refused || ctx.Err() != nil || time.Since(began) > silence {
			return nil, errors.Join(err, context.Cause(ctx))
		}
	}
}

// time reads an agent's clock, and takes it for lost if it does not answer.
func (c *Generator) time(m *agent) {
	defer time.AfterFunc(silence*2/3, func() { c.lose(m, errors.New("it has stopped answering")) }).Stop()
	sent := time.Now()
	clock := call[time.Duration](c, m, "Clock", true)
	trip := time.Since(sent)
	m.mu.Lock()
	defer m.mu.Unlock()
	if trip < m.trip || time.Since(m.read) > time.Minute {
		m.zero, m.trip, m.read = sent.Add(trip/2-clock), trip, sent
	}
}

func (c *Generator) lose(m *agent, err error) {
	if c.ctx.Err() == nil {
		c.lost(fmt.Errorf("generator %d of %d was lost: %w", m.index+1, len(c.agents), err))
		c.cancel()
	}
}

func call[Reply, Args any](c *Generator, m *agent, method string, args Args) (reply Reply) {
	if err := m.Call("Agent."+method, args, &reply); err != nil {
		c.lose(m, err)
	}
	return reply
}

// ask makes a call of some agents at once.
func ask[Reply, Args any](c *Generator, agents []*agent, method string, args func(*agent) Args) []Reply {
	replies := make([]Reply, len(agents))
	var calls sync.WaitGroup
	for i, m := range agents {
		calls.Go(func() { replies[i] = call[Reply](c, m, method, args(m)) })
	}
	calls.Wait()
	return replies
}

func nothing(*agent) bool { return true }

// Route returns once every agent sends only to these replicas.
func (c *Generator) Route(addrs []string) {
	ask[bool](c, c.agents, "Route", func(*agent) []string { return addrs })
}

// LogIn has each agent log its own users in.
func (c *Generator) LogIn(addr string) error {
	for _, problem := range ask[string](c, c.agents, "LogIn", func(*agent) string { return addr }) {
		if problem != "" {
			return errors.New(problem)
		}
	}
	return nil
}

// Time is Generator's, from the first agent.
func (c *Generator) Time(addr string) time.Duration {
	return call[time.Duration](c, c.agents[0], "Time", addr)
}

// Close ends the agents.
func (c *Generator) Close() { c.cancel() }

// Start has each agent send every so-manyth arrival of one schedule, from one moment.
func (c *Generator) Start(ctx context.Context, plan loadgen.Plan, balance model.Balance) *Attack {
	a := &Attack{generator: c, agents: c.agents, plan: plan}
	if plan.InFlight > 0 {
		a.agents = c.agents[:min(len(c.agents), plan.InFlight)]
	}
	if plan.Clients.Count > 0 {
		a.agents = a.agents[:min(len(a.agents), plan.Clients.Count)]
	}
	lead := 50 * time.Millisecond
	for _, m := range a.agents {
		m.mu.Lock()
		lead = max(lead, 5*m.trip)
		m.mu.Unlock()
	}
	seed, n := c.rng.Uint64(), len(a.agents)
	a.Began = time.Now().Add(lead)
	a.late = ask[time.Duration](c, a.agents, "Start", func(m *agent) Order {
		m.mu.Lock()
		defer m.mu.Unlock()
		o := Order{plan, balance, a.Began.Sub(m.zero)}
		o.Plan.Part = loadgen.Part{Seed: seed, Index: m.index, Of: n}
		o.Plan.InFlight = (plan.InFlight + n - 1 - m.index) / n
		o.Plan.Clients.Count = (plan.Clients.Count + n - 1 - m.index) / n
		return o
	})
	a.release = context.AfterFunc(ctx, c.Close)
	return a
}
