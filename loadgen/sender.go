package loadgen

import (
	"context"
	"errors"
	"strconv"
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

// Protocol names a Sender. The zero value is the default.
type Protocol string

// HTTP1 is HTTP/1.1 in the clear.
const HTTP1 Protocol = ""

// Call is one request to one replica.
type Call struct {
	Addr    string
	Request *Request
	Timeout time.Duration
	// Describe asks for the reply's Description, which is too costly to make under load.
	Describe bool
}

// Reply is an answer of any kind.
type Reply struct {
	// Accepted is set if it is one that the request expects.
	Accepted bool
	// Status is the protocol's own code for it.
	Status int
	// InputError is set if an unexpected answer of this kind points at the request, not at the service.
	InputError bool
	// Description is its start, for a person to read.
	Description string
}

// The causes of failure that others tell apart. The second is the generator's own.
const (
	TimedOut     = "timed out"
	OutOfSockets = "the generator ran out of sockets"
)

// ErrHugeHeaders is an answer that no client would read.
var ErrHugeHeaders = errors.New("an answer with over 1 MiB of headers")

// cause names a failure in few enough ways to count, and never by its URL.
func cause(reply Reply, err error, timedOut bool) string {
	switch {
	case err == nil:
		return "status " + strconv.Itoa(reply.Status)
	case timedOut:
		return TimedOut
	case errors.Is(err, ErrHugeHeaders):
		return err.Error()
	case errors.Is(err, syscall.ECONNREFUSED):
		return "connection refused"
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.EADDRNOTAVAIL):
		return OutOfSockets
	default:
		return "connection broken"
	}
}
