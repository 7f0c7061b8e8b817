package distributed

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/rpc"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/internal/testbed/api"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
)

var traffic = loadgen.Traffic{
	Mix:      []loadgen.Request{{Name: "home", Method: "GET", Path: "/", Weight: 1}},
	Arrivals: loadgen.Poisson, Latency: 2 * time.Second, Timeout: 20 * time.Second,
}

func counting(t *testing.T) (addr string, count *atomic.Int64) {
	t.Helper()
	count = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { count.Add(1) }))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), count
}

// hired is an agent on loopback, and how it ends.
func hired(t *testing.T, silence time.Duration) (net.Conn, <-chan error) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- serve(t.Context(), l, silence) }()
	conn, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	return conn, ended
}

func crewOf(t *testing.T, n int, lost func(error)) (c *Generator, conns []net.Conn) {
	t.Helper()
	var dials []Dial
	for range n {
		conn, _ := hired(t, silence)
		conns, dials = append(conns, conn), append(dials, func() (io.ReadWriteCloser, error) { return conn, nil })
	}
	c, err := Join(t.Context(), dials, traffic, 7, lost)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c, conns
}

func TestThreeSendWhatOneWould(t *testing.T) {
	var offered [2][]int
	for i, n := range []int{1, 3} {
		addr, count := counting(t)
		c, _ := crewOf(t, n, func(error) {})
		c.Route([]string{addr})
		shape := loadgen.Step(100, 400, time.Second/2, time.Second/2, time.Second)
		a := c.Start(t.Context(), loadgen.Plan{Shape: shape, Interval: time.Second / 10}, model.Random)
		windows := a.Wait()
		for _, w := range windows {
			offered[i] = append(offered[i], w.Offered)
		}
		all := loadgen.Merge(windows)
		counted := all.Good+all.Late == int(count.Load()) && a.ByName()["home"].Offered == all.Offered
		if all.Length != time.Second || all.Offered < 200 || !counted {
			t.Errorf("%d counted %+v, and the server %d", n, all, count.Load())
		}
	}
	if !slices.Equal(offered[0], offered[1]) {
		t.Errorf("the windows had %v from one and %v from three", offered[0], offered[1])
	}
}

func TestTheLoadFollowsTheFleet(t *testing.T) {
	first, before := counting(t)
	second, after := counting(t)
	c, _ := crewOf(t, 2, func(error) {})
	c.Route([]string{first})
	plan := loadgen.Plan{Shape: loadgen.Steady(200, time.Hour), Interval: time.Second / 10}
	a := c.Start(t.Context(), plan, model.RoundRobin)
	testbed.Eventually(t, "the first has requests", func() bool { return before.Load() > 20 })
	c.Route([]string{second})
	testbed.Eventually(t, "the second has", func() bool { return after.Load() > 20 })
	left := before.Load()
	testbed.Eventually(t, "it has more", func() bool { return after.Load() > 60 })
	if a.Stop(); loadgen.Merge(a.Wait()).Failed > 0 || before.Load() != left {
		t.Errorf("the first got %d more after it left", before.Load()-left)
	}
}

func overTheWire[T any](t testing.TB, v T) (out T) {
	t.Helper()
	var wire bytes.Buffer
	err := gob.NewEncoder(&wire).Encode(v)
	if err != nil || gob.NewDecoder(&wire).Decode(&out) != nil {
		t.Fatal("it cannot be sent", err)
	}
	return out
}

func taking(requests int, latency time.Duration, lagged int) Account {
	w := loadgen.Window{Length: time.Second, Offered: requests, Lagged: lagged}
	for range requests {
		w.Record(loadgen.Good, latency)
	}
	return Account{Windows: []loadgen.Window{w}}
}

func merged(t testing.TB, late time.Duration, accounts ...Account) loadgen.Window {
	t.Helper()
	n := len(accounts)
	a := Attack{generator: &Generator{traffic: traffic}, agents: make([]*agent, n), late: make([]time.Duration, n)}
	a.late[0] = late
	accounts = overTheWire(t, accounts)
	return loadgen.Merge(a.merge(accounts))
}

// The mean of the two p95s would be 505 ms.
func TestHistogramsAreMergedAndNotAveraged(t *testing.T) {
	for slow, want := range map[int]float64{40: 0.01, 60: 1} {
		w := merged(t, 0, taking(1000-slow, 10*time.Millisecond, 0), taking(slow, time.Second, 0))
		got := w.Latency(0.95).Seconds()
		if math.Abs(got/want-1) > 0.011 || w.OfferedRate() != 1000 || w.GeneratorFailure != nil {
			t.Errorf("with %d slow, p95 is %v of %+v", slow, got, w)
		}
	}
}

func TestOneMemberThatFallsShortSpoilsAll(t *testing.T) {
	accounts := slices.Repeat([]Account{taking(100, time.Millisecond, 0)}, 50)
	if w := merged(t, time.Second, accounts...); text.Why(w.GeneratorFailure) != "generator 1 of 50 started 1 s late" {
		t.Errorf("a late start gives %+v", w.GeneratorFailure)
	}
	accounts[9] = taking(100, time.Millisecond, 30)
	why := text.Why(merged(t, 0, accounts...).GeneratorFailure)
	if !strings.HasPrefix(why, "generator 10 of 50 was late with 30%") {
		t.Errorf("saturation gives %q", why)
	}
}

