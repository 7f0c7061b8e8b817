package targets

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/setpoint/setpoint/internal/model"
)

// countTimeout is a limit on one reading of a counter.
const countTimeout = 2 * time.Second

// Count reads a number of jobs.
type Count func(context.Context) (int, error)

// Counter connects to the dependency that has a number, until the fleet is closed.
func (f *Fleet) Counter(c model.Counter) (Count, error) {
	var read Count
	var err error
	d := f.dependency(c.Dependency)
	switch c.Kind {
	case model.Query:
		read, err = f.query(d.database, c.Name)
	case model.Metric:
		read, err = gauge(d.instance.Addr(), c)
	case model.Key, model.Stream:
		read = redisCount(f.Redis(c), c)
	}
	return func(ctx context.Context) (int, error) {
		ctx, cancel := context.WithTimeout(ctx, countTimeout)
		defer cancel()
		return read(ctx)
	}, err
}

// query takes NULL as zero, which is the sum of no rows.
func (f *Fleet) query(d *database, sql string) (Count, error) {
	pool, err := pgxpool.New(f.ctx, d.url(d.config.Database)+"&pool_max_conns=1")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(f.ctx, pool.Close)
	return func(ctx context.Context) (int, error) {
		var n *float64
		if err := pool.QueryRow(ctx, sql).Scan(&n); err != nil || n == nil {
			return 0, err
		}
		return int(math.Round(*n)), nil
	}, nil
}

func gauge(addr string, c model.Counter) (Count, error) {
	selector, err := ParseSelector(c.Name)
	return func(ctx context.Context) (int, error) {
		all, err := plainClient.scrape(ctx, addr, c.Path, []Selector{selector})
		if err != nil {
			return 0, err
		}
		sum, _, found := selector.read(all)
		if !found {
			return 0, fmt.Errorf("%s has no gauge or counter that matches %s", c.Path, selector)
		}
		return int(math.Round(sum)), nil
	}, err
}
