package targets

import (
	"context"
	"runtime"
	"time"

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
// That most is two thirds is assumed.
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
	ofEngine := fleet / f.backend.Cores()
	ofHost := (fleet + units.Cores(own)) / max(allowed, f.backend.Cores())
	u.HostOurs = units.Share(max(ofEngine, ofHost))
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
		u.CPU = new(units.Cores(v))
		u.CPUSpan = Span{From: in[0].at, To: in[len(in)-1].at}
	}
	const periodsASecond = 10 // derived from Linux's default quota period of 100 ms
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
	return f.firstReplica().meter.spent(ctx, time.Now())
}

func (f *Fleet) firstReplica() *replica {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.desired[0]
}

// SharedCPU does the same for each dependency that has a limit.
func (f *Fleet) SharedCPU(ctx context.Context) map[string]time.Duration {
	spent := map[string]time.Duration{}
	since := time.Now()
	for _, d := range f.dependencies {
		if d.cpuLimit > 0 {
			spent[d.program.Name] = d.meter.spent(ctx, since)
		}
	}
	return spent
}

// Stale is the SampleInterval beyond which a reading of CPU is old news. Assumed.
const Stale = 5 * time.Second

// SampleInterval waits for some readings of the first replica's CPU, and returns the longest time between two.
func (f *Fleet) SampleInterval(
	ctx context.Context, enough int, timeout time.Duration,
) (longest time.Duration, ok bool) {
	const poll = 100 * time.Millisecond // assumed
	r := f.firstReplica()
	began := time.Now()
	for ctx.Err() == nil && time.Since(began) < timeout {
		all := r.meter.cpu.within(Span{To: time.Now()})
		for i := 1; i < len(all); i++ {
			longest = max(longest, all[i].at.Sub(all[i-1].at))
		}
		if len(all) >= enough || len(all) >= 2 && longest > Stale {
			return longest, true
		}
		time.Sleep(poll)
	}
	return 0, false
}
