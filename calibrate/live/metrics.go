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
	gauges := func(label, help string) *prometheus.GaugeVec {
		return metric.NewGaugeVec(prometheus.GaugeOpts{Name: "setpoint_" + label, Help: help}, []string{label})
	}
	m := &Metrics{
		Handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: map[loadgen.Outcome]prometheus.Counter{},
		latency: metric.NewHistogram(prometheus.HistogramOpts{
			Name:    "setpoint_request_duration_seconds",
			Help:    "Latency from the scheduled time. A failure counts as the timeout.",
			Buckets: prometheus.ExponentialBuckets(0.001, 1.5, 28),
		}),
		signals: gauges("signal", "Mean over the ready replicas, during a load."),
		stage:   gauges("stage", "1 for the stage that is running."),
	}
	total := prometheus.CounterOpts{Name: "setpoint_requests_total", Help: "Scheduled requests by outcome."}
	requests := metric.NewCounterVec(total, []string{"outcome"})
	for _, o := range []loadgen.Outcome{loadgen.Good, loadgen.Late, loadgen.Failed, loadgen.Unsent} {
		m.requests[o] = requests.WithLabelValues(string(o))
	}
	for state, counts := range map[string]func(targets.Life) bool{
		"desired": func(targets.Life) bool { return true },
		"ready":   func(l targets.Life) bool { return !l.Ready.IsZero() },
	} {
		opts := prometheus.GaugeOpts{Name: "setpoint_replicas", Help: "Replicas by state."}
		opts.ConstLabels = prometheus.Labels{"state": state}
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

// Request counts one as it ends.
func (m *Metrics) Request(o loadgen.Outcome, latency time.Duration) {
	m.requests[o].Inc()
	if o != loadgen.Unsent { // most of those are left out on purpose, at full stretch
		m.latency.Observe(latency.Seconds())
	}
}

// RequestsIn counts those that were sent from elsewhere, whose latencies are not seen one by one.
func (m *Metrics) RequestsIn(w loadgen.Window) {
	m.requests[loadgen.Good].Add(float64(w.Good))
	m.requests[loadgen.Late].Add(float64(w.Late))
	m.requests[loadgen.Failed].Add(float64(w.Failed))
	m.requests[loadgen.Unsent].Add(float64(w.Unsent))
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
