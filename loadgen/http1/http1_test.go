package http1_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/http1"
)

func send(t *testing.T, header http.Header, handler http.HandlerFunc) (loadgen.Reply, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	sender := http1.New(loadgen.Traffic{}, nil)
	defer sender.Close()
	return sender.Send(t.Context(), loadgen.Call{
		Addr:    server.Listener.Addr().String(),
		Request: &loadgen.Request{Method: http.MethodGet, Path: "/", Header: header},
		Timeout: time.Minute,
		Read:    true,
	})
}

func TestItAsksForGzipUnlessToldOtherwise(t *testing.T) {
	for want, header := range map[string]http.Header{"gzip": nil, "identity": {"Accept-Encoding": {"identity"}}} {
		reply, err := send(t, header, func(w http.ResponseWriter, r *http.Request) {
			_, _ = w.Write([]byte(r.Header.Get("Accept-Encoding")))
		})
		if err != nil || string(reply.Body) != want {
			t.Errorf("got %q, %v; want %s", reply.Body, err, want)
		}
	}
}

func TestOnlyHeadersHaveALimit(t *testing.T) {
	huge := strings.Repeat("x", 2<<20)
	_, err := send(t, nil, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Huge", huge) })
	if !errors.Is(err, loadgen.ErrHugeHeaders) {
		t.Errorf("a huge header gave %v", err)
	}
	reply, err := send(t, nil, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(huge)) })
	if err != nil || reply.Status != http.StatusOK {
		t.Errorf("a huge body gave %+v, %v", reply, err)
	}
}
