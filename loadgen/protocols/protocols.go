// Package protocols lists the ways to send a request to a replica.
package protocols

import (
	"cmp"
	"crypto/tls"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/grpc"
	"github.com/setpoint/setpoint/loadgen/http1"
	"github.com/setpoint/setpoint/loadgen/http2"
)

var senders = map[model.Protocol]func(loadgen.Traffic, *tls.Config) loadgen.Sender{
	model.HTTP1: http1.New,
	model.HTTP2: http2.New,
	model.GRPC:  grpc.New,
}

// usualConnections is assumed: enough for a server that gives each one thread to use several.
const usualConnections = 4

// Generator sends traffic by its protocol.
func Generator(traffic loadgen.Traffic, part loadgen.Part) (*loadgen.Generator, error) {
	config, err := traffic.TLS.Config()
	if err != nil {
		return nil, err
	}
	traffic.Connections = cmp.Or(traffic.Connections, usualConnections)
	return loadgen.New(traffic, senders[traffic.Protocol](traffic, config), part), nil
}
