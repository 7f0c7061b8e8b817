package targets

import (
	"context"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5"
)

// database watches a PostgreSQL dependency over one connection, which it opens
// first and keeps, so that it can still count when every slot is taken.
type database struct {
	addr   string
	config Postgres

	conn *pgx.Conn
	// limit leaves out the slots for superusers, which a service would not have
	// in production.
	limit       int
	connections series
}

func (d *database) connect(ctx context.Context) error {
	dsn := url.URL{
		Scheme: "postgres", User: url.UserPassword(d.config.User, d.config.Password), Host: d.addr, Path: "/" + d.config.Database,
		RawQuery: "sslmode=disable&application_name=setpoint",
	}
	conn, err := pgx.Connect(ctx, dsn.String())
	if err != nil {
		return err
	}
	const limit = `SELECT current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int`
	if err := conn.QueryRow(ctx, limit).Scan(&d.limit); err != nil {
		_ = conn.Close(ctx)
		return err
	}
	d.conn = conn
	return nil
}

func (d *database) follow(ctx context.Context) {
	defer func() { _ = d.conn.Close(ctx) }()
	const count = `SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`
	every(ctx, func() {
		var n int
		if d.conn.QueryRow(ctx, count).Scan(&n) == nil {
			d.connections.add(time.Now(), float64(n))
		}
	})
}
