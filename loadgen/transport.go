package loadgen

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"
)

// transport makes each exchange on its caller's goroutine, for half the CPU and a
// third of the goroutines of net/http's. It uses no proxy, and never sends a
// request twice, which would hide the ones that a replica drops.
type transport struct {
	ctx     context.Context // Vegeta's requests have none
	pool    *pool
	timeout time.Duration
	// keep is how much of a body is handed on. All of it is read.
	keep int64
}

// client never follows a redirect.
func (t transport) client() *http.Client {
	return &http.Client{Transport: t, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	c, err := t.pool.get(t.ctx, r.URL.Host, time.Now().Add(t.timeout))
	if err != nil {
		return nil, err
	}
	release := context.AfterFunc(t.ctx, c.close)
	resp, reusable, err := c.exchange(r, t.keep)
	if release() && reusable {
		t.pool.put(r.URL.Host, c)
	} else {
		c.close()
	}
	return resp, err
}

type conn struct {
	net.Conn
	raw       syscall.RawConn
	in        *bufio.Reader
	out       *bufio.Writer
	idleSince time.Time
}

func (c *conn) close() { _ = c.Close() }

func (c *conn) exchange(r *http.Request, keep int64) (resp *http.Response, reusable bool, err error) {
	// A server may answer and hang up before it has read a large body.
	unsent := cmp.Or(r.Write(c.out), c.out.Flush())
	for resp == nil || resp.StatusCode < http.StatusOK {
		if resp, err = http.ReadResponse(c.in, r); err != nil {
			return nil, false, err
		}
	}
	kept, err := io.ReadAll(io.LimitReader(resp.Body, keep))
	if err == nil {
		_, err = io.Copy(io.Discard, resp.Body)
	}
	if err != nil {
		return nil, false, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(kept))
	return resp, unsent == nil && !resp.Close && !r.Close && c.in.Buffered() == 0, nil
}

// open reports whether the server has neither hung up nor said anything unasked.
func (c *conn) open() (open bool) {
	err := c.raw.Read(func(fd uintptr) bool {
		_, err := syscall.Read(int(fd), make([]byte, 1))
		open = errors.Is(err, syscall.EAGAIN)
		return true
	})
	return open && err == nil
}

// maxIdle is under the keep-alive time of common servers, the shortest of which is
// 2 s, so that a request does not cross with the server's hanging up.
const maxIdle = 1500 * time.Millisecond

// pool holds the idle connections to each replica, the latest last.
type pool struct {
	mu    sync.Mutex
	idle  map[string][]*conn
	swept time.Time
}

func (p *pool) get(ctx context.Context, addr string, deadline time.Time) (*conn, error) {
	for c := p.pop(addr); c != nil; c = p.pop(addr) {
		if time.Since(c.idleSince) < maxIdle && c.SetDeadline(deadline) == nil && c.open() {
			return c, nil
		}
		c.close()
	}
	tcp, err := (&net.Dialer{Deadline: deadline, KeepAlive: -1}).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: tcp, in: bufio.NewReader(tcp), out: bufio.NewWriterSize(tcp, 1024)}
	c.raw, _ = tcp.(*net.TCPConn).SyscallConn() // fails only for a nil connection
	return c, c.SetDeadline(deadline)
}

func (p *pool) pop(addr string) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle[addr]
	if len(idle) == 0 {
		return nil
	}
	p.idle[addr] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

func (p *pool) put(addr string, c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.idleSince = time.Now()
	p.idle[addr] = append(p.idle[addr], c)
	if c.idleSince.Sub(p.swept) > maxIdle/4 {
		p.sweep(c.idleSince.Add(-maxIdle))
		p.swept = c.idleSince
	}
}

// sweep closes what has been idle since before a time. The caller holds the lock.
func (p *pool) sweep(before time.Time) {
	for addr, idle := range p.idle {
		for ; len(idle) > 0 && !idle[0].idleSince.After(before); idle = idle[1:] {
			idle[0].close()
		}
		if p.idle[addr] = idle; len(idle) == 0 {
			delete(p.idle, addr)
		}
	}
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sweep(time.Now())
}
