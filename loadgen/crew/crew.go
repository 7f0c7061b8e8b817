package crew

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/rpc"
	"sync"
	"time"

	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// Crew is the harness's side of some members.
type Crew struct {
	members []*member
	traffic loadgen.Traffic
	rng     *rand.Rand
	lost    func(error)
	ctx     context.Context // ends at Close, or when a member is lost
	cancel  context.CancelFunc
}

type member struct {
	index int
	*rpc.Client

	mu sync.Mutex
	// zero is when its clock read zero, to within half of trip.
	zero time.Time
	trip time.Duration
	// read is when that was measured. Clocks drift, so an old reading gives way to a slower one.
	read time.Time
}

// Dial connects to a member.
type Dial = func() (io.ReadWriteCloser, error)

// Join connects to each member. lost is called once, if one of them fails later; every result is then void.
func Join(ctx context.Context, dials []Dial, traffic loadgen.Traffic, seed uint64, lost func(error)) (*Crew, error) {
	c := &Crew{traffic: traffic, rng: rand.New(rand.NewPCG(seed, 0)), lost: lost}
	c.ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for i, dial := range dials {
		m, err := join(ctx, dial, Terms{protocol, traffic, seed + uint64(i)})
		if err != nil {
			c.Close()
			return nil, fmt.Errorf("generator %d cannot be used: %w", i, err)
		}
		m.index, c.members = i, append(c.members, m)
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

// join tries for a while, since a member that is running may not yet be listening.
func join(ctx context.Context, dial Dial, terms Terms) (*member, error) {
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		conn, err := dial()
		if err == nil {
			m := &member{Client: rpc.NewClient(conn)}
			stop := context.AfterFunc(ctx, func() { _ = m.Close() })
			if err = m.Call("Member.Join", terms, nil); stop() && err == nil {
				return m, nil
			}
			_ = m.Close()
		}
		if _, refused := errors.AsType[rpc.ServerError](err); refused || ctx.Err() != nil || time.Since(began) > silence {
			return nil, errors.Join(err, context.Cause(ctx))
		}
	}
}

// time reads a member's clock, and takes it for lost if it does not answer.
func (c *Crew) time(m *member) {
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

func (c *Crew) lose(m *member, err error) {
	if c.ctx.Err() == nil {
		c.lost(fmt.Errorf("generator %d of %d was lost: %w", m.index+1, len(c.members), err))
		c.cancel()
	}
}

func call[Reply, Args any](c *Crew, m *member, method string, args Args) (reply Reply) {
	if err := m.Call("Member."+method, args, &reply); err != nil {
		c.lose(m, err)
	}
	return reply
}

// ask makes a call of some members at once.
func ask[Reply, Args any](c *Crew, members []*member, method string, args func(*member) Args) []Reply {
	replies := make([]Reply, len(members))
	var calls sync.WaitGroup
	for i, m := range members {
		calls.Go(func() { replies[i] = call[Reply](c, m, method, args(m)) })
	}
	calls.Wait()
	return replies
}

func nothing(*member) bool { return true }

// Route returns once every member sends only to these replicas.
func (c *Crew) Route(addrs []string) {
	ask[bool](c, c.members, "Route", func(*member) []string { return addrs })
}

// Time is Generator's, from the first member.
func (c *Crew) Time(addr string) time.Duration {
	return call[time.Duration](c, c.members[0], "Time", addr)
}

// Close ends the members.
func (c *Crew) Close() { c.cancel() }

// Start has each member send every so-manyth arrival of one schedule, from one moment.
func (c *Crew) Start(ctx context.Context, plan loadgen.Plan, balance targets.Balance) *Attack {
	a := &Attack{crew: c, members: c.members, plan: plan}
	if plan.InFlight > 0 {
		a.members = c.members[:min(len(c.members), plan.InFlight)]
	}
	lead := 50 * time.Millisecond
	for _, m := range a.members {
		m.mu.Lock()
		lead = max(lead, 5*m.trip)
		m.mu.Unlock()
	}
	seed, n := c.rng.Uint64(), len(a.members)
	a.Began = time.Now().Add(lead)
	a.late = ask[time.Duration](c, a.members, "Start", func(m *member) Order {
		m.mu.Lock()
		defer m.mu.Unlock()
		o := Order{plan, balance, a.Began.Sub(m.zero)}
		o.Plan.Part, o.Plan.InFlight = loadgen.Part{Seed: seed, Index: m.index, Of: n}, (plan.InFlight+n-1-m.index)/n
		return o
	})
	a.release = context.AfterFunc(ctx, c.Close)
	return a
}
