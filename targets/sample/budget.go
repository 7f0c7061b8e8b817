package sample

import (
	"sync"
	"time"

	"github.com/setpoint/setpoint/internal/cputime"
	"github.com/setpoint/setpoint/internal/units"
)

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
	return &budget{cores: cores, checked: time.Now(), used: cputime.Used()}
}

// spend runs work when there is credit for it, one caller at a time and in turn.
func (b *budget) spend(work func()) {
	const period = 100 * time.Millisecond // Linux's default for a CPU quota
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cores > 0 {
		now := time.Now()
		used := cputime.Used()
		earned := units.Times(now.Sub(b.checked), float64(b.cores))
		b.credit = min(b.credit+earned-(used-b.used), units.Times(period, float64(b.cores)))
		b.checked = now
		b.used = used
		if b.credit < 0 {
			// Waking for every request would itself use a tenth of the budget.
			time.Sleep(units.Times(-b.credit, 1/float64(b.cores)) + period/2)
		}
	}
	work()
}
