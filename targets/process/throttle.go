package process

import (
	"context"
	"sync"
	"syscall"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Throttle lets the process run for a share of each tenth of a second, as a quota would.
func (in *instance) Throttle(_ context.Context, share units.Share) error {
	const period = 100 * time.Millisecond // Linux's default for a CPU quota
	in.release()
	if share == 1 {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	var cycling sync.WaitGroup
	in.release = func() {
		cancel()
		cycling.Wait()
	}
	running := units.Times(period, float64(share))
	cycling.Go(func() {
		for ctx.Err() == nil {
			stopped := in.freeze()
			if share == 0 {
				<-ctx.Done()
			} else {
				time.Sleep(period - running)
			}
			signalAll(stopped, syscall.SIGCONT)
			time.Sleep(running)
		}
	})
	return nil
}

// freeze stops the descendants one by one, since PostgreSQL's leave its group.
func (in *instance) freeze() []int {
	const maxAge = 200 * time.Millisecond // of the list of processes; assumed
	in.table.mu.Lock()
	defer in.table.mu.Unlock()
	pids, _ := in.table.family(in.pid, time.Now().Add(-maxAge)) // none if it has ended
	signalAll(pids, syscall.SIGSTOP)
	return pids
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // fails only if it has just ended
	}
}
