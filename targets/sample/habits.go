package sample

import (
	"context"
	"database/sql"
	"time"
)

// partner stands for a slow service that takes a few calls at once. It costs
// time and no CPU, so a replica that waits for it has the same capacity on any machine.
type partner struct {
	takes time.Duration
	slots chan struct{}
}

// call holds a database connection meanwhile, if there is a database, as a transaction would.
func (p partner) call(ctx context.Context, db *sql.DB, b *breaker) error {
	p.slots <- struct{}{}
	defer func() { <-p.slots }()
	if db != nil {
		var conn *sql.Conn
		err := b.call(func() (err error) {
			conn, err = db.Conn(ctx)
			if err != nil {
				return err
			}
			_, err = conn.ExecContext(ctx, "SELECT 1")
			return err
		})
		if conn != nil {
			defer func() { _ = conn.Close() }()
		}
		if err != nil {
			return err
		}
	}
	time.Sleep(p.takes)
	return nil
}

// pageQuery takes a few milliseconds of PostgreSQL's CPU.
const pageQuery = `SELECT count(*) FROM generate_series(1, 30000)`

// preload reads pages one after another, as filling a cache would.
func preload(ctx context.Context, db *sql.DB, pages int) error {
	const pause = 25 * time.Millisecond // assumed
	for range pages {
		if _, err := db.ExecContext(ctx, pageQuery); err != nil {
			return err
		}
		time.Sleep(pause)
	}
	return nil
}

// refresh reads some pages every second until ctx ends, as polling for changes would.
func refresh(ctx context.Context, db *sql.DB, pages int) {
	ticks := time.Tick(time.Second / time.Duration(pages))
	for ctx.Err() == nil {
		_, _ = db.ExecContext(ctx, pageQuery) // it polls again soon
		<-ticks
	}
}
