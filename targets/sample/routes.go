package sample

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (s *shop) routes(limit int) http.Handler {
	api := http.NewServeMux()
	api.HandleFunc("GET /items/{id}", s.item)
	api.HandleFunc("POST /orders", s.order)
	api.HandleFunc("GET /quote", s.quote)

	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if s.db != nil {
		registry.MustRegister(collectors.NewDBStatsCollector(s.db, "shop"))
	}

	mux := http.NewServeMux()
	mux.Handle("/", instrumented(registry, limited(limit, api)))
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	return mux
}

// instrumented counts and times a handler's requests.
func instrumented(registry *prometheus.Registry, next http.Handler) http.Handler {
	metric := promauto.With(registry)
	inFlight := metric.NewGauge(
		prometheus.GaugeOpts{Name: "sample_requests_in_flight", Help: "Requests being served."})
	total := metric.NewCounterVec(
		prometheus.CounterOpts{Name: "sample_requests_total", Help: "Requests answered."}, []string{"code"})
	total.WithLabelValues("200") // so that the series exists before the first request
	seconds := metric.NewHistogramVec(
		prometheus.HistogramOpts{Name: "sample_request_duration_seconds", Help: "Time to answer."}, nil)

	timed := promhttp.InstrumentHandlerDuration(seconds, next)
	counted := promhttp.InstrumentHandlerCounter(total, timed)
	return promhttp.InstrumentHandlerInFlight(inFlight, counted)
}

func (s *shop) item(w http.ResponseWriter, r *http.Request) {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil || id < 0 || id >= items {
		http.Error(w, "no such item", http.StatusNotFound)
		return
	}
	var item struct {
		ID      int    `json:"id"`
		Price   uint64 `json:"price"`
		InStock int    `json:"inStock"`
		Related uint64 `json:"related"`
	}
	item.ID = id
	s.budget.spend(func() {
		item.Price = price(id)
		item.Related = s.related.forVisitor()
	})
	item.InStock, err = s.inStock(detached(r), id)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(item) // fails only if the client has gone
}

func (s *shop) order(w http.ResponseWriter, r *http.Request) {
	const maxBytes = 1 << 10 // a limit
	var order struct{ Item, Quantity int }
	body := http.MaxBytesReader(w, r.Body, maxBytes)
	if err := json.NewDecoder(body).Decode(&order); err != nil || order.Quantity < 1 {
		http.Error(w, `want {"item": 42, "quantity": 1}`, http.StatusBadRequest)
		return
	}
	var total int64
	s.budget.spend(func() { total = int64(price(order.Item)) * int64(order.Quantity) })
	err := s.query(func() error {
		_, err := s.db.ExecContext(detached(r), orderQuery, order.Item, total)
		return err
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusCreated)
}

func (s *shop) quote(w http.ResponseWriter, r *http.Request) {
	if s.spin > 0 {
		s.budget.spend(func() { spin(s.spin) })
	}
	if err := s.partner.call(detached(r), s.db, &s.breaker); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

// detached lets a query finish after its client has gone, as in most services.
// Cancelling it would cost the pool a connection.
func detached(r *http.Request) context.Context { return context.WithoutCancel(r.Context()) }
