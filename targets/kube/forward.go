package kube

import (
	"context"
	"io"
	"net"
	"net/http"
	"strconv"

	core "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// forward listens on loopback for the pod's port, until it is stopped. Each connection has
// a tunnel of its own, since one that the pod refuses would close a shared one.
func (p *pod) forward() (addr string) {
	l, err := new(net.ListenConfig).Listen(p.open, "tcp", "127.0.0.1:0")
	if err != nil {
		p.end(err)
		return ""
	}
	context.AfterFunc(p.open, func() { _ = l.Close() })
	go func() {
		for {
			local, err := l.Accept()
			if err != nil {
				return
			}
			go p.relay(local)
		}
	}()
	return l.Addr().String()
}

func (p *pod) relay(local net.Conn) {
	defer func() { _ = local.Close() }()
	remote, err := p.dial()
	if err != nil {
		return
	}
	stop := context.AfterFunc(p.open, func() { _ = remote.Close() })
	defer stop()
	go func() {
		_, _ = io.Copy(remote, local)
		_ = remote.Close()
	}()
	_, _ = io.Copy(local, remote)
}

// tunnel is a connection to a pod's port.
type tunnel struct {
	io.ReadWriter
	io.Closer
}

func (p *pod) dial() (io.ReadWriteCloser, error) {
	connection, err := p.upgrade()
	if err != nil {
		return nil, err
	}
	failures, err := p.openStream(connection, core.StreamTypeError)
	if err != nil {
		return nil, err
	}
	go func() {
		if said, _ := io.ReadAll(failures); len(said) > 0 {
			_ = connection.Close()
		}
	}()
	data, err := p.openStream(connection, core.StreamTypeData)
	if err != nil {
		return nil, err
	}
	return tunnel{ReadWriter: data, Closer: connection}, nil
}

// upgrade connects for port forwarding: over a WebSocket, or if the API server has none, by plain SPDY.
func (p *pod) upgrade() (httpstream.Connection, error) {
	url := p.b.request("POST", pods, p.name, "portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(p.b.config)
	if err != nil {
		return nil, err
	}
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, p.b.config)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	dialer := portforward.NewFallbackDialerForStreaming(websocket, plain, httpstream.IsUpgradeFailure)
	connection, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
	return connection, err
}

// openStream closes the connection if it fails.
func (p *pod) openStream(connection httpstream.Connection, kind string) (httpstream.Stream, error) {
	header := http.Header{}
	header.Set(core.StreamType, kind)
	header.Set(core.PortHeader, strconv.Itoa(p.port))
	header.Set(core.PortForwardRequestIDHeader, "0")
	stream, err := connection.CreateStream(header)
	if err != nil {
		_ = connection.Close()
		return nil, err
	}
	return stream, nil
}
