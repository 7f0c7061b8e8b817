package targets

import (
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Cluster puts a fleet on Kubernetes.
type Cluster struct {
	Context, Namespace string
	// Deployment names one there to copy, and Manifest is a file that has one. With neither, the service's image is run.
	Deployment, Manifest string
	// Container is the service's, among those of a copy.
	Container string
	// MaxReplicas is the most that are ever started there.
	MaxReplicas int        `json:"-"`
	Generators  Generators `json:"-"`
}

// Copies reports whether the replicas are made from a Deployment.
func (c *Cluster) Copies() bool { return c != nil && c.Deployment+c.Manifest != "" }

// Generators are the pods that send the load.
type Generators struct {
	Count int
	Image string
	CPU   units.Cores
}

// Managed is an instance whose platform judges when it is ready.
type Managed interface {
	// Ready says what it is waiting for, if anything.
	Ready() error
	// Steps are those of its start.
	Steps(ctx context.Context) Steps
}

// Steps are known only of a Managed instance.
type Steps struct {
	Scheduled, Started time.Time
	Pull               time.Duration
}

// Adopt takes in a replica that something else has started and will stop. It is in
// the fleet until it ends or leave is called.
func (f *Fleet) Adopt(in Instance) (leave func()) {
	var r *replica
	leave = func() {
		f.change(func() {
			if slices.Contains(f.desired, r) {
				f.remove(r)
			}
		})
	}
	f.change(func() {
		r = f.enlist(false, func(ctx context.Context, r *replica) {
			f.change(func() { r.life.Launched = r.life.Ordered })
			if err := f.serve(ctx, r, in); ctx.Err() == nil {
				f.change(func() { f.crashes = append(f.crashes, err) })
				leave()
			}
		})
		f.desired = append(f.desired, r)
	})
	return leave
}

// route tells a balancer elsewhere which replicas are serving, and returns once it knows.
func (f *Fleet) route() {
	if f.options.Route == nil {
		return
	}
	f.routing.Lock()
	defer f.routing.Unlock()
	var peers []string
	for _, e := range f.Serving() {
		peers = append(peers, e.Peer)
	}
	if !slices.Equal(peers, f.routed) {
		f.options.Route(peers)
		f.routed = peers
	}
}

// Stale is the SampleInterval beyond which a reading of CPU is old news.
const Stale = 5 * time.Second

// SampleInterval waits for some readings of the first replica's CPU, and returns the longest time between two.
func (f *Fleet) SampleInterval(ctx context.Context) (grain time.Duration, read bool) {
	const readings, patience = 4, 5 * time.Minute
	f.mu.Lock()
	r := f.desired[0]
	f.mu.Unlock()
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < patience; time.Sleep(100 * time.Millisecond) {
		all := r.meter.cpu.within(Span{To: time.Now()})
		for i := 1; i < len(all); i++ {
			grain = max(grain, all[i].at.Sub(all[i-1].at))
		}
		if len(all) >= readings || len(all) >= 2 && grain > Stale {
			return grain, true
		}
	}
	return 0, false
}
