// Package http1 sends requests over HTTP/1.1, in the clear or over TLS.
package http1

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/setpoint/setpoint/loadgen"
)

// Sender makes each exchange on its caller's goroutine, where net/http needs two more for each
// connection. It uses no proxy, follows no redirect, and never sends a request twice, which would
// hide the ones that a replica drops.
type Sender struct {
	pool pool
	host string
}

// New has no connections yet. The config is nil for none over TLS.
func New(traffic loadgen.Traffic, config *tls.Config) loadgen.Sender {
	if config != nil {
		config.NextProtos = []string{"http/1.1"}
		// A replica that hangs needs thousands of connections, and post-quantum keys take twice the memory.
		config.CurvePreferences = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521}
	}
	return &Sender{pool: pool{hosts: map[string]*host{}, tls: config}, host: traffic.Host}
}

// Send implements loadgen.Sender.
func (s *Sender) Send(ctx context.Context, call loadgen.Call) (loadgen.Reply, error) {
	host := s.pool.host(call.Addr)
	c, err := host.get(ctx, time.Now().Add(call.Timeout))
	if err != nil {
		return loadgen.Reply{}, err
	}
	release := context.AfterFunc(ctx, c.close)
	reply, reusable, err := c.exchange(call, cmp.Or(s.host, call.Addr))
	if release() && reusable {
		host.put(c)
	} else {
		c.close()
	}
	return reply, err
}

// Close implements loadgen.Sender.
func (s *Sender) Close() { s.pool.close() }

func (c *conn) exchange(call loadgen.Call, host string) (reply loadgen.Reply, reusable bool, err error) {
	// A server may answer and hang up before it has read a large body.
	unsent := write(c.stream, call, host)
	resp, err := c.readHead(call.Request.Method) //nolint:bodyclose // ReadHTTP closes it
	if err != nil {
		return reply, false, err
	}
	reply, err = loadgen.ReadHTTP(resp, call)
	return reply, err == nil && unsent == nil && !resp.Close && c.in.Buffered() == 0, err
}

// writers are shared, since a connection needs one only for a moment.
var writers = sync.Pool{New: func() any { return bufio.NewWriter(nil) }}

// write takes a request whose every part has been checked. net/http would check and parse them again each time.
func write(stream io.Writer, call loadgen.Call, host string) error {
	out := writers.Get().(*bufio.Writer)
	defer writers.Put(out)
	out.Reset(stream)
	r := call.Request
	line := func(parts ...string) {
		for _, part := range parts {
			_, _ = out.WriteString(part) // Flush has the first error
		}
		_, _ = out.WriteString("\r\n")
	}
	line(r.Method, " ", r.Path, " HTTP/1.1")
	line("Host: ", cmp.Or(r.Header.Get("Host"), host))
	for name, value := range call.Headers {
		line(name, ": ", value)
	}
	if len(r.Body) > 0 || r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch {
		line("Content-Length: ", strconv.Itoa(len(r.Body)))
	}
	line()
	_, _ = out.Write(r.Body)
	return out.Flush()
}

// head is all that net/http needs of a request to know that its answer has no body.
var head = &http.Request{Method: http.MethodHead}

// readHead reads up to the body of the final answer.
func (c *conn) readHead(method string) (resp *http.Response, err error) {
	var asked *http.Request
	if method == http.MethodHead {
		asked = head
	}
	c.unread.N = http.DefaultMaxHeaderBytes
	for err == nil && (resp == nil || resp.StatusCode < http.StatusOK) {
		resp, err = http.ReadResponse(c.in, asked)
	}
	if err != nil && c.unread.N <= 0 {
		return nil, loadgen.ErrHugeHeaders
	}
	c.unread.N = math.MaxInt64
	return resp, err
}
