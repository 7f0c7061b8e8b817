package loadgen_test

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/protocols"
)

func serve(t *testing.T, h http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func always(addr string) loadgen.Pick {
	return func() (string, func(bool), bool) { return addr, func(bool) {}, true }
}

func generator(t *testing.T, latency, timeout time.Duration, mix ...loadgen.Request) *loadgen.Generator {
	t.Helper()
	if mix == nil {
		mix = []loadgen.Request{{Method: "GET", Path: "/", Weight: 1}}
	}
	return seeded(t, loadgen.Traffic{Mix: mix, Arrivals: loadgen.Even, Latency: latency, Timeout: timeout}, 1)
}

func seeded(t testing.TB, traffic loadgen.Traffic, seed uint64) *loadgen.Generator {
	t.Helper()
	g, err := protocols.Generator(traffic, loadgen.Part{Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g
}

// attack sends 200 requests in half a second, and checks that each is accounted for.
func attack(t *testing.T, g *loadgen.Generator, inFlight int, pick loadgen.Pick) loadgen.Window {
	t.Helper()
	plan := loadgen.Plan{Shape: loadgen.Steady(400, s/2), Interval: s / 10, InFlight: inFlight}
	windows := g.Start(t.Context(), plan, pick).Wait()
	for _, w := range windows {
		if ended := w.Good + w.Late + w.Failed + w.Unsent; w.Offered != 40 || ended != 40 {
			t.Errorf("the window at %v has %d offered and %d ended, want 40", w.Start, w.Offered, ended)
		}
	}
	return loadgen.Merge(windows)
}

func TestMixIsSentAsWritten(t *testing.T) {
	var mu sync.Mutex
	seen := map[string]int{}
	addr := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		seen[r.Method+" "+r.RequestURI+" "+r.Header.Get("X-Key")+" "+string(body)]++
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusConflict)
		}
	})
	g := generator(t, 5*s, 10*s,
		loadgen.Request{Method: "GET", Path: "/a?q=1", Weight: 3},
		loadgen.Request{
			Method: "POST", Path: "/b", Header: http.Header{"X-Key": {"k"}}, Body: []byte("hi"),
			Expect: []int{409}, Weight: 1,
		})
	// A Vegeta attacker works only once, and a generator must work again.
	for range 2 {
		if w := attack(t, g, 0, always(addr)); w.Good != 200 {
			t.Errorf("%d good of 200: %v", w.Good, w.Failures)
		}
	}
	if gets, posts := seen["GET /a?q=1  "], seen["POST /b k hi"]; gets+posts != 400 || math.Abs(float64(posts)-100) > 35 {
		t.Errorf("the server saw %v, want about 300 and 100", seen)
	}
}

func TestBadRequests(t *testing.T) {
	var followed atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { followed.Store(true) })
	for cause, pick := range map[string]loadgen.Pick{
		"status 503": always(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusServiceUnavailable)
		})),
		"status 302": always(serve(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://"+elsewhere, http.StatusFound)
		})),
		"timed out":        always(serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })),
		"no ready replica": func() (string, func(bool), bool) { return "", nil, false },
	} {
		w := attack(t, generator(t, s/10, s), 0, pick)
		if w.Failures[cause] != 200 || w.Served != 0 {
			t.Errorf("want 200 of %q and none served, got %v and %d", cause, w.Failures, w.Served)
		}
		if got := w.Latency(0.5); got < 980*time.Millisecond {
			t.Errorf("%s: the median is %v, but a failure must count as the timeout", cause, got)
		}
	}
	if followed.Load() {
		t.Error("load followed a redirect")
	}
}

func TestLatencyCountsFromTheScheduledTime(t *testing.T) {
	addr := serve(t, func(http.ResponseWriter, *http.Request) {})
	var stall sync.Once
	w := attack(t, generator(t, s/10, 10*s), 0, func() (string, func(bool), bool) {
		stall.Do(func() { time.Sleep(400 * time.Millisecond) })
		return addr, func(bool) {}, true
	})
	// Those due in the first 300 ms waited over 100 ms, though the server was instant.
	if w.Late < 120 || w.Lagged < 120 || w.Failed > 0 {
		t.Errorf("%d late, %d lagged, %d failed; want at least 120, 120 and none", w.Late, w.Lagged, w.Failed)
	}
}

func TestRequestsOverTheLimitAreCountedAndNeverSent(t *testing.T) {
	var arrived, released atomic.Int64
	addr := serve(t, func(_ http.ResponseWriter, r *http.Request) { arrived.Add(1); <-r.Context().Done() })
	pick := func() (string, func(bool), bool) { return addr, func(bool) { released.Add(1) }, true }
	w := attack(t, generator(t, s/10, 2*s), 10, pick)
	if w.Unsent != 190 || arrived.Load() != 10 || released.Load() != 10 {
		t.Errorf("%d unsent, %d arrived, %d released; want 190, 10 and 10", w.Unsent, arrived.Load(), released.Load())
	}
	if got := w.Concurrency(); got < 5 || got > 10 {
		t.Errorf("concurrency is %v, want nearly 10", got)
	}
}

