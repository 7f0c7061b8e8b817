package main

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/reports/text"
)

// progress prints plain lines, which read as well in a CI log as in a terminal.
type progress struct {
	out        io.Writer
	now        func() time.Time
	began, due time.Time

	mu sync.Mutex
	// stage is the one under way, and said when the last line was printed.
	stage string
	said  time.Time
}

func newProgress(out io.Writer, now func() time.Time) *progress {
	return &progress{out: out, now: now, began: now(), said: now()}
}

func (p *progress) Expect(left time.Duration) { p.due = p.now().Add(left) }

func (p *progress) Stage(name string) {
	p.mu.Lock()
	p.stage = name
	p.mu.Unlock()
	const worthSaying = 20 * time.Second // assumed
	if left := p.due.Sub(p.now()); left >= worthSaying {
		name += fmt.Sprintf(" (about %s to go)", units.InSeconds(roughly(left)))
	}
	p.line(name)
}

// roughly rounds a time, so that an estimate does not look exact.
func roughly(d time.Duration) time.Duration {
	if d > 2*time.Minute {
		return d.Round(30 * time.Second)
	}
	return d.Round(10 * time.Second)
}

func (p *progress) Say(text string) { p.line("  " + text) }

func (p *progress) line(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.said = p.now()
	elapsed := int(p.said.Sub(p.began).Seconds())
	_, _ = fmt.Fprintf(p.out, "%2d:%02d %s\n", elapsed/60, elapsed%60, reports.Plain(text))
}

// keepAlive says that the work goes on whenever nothing else has been said for a time, until ctx ends.
func (p *progress) keepAlive(ctx context.Context, quiet time.Duration) {
	for {
		p.mu.Lock()
		stage, wait := p.stage, quiet-p.now().Sub(p.said)
		p.mu.Unlock()
		if wait <= 0 {
			p.Say(text.StillAt(stage))
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}