func TestALostMemberVoidsTheAttack(t *testing.T) {
	addr, _ := counting(t)
	lost := make(chan error, 8)
	c, conns := crewOf(t, 2, func(err error) { lost <- err })
	c.Route([]string{addr})
	a := c.Start(t.Context(), loadgen.Plan{Shape: loadgen.Steady(20, time.Minute), Interval: time.Second}, model.Random)
	_ = conns[1].Close()
	w, err := loadgen.Merge(a.Wait()), <-lost
	if w.GeneratorFailure == nil || w.Good > 0 || !strings.Contains(err.Error(), "generator 2 of 2 was lost") {
		t.Errorf("it gave %+v and %v", w, err)
	}
}

func TestAMemberStopsWhenTheHarnessGoesQuiet(t *testing.T) {
	addr, count := counting(t)
	conn, ended := hired(t, 2*time.Second)
	client := rpc.NewClient(conn)
	order := Order{Plan: loadgen.Plan{Shape: loadgen.Steady(100, time.Hour), Interval: time.Second}, Balance: model.Random}
	if err := errors.Join(
		client.Call("Agent.Join", Terms{protocol, traffic, loadgen.Part{Seed: 1, Of: 1}}, nil),
		client.Call("Agent.Route", []string{addr}, nil),
		client.Call("Agent.Start", order, nil),
	); err != nil {
		t.Fatal(err)
	}
	err := <-ended
	time.Sleep(200 * time.Millisecond)
	sent := count.Load()
	if time.Sleep(300 * time.Millisecond); err == nil || sent == 0 || count.Load() != sent {
		t.Errorf("it ended with %v after %d requests, and sent %d more", err, sent, count.Load()-sent)
	}
}

// BenchmarkDistributed measures what grows with the whole rate: each agent draws every arrival, and the
// harness merges a window from each. Merging must cost less than that drawing does.
func BenchmarkDistributed(b *testing.B) {
	const agents, rate = 125, 1_000_000
	rng := rand.New(rand.NewPCG(1, 1))
	w := loadgen.Window{Length: time.Second, Offered: rate / agents}
	for range w.Offered {
		w.Record(loadgen.Good, time.Duration(math.Exp(rng.NormFloat64())*20e6))
	}
	data, _ := w.GobEncode()
	for b.Loop() {
		const seconds = 20
		began := time.Now()
		for range loadgen.Poisson.Schedule(loadgen.Steady(rate, seconds*time.Second), rng) {
			continue
		}
		drawing := time.Since(began) / seconds
		began = time.Now()
		for range seconds {
			parts := make([]loadgen.Window, agents)
			for i := range parts {
				_ = parts[i].GobDecode(data)
			}
			if joined(parts).Offered != rate {
				b.Fatal("requests were lost")
			}
		}
		merging := time.Since(began) / seconds
		b.ReportMetric(drawing.Seconds(), "member-cores")
		b.ReportMetric(merging.Seconds(), "harness-cores")
		b.ReportMetric(float64(len(data)), "B/window")
		if merging > drawing {
			b.Errorf("merging a second takes %s, and drawing it %s", merging, drawing)
		}
	}
}

func TestAgentsShareTheUsersOfAServiceBehindTLS(t *testing.T) {
	dir := api.WriteCertificates(t, t.TempDir())
	server := api.Start(t, api.Options{Protocol: model.GRPC, Certificates: dir, Mutual: true})
	s, err := scenarios.Parse(filepath.Join(dir, "s.yaml"), []byte(`slo: {latency: 5s}
service: {image: shop, protocol: grpc, tls: {ca: cert.pem, cert: cert.pem, key: key.pem}}
login: {users: 7, steps: {grpc: shop.Items/LogIn, capture: {token: {json: accessToken, regex: '\w+'}}}}
requests:
  - headers: {Authorization: "Bearer {{token}}"}
    steps:
      - {grpc: shop.Items/Get, body: '{"id": 4}', capture: {id: {json: itemId}}}
      - {grpc: shop.Items/Get, body: '{"id": {{id}}}', check: {json: {itemId: 4}}}
`), nil)
	if err != nil {
		t.Fatal(err)
	}
	var dials []Dial
	for range 3 {
		conn, _ := hired(t, silence)
		dials = append(dials, func() (io.ReadWriteCloser, error) { return conn, nil })
	}
	c, err := Join(t.Context(), dials, s.Traffic, 7, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if err := c.LogIn(server.Addr); err != nil {
		t.Fatal(err)
	}
	c.Route([]string{server.Addr})
	plan := loadgen.Plan{Shape: loadgen.Steady(400, time.Second/2), Interval: time.Second}
	plan.Clients = model.Clients{Count: 2}
	all := loadgen.Merge(c.Start(t.Context(), plan, model.Random).Wait())
	if all.Good < 100 || all.Bad() > 0 || int(server.Served.Load()) != all.Good || server.Logins.Load() != 7 {
		t.Errorf("it served %d after %d logins, and %+v", server.Served.Load(), server.Logins.Load(), all)
	}
}
