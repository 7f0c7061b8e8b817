package model

// Counter says where a number of jobs is read.
type Counter struct {
	Dependency string
	Kind       CounterKind
	// Name is the key, the query or the selector.
	Name string
	// Group is a stream's consumer group, and Database the number of a Redis one.
	Group    string
	Database int
	// Path is where a metric is scraped.
	Path string
}

// CounterKind is a way to count jobs.
type CounterKind string

// The kinds of counter.
const (
	Key    CounterKind = "key"    // a number in Redis, or the size of a collection
	Stream CounterKind = "stream" // the entries of a Redis stream that a group has yet to read
	Query  CounterKind = "query"  // the number that a PostgreSQL query gives
	Metric CounterKind = "metric" // the sum of the series that a Prometheus selector matches
)
