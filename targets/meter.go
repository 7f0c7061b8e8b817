package targets

import (
	"context"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"

	"github.com/setpoint/setpoint/internal/cputime"
	"github.com/setpoint/setpoint/internal/units"
)

// meter follows one instance's usage.
type meter struct{ cpu, memory, throttled series }

func (m *meter) follow(ctx context.Context, in Instance) {
	for {
		s, err := in.Sample(ctx)
		if err != nil {
			return // its readings are missing from now on, which readers allow for
		}
		m.cpu.add(s.At, s.CPU.Seconds())
		m.memory.add(s.At, float64(s.Memory))
		m.throttled.add(s.At, float64(s.Throttled))
	}
}

// spent waits for a reading from after a time, and returns all the CPU used until then, or zero if none comes.
func (m *meter) spent(ctx context.Context, since time.Time) time.Duration {
	const (
		timeout = 3 * time.Second       // assumed: readings come about once a second
		poll    = 20 * time.Millisecond // assumed
	)
	for ctx.Err() == nil && time.Since(since) < timeout {
		if spent, ok := m.cpu.peak(Span{since, time.Now()}); ok {
			return units.Seconds(spent).Duration()
		}
		time.Sleep(poll)
	}
	return 0
}

// every calls f now and once a second until ctx ends.
func every(ctx context.Context, f func()) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		f()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// hostMeter follows the CPU seconds of the machine, a core, and of this process.
type hostMeter struct{ busy, stolen, own series }

func (h *hostMeter) read() {
	now := time.Now()
	if cores, err := cpu.Times(true); err == nil && len(cores) > 0 {
		var busy, stolen float64
		for _, t := range cores {
			busy += t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
			stolen += t.Steal
		}
		h.busy.add(now, busy/float64(len(cores)))
		h.stolen.add(now, stolen/float64(len(cores)))
	}
	h.own.add(now, cputime.Used().Seconds())
}
