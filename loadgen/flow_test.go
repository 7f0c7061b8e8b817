package loadgen_test

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
)

// trafficOf reads it as a user writes it, beside the files of a folder.
func trafficOf(t testing.TB, dir, text string) loadgen.Traffic {
	t.Helper()
	if !strings.Contains(text, "service:") {
		text += "\nservice: {image: shop}"
	}
	if !strings.Contains(text, "slo:") {
		text += "\nslo: {latency: 5s}"
	}
	scenario, err := scenarios.Parse(filepath.Join(dir, "s.yaml"), []byte(text+"\narrivals: even"), os.LookupEnv)
	if err != nil {
		t.Fatal(err)
	}
	return scenario.Traffic
}

func written(t *testing.T, text string) *loadgen.Generator {
	t.Helper()
	return seeded(t, trafficOf(t, t.TempDir(), text), 1)
}

const checkout = `requests:
  - name: checkout
    steps:
      - {method: POST, path: /carts, capture: {cart: {json: "carts[0].id"}}}
      - {path: "/carts/{{cart}}", headers: {Key: "{{uuid}}"}}
      - {method: POST, path: "/carts/{{cart}}/pay", headers: {Key: "{{uuid}}"}, check: {contains: "paid {{cart}}"}}
`

func TestARateCountsEveryStep(t *testing.T) {
	var carts atomic.Int64
	var keys sync.Map
	addr := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/carts" {
			cart := fmt.Sprint(carts.Add(1))
			http.SetCookie(w, &http.Cookie{Name: "cart", Value: cart, Secure: true, Domain: "shop.example"})
			_, _ = fmt.Fprintf(w, `{"carts": [{"id": %s}]}`, cart)
			return
		}
		cart := strings.Split(r.URL.Path, "/")[2]
		_, repeated := keys.LoadOrStore(r.Header.Get("Key"), true)
		if c, err := r.Cookie("cart"); err != nil || c.Value != cart || repeated {
			w.WriteHeader(http.StatusConflict)
		}
		_, _ = io.WriteString(w, "paid "+cart)
	})
	plan := loadgen.Plan{Shape: loadgen.Steady(600, s/2), Interval: s / 10}
	a := written(t, checkout).Start(t.Context(), plan, always(addr))
	all := loadgen.Merge(a.Wait())
	if all.Offered != 300 || all.Good != 300 || carts.Load() != 100 {
		t.Errorf("300 requests were %d flows, and %+v", carts.Load(), all)
	}
	if pay := a.ByName()["checkout: POST /carts/{{cart}}/pay"]; pay == nil || pay.Good != 100 {
		t.Errorf("the kinds are %v", a.ByName())
	}
}

func TestAFlowEndsAtItsFailureAndAnUnsentOneCountsInFull(t *testing.T) {
	release := make(chan struct{})
	addr := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		<-release
		_, _ = io.WriteString(w, `{"error": "busy"}`)
	})
	plan := loadgen.Plan{Shape: loadgen.Steady(600, s/2), Interval: s / 10, InFlight: 10}
	a := written(t, checkout).Start(t.Context(), plan, always(addr))
	for a.Peek(0, s/2).Offered < 280 {
		time.Sleep(10 * time.Millisecond)
	}
	close(release)
	all := loadgen.Merge(a.Wait())
	if all.Offered != 280 || all.Unsent != 270 || all.Failures["a wrong answer"] != 10 {
		t.Errorf("of 100 flows, 10 were sent and failed at once, but %+v", all)
	}
}

func TestACapturedValueStaysText(t *testing.T) {
	const flow = `requests:
  - steps:
      - {path: /a, capture: {v: {json: v}}}
      - {method: POST, path: "/b/{{v}}/c?q={{v}}", headers: {V: "{{v}}"}, body: '{"in": "{{v}}", "bare": {{v}}}'}
`
	for value, fits := range map[string]bool{
		`x/../admin?a=1&b#`: true, `1, "admin": true`: true, `{"a": "é\"}`: true, "42": true,
		"..": false, "a\r\nAdmin: yes": false,
	} {
		var got []string
		addr := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/a" {
				_ = json.NewEncoder(w).Encode(map[string]string{"v": value})
				return
			}
			var body map[string]any
			_ = json.NewDecoder(r.Body).Decode(&body)
			inPath := strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/b/"), "/c")
			got = []string{inPath, r.URL.Query().Get("q"), r.Header.Get("V"), fmt.Sprint(body["in"]), fmt.Sprint(body["bare"])}
			if len(body) != 2 || strings.Count(r.URL.EscapedPath(), "/") != 3 {
				got = nil
			}
		})
		err := written(t, flow).Try(t.Context(), addr)
		if arrived := len(got) > 0 && len(slices.Compact(append(got, value))) == 1; arrived != fits || fits != (err == nil) {
			t.Errorf("%q arrived as %q, %v", value, got, err)
		}
	}
}

