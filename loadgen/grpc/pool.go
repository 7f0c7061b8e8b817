package grpc

import (
	"crypto/tls"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/mem"
)

// pool holds the connections to every replica.
type pool struct {
	options []grpc.DialOption
	each    int

	mu    sync.Mutex
	conns map[string][]*grpc.ClientConn
	turn  int
}

func dialOptions(host string, config *tls.Config) []grpc.DialOption {
	const (
		idleTimeout = 30 * time.Second // assumed: it ends the attempts to reach a replica that has gone
		largest     = 64 << 20         // a stated limit on an answer
		window      = 1 << 20          // a fixed one saves the pings that would find its size
	)
	security := insecure.NewCredentials()
	if config != nil {
		security = credentials.NewTLS(config)
	}
	return []grpc.DialOption{
		grpc.WithTransportCredentials(security),
		grpc.WithAuthority(host),
		grpc.WithUserAgent("Setpoint"),
		grpc.WithNoProxy(),
		grpc.WithDisableRetry(),
		grpc.WithDisableServiceConfig(),
		grpc.WithIdleTimeout(idleTimeout),
		grpc.WithStaticStreamWindowSize(window),
		grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(largest)),
	}
}

// get replaces a connection that has failed. gRPC would wait longer and longer to try it
// again, and by then a new replica may have the address.
func (p *pool) get(addr string) (conn *grpc.ClientConn, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conns == nil {
		p.conns = map[string][]*grpc.ClientConn{}
	}
	if p.conns[addr] == nil {
		p.conns[addr] = make([]*grpc.ClientConn, p.each)
	}
	p.turn++
	place := &p.conns[addr][p.turn%p.each]
	if *place != nil && (*place).GetState() != connectivity.TransientFailure {
		return *place, nil
	}
	if failed := *place; failed != nil {
		go func() { _ = failed.Close() }()
	}
	*place, err = grpc.NewClient("passthrough:///"+addr, p.options...)
	return *place, err
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conns := range p.conns {
		for _, conn := range conns {
			if conn != nil {
				_ = conn.Close()
			}
		}
	}
	p.conns = nil
}

// message is one as it is on the wire. An answer that nobody reads is skipped.
type message struct {
	data []byte
	skip bool
}

// raw is the codec of messages. It spares a request that never changes from being encoded again.
var raw = grpc.ForceCodecV2(rawCodec{})

type rawCodec struct{}

func (rawCodec) Name() string { return "proto" }

func (rawCodec) Marshal(v any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(v.(*message).data)}, nil
}

func (rawCodec) Unmarshal(data mem.BufferSlice, v any) error {
	if m := v.(*message); !m.skip {
		m.data = data.Materialize()
	}
	return nil
}
