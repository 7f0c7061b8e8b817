package live

import (
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// Metrics is the harness's own state, for Prometheus to scrape.
type Metrics struct {
	http.Handler

	fleet    atomic.Pointer[targets.Fleet]
	requests map[loadgen.Outcome]prometheus.Counter
	latency  prometheus.Histogram
	signals  *prometheus.GaugeVec
	stage    *prometheus.GaugeVec
}

// NewMetrics returns metrics in a registry of their own.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	metric := promauto.With(registry)
	m := &Metrics{
		Handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: map[loadgen.Outcome]prometheus.Counter{},
		latency: metric.NewHistogram(prometheus.HistogramOpts{
			Name: "setpoint_request_duration_seconds", Help: "Latency from the scheduled time. A failure counts as the timeout.",
			Buckets: prometheus.ExponentialBuckets(0.001, 1.5, 28),
		}),
		signals: metric.NewGaugeVec(prometheus.GaugeOpts{Name: "setpoint_signal", Help: "Mean over the ready replicas, during a load."}, []string{"signal"}),
		stage:   metric.NewGaugeVec(prometheus.GaugeOpts{Name: "setpoint_stage", Help: "1 for the stage that is running."}, []string{"stage"}),
	}
	requests := metric.NewCounterVec(prometheus.CounterOpts{Name: "setpoint_requests_total", Help: "Scheduled requests by outcome."}, []string{"outcome"})
	for _, o := range []loadgen.Outcome{loadgen.Good, loadgen.Late, loadgen.Failed, loadgen.Unsent} {
		m.requests[o] = requests.WithLabelValues(string(o))
	}
	for state, counts := range map[string]func(targets.Life) bool{
		"desired": func(targets.Life) bool { return true },
		"ready":   func(l targets.Life) bool { return !l.Ready.IsZero() },
	} {
		opts := prometheus.GaugeOpts{Name: "setpoint_replicas", Help: "Replicas by state.", ConstLabels: prometheus.Labels{"state": state}}
		metric.NewGaugeFunc(opts, func() float64 { return m.replicas(counts) })
	}
	return m
}

// Stage names what the harness is doing.
func (m *Metrics) Stage(name string) {
	m.stage.Reset()
	m.stage.WithLabelValues(name).Set(1)
}

func (m *Metrics) replicas(counts func(targets.Life) bool) (n float64) {
	if fleet := m.fleet.Load(); fleet != nil {
		for _, l := range fleet.Lives() {
			if l.Left.IsZero() && counts(l) {
				n++
			}
		}
	}
	return n
}

func (m *Metrics) request(o loadgen.Outcome, latency time.Duration) {
	m.requests[o].Inc()
	if o != loadgen.Unsent { // most of those are left out on purpose, at full stretch
		m.latency.Observe(latency.Seconds())
	}
}

// requestsIn counts those that were sent from elsewhere, whose latencies are not seen one by one.
func (m *Metrics) requestsIn(w loadgen.Window) {
	for outcome, n := range map[loadgen.Outcome]int{loadgen.Good: w.Good, loadgen.Late: w.Late, loadgen.Failed: w.Failed, loadgen.Unsent: w.Unsent} {
		m.requests[outcome].Add(float64(n))
	}
}

func (m *Metrics) observe(o controller.Observation) {
	// A mean is complete only if every ready replica has the signal, so the first lists them all.
	first := slices.IndexFunc(o.Groups, func(g controller.Group) bool { return g.Ready })
	if first < 0 {
		return
	}
	for _, r := range o.Groups[first].Readings {
		if mean, complete := o.Each(r.Signal, 0); complete {
			m.signals.WithLabelValues(string(r.Signal)).Set(mean)
		}
	}
}