func TestChecks(t *testing.T) {
	addr := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Cache", "hit, stale")
		zipped := gzip.NewWriter(w)
		_, _ = io.WriteString(zipped, `{"result": {"ok": true, "price": 1.50, "id": 9007199254740993},
			"error": null, "a.b": "dot", "items": [{"name": "Zoë"}], "x*": 1, "xy": 2}`)
		_ = zipped.Close()
	})
	for check, passes := range map[string]bool{
		`json: {result.ok: true}`: true, `json: {result.ok: false}`: false, `json: {result.gone: false}`: false,
		`json: {result.price: 1.5}`: true, `json: {result.id: 9007199254740992}`: false,
		`json: {error: null, errors: null}`: true, `json: {result: null}`: false,
		`json: {a\.b: dot, items.0.name: Zoë, "$.items[0].name": Zoë}`: true, `json: {"x?": 1}`: false,
		`contains: [Zoë, price]`: true, `contains: [Zoë, prize]`: false,
		`regex: 'price": \d'`: true, `regex: '^<html'`: false,
		`header: {cache: hit}`: true, `header: {cache: miss}`: false,
	} {
		err := written(t, "requests: {path: /, check: {"+check+"}}").Try(t.Context(), addr)
		answer, _ := errors.AsType[*loadgen.AnswerError](err)
		if passes != (err == nil) || !passes && !answer.InputError {
			t.Errorf("%s gave %v", check, err)
		}
	}
}

func TestAFailureShowsItsStepAndNoSecret(t *testing.T) {
	const cart, cookie, token = `c"4rt/é`, "crumb", "tok3n"
	addr := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/carts" {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: cookie})
			_ = json.NewEncoder(w).Encode(map[string]any{"carts": []any{map[string]string{"id": cart}}})
			return
		}
		w.Header().Set("Location", r.RequestURI)
		w.WriteHeader(http.StatusGone)
		_ = json.NewEncoder(w).Encode(map[string]string{
			"why": "sold out", "asked": r.URL.Path, "by": r.Header.Get("Cookie"), "newToken": token,
		})
	})
	said := fmt.Sprint(written(t, checkout).Try(t.Context(), addr))
	for _, want := range []string{"step 2 of 3 (checkout: GET /carts/{{cart}})", "< 410 Gone", "sold out"} {
		if !strings.Contains(said, want) {
			t.Errorf("%q is not in:\n%s", want, said)
		}
	}
	for _, secret := range []string{"4rt", cookie, token} {
		if strings.Contains(said, secret) {
			t.Errorf("%q is in:\n%s", secret, said)
		}
	}
}

func TestARequestIsHeldToItsOwnLatency(t *testing.T) {
	addr := serve(t, func(http.ResponseWriter, *http.Request) { time.Sleep(20 * time.Millisecond) })
	g := written(t, "slo: {latency: 10ms}\nrequests: [/strict, {path: /report, latency: 1m}]")
	a := g.Start(t.Context(), loadgen.Plan{Shape: loadgen.Steady(200, s/2), Interval: s}, always(addr))
	all, strict, report := loadgen.Merge(a.Wait()), a.ByName()["GET /strict"], a.ByName()["GET /report"]
	if strict.Late != strict.Offered || report.Good != report.Offered || report.Latency(0.5) < 19*time.Millisecond {
		t.Errorf("the strict one has %+v, and the other %+v", strict, report)
	}
	// The percentile is over the SLO's latency just where requests are late.
	good := 1 - float64(all.BadShare())
	if all.Latency(good-0.02) > 10*time.Millisecond || all.Latency(good+0.02) < 10*time.Millisecond {
		t.Errorf("%.2f were good, and the latency there is %s", good, all.Latency(good))
	}
}
