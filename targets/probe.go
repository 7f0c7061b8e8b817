package targets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

// probe returns nil once a program is ready, and otherwise says what it found.
type probe func(ctx context.Context) error

func alwaysReady(context.Context) error { return nil }

// managedProbe waits for the platform's verdict, and then for a check of our own.
func managedProbe(managed Managed, own probe) probe {
	return func(ctx context.Context) error {
		if err := managed.Ready(); err != nil {
			return err
		}
		return own(ctx)
	}
}

// directClient makes the harness's own requests: through no proxy, after no redirect.
var directClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, DisableCompression: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type statusError string

func (e statusError) Error() string { return string(e) }

// isRefusal tells a probe that was answered with a bad status from one that was not answered.
func isRefusal(err error) bool {
	_, refused := errors.AsType[statusError](err)
	return refused
}

// httpProbe takes 2xx and 3xx as ready, as Kubernetes does. With no path it
// takes any answer to / that is not a server error.
func httpProbe(addr, path string) probe {
	firstBad := http.StatusBadRequest
	if path == "" {
		path = "/"
		firstBad = http.StatusInternalServerError
	}
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+path, nil)
		if err != nil {
			return err
		}
		resp, err := directClient.Do(req)
		if err != nil {
			return fmt.Errorf("GET %s: %w", path, errors.Unwrap(err))
		}
		defer func() { _ = resp.Body.Close() }()
		if resp.StatusCode >= firstBad {
			status := strconv.Itoa(resp.StatusCode) + " " + http.StatusText(resp.StatusCode)
			return fmt.Errorf("GET %s answered %w", path, statusError(status))
		}
		return nil
	}
}

// portProbe waits a moment on the connection, because Docker's proxy accepts
// for a container that is not listening yet and then hangs up.
func portProbe(addr string) probe {
	const hangUpWithin = 200 * time.Millisecond // assumed
	return func(ctx context.Context) error {
		if addr == "" {
			return nil
		}
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		_ = conn.SetReadDeadline(time.Now().Add(hangUpWithin))
		_, err = io.ReadFull(conn, make([]byte, 1))
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return fmt.Errorf("its port hung up: %w", err)
		}
		return nil
	}
}
