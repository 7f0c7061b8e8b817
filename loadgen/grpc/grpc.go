// Package grpc makes unary gRPC calls, whose messages are written as JSON.
package grpc

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
)

// Sender takes its connections in turn, as the clients of a replica would have several between them.
type Sender struct {
	pool    pool
	methods methods
}

// New has no connections yet. The config is nil for none over TLS.
func New(traffic loadgen.Traffic, config *tls.Config) loadgen.Sender {
	return &Sender{
		pool:    pool{options: dialOptions(traffic.Host, config), each: traffic.Connections},
		methods: methods{descriptors: traffic.Descriptors},
	}
}

// Close implements loadgen.Sender.
func (s *Sender) Close() { s.pool.close() }

// Send implements loadgen.Sender.
func (s *Sender) Send(ctx context.Context, call loadgen.Call) (loadgen.Reply, error) {
	ctx, cancel := context.WithTimeout(withMetadata(ctx, call.Request.Header), call.Timeout)
	defer cancel()
	conn, err := s.pool.get(call.Addr)
	if err != nil {
		return loadgen.Reply{}, err
	}
	method, err := s.methods.find(ctx, conn, call.Request.Path)
	if err != nil {
		return loadgen.Reply{}, err
	}
	request, err := method.Encode(call.Request.Body)
	if err != nil {
		return loadgen.Reply{}, model.NewInputError("its body is not a %s: %w", method.Input().FullName(), err)
	}

	var header, trailer metadata.MD
	options := []grpc.CallOption{raw, grpc.Trailer(&trailer)}
	answer := &message{skip: !call.Read}
	if call.Read {
		options = append(options, grpc.Header(&header))
	}
	err = conn.Invoke(ctx, call.Request.Path, &message{data: request}, answer, options...)
	end := status.Convert(err)
	if unanswered(end.Code(), trailer) {
		return loadgen.Reply{}, errors.New(end.Message())
	}
	reply := loadgen.Reply{
		Status:     int(end.Code()),
		StatusName: code.Code(end.Code()).String(),
		InputError: slices.Contains(callersFault, end.Code()),
	}
	if !call.Read {
		return reply, nil
	}
	reply.Header = headerOf(metadata.Join(header, trailer))
	if err != nil {
		reply.Body = []byte(end.Message())
		return reply, nil
	}
	reply.Body, err = method.decode(answer.data)
	return reply, err
}

// callersFault are the statuses that correspond to HTTP's 2xx and 4xx, but for its 429.
var callersFault = []codes.Code{
	codes.OK, codes.InvalidArgument, codes.NotFound, codes.AlreadyExists, codes.PermissionDenied,
	codes.FailedPrecondition, codes.OutOfRange, codes.Unimplemented, codes.Unauthenticated,
}

// unanswered tells the client's own statuses from the server's, which come in trailers.
func unanswered(c codes.Code, trailer metadata.MD) bool {
	return len(trailer) == 0 && (c == codes.Unavailable || c == codes.DeadlineExceeded || c == codes.Canceled)
}

func withMetadata(ctx context.Context, h http.Header) context.Context {
	if len(h) == 0 {
		return ctx
	}
	md := make(metadata.MD, len(h))
	for name, values := range h {
		md[strings.ToLower(name)] = values
	}
	return metadata.NewOutgoingContext(ctx, md)
}

func headerOf(md metadata.MD) http.Header {
	h := make(http.Header, len(md))
	for name, values := range md {
		h[http.CanonicalHeaderKey(name)] = values
	}
	return h
}

// ParseStatus reads one by its name, such as NOT_FOUND or NotFound.
func ParseStatus(name string) (int, bool) {
	bare := strings.NewReplacer("_", "", "-", "", " ", "")
	for known, number := range code.Code_value {
		if strings.EqualFold(bare.Replace(known), bare.Replace(name)) {
			return int(number), true
		}
	}
	return 0, false
}
