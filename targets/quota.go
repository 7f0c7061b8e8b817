package targets

import (
	"context"
	"slices"
	"sync"

	"github.com/setpoint/setpoint/internal/units"
)

// quota is what is kept from a dependency of its CPU limit.
type quota struct {
	// applying puts the changes in order, and mu guards the shares without waiting for the engine.
	applying, mu sync.Mutex
	// cut is the share that a fault has taken. Of the rest, taken is used by replicas that are not really running.
	cut, taken units.Share
}

func (q *quota) read() (cut, taken units.Share) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.cut, q.taken
}

// changeQuota changes the quota, and throttles the instance to what is then left.
func (d *dependency) changeQuota(ctx context.Context, change func(*quota)) error {
	q := &d.quota
	q.applying.Lock()
	defer q.applying.Unlock()
	cutBefore, _ := q.read()
	q.mu.Lock()
	change(q)
	q.mu.Unlock()
	cut, taken := q.read()
	if cut == 1 && cutBefore == 1 {
		return nil // it is frozen already
	}
	return d.instance.Throttle(ctx, (1-cut)*(1-taken))
}

// Take keeps a share of a dependency's CPU limit from it, as replicas that are not really running would use it.
func (f *Fleet) Take(ctx context.Context, dependency string, share units.Share) error {
	return f.dependency(dependency).changeQuota(ctx, func(q *quota) { q.taken = share })
}

// Limits reports whether there is a dependency of this name whose CPU is limited.
func (f *Fleet) Limits(name string) bool {
	return slices.ContainsFunc(f.dependencies, func(d *dependency) bool {
		return d.program.Name == name && d.cpuLimit > 0
	})
}
