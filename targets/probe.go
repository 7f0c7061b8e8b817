package targets

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/setpoint/setpoint/internal/model"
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

// client makes the harness's own requests of a program: through no proxy, after no redirect, and each on a
// connection of its own.
type client struct {
	model.Transport
	tls  *tls.Config
	http http.RoundTripper
}

func newClient(t model.Transport) (*client, error) {
	config, err := t.TLS.Config()
	overHTTP := t
	if t.Protocol == model.GRPC { // a path beside gRPC is served by something else
		overHTTP.Protocol = model.HTTP1
	}
	return &client{Transport: t, tls: config, http: &http.Transport{
		Protocols:          overHTTP.HTTPVersions(),
		TLSClientConfig:    config.Clone(),
		DisableKeepAlives:  true,
		DisableCompression: true,
	}}, err
}

// plainClient is for programs that speak HTTP/1.1 in the clear.
var plainClient, _ = newClient(model.Transport{}) // only TLS can be wrong

func (c *client) get(ctx context.Context, addr, path string, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Scheme()+"://"+addr+path, nil)
	if err != nil {
		return nil, err
	}
	req.Host = c.Host
	maps.Copy(req.Header, header)
	return c.http.RoundTrip(req)
}

// probe asks at a path, or makes a model.GRPCCheck. With neither, any answer will do that is not a server error.
func (c *client) probe(addr, path string) probe {
	if service, ok := model.GRPCService(path); ok {
		return c.grpcProbe(addr, service)
	}
	return c.httpProbe(addr, path)
}

// grpcProbe takes a server that has no health check to be ready once it says so.
func (c *client) grpcProbe(addr, service string) probe {
	security := insecure.NewCredentials()
	if c.tls != nil {
		security = credentials.NewTLS(c.tls)
	}
	return func(ctx context.Context) error {
		conn, err := grpc.NewClient("passthrough:///"+addr, grpc.WithTransportCredentials(security), grpc.WithNoProxy())
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		answer, err := health.NewHealthClient(conn).Check(ctx, &health.HealthCheckRequest{Service: service})
		switch code := status.Code(err); {
		case answer.GetStatus() == health.HealthCheckResponse_SERVING:
			return nil
		case service == "" && (code == codes.Unimplemented || code == codes.Unauthenticated):
			return nil
		case err == nil:
			return fmt.Errorf("its health check answered %w", statusError(answer.GetStatus().String()))
		case code == codes.Unavailable || code == codes.DeadlineExceeded:
			return fmt.Errorf("its health check: %s", status.Convert(err).Message())
		default:
			return fmt.Errorf("its health check answered %w", statusError(code.String()))
		}
	}
}

type statusError string

func (e statusError) Error() string { return string(e) }

// isRefusal tells a probe that was answered with a bad status from one that was not answered.
func isRefusal(err error) bool {
	_, refused := errors.AsType[statusError](err)
	return refused
}

// httpProbe takes 2xx and 3xx as ready, as Kubernetes does.
func (c *client) httpProbe(addr, path string) probe {
	firstBad := http.StatusBadRequest
	if path == "" {
		path = "/"
		firstBad = http.StatusInternalServerError
	}
	return func(ctx context.Context) error {
		resp, err := c.get(ctx, addr, path, nil)
		if err != nil {
			return fmt.Errorf("GET %s: %w", path, err)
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
