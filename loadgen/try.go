package loadgen

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// AnswerError is a request that did not get an answer it expects.
type AnswerError struct {
	Request Request
	// Reply has no status when there was no answer, and then describes why.
	Reply Reply
}

func (e *AnswerError) Error() string {
	expected := "any 2xx"
	if len(e.Request.Expect) > 0 {
		expected = strings.Trim(fmt.Sprint(e.Request.Expect), "[]")
	}
	var b strings.Builder
	fmt.Fprintf(&b, "a request did not get the status it expects (%s)\n\n> %s\n", expected, e.Request)
	for _, name := range slices.Sorted(maps.Keys(e.Request.Header)) {
		fmt.Fprintf(&b, "> %s: %s\n", name, strings.Join(e.Request.Header[name], ", "))
	}
	if len(e.Request.Body) > 0 {
		fmt.Fprintf(&b, "> (a body of %d bytes)\n", len(e.Request.Body))
	}
	fmt.Fprintf(&b, "\n< %s\n", strings.ReplaceAll(strings.TrimSpace(e.Reply.Description), "\n", "\n< "))
	if e.IsInputError() {
		b.WriteString("\nCorrect the request in the scenario, or list this status under its `expect`.")
	}
	return strings.TrimSpace(b.String())
}

// IsInputError reports whether the answer points at the request, not at the service.
func (e *AnswerError) IsInputError() bool { return e.Reply.InputError }

// Try sends each request of the mix once, so that load is never measured
// against an error page. One that varies is sent with its first values and with
// its last, since the ends are where a range outruns the data.
func (g *Generator) Try(ctx context.Context, addr string) error {
	const attempts = 3 // a service's own failure may be a stray one
	for _, r := range g.traffic.Mix {
		ends := []*Request{r.Draw(first)}
		if r.Vary != nil {
			ends = append(ends, r.Draw(last))
		}
		for _, drawn := range ends {
			err := g.try(ctx, addr, *drawn)
			for n := 1; n < attempts && err != nil && !err.IsInputError(); n++ {
				err = g.try(ctx, addr, *drawn)
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err != nil {
				err.Request.Header = r.Header // a drawn one may be a user's token
				return err
			}
		}
	}
	return nil
}

func first(int64) int64  { return 0 }
func last(n int64) int64 { return n - 1 }

// Time sends the mix's most common request alone, and says how long it took to
// be answered in any way.
func (g *Generator) Time(ctx context.Context, addr string) time.Duration {
	common := slices.MaxFunc(g.traffic.Mix, func(a, b Request) int { return cmp.Compare(a.Weight, b.Weight) })
	began := time.Now()
	_ = g.try(ctx, addr, *common.Draw(first))
	return time.Since(began)
}

// Send sends requests of the mix one after another, and stops at the first that fails.
func (g *Generator) Send(ctx context.Context, addr string, requests int) error {
	choose := chooser(g.traffic.Mix, g.rng)
	for range requests {
		if err := g.try(ctx, addr, *choose()); err != nil {
			err.Request.Header = nil // a drawn one may be a user's token
			return cmp.Or(context.Cause(ctx), error(err))
		}
	}
	return nil
}

func (g *Generator) try(ctx context.Context, addr string, r Request) *AnswerError {
	const patience = 15 * time.Second // assumed: a cold replica's first answers are often slower than the timeout
	call := Call{Addr: addr, Request: &r, Timeout: max(g.traffic.Timeout, patience), Describe: true}
	reply, err := g.sender.Send(ctx, call)
	switch {
	case err != nil:
		return &AnswerError{Request: r, Reply: Reply{Description: "no answer: " + err.Error()}}
	case !reply.Accepted:
		return &AnswerError{Request: r, Reply: reply}
	case g.Queue != nil:
		g.Queue.enqueued.Add(1)
	}
	return nil
}
