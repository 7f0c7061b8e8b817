package targets

import (
	"context"
	"runtime"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Span is a stretch of the wall clock. Usage is read about once a second, so a
// span needs a little over two seconds to be sure of a rate.
type Span struct{ From, To time.Time }

// Usage is what everything used during a span.
type Usage struct {
	// Replicas has one entry for each desired replica.
	Replicas     []ReplicaUsage
	Dependencies []model.Dependency
	// HostBusy is the share of the machine's CPU in use by anyone, and HostOurs
	// the share in use by the fleet and the harness.
	HostBusy, HostOurs units.Share
	// HostStolen is the part of HostBusy that a hypervisor gave to other machines.
	HostStolen units.Share
}

// MostlyOurs reports whether the fleet and the harness were most of the machine's load.
func (u Usage) MostlyOurs() bool { return u.HostOurs > u.HostBusy*2/3 }

// ReplicaUsage is one replica's state now, and its usage during a span.
type ReplicaUsage struct {
	Life
	// CPU is nil when it was not read. CPUSpan is the part of the span that it covers.
	CPU     *units.Cores
	CPUSpan Span
	// Throttled is the share of the scheduler's periods in which it ran into its CPU limit.
	Throttled units.Share
	// Unready is when it failed its readiness check, if it is failing it.
	Unready time.Time
	Memory  units.Bytes
	// Metrics is keyed by selector, and lacks those that were not read.
	Metrics map[string]float64
}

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
	var own syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &own) == nil {
		h.own.add(now, time.Duration(own.Utime.Nano()+own.Stime.Nano()).Seconds())
	}
}

// Usage reads the meters.
func (f *Fleet) Usage(span Span) Usage {
	var u Usage
	var fleet units.Cores
	f.mu.Lock()
	for _, r := range f.desired {
		ru := r.usage(span)
		if ru.CPU != nil {
			fleet += *ru.CPU
		}
		u.Replicas = append(u.Replicas, ru)
	}
	f.mu.Unlock()
	for _, d := range f.dependencies {
		du := d.usage(span)
		fleet += du.CPU
		u.Dependencies = append(u.Dependencies, du)
	}

	if f.backend.Cores() == 0 {
		return u
	}
	// The engine may have fewer cores than the host, in a virtual machine, and
	// the harness may have fewer than the host shows, under a quota.
	own, _ := f.host.own.rate(span)
	allowed := units.Cores(runtime.GOMAXPROCS(0))
	u.HostOurs = units.Share(max(fleet/f.backend.Cores(), (fleet+units.Cores(own))/max(allowed, f.backend.Cores())))
	u.HostBusy = u.HostOurs
	if busy, ok := f.host.busy.rate(span); ok {
		u.HostBusy = max(u.HostBusy, units.Share(min(1, busy)))
	}
	stolen, _ := f.host.stolen.rate(span)
	u.HostStolen = units.Share(stolen)
	return u
}

func (r *replica) usage(span Span) ReplicaUsage {
	u := ReplicaUsage{Life: *r.life, Unready: r.unready, Metrics: map[string]float64{}}
	if v, ok := r.meter.cpu.rate(span); ok {
		in := r.meter.cpu.within(span)
		u.CPU, u.CPUSpan = new(units.Cores(v)), Span{in[0].at, in[len(in)-1].at}
	}
	const periodsASecond = 10
	throttled, _ := r.meter.throttled.rate(span)
	u.Throttled = units.Share(min(1, throttled/periodsASecond))
	memory, _ := r.meter.memory.peak(span)
	u.Memory = units.Bytes(memory)
	for selector, s := range r.scraped {
		if v, ok := s.read(span); ok {
			u.Metrics[selector] = v
		}
	}
	return u
}

// SpentCPU waits for the next reading of the first replica, and returns all the
// CPU that it has used. It is zero if no reading comes.
func (f *Fleet) SpentCPU(ctx context.Context) time.Duration {
	f.mu.Lock()
	r := f.desired[0]
	f.mu.Unlock()
	return r.meter.spent(ctx, time.Now())
}

// SharedCPU does the same for each dependency that has a limit.
func (f *Fleet) SharedCPU(ctx context.Context) map[string]time.Duration {
	spent, since := map[string]time.Duration{}, time.Now()
	for _, d := range f.dependencies {
		if d.cpuLimit > 0 {
			spent[d.program.Name] = d.meter.spent(ctx, since)
		}
	}
	return spent
}

func (m *meter) spent(ctx context.Context, since time.Time) time.Duration {
	for ; ctx.Err() == nil && time.Since(since) < 3*time.Second; time.Sleep(20 * time.Millisecond) {
		if spent, ok := m.cpu.peak(Span{since, time.Now()}); ok {
			return units.Seconds(spent).Duration()
		}
	}
	return 0
}
