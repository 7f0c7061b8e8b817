package main

import (
	"fmt"
	"io"
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports"
)

// progress prints plain lines, which read as well in a CI log as in a terminal.
type progress struct {
	out        io.Writer
	now        func() time.Time
	began, due time.Time
}

func newProgress(out io.Writer, now func() time.Time) *progress {
	return &progress{out: out, now: now, began: now()}
}

func (p *progress) Expect(left time.Duration) { p.due = p.now().Add(left) }

func (p *progress) Stage(name string) {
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
	elapsed := int(p.now().Sub(p.began).Seconds())
	_, _ = fmt.Fprintf(p.out, "%2d:%02d %s\n", elapsed/60, elapsed%60, reports.Plain(text))
}
