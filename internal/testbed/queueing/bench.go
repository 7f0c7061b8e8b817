package queueing

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// BootTime is a replica's from launch to ready, unless its bench says otherwise.
const BootTime = 2 * time.Second

// Bench implements measure.Bench on a queue.
type Bench struct {
	Queue
	Rand *rand.Rand
	Boot time.Duration
	// Load is the time of all the trials so far.
	Load time.Duration
	// Usage, if set, gives what the fleet's surroundings read, and the factor by which they slow it.
	Usage func(replicas int) (targets.Usage, float64)
	// Renewed, if set, is told when the last replica goes.
	Renewed func()
	// Wave, if set, has the answers at saturation counted together that often.
	Wave time.Duration

	replicas int
	// age is how long the first replica has been ready.
	age time.Duration
}

// NewMeasurer gives a silent one, and its bench.
func NewMeasurer(q Queue, effort measure.Effort, seed uint64) (*measure.Measurer, *Bench) {
	b := &Bench{Queue: q, Boot: BootTime, Rand: rand.New(rand.NewPCG(seed, 0))}
	silent := func(string, ...any) {}
	return &measure.Measurer{
		Bench: b, Profile: new(model.Profile), SLO: q.SLO, Timeout: q.timeout(), Effort: effort,
		Progress: silent, Note: silent, FreeMemory: 1 << 30,
	}, b
}

// Resize implements measure.Bench.
func (b *Bench) Resize(_ context.Context, replicas int) error {
	b.replicas = replicas
	if replicas == 0 {
		b.age = 0
		if b.Renewed != nil {
			b.Renewed()
		}
	}
	return nil
}

// Idle implements measure.Bench.
func (b *Bench) Idle(context.Context) time.Duration {
	return units.Seconds(min(b.Work(b.Rand), b.Work(b.Rand))).Duration()
}

// Outage is not supported.
func (*Bench) Outage(context.Context, measure.Plan) (measure.Trial, error) {
	return measure.Trial{}, errors.ErrUnsupported
}

// Evict is not supported.
func (*Bench) Evict(context.Context, measure.Plan) (model.Drain, error) {
	return model.Drain{}, errors.ErrUnsupported
}

// Trial implements measure.Bench.
func (b *Bench) Trial(_ context.Context, plan measure.Plan) (measure.Trial, error) {
	t := measure.Trial{Began: time.Time{}.Add(b.Boot)}
	f := b.empty(b.replicas, b.Rand)
	if b.Usage != nil {
		t.Usage, f.slowed = b.Usage(b.replicas)
	}
	if t.Usage.Replicas == nil {
		t.Usage.Replicas = make([]targets.ReplicaUsage, b.replicas)
	}
	t.Usage.Replicas[0].Ready = t.Began
	t.Windows = b.play(plan, f)

	lasted := time.Duration(len(t.Windows)) * measure.Interval
	pause := time.Duration(b.Rand.Int64N(int64(time.Second)))
	b.age += lasted + pause
	b.Load += lasted
	return t, nil
}

// Windows are the empty ones of a trial that lasts for a time.
func Windows(d time.Duration) []loadgen.Window {
	windows := make([]loadgen.Window, d/measure.Interval)
	for i := range windows {
		windows[i].Start = time.Duration(i) * measure.Interval
		windows[i].Length = measure.Interval
	}
	return windows
}

// play offers a plan's requests until it has had enough.
func (b *Bench) play(plan measure.Plan, f *fleet) []loadgen.Window {
	windows := Windows(plan.Duration)
	settled := 0
	for at := range loadgen.Poisson.Schedule(loadgen.Steady(plan.Rate, plan.Duration), b.Rand) {
		if known := int((at - b.SLO.Latency.Duration()) / measure.Interval); known > settled {
			settled = known
			if plan.Enough != nil && plan.Enough(windows[:settled]) {
				return windows[:at/measure.Interval]
			}
		}
		b.offer(plan, f, windows, at)
	}
	return windows
}

// offer records a request in the window in which it is due, and its answer in that in which it comes.
func (b *Bench) offer(plan measure.Plan, f *fleet, windows []loadgen.Window, at time.Duration) {
	w := &windows[at/measure.Interval]
	w.Offered++
	if plan.InFlight > 0 && f.held(b.age+at) >= plan.InFlight {
		w.Record(loadgen.Unsent, b.timeout())
		return
	}
	outcome, took := f.serve(b.age + at)
	w.Record(outcome, took)
	answered := at + took
	if plan.InFlight > 0 {
		answered = answered.Round(b.Wave)
	}
	if i := int(answered / measure.Interval); outcome != loadgen.Failed && i < len(windows) {
		windows[i].Served++
		windows[i].Busy += took
	}
}
