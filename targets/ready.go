package targets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// StartError is a program that never turned ready, or ended when it should not have.
type StartError struct {
	Program string
	Problem string
	// LastProbe is the last answer to the readiness check, if it was made.
	LastProbe string
	Logs      string
}

func (e *StartError) Error() string {
	text := e.Program + " " + e.Problem
	if e.LastProbe != "" {
		text += "\nlast readiness check: " + e.LastProbe
	}
	if e.Logs == "" {
		return text + "\nit logged nothing"
	}
	return text + "\nlast log lines:\n  " + strings.ReplaceAll(e.Logs, "\n", "\n  ")
}

// A starting program is probed at a twentieth of the time so far, which bounds both the
// error in the measured start-up and the load on it. All of these are assumed.
const (
	probeGapDivisor = 20
	minProbeGap     = 20 * time.Millisecond
	maxProbeGap     = 500 * time.Millisecond
	probeTimeout    = 5 * time.Second
)

// awaitReady probes a program until it is ready, has ended, or is out of time.
func awaitReady(ctx context.Context, p Program, in Instance, check probe) error {
	began := time.Now()
	// The address of a container that has ended does not refuse a probe: it hangs.
	alive, stop := untilExit(ctx, in)
	defer stop()
	var last error
	notReady := func(problem string) error {
		return &StartError{Program: p.Name, Problem: problem, LastProbe: last.Error(), Logs: in.Logs()}
	}
	for {
		attempt, cancel := context.WithTimeout(alive, probeTimeout)
		err := check(attempt)
		cancel()
		if err == nil {
			return nil
		}
		if advice := model.TLSAdvice(err); advice != "" {
			return model.NewInputError("%s cannot be reached over TLS (%w). %s", p.Name, err, advice)
		}
		if last == nil || alive.Err() == nil {
			last = err
		}
		if time.Since(began) > p.ReadyTimeout {
			return notReady(fmt.Sprintf("was not ready after %s (its readyTimeout)", units.InSeconds(p.ReadyTimeout)))
		}
		gap := min(max(time.Since(began)/probeGapDivisor, minProbeGap), maxProbeGap)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-in.Exited():
			if errors.Is(in.Exit(), ErrBackendLost) {
				return in.Exit()
			}
			return notReady("ended before it was ready: " + exitText(in))
		case <-time.After(gap):
		}
	}
}

// untilExit returns a context that also ends when an instance does.
func untilExit(ctx context.Context, in Instance) (context.Context, context.CancelFunc) {
	alive, stop := context.WithCancel(ctx)
	go func() {
		select {
		case <-in.Exited():
			stop()
		case <-alive.Done():
		}
	}()
	return alive, stop
}

// exitError is the error of a program that should still be running.
func exitError(program, how string, in Instance) error {
	if errors.Is(in.Exit(), ErrBackendLost) {
		return in.Exit()
	}
	return &StartError{Program: program, Problem: how + ": " + exitText(in), Logs: in.Logs()}
}

func exitText(in Instance) string { return cmp.Or(in.Exit(), errors.New("exit status 0")).Error() }
