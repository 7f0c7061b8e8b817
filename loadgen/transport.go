package loadgen

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// transport makes each exchange on its caller's goroutine, where net/http's needs
// two more for each connection. It uses no proxy, and never sends a
// request twice, which would hide the ones that a replica drops.
type transport struct {
	ctx     context.Context // Vegeta's requests have none
	pool    *pool
	timeout time.Duration
	// keep is how much of a body is handed on. All of it is read.
	keep int64
}

// client never follows a redirect.
func client(t http.RoundTripper) *http.Client {
	return &http.Client{Transport: t, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == "" {
		return nil, errors.New("no replica came")
	}
	host := t.pool.host(r.URL.Host)
	c, err := host.get(t.ctx, time.Now().Add(t.timeout))
	if err != nil {
		return nil, err
	}
	release := context.AfterFunc(t.ctx, c.close)
	resp, reusable, err := c.exchange(r, t.keep)
	if release() && reusable {
		host.put(c)
	} else {
		c.close()
	}
	return resp, err
}

func (c *conn) exchange(r *http.Request, keep int64) (resp *http.Response, reusable bool, err error) {
	// A server may answer and hang up before it has read a large body.
	unsent := cmp.Or(r.Write(c.out), c.out.Flush())
	for resp == nil || resp.StatusCode < http.StatusOK {
		if resp, err = http.ReadResponse(c.in, r); err != nil {
			return nil, false, err
		}
	}
	var kept []byte
	if keep > 0 {
		kept, err = io.ReadAll(io.LimitReader(resp.Body, keep))
	}
	if _, rest := io.Copy(io.Discard, resp.Body); cmp.Or(err, rest) != nil {
		return nil, false, cmp.Or(err, rest)
	}
	resp.Body = io.NopCloser(bytes.NewReader(kept))
	return resp, unsent == nil && !resp.Close && !r.Close && c.in.Buffered() == 0, nil
}
