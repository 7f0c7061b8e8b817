package measure_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// workshop is workers on one queue, in virtual time.
type workshop struct {
	rng     *rand.Rand
	work    func(*rand.Rand) float64
	threads int
	// A new worker takes no job until boot, and works at half speed until cold.
	boot, cold, wait time.Duration
	workers          int
}

func (w *workshop) Resize(_ context.Context, n int) error { w.workers = n; return nil }
func (*workshop) Idle(context.Context) time.Duration      { return loadgen.Poll }
func (*workshop) Outage(context.Context, measure.Plan) (measure.Trial, error) {
	return measure.Trial{}, errors.ErrUnsupported
}
func (*workshop) Evict(context.Context, measure.Plan) (model.Drain, error) {
	return model.Drain{}, nil
}

func (w *workshop) Trial(_ context.Context, plan measure.Plan) (t measure.Trial, _ error) {
	t.Began = time.Unix(0, 0)
	free := make([]time.Duration, max(1, w.workers)*w.threads)
	for i := range free {
		if plan.Launch {
			free[i] = w.boot
		} else if plan.InFlight > 0 {
			free[i] = units.Seconds(w.rng.Float64() * w.work(w.rng)).Duration()
		}
	}
	t.Windows = make([]loadgen.Window, min(plan.Duration, 2*time.Minute+400*plan.Rate.Time(1))/measure.Interval)
	for i := range t.Windows {
		t.Windows[i] = loadgen.Window{Start: time.Duration(i) * measure.Interval, Length: measure.Interval}
	}
	var taken []time.Duration
	take := func(at time.Duration) time.Duration {
		first := 0
		for i := range free {
			if free[i] < free[first] {
				first = i
			}
		}
		start, work := max(at, free[first]), units.Seconds(w.work(w.rng)).Duration()
		if plan.Launch && start < w.cold {
			work *= 2
		}
		if free[first], taken = start+work, append(taken, start); int(start/measure.Interval) < len(t.Windows) {
			t.Windows[start/measure.Interval].Served++
		}
		return start - at
	}
	for range plan.InFlight {
		take(0)
	}
	for at := range loadgen.Poisson.Schedule(loadgen.Steady(plan.Rate, time.Duration(len(t.Windows))*measure.Interval), w.rng) {
		window := &t.Windows[at/measure.Interval]
		if window.Offered++; plan.InFlight > 0 && taken[len(taken)-plan.InFlight] > at {
			window.Record(loadgen.Unsent, 0)
		} else if waited := take(at); waited > w.wait {
			window.Record(loadgen.Late, waited)
		} else {
			window.Record(loadgen.Good, waited)
		}
	}
	for n := 1; plan.Launch && n < len(t.Windows); n++ {
		if plan.Enough(t.Windows[:n]) {
			t.Windows = t.Windows[:n]
		}
	}
	t.Usage.Replicas = []targets.ReplicaUsage{{Life: targets.Life{Launched: t.Began, Started: t.Began, Ready: t.Began}}}
	return t, nil
}

func (w *workshop) measurer() *measure.Measurer {
	quiet := func(string, ...any) {}
	return &measure.Measurer{
		Bench: w, Profile: new(model.Profile), Effort: measure.Normal, Timeout: 10 * w.wait, Progress: quiet, Note: quiet,
		SLO: model.SLO{Latency: units.InSeconds(w.wait), Percentile: 95, Errors: 0.01, Queue: true},
	}
}

func TestAWorkersCapacityIsNotOverstated(t *testing.T) {
	for name, c := range map[string]struct {
		workshop
		truth units.Rate
	}{
		// ρ·exp(−(μ−λ)·t) is 5% at these rates.
		"exponential work, and a short wait": {workshop{work: exponential(0.1), threads: 1, wait: 2 * time.Second}, 8.58},
		"exponential work, and a long wait":  {workshop{work: exponential(0.02), threads: 1, wait: 2 * time.Minute}, 49.97},
		// Fixed work halves the gap to saturation.
		"ten threads of slow, fixed work": {workshop{work: fixed(5), threads: 10, wait: time.Minute}, 1.975},
	} {
		const searches = 100
		var safe int
		var errs float64
		for seed := range uint64(searches) {
			c.rng = rand.New(rand.NewPCG(seed, 0))
			m := c.measurer()
			if err := m.Capacity(t.Context()); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if errs += math.Abs(float64(m.Profile.Capacity.RPS/c.truth)-1) / searches; m.Profile.Capacity.Low <= c.truth {
				safe++
			}
		}
		if t.Logf("%s: safe in %d, with a mean error of %.3f", name, safe, errs); safe < 95 || errs > 0.06 {
			t.Errorf("%s: the low end was safe in %d of %d, and the mean error is %.3f", name, safe, searches, errs)
		}
	}
}

// Ten seconds at half speed cost five.
func TestAWorkersStartCostsWhatItFailsToDo(t *testing.T) {
	for _, c := range []struct{ cold, useful, idle units.Seconds }{{0, 3, 3}, {13, 13, 8}} {
		w := workshop{rng: rand.New(rand.NewPCG(1, 0)), work: logNormal(0.02, 0.5), threads: 1, wait: time.Minute, boot: 3 * time.Second, cold: c.cold.Duration()}
		m := w.measurer()
		if err := errors.Join(m.Capacity(t.Context()), m.Warmup(t.Context())); err != nil {
			t.Fatal(err)
		}
		if got := m.Profile.Warmup; math.Abs(float64(got.Useful-c.useful)) > 0.8 || math.Abs(float64(got.Idle-c.idle)) > 0.6 {
			t.Errorf("it is useful after %v and costs %v, want %v and %v", got.Useful, got.Idle, c.useful, c.idle)
		}
	}
}
