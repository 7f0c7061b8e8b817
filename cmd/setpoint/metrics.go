package main

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate"
)

// headerTimeout frees the connection of a scraper that stalls. Assumed.
const headerTimeout = 10 * time.Second

// serveMetrics serves the harness's own metrics. A bare port is one of loopback.
func serveMetrics(addr string, o calibrate.Options) (stop func(), err error) {
	if port := strings.TrimPrefix(addr, ":"); !strings.Contains(port, ":") {
		addr = "127.0.0.1:" + port
	}
	l, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("--metrics: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", o.Metrics)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: headerTimeout}
	go func() { _ = server.Serve(l) }() // until it is closed
	o.Progress.Say("serving http://" + l.Addr().String() + "/metrics")
	return func() { _ = server.Close() }, nil
}
