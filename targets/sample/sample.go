// Package sample is the service that the demo calibrates: a small shop that
// spends real CPU, runs real queries through a bounded pool, and starts with a
// cold cache. It is a queue's worker too, and has a switch for each bad habit and
// each defence that the gallery shows.
package sample

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Config sets up one replica. All but Database and Pool may be zero.
type Config struct {
	// Database is a postgres:// URL, the path of a SQLite file, or NoDatabase.
	Database string
	Pool     int
	// Budget is the CPU that the replica keeps itself to.
	Budget units.Cores

	// Partner, if set, leaves it only GET /quote and jobs.
	// Each waits this long for another service, which takes Slots calls at once.
	Partner time.Duration
	Slots   int
	// Spin is the CPU time that a quote takes besides, however fast the core is.
	Spin time.Duration

	// Boot is added to its start.
	// Preload is the pages that it reads from PostgreSQL then, and Refresh those every second after.
	Boot             time.Duration
	Preload, Refresh int
	// Abrupt has it end on SIGTERM without finishing its work.
	Abrupt bool

	// Limit is the most requests that it holds.
	// Breaker is the time after which a call to the database counts as failed.
	Limit   int
	Breaker time.Duration
}

// NoDatabase leaves the shop only its partner.
const NoDatabase = "none"

const (
	// headerTimeout is a limit on the time that a client takes to send its headers.
	headerTimeout = 10 * time.Second
	// shutdownDelay is assumed to be enough to read the requests that have been sent, which Shutdown would drop.
	shutdownDelay = 250 * time.Millisecond
)

// Serve answers requests until ctx ends, and then finishes those it has.
func Serve(ctx context.Context, l net.Listener, c Config) error {
	s, err := open(ctx, c)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: s.routes(c.Limit), ReadHeaderTimeout: headerTimeout}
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
	time.Sleep(shutdownDelay)
	return server.Shutdown(context.WithoutCancel(ctx))
}

type shop struct {
	db      *sql.DB // nil with NoDatabase
	stock   *sql.Stmt
	budget  *budget
	related cache
	partner partner
	spin    time.Duration
	breaker breaker
}

func open(ctx context.Context, c Config) (s *shop, err error) {
	s = &shop{
		budget:  newBudget(c.Budget),
		partner: partner{takes: c.Partner, slots: make(chan struct{}, max(1, c.Slots))},
		spin:    c.Spin,
		breaker: breaker{slow: c.Breaker},
	}
	select {
	case <-time.After(c.Boot):
	case <-ctx.Done():
	}
	if c.Database == NoDatabase {
		return s, nil
	}
	s.db, err = connect(c.Database)
	if err != nil {
		return nil, err
	}
	s.db.SetMaxOpenConns(c.Pool)
	s.db.SetMaxIdleConns(c.Pool)
	if c.Partner == 0 {
		s.stock, err = s.db.PrepareContext(ctx, stockQuery)
	}
	preloadErr := preload(ctx, s.db, c.Preload)
	if err := cmp.Or(err, preloadErr); err != nil {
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
