package targets

import (
	"context"
	"errors"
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

func (d *database) url(name string) string {
	dsn := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(d.config.User, d.config.Password),
		Host:     d.addr,
		Path:     "/" + name,
		RawQuery: "sslmode=disable&application_name=setpoint",
	}
	return dsn.String()
}

func (d *database) connect(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, d.url(d.config.Database))
	if err != nil {
		return err
	}
	const limit = `SELECT current_setting('max_connections')::int
		- current_setting('superuser_reserved_connections')::int`
	if err := conn.QueryRow(ctx, limit).Scan(&d.limit); err != nil {
		_ = conn.Close(ctx)
		return err
	}
	d.conn = conn
	return nil
}

func (d *database) follow(ctx context.Context) {
	defer func() { _ = d.conn.Close(ctx) }()
	const count = `SELECT count(*) FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND application_name <> 'setpoint'`
	every(ctx, func() {
		var n int
		if d.conn.QueryRow(ctx, count).Scan(&n) == nil {
			d.connections.add(time.Now(), float64(n))
		}
	})
}

// refusing ends the service's connections, and refuses new ones during a function.
func (d *database) refusing(ctx context.Context, during func() error) error {
	conn, err := pgx.Connect(ctx, d.url("template1")) // a database cannot be closed from within
	if err != nil {
		return errors.ErrUnsupported
	}
	defer func() { _ = conn.Close(ctx) }()
	allow := "ALTER DATABASE " + pgx.Identifier{d.config.Database}.Sanitize() + " ALLOW_CONNECTIONS "
	if _, err := conn.Exec(ctx, allow+"false"); err != nil {
		return errors.ErrUnsupported
	}
	const end = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = $1 AND application_name <> 'setpoint'`
	_, err = conn.Exec(ctx, end, d.config.Database)
	if err == nil {
		err = during()
	}
	_, restoreErr := conn.Exec(ctx, allow+"true")
	return errors.Join(err, restoreErr)
}
