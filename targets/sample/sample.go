// Package sample is the service that the demo calibrates: a small shop that
// spends real CPU, runs real queries through a bounded pool, and starts with a
// cold cache.
package sample

import (
	"context"
	"database/sql"
	"encoding/json"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/setpoint/setpoint/internal/units"
)

// Config sets up one replica.
type Config struct {
	// Database is a postgres:// URL, or the path of a SQLite file.
	Database string
	Pool     int
	// Budget, if set, is the CPU that the replica keeps itself to.
	Budget units.Cores
}

// Serve answers requests until ctx ends, and then finishes those it has.
func Serve(ctx context.Context, l net.Listener, c Config) error {
	db, err := open(c.Database)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	db.SetMaxOpenConns(c.Pool)
	db.SetMaxIdleConns(c.Pool)
	s := &shop{db: db, budget: newBudget(c.Budget)}
	if s.stock, err = db.PrepareContext(ctx, stockQuery); err != nil {
		return err
	}

	server := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		// Shutdown would drop the requests that have been sent but not yet read.
		time.Sleep(250 * time.Millisecond)
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

type shop struct {
	db      *sql.DB
	stock   *sql.Stmt
	budget  *budget
	related cache
}

func (s *shop) routes() http.Handler {
	api := http.NewServeMux()
	api.HandleFunc("GET /items/{id}", s.item)
	api.HandleFunc("POST /orders", s.order)

	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewDBStatsCollector(s.db, "shop"), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metric := promauto.With(registry)
	inFlight := metric.NewGauge(prometheus.GaugeOpts{Name: "sample_requests_in_flight", Help: "Requests being served."})
	total := metric.NewCounterVec(prometheus.CounterOpts{Name: "sample_requests_total", Help: "Requests answered."}, []string{"code"})
	total.WithLabelValues("200") // so that the series exists before the first request
	seconds := metric.NewHistogramVec(prometheus.HistogramOpts{Name: "sample_request_duration_seconds", Help: "Time to answer."}, nil)

	mux := http.NewServeMux()
	mux.Handle("/", promhttp.InstrumentHandlerInFlight(inFlight,
		promhttp.InstrumentHandlerCounter(total, promhttp.InstrumentHandlerDuration(seconds, api))))
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	return mux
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
	s.budget.spend(func() { item.Price, item.Related = price(id), s.related.forVisitor() })
	if err := s.stock.QueryRowContext(detached(r), id).Scan(&item.InStock); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(item) // fails only if the client has gone
}

func (s *shop) order(w http.ResponseWriter, r *http.Request) {
	var order struct{ Item, Quantity int }
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<10)).Decode(&order); err != nil || order.Quantity < 1 {
		http.Error(w, `want {"item": 42, "quantity": 1}`, http.StatusBadRequest)
		return
	}
	var total int64
	s.budget.spend(func() { total = int64(price(order.Item)) * int64(order.Quantity) })
	if _, err := s.db.ExecContext(detached(r), orderQuery, order.Item, total); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusCreated)
}

// detached lets a query finish after its client has gone, as in most services.
// Cancelling it would cost the pool a connection.
func detached(r *http.Request) context.Context { return context.WithoutCancel(r.Context()) }
