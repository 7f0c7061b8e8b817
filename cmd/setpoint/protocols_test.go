package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/api"
)

const (
	shopOverHTTP = `
login: {users: 50, steps: {method: POST, path: /login, capture: {token: {json: access_token}}}}
requests:
  - {path: "/items/{{id}}", ranges: {id: 1..9}, headers: {Authorization: "Bearer {{token}}"}, check: {json: {ok: true}}}
slo: {latency: 250ms}
`
	shopOverGRPC = `
login: {users: 50, steps: {grpc: shop.Items/LogIn, capture: {token: {json: access_token}}}}
requests: {grpc: shop.Items/Get, headers: {Authorization: "Bearer {{token}}"}, check: {json: {ok: true}}}
slo: {latency: 250ms}
`
)

// The queue sends its errors as successes, so without its check it would seem to have no limit.
func TestAKnownQueueBehindALogin(t *testing.T) {
	if os.Getenv("SETPOINT_TEST_PROTOCOLS") == "" {
		t.Skip("`make test-protocols` runs it")
	}
	queue := api.Options{Lifetime: 20 * time.Second, Rate: 400, Room: 20}
	const started = `service:
  command: ["${STUB}", api-service, -certificates=., -lifetime=20s, -rate=400, -room=20, -protocol=%s]
  protocol: %s
  tls: {ca: cert.pem}`
	behindURL := func(p model.Protocol, protocol string) func(*testing.T, string) string {
		return func(t *testing.T, dir string) string {
			o := queue
			o.Protocol, o.Certificates, o.Replicas = p, dir, 3
			return fmt.Sprintf("service: {url: 'https://%s', replicas: 3, protocol: %s, tls: {ca: cert.pem}}",
				api.Start(t, o).Addr, protocol)
		}
	}
	for name, service := range map[string]func(*testing.T, string) string{
		"https":      func(*testing.T, string) string { return fmt.Sprintf(started, "", "https") + shopOverHTTP },
		"grpc":       func(*testing.T, string) string { return fmt.Sprintf(started, "grpc", "grpc") + shopOverGRPC },
		"url, https": func(t *testing.T, dir string) string { return behindURL(model.HTTP1, "https")(t, dir) + shopOverHTTP },
		"url, grpc":  func(t *testing.T, dir string) string { return behindURL(model.GRPC, "grpc")(t, dir) + shopOverGRPC },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := api.WriteCertificates(t, t.TempDir())
			s := launch(t, dir, service(t, dir), "measure", "--only=capacity")
			s.ends(0)
			c := read(t, dir).Profile.Capacity
			t.Logf("%s (%s to %s), where theory has %s:\n%s", c.RPS, c.Low, c.High, queue.Capacity(0.01), &s.said)
			near(t, "capacity", c.RPS, queue.Capacity(0.01), 0.05)
		})
	}
}

func TestAServiceOverTLSIsStartedAndItsCertificateChecked(t *testing.T) {
	t.Parallel()
	for protocol, requests := range map[string]string{"h2": shopOverHTTP, "grpc": shopOverGRPC} {
		dir := api.WriteCertificates(t, t.TempDir())
		service := fmt.Sprintf(`service:
  command: ["${STUB}", api-service, -certificates=., -protocol=%[1]s]
  protocol: %[1]s
  tls: `, protocol)
		untrusted := launch(t, dir, service+"{}"+requests, "measure")
		untrusted.until("service.tls.ca")
		untrusted.ends(2)

		wrong := launch(t, dir, service+"{ca: cert.pem}"+strings.Replace(requests, "ok: true", "ok: 7", 1), "measure")
		wrong.until(`its check wants ok in the JSON to be "7"`)
		wrong.ends(2)
	}
}

func TestAURLIsSentNoMoreThanItsLimit(t *testing.T) {
	t.Parallel()
	server := api.Start(t, api.Options{})
	service := "service: {url: 'http://" + server.Addr + "', replicas: 2}\nlimits: {maxRate: 100/s}\narrivals: even"
	began := time.Now()
	s := launch(t, t.TempDir(), service+shopOverHTTP, "measure")
	s.until("it kept up with 100/s")
	s.ends(3)
	if rate := float64(server.Served.Load()) / time.Since(began).Seconds(); rate > 100 {
		t.Errorf("it was sent %.0f/s", rate)
	}
}

// The service breaks down after its first few requests, which would otherwise have the load go on for many trials.
func TestAURLThatIsPastItsSLOIsLeftAlone(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/shop/" && requests.Add(1) > 50 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	dir := t.TempDir()
	s := launch(t, dir, "slo: {latency: 100ms}\nservice: {url: '"+server.URL+"/shop', replicas: 1}", "measure")
	s.until("backed off")
	s.ends(1)
	if _, err := os.Stat(filepath.Join(dir, "config")); err == nil || requests.Load() > 500 {
		t.Errorf("it was sent %d requests:\n%s", requests.Load(), &s.said)
	}
}

// Two replicas that each know only their own tokens would seem to reach a ceiling.
func TestSessionsMustBeGoodOnEveryReplica(t *testing.T) {
	t.Parallel()
	replicas := []*api.Server{api.Start(t, api.Options{}), api.Start(t, api.Options{})}
	balancer := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: replicas[rand.IntN(2)].Addr})
	}})
	defer balancer.Close()
	scenario := "service: {url: '" + balancer.URL + "', replicas: 1}" + strings.Replace(shopOverHTTP, "50", "3", 1)
	s := launch(t, t.TempDir(), scenario, "measure")
	s.until("good on every replica")
	s.ends(2)
}
