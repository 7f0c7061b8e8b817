package loadgen

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Sender speaks one protocol. It is safe for concurrent use.
type Sender interface {
	// Send makes one exchange, and never repeats it. An error means that there was no answer.
	Send(ctx context.Context, call Call) (Reply, error)
	// Close drops its idle connections.
	Close()
}

// Call is one request to one replica.
type Call struct {
	Addr    string
	Request *Request
	Timeout time.Duration
	// Cookies, if set, are the user's, as the value of a header.
	Cookies string
	// Read asks for the reply's body, which is otherwise thrown away.
	Read bool
}

// Headers yields those to send over HTTP, but for the host and the length, which a sender knows best.
func (c Call) Headers(yield func(name, value string) bool) {
	own := c.Request.Header
	cookies := c.Cookies
	for name, values := range own {
		for _, value := range values {
			switch name {
			case "Host", "Content-Length", "Transfer-Encoding":
			case "Cookie":
				cookies = strings.TrimSuffix(value+"; "+cookies, "; ")
			default:
				if !yield(name, value) {
					return
				}
			}
		}
	}
	// Browsers and most clients ask for gzip, and compressing can be much of a service's work.
	for _, usual := range [][2]string{{"Accept-Encoding", "gzip"}, {"User-Agent", "Setpoint"}} {
		if own[usual[0]] == nil && !yield(usual[0], usual[1]) {
			return
		}
	}
	if cookies != "" {
		yield("Cookie", cookies)
	}
}

// MaxBody is a stated limit on how much of an answer is kept for checks and captures.
const MaxBody = 4 << 20

// Reply is an answer of any kind.
type Reply struct {
	// Status is the protocol's own code for it, and StatusName that of gRPC, which goes by names.
	Status     int
	StatusName string
	// InputError is set if an unexpected answer of this kind points at the request, not at the service.
	InputError bool
	Header     http.Header
	// Body is still compressed, if it came so. That of gRPC is JSON, or else the message of its status.
	Body []byte
}

// ReadHTTP reads an answer to its end, so that a connection can be used again.
func ReadHTTP(resp *http.Response, call Call) (reply Reply, err error) {
	defer func() { _ = resp.Body.Close() }()
	reply = Reply{
		Status:     resp.StatusCode,
		InputError: resp.StatusCode < http.StatusInternalServerError && resp.StatusCode != http.StatusTooManyRequests,
		Header:     resp.Header,
	}
	if call.Read {
		reply.Body, err = io.ReadAll(io.LimitReader(resp.Body, MaxBody))
	}
	if err == nil {
		_, err = io.Copy(io.Discard, resp.Body)
	}
	if err != nil {
		return Reply{}, err
	}
	return reply, nil
}

func (r Reply) status() string {
	if r.StatusName != "" {
		return r.StatusName
	}
	return strconv.Itoa(r.Status)
}

// The causes of failure that others tell apart. The last is the generator's own.
const (
	TimedOut     = "timed out"
	NoReplica    = "no ready replica"
	OutOfSockets = "the generator ran out of sockets"
)

// ErrHugeHeaders is an answer that no client would read.
var ErrHugeHeaders = errors.New("an answer with over 1 MiB of headers")

// cause names a failure in few enough ways to count, and never by its URL or by what it captured.
func cause(a answer, timedOut bool) string {
	switch err := a.err; {
	case a.wrong != nil:
		return "a wrong answer"
	case err == nil:
		return "status " + a.status()
	case timedOut:
		return TimedOut
	case errors.Is(err, errNoLogin):
		return errNoLogin.Error()
	case errors.Is(err, ErrHugeHeaders), errors.Is(err, errUnfit):
		return err.Error()
	case errors.Is(err, syscall.ECONNREFUSED):
		return "connection refused"
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.EADDRNOTAVAIL):
		return OutOfSockets
	default:
		return "connection broken"
	}
}
