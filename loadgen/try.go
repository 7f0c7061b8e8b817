package loadgen

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// Both are assumed, for requests that are sent alone.
const (
	// attempts are made since a service's own failure may be a stray one.
	attempts = 3
	// patience is given since a cold replica's first answers are often slower than the timeout.
	patience = 15 * time.Second
)

// Try sends each request of the mix once, so that load is never measured
// against an error page. One that draws values is sent with its first and with
// its last, since the ends are where a range outruns the data.
func (g *Generator) Try(ctx context.Context, addr string) error {
	for i := range g.traffic.Mix {
		steps := g.traffic.Mix[i].Steps()
		err := g.tryAgain(ctx, addr, steps, first)
		if err == nil && slices.ContainsFunc(steps, draws) {
			err = g.tryAgain(ctx, addr, steps, last)
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil
}

func first(int64) int64  { return 0 }
func last(n int64) int64 { return n - 1 }

func draws(r *Request) bool { return r.Vary != nil && len(r.Vary.Columns)+len(r.Vary.Ranges) > 0 }

func (g *Generator) tryAgain(ctx context.Context, addr string, steps []*Request, choose func(int64) int64) error {
	err := g.try(ctx, addr, steps, choose)
	for n := 1; n < attempts && mayBeStray(err); n++ {
		err = g.try(ctx, addr, steps, choose)
	}
	return err
}

// Time sends the mix's most common flow alone, and says how long one of its requests took to
// be answered in any way.
func (g *Generator) Time(ctx context.Context, addr string) time.Duration {
	common := slices.MaxFunc(g.traffic.Mix, func(a, b Request) int { return cmp.Compare(a.Weight, b.Weight) })
	steps := common.Steps()
	began := time.Now()
	_ = g.try(ctx, addr, steps, first)
	return time.Since(began) / time.Duration(len(steps))
}

// Send sends requests of the mix one after another, and stops at the first that fails.
func (g *Generator) Send(ctx context.Context, addr string, requests int) error {
	choose := chooser(g.traffic.Mix, g.rng)
	for range requests {
		if err := g.try(ctx, addr, choose(), g.rng.Int64N); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil
}

func (g *Generator) try(ctx context.Context, addr string, steps []*Request, choose func(int64) int64) error {
	f := flow{sender: g.sender, users: g.users, choose: choose}
	for i, step := range steps {
		f.begin(step)
		a := f.send(ctx, Call{Addr: addr, Request: step, Timeout: max(g.traffic.Timeout, patience), Read: true})
		if a.accepted {
			continue
		}
		where := "a request"
		if len(steps) > 1 {
			where = fmt.Sprintf("step %d of %d (%s)", i+1, len(steps), step.Name)
		}
		return f.explain(where, step, a, false)
	}
	if g.Queue != nil {
		g.Queue.enqueued.Add(1)
	}
	return nil
}
