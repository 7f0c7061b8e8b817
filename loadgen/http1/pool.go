package http1

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"time"
)

type conn struct {
	// Conn is the socket, below any TLS.
	net.Conn
	raw syscall.RawConn
	in  *bufio.Reader
	// unread is what in reads from. It bounds an answer's headers.
	unread io.LimitedReader
	// stream is above any TLS.
	stream    io.Writer
	idleSince time.Time
}

// close says no goodbye over TLS, which could wait on a replica that has stopped reading.
func (c *conn) close() { _ = c.Close() }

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

// mostDialing is how many connections to one replica are opened at once. It is assumed.
const mostDialing = 4

// pool holds the connections to every replica.
type pool struct {
	tls *tls.Config

	mu    sync.Mutex
	hosts map[string]*host
	swept time.Time
}

func (p *pool) host(addr string) *host {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.swept) > maxIdle/4 {
		p.sweep(maxIdle)
	}
	if p.hosts[addr] == nil {
		p.hosts[addr] = newHost(addr, p.tls.Clone())
	}
	return p.hosts[addr]
}

// sweep closes what has been idle for a time. The caller holds the lock.
func (p *pool) sweep(idle time.Duration) {
	p.swept = time.Now()
	for _, h := range p.hosts {
		h.mu.Lock()
		for ; len(h.idle) > 0 && p.swept.Sub(h.idle[0].idleSince) >= idle; h.idle = h.idle[1:] {
			h.idle[0].close()
		}
		h.mu.Unlock()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sweep(0)
}

// host holds the connections to one replica.
//
// A generator that has fallen behind finds none idle. If it then dialled for every
// request it would fall further behind, and that is how Vegeta collapses. So only
// a few dial at once, and the rest take a connection that is freed meanwhile.
type host struct {
	addr    string
	tls     *tls.Config
	freed   chan *conn
	dialing chan struct{}

	mu   sync.Mutex
	idle []*conn // the latest last
}

func newHost(addr string, config *tls.Config) *host {
	if config != nil && config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(addr) // dialling reports a bad one
	}
	return &host{addr: addr, tls: config, freed: make(chan *conn), dialing: make(chan struct{}, mostDialing)}
}

func (h *host) get(ctx context.Context, deadline time.Time) (*conn, error) {
	for {
		c := h.pop()
		if c == nil {
			select {
			case c = <-h.freed:
			case h.dialing <- struct{}{}:
				return h.dial(ctx, deadline)
			}
		}
		if err := c.SetDeadline(deadline); err == nil && time.Since(c.idleSince) < maxIdle && c.open() {
			return c, nil
		}
		c.close()
	}
}

func (h *host) dial(ctx context.Context, deadline time.Time) (*conn, error) {
	// One that the replica leaves unanswered must not hold up the others.
	done := sync.OnceFunc(func() { <-h.dialing })
	defer done()
	defer time.AfterFunc(10*time.Millisecond, done).Stop()
	tcp, err := (&net.Dialer{Deadline: deadline, KeepAlive: -1}).DialContext(ctx, "tcp", h.addr)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: tcp}
	c.raw, _ = tcp.(*net.TCPConn).SyscallConn() // fails only for a nil connection
	stream, err := h.secure(ctx, tcp, deadline)
	if err != nil {
		c.close()
		return nil, err
	}
	c.unread.R = stream
	// Thousands may wait on a replica that hangs, so their buffers are small.
	c.in = bufio.NewReaderSize(&c.unread, 1024)
	c.stream = stream
	return c, nil
}

func (h *host) secure(ctx context.Context, tcp net.Conn, deadline time.Time) (net.Conn, error) {
	if err := tcp.SetDeadline(deadline); err != nil || h.tls == nil {
		return tcp, err
	}
	secured := tls.Client(tcp, h.tls)
	// A handshake needs a large stack, which the caller would keep for as long as it waits for an answer.
	shaken := make(chan error)
	go func() { shaken <- secured.HandshakeContext(ctx) }()
	return secured, <-shaken
}

func (h *host) pop() (c *conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if last := len(h.idle) - 1; last >= 0 {
		c = h.idle[last]
		h.idle = h.idle[:last]
	}
	return c
}

func (h *host) put(c *conn) {
	c.idleSince = time.Now()
	select {
	case h.freed <- c:
	default:
		h.mu.Lock()
		defer h.mu.Unlock()
		h.idle = append(h.idle, c)
	}
}
