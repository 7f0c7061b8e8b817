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
	MaxReplicas int `json:"-"`
	// User, if set, is the one that pods which are not copies run as, with no privileges.
	User       int        `json:"-"`
	Generators Generators `json:"-"`
}

// Copies reports whether the replicas are made from a Deployment.
func (c *Cluster) Copies() bool { return c != nil && c.Deployment+c.Manifest != "" }

// Generators are the pods that send the load.
type Generators struct {
	Count int
	Image string
	// CPULimit is zero for none.
	CPU, CPULimit       units.Cores
	Labels, Annotations map[string]string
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
		r = f.startReplica(false, func(ctx context.Context, r *replica) {
			f.change(func() { r.life.Launched = r.life.Ordered })
			err := f.serve(ctx, r, in)
			if ctx.Err() == nil {
				f.change(func() { f.crashes = append(f.crashes, err) })
				leave()
			}
		})
		f.desired = append(f.desired, r)
	})
	return leave
}
