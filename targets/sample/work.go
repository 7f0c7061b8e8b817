package sample

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/setpoint/setpoint/internal/cputime"
)

// burnCPU is the shop's CPU work. Each step needs the last, so its speed hardly
// depends on what shares the core.
func burnCPU(x uint64, steps int) uint64 {
	for range steps {
		x = (x^x>>29)*0x9e3779b97f4a7c15 + 1
	}
	return x
}

// spin goes by the CPU clock, so its cost does not change with the host's speed.
func spin(cpu time.Duration) {
	for end := cputime.Used() + cpu; cputime.Used() < end; {
		runtime.Gosched()
	}
}

// The size of the shop's work. All are assumed.
const (
	// priceSteps takes about a millisecond.
	priceSteps = 500_000
	// missSteps is the cost of a miss in the cache.
	missSteps = 4 * priceSteps
	// segments is the size of the cache, and so the misses that it takes to warm it.
	segments = 24
)

func price(item int) uint64 { return 100 + burnCPU(uint64(item), priceSteps)%9900 }

// cache holds a recommendation for each segment of visitors. A miss costs
// several requests' CPU, so a new replica is ready before it is useful.
type cache [segments]struct {
	once sync.Once
	item uint64
}

func (c *cache) forVisitor() uint64 {
	segment := rand.IntN(len(c))
	entry := &c[segment]
	entry.once.Do(func() { entry.item = burnCPU(uint64(segment), missSteps) % items })
	return entry.item
}
