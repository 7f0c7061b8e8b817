// Package parallel spreads work over the cores.
package parallel

import (
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Map uses all cores, and keeps the order.
func Map[T, R any](items []T, work func(T) R) []R {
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
