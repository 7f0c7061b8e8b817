package tune

import (
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// memo works each value out once, however many ask at the same time.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, work func() V) V {
	once, _ := m.values.LoadOrStore(key, sync.OnceValue(work))
	return once.(func() V)()
}

// inParallel uses all cores, and keeps the order.
func inParallel[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			results[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // none returns an error
	return results
}
