// Package http2 sends requests over HTTP/2, in the clear or over TLS.
package http2

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/setpoint/setpoint/loadgen"
)

// Sender takes its connections in turn, as the clients of a replica would have several between them.
// It uses no proxy, and follows no redirect.
type Sender struct {
	scheme, host string
	transports   []*http.Transport
	turn         atomic.Uint64
}

// Both are assumed.
const (
	// mostOverflow is the connections that one transport opens as their streams run out.
	mostOverflow = 8
	idleTimeout  = 30 * time.Second
)

// New has no connections yet. The config is nil for none over TLS.
func New(traffic loadgen.Traffic, config *tls.Config) loadgen.Sender {
	s := &Sender{scheme: traffic.Scheme(), host: traffic.Host}
	for range traffic.Connections {
		s.transports = append(s.transports, &http.Transport{
			Protocols:              traffic.HTTPVersions(),
			TLSClientConfig:        config.Clone(),
			DialContext:            (&net.Dialer{Timeout: traffic.Timeout}).DialContext,
			TLSHandshakeTimeout:    idleTimeout,
			IdleConnTimeout:        idleTimeout,
			MaxConnsPerHost:        mostOverflow,
			MaxResponseHeaderBytes: http.DefaultMaxHeaderBytes,
			DisableCompression:     true,
		})
	}
	return s
}

// Send implements loadgen.Sender.
func (s *Sender) Send(ctx context.Context, call loadgen.Call) (loadgen.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, call.Timeout)
	defer cancel()
	r := call.Request
	request, err := http.NewRequestWithContext(ctx, r.Method, s.scheme+"://"+call.Addr+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return loadgen.Reply{}, withoutURL(err)
	}
	request.Host = cmp.Or(r.Header.Get("Host"), s.host)
	for name, value := range call.Headers {
		request.Header[name] = append(request.Header[name], value)
	}
	transport := s.transports[s.turn.Add(1)%uint64(len(s.transports))]
	resp, err := transport.RoundTrip(request) //nolint:bodyclose // ReadHTTP closes it
	if err != nil {
		return loadgen.Reply{}, err
	}
	reply, err := loadgen.ReadHTTP(resp, call)
	if resp.ProtoMajor != 2 {
		return loadgen.Reply{}, fmt.Errorf("it answered in %s (tls: no application protocol)", resp.Proto)
	}
	return reply, err
}

// withoutURL keeps a captured value out of an error.
func withoutURL(err error) error {
	if named, ok := errors.AsType[*url.Error](err); ok {
		return named.Err
	}
	return err
}

// Close implements loadgen.Sender.
func (s *Sender) Close() {
	for _, t := range s.transports {
		t.CloseIdleConnections()
	}
}
