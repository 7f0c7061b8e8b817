package sample

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver named pgx
	_ "modernc.org/sqlite"             // the driver named sqlite
)

const (
	// items is the size of the catalogue. Assumed.
	items = 100
	// lots is how many rows the stock query adds up for one item. Assumed.
	lots = 1500

	stockQuery = `SELECT coalesce(sum(quantity), 0) FROM stock WHERE item = $1`
	orderQuery = `INSERT INTO orders (item, total) VALUES ($1, $2)`
)

func connect(database string) (*sql.DB, error) {
	if strings.HasPrefix(database, "postgres://") {
		return sql.Open("pgx", database)
	}
	// Replicas share the file, and only with a write-ahead log do readers not wait for writers.
	const pragmas = "_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)"
	file := url.URL{Scheme: "file", OmitHost: true, Path: database, RawQuery: pragmas}
	return sql.Open("sqlite", file.String())
}

// Migrate creates and fills the shop's tables, unless they exist.
func Migrate(ctx context.Context, database string) error {
	db, err := connect(database)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	for _, statement := range []string{
		`CREATE TABLE IF NOT EXISTS orders (item integer, total bigint)`,
		fmt.Sprintf(`CREATE TABLE IF NOT EXISTS stock AS
			WITH RECURSIVE lot(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM lot WHERE n + 1 < %d)
			SELECT n / %d AS item, n %% 7 AS quantity FROM lot`, items*lots, lots),
		`CREATE INDEX IF NOT EXISTS stock_by_item ON stock (item)`,
		`ANALYZE`,
	} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
