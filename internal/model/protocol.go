package model

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Protocol is how a service is spoken to. The zero value is the default.
type Protocol string

// The protocols. Any of them can go over TLS.
const (
	HTTP1 Protocol = ""
	HTTP2 Protocol = "h2"
	GRPC  Protocol = "grpc"
)

// Multiplexed reports whether a client sends all its requests over one connection.
func (p Protocol) Multiplexed() bool { return p != HTTP1 }

// Transport is all that it takes to reach a replica, but for its address.
type Transport struct {
	// Protocol and TLS are left out of a scenario's fingerprint while they are the defaults.
	Protocol Protocol `json:",omitzero"`
	// TLS is nil for a service that speaks in the clear.
	TLS *TLS `json:",omitempty"`
	// Host, if set, is what requests name in place of the replica's address.
	Host string `json:",omitzero"`
}

// TLS has certificates as PEM. New ones make no other service, so they are in no fingerprint.
type TLS struct {
	// CA is empty for the system's own.
	CA, Cert, Key []byte `json:"-"`
	ServerName    string `json:"-"`
	SkipVerify    bool   `json:"-"`
}

// Config is nil without TLS.
func (t *TLS) Config() (*tls.Config, error) {
	if t == nil {
		return nil, nil
	}
	c := &tls.Config{
		ServerName:         t.ServerName,
		InsecureSkipVerify: t.SkipVerify,
		ClientSessionCache: tls.NewLRUClientSessionCache(0),
	}
	if len(t.CA) > 0 {
		c.RootCAs = x509.NewCertPool()
		if !c.RootCAs.AppendCertsFromPEM(t.CA) {
			return nil, errors.New("ca has no certificate in PEM")
		}
	}
	if len(t.Cert)+len(t.Key) > 0 {
		pair, err := tls.X509KeyPair(t.Cert, t.Key)
		if err != nil {
			return nil, fmt.Errorf("cert and key are not a pair in PEM (%w)", err)
		}
		c.Certificates = []tls.Certificate{pair}
	}
	return c, nil
}

// Scheme is that of a URL.
func (t Transport) Scheme() string {
	if t.TLS != nil {
		return "https"
	}
	return "http"
}

// HTTPVersions has the one that net/http is to speak.
func (t Transport) HTTPVersions() *http.Protocols {
	var versions http.Protocols
	versions.SetHTTP1(t.Protocol == HTTP1)
	versions.SetHTTP2(t.Protocol != HTTP1)
	versions.SetUnencryptedHTTP2(t.Protocol != HTTP1)
	return &versions
}

// tlsAdvice goes by an error's text, which is all that gRPC keeps of it.
var tlsAdvice = []struct{ said, advice string }{
	{"unknown authority", "Give the certificate of the authority that signed it as service.tls.ca."},
	{"x509: certificate is valid for", "Give one of the certificate's names as service.tls.serverName."},
	{"x509: cannot validate", "Give the certificate's name as service.tls.serverName."},
	{"x509: ", "Give the service a certificate that is valid."},
	{"tls: certificate required", "Give a client certificate as service.tls.cert and service.tls.key."},
	{"tls: bad certificate", "Give a client certificate that it trusts as service.tls.cert and service.tls.key."},
	{"tls: unknown certificate", "Give a client certificate that it trusts as service.tls.cert and service.tls.key."},
	{"tls: no application protocol", "Check service.protocol: https is HTTP/1.1, and h2 is HTTP/2."},
	{"does not look like a TLS handshake", "It speaks in the clear: check service.protocol."},
	{"HTTP response to HTTPS client", "It speaks in the clear: check service.protocol."},
}

// TLSAdvice says how to cure a handshake that no second try would get through, and is empty for any other error.
func TLSAdvice(err error) string {
	for _, known := range tlsAdvice {
		if err != nil && strings.Contains(err.Error(), known.said) {
			return known.advice
		}
	}
	return ""
}

const grpcCheck = "grpc:"

// GRPCCheck stands for gRPC's own health check of a service, wherever the path of one is wanted.
// The empty name is the whole server's.
func GRPCCheck(service string) string { return grpcCheck + service }

// GRPCService undoes GRPCCheck.
func GRPCService(path string) (service string, ok bool) { return strings.CutPrefix(path, grpcCheck) }
