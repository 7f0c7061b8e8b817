// Package protocols lists the ways to send a request to a replica.
package protocols

import (
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/http1"
)

var senders = map[loadgen.Protocol]func() loadgen.Sender{
	loadgen.HTTP1: http1.New,
}

// Generator sends traffic by its protocol.
func Generator(traffic loadgen.Traffic, seed uint64) *loadgen.Generator {
	return loadgen.New(traffic, senders[traffic.Protocol](), seed)
}
