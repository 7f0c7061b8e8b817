// Package fakefleet is a fleet in virtual time, on which every stage runs in milliseconds. A simulated queue
// takes its trials, and a twin of what its replicas really are takes its loads.
package fakefleet

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/testbed/queueing"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Fleet implements calibrate.Fleet.
type Fleet struct {
	*queueing.Bench
	// Attempts say how each load goes. The last repeats.
	Attempts []Attempt
	// CheckErr is what the first request meets.
	CheckErr error

	// These record what was asked of it.
	Settled []live.Settled
	Limits  []units.Cores
	Closed  bool

	spec  spec.Spec
	facts live.Facts
}

// Attempt is the fleet during one load.
type Attempt struct {
	// Speed is a factor on what a replica completes.
	Speed       float64
	Disturbance live.Disturbance
}

// Profile is that of its queue at p95 within 100 ms, from a long run of it.
const Profile = "{capacity: 182/s, saturation: 200/s, ready: 2s}"

// New has replicas of four servers that take a time over each request. At 20 ms, they have Profile.
func New(work time.Duration, attempts ...Attempt) *Fleet {
	q := queueing.Queue{Servers: 4, Work: queueing.Fixed(work.Seconds()), SLO: queueing.SLO(95, 0.1)}
	bench := &queueing.Bench{Queue: q, Boot: queueing.BootTime, Rand: rand.New(rand.NewPCG(1, 0))}
	return &Fleet{Bench: bench, Attempts: attempts}
}

// Start is for calibrate.Options.
func (f *Fleet) Start(ctx context.Context, o live.Options) (calibrate.Fleet, error) {
	site, err := o.Environment.Open(ctx, o)
	f.spec = o.Spec
	resources := spec.Resources{Cores: 2, FreeMemory: 8 << 30}
	f.facts = live.Facts{Service: site.Fleet.Service, Resources: resources, SetsCPU: true, Boot: queueing.BootTime}
	return f, err
}

// Facts implements calibrate.Fleet.
func (f *Fleet) Facts() live.Facts { return f.facts }

// Check implements calibrate.Fleet.
func (f *Fleet) Check(context.Context) error { return f.CheckErr }

// SetCPU implements calibrate.Fleet.
func (f *Fleet) SetCPU(limit units.Cores) { f.Limits = append(f.Limits, limit) }

// Reduce implements calibrate.Fleet.
func (f *Fleet) Reduce(limit units.Cores) { f.SetCPU(limit) }

// Evict implements measure.Bench. It loses nothing.
func (f *Fleet) Evict(_ context.Context, plan measure.Plan) (model.Drain, error) {
	return model.Drain{InFlight: plan.InFlight, Needed: 1}, nil
}

// Crashes implements calibrate.Fleet.
func (f *Fleet) Crashes() []error { return nil }

// Close implements calibrate.Fleet.
func (f *Fleet) Close() error {
	f.Closed = true
	return nil
}

// Settle implements calibrate.Fleet.
func (f *Fleet) Settle(_ context.Context, s live.Settled) error {
	f.Settled = append(f.Settled, s)
	return nil
}

// Play implements calibrate.Fleet.
func (f *Fleet) Play(_ context.Context, l live.Load) (live.Run, error) {
	played := len(f.Settled)
	attempt := f.Attempts[min(played, len(f.Attempts))-1]
	variation := twin.Variation{Speed: attempt.Speed, Start: 1, Reading: 1}
	truth := twin.New(f.spec, l.Profile, twin.Likely).Varied(variation)
	plant := truth.Plant(twin.Trial{
		Shape: l.Shape, Replicas: f.Settled[played-1].Replicas, Seed: uint64(played), Sampled: true,
		Setup: loop.Setup{Config: f.spec.Autoscaler.Base, Speed: 1},
	})
	return run{plant, attempt.Disturbance}, nil
}

type run struct {
	loop.Plant
	disturbance live.Disturbance
}

func (r run) Evidence([]loadgen.Window) (live.Evidence, error) {
	return live.Evidence{Disturbance: r.disturbance}, nil
}
