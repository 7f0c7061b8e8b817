package prometheus_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/history/prometheus"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/production"
)

var (
	slo   = model.SLO{Latency: 0.25, Percentile: 95, Errors: 0.01}
	start = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
)

const length = 4 * time.Hour

func sourceAt(t *testing.T, address string) prometheus.Source {
	t.Helper()
	u, err := prometheus.ParseURL(address)
	if err != nil {
		t.Fatal(err)
	}
	return prometheus.Source{
		Server: prometheus.Server{URL: u}, Deployment: "web", Since: 14 * 24 * time.Hour, Until: start.Add(length),
	}
}

func read(t *testing.T, s prometheus.Source) (*history.History, *prometheus.Reading) {
	t.Helper()
	reading, err := prometheus.Read(t.Context(), s, slo)
	if err != nil {
		t.Fatal(err)
	}
	h, err := history.Parse(bytes.NewReader(reading.CSV(slo)), history.Options{SLO: slo})
	if err != nil {
		t.Fatal(err)
	}
	return h, reading
}

func TestRealServers(t *testing.T) {
	shop := production.Shop(2 * time.Hour)
	shop.Target = production.Until(3*time.Hour, 50, 70)
	truth := shop.Run(length)
	down := func(t time.Duration) bool { return t >= 30*time.Minute && t < 50*time.Minute }
	write := func(w io.Writer) {
		production.Scrape{Start: start, Every: production.Period, Traps: true, Down: down}.Write(w, shop, truth)
		neighbour := production.Shop(time.Hour)
		neighbour.Name = "web-api"
		production.Scrape{Start: start, Every: time.Minute}.Write(w, neighbour, neighbour.Run(length))
	}
	for name, server := range map[string]production.Server{
		"Prometheus": production.Prometheus, "VictoriaMetrics": production.VictoriaMetrics,
	} {
		t.Run(name, func(t *testing.T) {
			source := sourceAt(t, server(t, write))
			h, reading := read(t, source)
			if !strings.Contains(reading.Notes[0], "Istio") || h.Traffic.Step != production.Period {
				t.Errorf("it has steps of %s, and the notes %q", h.Traffic.Step, reading.Notes)
			}
			matches(t, h, truth, down)

			// So many steps have to be asked for in pieces.
			source.Since, source.Step = length, time.Second
			if h, _ := read(t, source); len(h.Rows) < 12_000 {
				t.Errorf("it has %d rows", len(h.Rows))
			}

			source.Deployment, source.Step = "web-api", 0
			source.Queries = map[history.Column]string{history.Errors: "vector(0.5)"}
			h, reading = read(t, source)
			if !strings.Contains(reading.Notes[0], "ingress-nginx") || h.Last().Errors != 0.5 {
				t.Errorf("it has %+v, and the notes %q", h.Last(), reading.Notes)
			}
			refusesMistakes(t, source)
		})
	}
}

func matches(t *testing.T, h *history.History, truth []production.Sample, down func(time.Duration) bool) {
	t.Helper()
	var rate, cpu, inGap float64
	for _, row := range h.Rows {
		at := h.Start.Add(row.T).Sub(start)
		if down(at-time.Minute) && down(at+time.Minute) {
			inGap++
		}
		if down(at) || at < 0 {
			continue
		}
		want := truth[at/production.Period]
		settings := model.RecordedSettings{Target: want.Target, Min: 2, Max: 30, Request: 0.5}
		if row.Replicas != want.Replicas || row.Ready != float64(want.Ready) || row.RecordedSettings != settings ||
			row.Latency > 0.1 {
			t.Fatalf("it has %+v, want %+v", row, want)
		}
		rate += math.Abs(float64(row.Rate)/want.Rate-1) / float64(len(h.Rows))
		if history.Known(row.CPU) {
			cpu += math.Abs(row.CPU/(200*want.Cores)-1) / float64(len(h.Rows))
		}
	}
	whole := len(h.Rows) >= 860 && history.HasCPU(h.Rows) && history.HasLatency(h.Rows)
	if rate > 0.01 || cpu > 0.03 || inGap > 0 || !whole {
		t.Errorf("of its %d rows %v are in the gap, and they are off by %.3f in rate and %.3f in CPU",
			len(h.Rows), inGap, rate, cpu)
	}
}

func refusesMistakes(t *testing.T, source prometheus.Source) {
	t.Helper()
	byHand := func(query string) func(*prometheus.Source) {
		return func(s *prometheus.Source) { s.Queries = map[history.Column]string{history.Rate: query} }
	}
	for want, change := range map[string]func(*prometheus.Source){
		"check the name":            func(s *prometheus.Source) { s.Deployment = `a.b"c\d` },
		"give one as the namespace": func(s *prometheus.Source) { s.Namespace = `x"} or {a="` },
		"it gives 2 series":         byHand("kube_deployment_spec_replicas"),
		"has no values":             byHand("nothing"),
		"for the rate, sum(":        byHand("sum("),
	} {
		wrong := source
		change(&wrong)
		if _, err := prometheus.Read(t.Context(), wrong, slo); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestItTakesOnlyWholeAnswersAndKeepsItsSecrets(t *testing.T) {
	var strayed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer elsewhere.Close()
	answer := func(status int, format string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(status)
			if r.FormValue("partial_response") == "false" && r.FormValue("deny_partial_response") == "1" {
				_, _ = fmt.Fprintf(w, format, r.Header.Get("Authorization")+" "+r.Header.Get("X-Key"))
			}
		}
	}
	for want, handler := range map[string]http.Handler{
		"it warned":         answer(200, `{"status": "success", "data": ["shop"], "warnings": ["no store for %s"]}`),
		"was partial":       answer(200, `{"status": "success", "isPartial": true, "data": ["%s"]}`),
		"401":               answer(401, "%s"),
		"it gave up":        answer(503, "busy with %s"),
		"no Prometheus API": answer(200, "<html>%s"),
		"it redirects":      http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect),
	} {
		server := httptest.NewServer(handler)
		source := sourceAt(t, strings.Replace(server.URL, "//", "//ann:s3cr3t@", 1))
		source.Headers = http.Header{"X-Key": {"Bearer s3cr3t-t0ken" + strings.Repeat("-long", 300)}}
		_, err := prometheus.Read(t.Context(), source, slo)
		server.Close()
		const encoded = "YW5uOnMzY3IzdA"
		if said := fmt.Sprint(err); !strings.Contains(said, want) || strings.Contains(said, "s3cr3t") ||
			strings.Contains(said, "t0ken") || strings.Contains(said, encoded) || strayed.Load() {
			t.Errorf("got %v, want %q and no secret", err, want)
		}
	}
}

func TestItVerifiesTLS(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was asked") }))
	defer server.Close()
	_, err := prometheus.Read(t.Context(), sourceAt(t, server.URL), slo)
	if !strings.Contains(fmt.Sprint(err), "history.tls.ca") {
		t.Errorf("got %v", err)
	}
}
