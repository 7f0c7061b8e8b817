package measure_test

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

// bench implements measure.Bench on a queue.
type bench struct {
	queue
	rng      *rand.Rand
	replicas int
	// age is how long the first replica has been ready, and load all the trials' time.
	age, load time.Duration
	// usage, if set, gives what the fleet's surroundings read, and the factor by
	// which they slow it.
	usage func(replicas int) (targets.Usage, float64)
	// renewed, if set, is told when the last replica goes.
	renewed func()
	// wave, if set, has the answers at full stretch counted together that often.
	wave time.Duration
}

const bootTime = 2 * time.Second

func newMeasurer(q queue, effort measure.Effort, seed uint64) (*measure.Measurer, *bench) {
	b := &bench{queue: q, rng: rand.New(rand.NewPCG(seed, 0))}
	return &measure.Measurer{
		Bench: b, Profile: new(model.Profile), SLO: q.slo, Timeout: q.timeout(), Effort: effort,
		Progress: func(string, ...any) {}, Note: func(string, ...any) {}, FreeMemory: 1 << 30,
	}, b
}

func (b *bench) Resize(_ context.Context, replicas int) error {
	if b.replicas = replicas; replicas == 0 {
		b.age = 0
	}
	if replicas == 0 && b.renewed != nil {
		b.renewed()
	}
	return nil
}

func (b *bench) Idle(context.Context) time.Duration {
	return units.Seconds(min(b.work(b.rng), b.work(b.rng))).Duration()
}

func (*bench) Outage(context.Context, measure.Plan) (measure.Trial, error) {
	return measure.Trial{}, errors.ErrUnsupported
}

func (*bench) Evict(context.Context, measure.Plan) (model.Drain, error) {
	return model.Drain{}, errors.ErrUnsupported
}

func (b *bench) Trial(_ context.Context, plan measure.Plan) (measure.Trial, error) {
	t, l := measure.Trial{Began: time.Time{}.Add(bootTime)}, b.empty(b.replicas, b.rng)
	if b.usage != nil {
		t.Usage, l.slowed = b.usage(b.replicas)
	}
	if t.Usage.Replicas == nil {
		t.Usage.Replicas = make([]targets.ReplicaUsage, b.replicas)
	}
	t.Usage.Replicas[0].Ready = t.Began

	windows := make([]loadgen.Window, plan.Duration/measure.Interval)
	for i := range windows {
		windows[i].Start, windows[i].Length = time.Duration(i)*measure.Interval, measure.Interval
	}
	settled := 0
	for at := range loadgen.Poisson.Schedule(loadgen.Steady(plan.Rate, plan.Duration), b.rng) {
		i := int(at / measure.Interval)
		if known := int((at - b.slo.Latency.Duration()) / measure.Interval); settled < known {
			if settled = known; plan.Enough != nil && plan.Enough(windows[:known]) {
				windows = windows[:i]
				break
			}
		}
		w := &windows[i]
		if w.Offered++; plan.InFlight > 0 && l.held(b.age+at) >= plan.InFlight {
			w.Record(loadgen.Unsent, b.timeout())
			continue
		}
		outcome, took := l.serve(b.age + at)
		w.Record(outcome, took)
		answered := at + took
		if plan.InFlight > 0 {
			answered = answered.Round(b.wave)
		}
		if j := int(answered / measure.Interval); outcome != loadgen.Failed && j < len(windows) {
			windows[j].Served++
			windows[j].Busy += took
		}
	}
	t.Windows = windows
	lasted := time.Duration(len(windows)) * measure.Interval
	b.age, b.load = b.age+lasted+time.Duration(b.rng.Int64N(int64(time.Second))), b.load+lasted
	return t, nil
}
