package sample

import (
	"errors"
	"net/http"
	"sync"
	"time"
)

// limited refuses at once what would be more than a number of requests in flight,
// so that those that it takes are answered in time.
func limited(most int, next http.Handler) http.Handler {
	if most == 0 {
		return next
	}
	room := make(chan struct{}, most)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case room <- struct{}{}:
			defer func() { <-room }()
			next.ServeHTTP(w, r)
		default:
			http.Error(w, "too busy", http.StatusServiceUnavailable)
		}
	})
}

// breaker stops calling a database that has failed, or been slow, several times in a
// row. It then lets one call through each second, and closes when one is answered in time.
type breaker struct {
	// slow is the time after which a call counts as failed. Zero switches the breaker off.
	slow time.Duration

	mu       sync.Mutex
	failures int
	tried    time.Time
}

var errOpen = errors.New("the circuit to the database is open")

func (b *breaker) call(do func() error) error {
	if b.slow == 0 {
		return do()
	}
	if !b.admit() {
		return errOpen
	}
	// A call that hangs must count before it returns.
	late := time.AfterFunc(b.slow, func() { b.count(false) })
	err := do()
	if late.Stop() {
		b.count(err == nil)
	}
	return err
}

func (b *breaker) admit() bool {
	const (
		tolerated = 3           // failures in a row; assumed
		rest      = time.Second // between calls while it is open; assumed
	)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures >= tolerated && time.Since(b.tried) < rest {
		return false
	}
	b.tried = time.Now()
	return true
}

func (b *breaker) count(answered bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if answered {
		b.failures = 0
	} else {
		b.failures++
	}
}