// Vegeta by itself would sleep until the next arrival and wait out every timeout.
func TestCancellingEndsAnIdleAttackWithRequestsHanging(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	addr := serve(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	shape := loadgen.Ramps{{From: 10, To: 10, For: s / 10}, {For: time.Hour}, {From: 10, To: 10, For: s}}
	plan := loadgen.Plan{Shape: shape, Interval: time.Minute}
	w := loadgen.Merge(generator(t, s, time.Hour).Start(ctx, plan, always(addr)).Wait())
	if w.Offered != 1 || w.Failed != 1 {
		t.Errorf("%d offered and %d failed, want the one request", w.Offered, w.Failed)
	}
}

func TestTry(t *testing.T) {
	var flaky atomic.Int64
	addr := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/private":
			http.Error(w, "who are you? "+strings.Repeat("x", 2000), http.StatusUnauthorized)
		case r.URL.Path == "/broken", r.URL.Path == "/flaky" && flaky.Add(1) == 1:
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	try := func(path string) error {
		mix := []loadgen.Request{{Method: "GET", Path: "/"}, {Method: "GET", Path: path}}
		return generator(t, s, 10*s, mix...).Try(t.Context(), addr)
	}
	if err := try("/flaky"); err != nil {
		t.Errorf("one stray failure stopped the run: %v", err)
	}
	if e, ok := errors.AsType[*loadgen.AnswerError](try("/broken")); !ok || e.InputError {
		t.Errorf("a 500 gave %v, want the service's fault", e)
	}
	e, ok := errors.AsType[*loadgen.AnswerError](try("/private"))
	if !ok || !e.InputError {
		t.Fatalf("a 401 gave %v, want the request's fault", e)
	}
	for _, want := range []string{"> GET /private", "< 401 Unauthorized", "who are you?  …"} {
		if !strings.Contains(e.Error(), want) {
			t.Errorf("%q is not in:\n%s", want, e)
		}
	}
}

// net/http would send a GET again, and hide that a replica dropped it.
func TestADroppedRequestIsNotSentAgain(t *testing.T) {
	var arrived atomic.Int64
	addr := serve(t, func(http.ResponseWriter, *http.Request) {
		if arrived.Add(1)%10 == 0 {
			panic(http.ErrAbortHandler)
		}
	})
	w := attack(t, generator(t, s, 10*s), 0, always(addr))
	if w.Failures["connection broken"] != 20 || arrived.Load() != 200 {
		t.Errorf("%d arrived, with failures %v; want 200 and 20", arrived.Load(), w.Failures)
	}
}

func TestConnectionsAreKeptUntilTheServerClosesThem(t *testing.T) {
	var opened atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		_, _ = io.WriteString(w, strings.Repeat("chunked ", 2000))
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	g := generator(t, 5*s, 10*s)
	for range 2 {
		if w := attack(t, g, 0, always(server.Listener.Addr().String())); w.Good != 200 {
			t.Errorf("%d good of 200: %v", w.Good, w.Failures)
		}
		server.CloseClientConnections()
	}
	if opened.Load() > 200 {
		t.Errorf("400 requests took %d connections", opened.Load())
	}
}

func TestEachKindOfRequestIsCountedApart(t *testing.T) {
	addr := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/broken" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	g := generator(t, 5*s, 10*s,
		loadgen.Request{Name: "a", Method: "GET", Path: "/", Weight: 3},
		loadgen.Request{Name: "b", Method: "GET", Path: "/broken", Weight: 1})
	a := g.Start(t.Context(), loadgen.Plan{Shape: loadgen.Steady(400, s/4), Interval: s}, always(addr))
	all, by := loadgen.Merge(a.Wait()), a.ByName()
	if all.Failed == 0 || by["b"].Failed != all.Failed || by["b"].Offered != all.Failed || by["a"].Good != 100-all.Failed {
		t.Errorf("of %d failures in 100, a has %+v and b has %+v", all.Failed, by["a"], by["b"])
	}
}

func TestHeldRequestsWaitForAReplica(t *testing.T) {
	addr := serve(t, func(http.ResponseWriter, *http.Request) {})
	// With a replica after 1.5 s and a timeout of 1 s, those of the first half second are lost.
	comes := time.Now().Add(3 * s / 2)
	plan := loadgen.Plan{Shape: loadgen.Steady(100, s), Interval: s, Hold: true}
	pick := func() (string, func(bool), bool) { return addr, func(bool) {}, time.Now().After(comes) }
	w := loadgen.Merge(generator(t, s/4, s).Start(t.Context(), plan, pick).Wait())
	if lost := w.Failures[loadgen.TimedOut]; lost < 40 || lost > 80 || w.Late != 100-lost {
		t.Errorf("%d were late, and %v failed", w.Late, w.Failures)
	}
}

func TestASlowMomentIsNotThePercentileOfASimulatedWindow(t *testing.T) {
	calm := loadgen.Window{Offered: 990, Good: 990, Tail: 20 * time.Millisecond}
	for late, want := range map[int]time.Duration{10: 29800 * time.Microsecond, 110: time.Second} {
		merged := loadgen.Merge([]loadgen.Window{calm, {Offered: late, Late: late, Tail: time.Second}})
		if got := merged.Latency(0.95); got != want {
			t.Errorf("with %d late, the p95 is %s, want %s", late, got, want)
		}
	}
}
