package sample

import (
	"math/rand/v2"
	"sync"
	"syscall"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// churn is the shop's CPU work. Each step needs the last, so its speed hardly
// depends on what shares the core.
func churn(x uint64, steps int) uint64 {
	for range steps {
		x = (x^x>>29)*0x9e3779b97f4a7c15 + 1
	}
	return x
}

// priceSteps takes about a millisecond.
const priceSteps = 500_000

func price(item int) uint64 { return 100 + churn(uint64(item), priceSteps)%9900 }

// cache holds a recommendation for each segment of visitors. A miss costs
// several requests' CPU, so a new replica is ready before it is useful.
type cache [24]struct {
	once sync.Once
	item uint64
}

func (c *cache) forVisitor() uint64 {
	segment := rand.IntN(len(c))
	entry := &c[segment]
	entry.once.Do(func() { entry.item = churn(uint64(segment), 4*priceSteps) % items })
	return entry.item
}

// budget keeps the whole process to a share of a core, as a container's quota
// would: it waits out any debt, and saves up no more than one period's worth.
type budget struct {
	cores units.Cores

	mu      sync.Mutex
	checked time.Time
	used    time.Duration
	credit  time.Duration
}

func newBudget(cores units.Cores) *budget {
	return &budget{cores: cores, checked: time.Now(), used: processCPU()}
}

// spend runs work when there is credit for it, one caller at a time and in turn.
func (b *budget) spend(work func()) {
	const period = 100 * time.Millisecond
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cores > 0 {
		now, used := time.Now(), processCPU()
		earned := units.Times(now.Sub(b.checked), float64(b.cores))
		b.credit = min(b.credit+earned-(used-b.used), units.Times(period, float64(b.cores)))
		b.checked, b.used = now, used
		if b.credit < 0 {
			// Waking for every request would itself use a tenth of the budget.
			time.Sleep(units.Times(-b.credit, 1/float64(b.cores)) + period/2)
		}
	}
	work()
}

func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
