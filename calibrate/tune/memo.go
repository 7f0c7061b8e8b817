package tune

import (
	"sync"
)

// memo works each value out once, however many ask at the same time.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, work func() V) V {
	once, _ := m.values.LoadOrStore(key, sync.OnceValue(work))
	return once.(func() V)()
}
