// Package sample is the service that the demo calibrates: a small shop that
// spends real CPU, runs real queries through a bounded pool, and starts with a
// cold cache. It is a queue's worker too, and has a switch for each bad habit and
// each defence that the gallery shows.
package sample

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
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

// Config sets up one replica. All but Database and Pool may be zero.
type Config struct {
	// Database is a postgres:// URL, the path of a SQLite file, or NoDatabase.
	Database string
	Pool     int
	// Budget is the CPU that the replica keeps itself to.
	Budget units.Cores

	// Partner, if set, leaves it only GET /quote and jobs. Each waits this long for another service, which takes Slots calls at once.
	Partner time.Duration
	Slots   int

	// Boot is added to its start. Preload is the pages that it reads from PostgreSQL then, and Refresh those every second after.
	Boot             time.Duration
	Preload, Refresh int
	// Abrupt has it end on SIGTERM without finishing its work.
	Abrupt bool

	// Limit is the most requests that it holds, and Breaker the time after which a call to the database counts as failed.
	Limit   int
	Breaker time.Duration
}

// NoDatabase leaves the shop only its partner.
const NoDatabase = "none"

// Serve answers requests until ctx ends, and then finishes those it has.
func Serve(ctx context.Context, l net.Listener, c Config) error {
	s, err := open(ctx, c)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: s.routes(c.Limit), ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	if c.Abrupt {
		return server.Close()
	}
	defer s.close()
	// Shutdown would drop the requests that have been sent but not yet read.
	time.Sleep(250 * time.Millisecond)
	return server.Shutdown(context.WithoutCancel(ctx))
}

type shop struct {
	db      *sql.DB // nil with NoDatabase
	stock   *sql.Stmt
	budget  *budget
	related cache
	partner partner
	breaker breaker
}

func open(ctx context.Context, c Config) (s *shop, err error) {
	s = &shop{budget: newBudget(c.Budget), partner: partner{c.Partner, make(chan struct{}, max(1, c.Slots))}, breaker: breaker{slow: c.Breaker}}
	select {
	case <-time.After(c.Boot):
	case <-ctx.Done():
	}
	if c.Database == NoDatabase {
		return s, nil
	}
	if s.db, err = connect(c.Database); err != nil {
		return nil, err
	}
	s.db.SetMaxOpenConns(c.Pool)
	s.db.SetMaxIdleConns(c.Pool)
	if c.Partner == 0 {
		s.stock, err = s.db.PrepareContext(ctx, stockQuery)
	}
	if err = cmp.Or(err, preload(ctx, s.db, c.Preload)); err != nil {
		s.close()
		return nil, err
	}
	if c.Refresh > 0 {
		go refresh(ctx, s.db, c.Refresh)
	}
	return s, nil
}

func (s *shop) close() {
	if s.db != nil {
		_ = s.db.Close()
	}
}

var errNoStock = errors.New("the shop only gives quotes")

func (s *shop) query(do func() error) error {
	if s.stock == nil {
		return errNoStock
	}
	return s.breaker.call(do)
}

func (s *shop) inStock(ctx context.Context, id int) (n int, err error) {
	err = s.query(func() error { return s.stock.QueryRowContext(ctx, id).Scan(&n) })
	return n, err
}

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
	metric := promauto.With(registry)
	inFlight := metric.NewGauge(prometheus.GaugeOpts{Name: "sample_requests_in_flight", Help: "Requests being served."})
	total := metric.NewCounterVec(prometheus.CounterOpts{Name: "sample_requests_total", Help: "Requests answered."}, []string{"code"})
	total.WithLabelValues("200") // so that the series exists before the first request
	seconds := metric.NewHistogramVec(prometheus.HistogramOpts{Name: "sample_request_duration_seconds", Help: "Time to answer."}, nil)

	mux := http.NewServeMux()
	mux.Handle("/", promhttp.InstrumentHandlerInFlight(inFlight,
		promhttp.InstrumentHandlerCounter(total, promhttp.InstrumentHandlerDuration(seconds, limited(limit, api)))))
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
	if item.InStock, err = s.inStock(detached(r), id); err != nil {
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
	if err := s.partner.call(detached(r), s.db, &s.breaker); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

// detached lets a query finish after its client has gone, as in most services.
// Cancelling it would cost the pool a connection.
func detached(r *http.Request) context.Context { return context.WithoutCancel(r.Context()) }
