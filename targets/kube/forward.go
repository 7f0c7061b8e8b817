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
	defer context.AfterFunc(p.open, func() { _ = remote.Close() })()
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
	connection, _, err := portforward.NewFallbackDialerForStreaming(websocket, plain, httpstream.IsUpgradeFailure).Dial(portforward.PortForwardProtocolV1Name)
	if err != nil {
		return nil, err
	}
	var stream httpstream.Stream
	for _, kind := range []string{core.StreamTypeError, core.StreamTypeData} {
		header := http.Header{}
		header.Set(core.StreamType, kind)
		header.Set(core.PortHeader, strconv.Itoa(p.port))
		header.Set(core.PortForwardRequestIDHeader, "0")
		if stream, err = connection.CreateStream(header); err != nil {
			_ = connection.Close()
			return nil, err
		}
		if kind == core.StreamTypeError {
			go func(failure io.Reader) {
				if said, _ := io.ReadAll(failure); len(said) > 0 {
					_ = connection.Close()
				}
			}(stream)
		}
	}
	return tunnel{stream, connection}, nil
}
