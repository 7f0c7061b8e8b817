package targets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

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

// probe returns nil once a program is ready, and otherwise says what it found.
type probe func(ctx context.Context) error

// awaitReady probes at a twentieth of the time so far, which bounds both the
// error in the measured start-up and the load on a booting program.
func awaitReady(ctx context.Context, p Program, in Instance, check probe) error {
	began := time.Now()
	// The address of a container that has ended does not refuse a probe: it hangs.
	alive, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-in.Exited():
			stop()
		case <-alive.Done():
		}
	}()
	var last error
	for {
		attempt, cancel := context.WithTimeout(alive, 5*time.Second)
		err := check(attempt)
		cancel()
		if err == nil {
			return nil
		}
		if last == nil || alive.Err() == nil {
			last = err
		}
		if time.Since(began) > p.ReadyTimeout {
			problem := fmt.Sprintf("was not ready after %s (its readyTimeout)", units.InSeconds(p.ReadyTimeout))
			return &StartError{p.Name, problem, last.Error(), in.Logs()}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-in.Exited():
			if errors.Is(in.Exit(), ErrBackendLost) {
				return in.Exit()
			}
			return &StartError{p.Name, "ended before it was ready: " + exitText(in), last.Error(), in.Logs()}
		case <-time.After(min(max(time.Since(began)/20, 20*time.Millisecond), 500*time.Millisecond)):
		}
	}
}

// ended is the error of a program that should still be running.
func ended(program, how string, in Instance) error {
	if errors.Is(in.Exit(), ErrBackendLost) {
		return in.Exit()
	}
	return &StartError{Program: program, Problem: how + ": " + exitText(in), Logs: in.Logs()}
}

func exitText(in Instance) string { return cmp.Or(in.Exit(), errors.New("exit status 0")).Error() }

// direct makes the harness's own requests: through no proxy, after no redirect.
var direct = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, DisableCompression: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type statusError string

func (e statusError) Error() string { return string(e) }

// httpProbe takes 2xx and 3xx as ready, as Kubernetes does. With no path it
// takes any answer to / that is not a server error.
func httpProbe(addr, path string) probe {
	firstBad := http.StatusBadRequest
	if path == "" {
		path, firstBad = "/", http.StatusInternalServerError
	}
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+path, nil)
		if err != nil {
			return err
		}
		resp, err := direct.Do(req)
		if err != nil {
			return fmt.Errorf("GET %s: %w", path, errors.Unwrap(err))
		}
		defer func() { _ = resp.Body.Close() }()
		if resp.StatusCode >= firstBad {
			return fmt.Errorf("GET %s answered %w", path, statusError(strconv.Itoa(resp.StatusCode)+" "+http.StatusText(resp.StatusCode)))
		}
		return nil
	}
}

// portProbe waits a moment on the connection, because Docker's proxy accepts
// for a container that is not listening yet and then hangs up.
func portProbe(addr string) probe {
	return func(ctx context.Context) error {
		if addr == "" {
			return nil
		}
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		_ = conn.SetReadDeadline(time.Now().Add(200 * time.Millisecond))
		if _, err := io.ReadFull(conn, make([]byte, 1)); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return fmt.Errorf("its port hung up: %w", err)
		}
		return nil
	}
}
