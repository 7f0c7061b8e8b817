// Package http1 sends requests over HTTP/1.1, in the clear.
package http1

import (
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/setpoint/setpoint/loadgen"
)

// Sender makes each exchange on its caller's goroutine, where net/http needs two more for each
// connection. It uses no proxy, follows no redirect, and never sends a request twice, which would
// hide the ones that a replica drops.
type Sender struct{ pool pool }

var gzipped = []string{"gzip"}

// New has no connections yet.
func New() loadgen.Sender { return &Sender{pool: pool{hosts: map[string]*host{}}} }

// Send implements loadgen.Sender.
func (s *Sender) Send(ctx context.Context, call loadgen.Call) (loadgen.Reply, error) {
	r := call.Request
	target := vegeta.Target{Method: r.Method, URL: "http://" + call.Addr + r.Path, Header: r.Header, Body: r.Body}
	request, err := target.Request()
	if err != nil {
		return loadgen.Reply{}, err
	}
	// Browsers and most clients ask for it, and compressing can be much of a service's work.
	if _, chosen := request.Header["Accept-Encoding"]; !chosen {
		request.Header["Accept-Encoding"] = gzipped
	}
	host := s.pool.host(call.Addr)
	c, err := host.get(ctx, time.Now().Add(call.Timeout))
	if err != nil {
		return loadgen.Reply{}, err
	}
	release := context.AfterFunc(ctx, c.close)
	reply, reusable, err := c.exchange(request, call)
	if release() && reusable {
		host.put(c)
	} else {
		c.close()
	}
	return reply, err
}

// Close implements loadgen.Sender.
func (s *Sender) Close() { s.pool.close() }

func (c *conn) exchange(r *http.Request, call loadgen.Call) (reply loadgen.Reply, reusable bool, err error) {
	// A server may answer and hang up before it has read a large body.
	unsent := cmp.Or(r.Write(c.out), c.out.Flush())
	resp, err := c.readHead(r)
	if err != nil {
		return reply, false, err
	}
	defer func() { _ = resp.Body.Close() }()
	status := resp.StatusCode
	reply = loadgen.Reply{
		Status:     status,
		Accepted:   call.Request.Accepts(status),
		InputError: status < http.StatusInternalServerError && status != http.StatusTooManyRequests,
	}
	if call.Describe {
		reply.Description = describe(resp)
	}
	if _, err := io.Copy(io.Discard, resp.Body); err != nil {
		return loadgen.Reply{}, false, err
	}
	return reply, unsent == nil && !resp.Close && !r.Close && c.in.Buffered() == 0, nil
}

// readHead reads up to the body of the final answer.
func (c *conn) readHead(r *http.Request) (resp *http.Response, err error) {
	c.unread.N = http.DefaultMaxHeaderBytes
	for err == nil && (resp == nil || resp.StatusCode < http.StatusOK) {
		resp, err = http.ReadResponse(c.in, r)
	}
	if err != nil && c.unread.N <= 0 {
		return nil, loadgen.ErrHugeHeaders
	}
	c.unread.N = math.MaxInt64
	return resp, err
}

// describe cuts a long body between words, since half a secret could not be recognised and hidden.
func describe(resp *http.Response) string {
	const shown = 1024
	head := strconv.Itoa(resp.StatusCode) + " " + http.StatusText(resp.StatusCode) + "\n"
	if to := resp.Header.Get("Location"); to != "" {
		head += "Location: " + to + "\n"
	}
	var content io.Reader = resp.Body
	if resp.Header.Get("Content-Encoding") == "gzip" {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return head
		}
		content = unzipped
	}
	data, _ := io.ReadAll(io.LimitReader(content, shown)) // an error comes again when the rest is read
	body := string(data)
	if len(data) == shown {
		between := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"<>`, r) }
		body = body[:strings.LastIndexFunc(body, between)+1] + " …"
	}
	return head + body
}
