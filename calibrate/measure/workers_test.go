package measure_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/queueing"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// workshop is workers on one queue, in virtual time.
type workshop struct {
	rng     *rand.Rand
	work    queueing.Work
	threads int
	// A new worker takes no job until boot, and works at half speed until cold.
	boot, cold, wait time.Duration
	workers          int
}

func (w *workshop) Resize(_ context.Context, n int) error {
	w.workers = n
	return nil
}

func (*workshop) Idle(context.Context) time.Duration { return loadgen.Poll }

func (*workshop) Outage(context.Context, measure.Plan) (measure.Trial, error) {
	return measure.Trial{}, errors.ErrUnsupported
}

func (*workshop) Evict(context.Context, measure.Plan) (model.Drain, error) {
	return model.Drain{}, nil
}

func (w *workshop) Trial(_ context.Context, plan measure.Plan) (measure.Trial, error) {
	s := w.begin(plan)
	for range plan.InFlight {
		s.take(0)
	}
	length := time.Duration(len(s.windows)) * measure.Interval
	for at := range loadgen.Poisson.Schedule(loadgen.Steady(plan.Rate, length), w.rng) {
		s.offer(at)
	}
	for n := 1; plan.Launch && n < len(s.windows); n++ {
		if plan.Enough(s.windows[:n]) {
			s.windows = s.windows[:n]
		}
	}
	began := time.Unix(0, 0)
	t := measure.Trial{Began: began, Windows: s.windows}
	t.Usage.Replicas = []targets.ReplicaUsage{{Life: targets.Life{Launched: began, Started: began, Ready: began}}}
	return t, nil
}

// workshopTrial is one in progress.
type workshopTrial struct {
	*workshop
	plan    measure.Plan
	windows []loadgen.Window
	free    []time.Duration // when each thread is
	taken   []time.Duration // when each job was
}

func (w *workshop) begin(plan measure.Plan) *workshopTrial {
	free := make([]time.Duration, max(1, w.workers)*w.threads)
	for i := range free {
		if plan.Launch {
			free[i] = w.boot
		} else if plan.InFlight > 0 { // it is part of the way through a job
			free[i] = units.Seconds(w.rng.Float64() * w.work(w.rng)).Duration()
		}
	}
	length := min(plan.Duration, 2*time.Minute+400*plan.Rate.Time(1))
	return &workshopTrial{workshop: w, plan: plan, windows: queueing.Windows(length), free: free}
}

func (s *workshopTrial) offer(at time.Duration) {
	window := &s.windows[at/measure.Interval]
	window.Offered++
	if most := s.plan.InFlight; most > 0 && s.taken[len(s.taken)-most] > at {
		window.Record(loadgen.Unsent, 0)
		return
	}
	waited := s.take(at)
	if waited > s.wait {
		window.Record(loadgen.Late, waited)
	} else {
		window.Record(loadgen.Good, waited)
	}
}

// take gives a job to the first thread that is free, and returns how long it waited.
func (s *workshopTrial) take(at time.Duration) time.Duration {
	first := slices.Index(s.free, slices.Min(s.free))
	start := max(at, s.free[first])
	work := units.Seconds(s.work(s.rng)).Duration()
	if s.plan.Launch && start < s.cold {
		work *= 2
	}
	s.free[first] = start + work
	s.taken = append(s.taken, start)
	if i := int(start / measure.Interval); i < len(s.windows) {
		s.windows[i].Served++
	}
	return start - at
}

func (w *workshop) measurer() *measure.Measurer {
	quiet := func(string, ...any) {}
	return &measure.Measurer{
		Bench: w, Profile: new(model.Profile), Effort: measure.Normal, Timeout: 10 * w.wait,
		Progress: quiet, Note: quiet,
		SLO: model.SLO{Latency: units.InSeconds(w.wait), Percentile: 95, Errors: 0.01, Queue: true},
	}
}

func TestAWorkersCapacityIsNotOverstated(t *testing.T) {
	for name, c := range map[string]struct {
		workshop
		truth units.Rate
	}{
		// ρ·exp(−(μ−λ)·t) is 5% at these rates.
		"exponential work, and a short wait": {
			workshop: workshop{work: queueing.Exponential(0.1), threads: 1, wait: 2 * time.Second}, truth: 8.58,
		},
		"exponential work, and a long wait": {
			workshop: workshop{work: queueing.Exponential(0.02), threads: 1, wait: 2 * time.Minute}, truth: 49.97,
		},
		// Fixed work halves the gap to saturation.
		"ten threads of slow, fixed work": {
			workshop: workshop{work: queueing.Fixed(5), threads: 10, wait: time.Minute}, truth: 1.975,
		},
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
			errs += off(m.Profile.Capacity.RPS, c.truth) / searches
			if m.Profile.Capacity.Low <= c.truth {
				safe++
			}
		}
		t.Logf("%s: safe in %d, with a mean error of %.3f", name, safe, errs)
		if safe < 95 || errs > 0.06 {
			t.Errorf("%s: the low end was safe in %d of %d, and the mean error is %.3f", name, safe, searches, errs)
		}
	}
}

// Ten seconds at half speed cost five.
func TestAWorkersStartCostsWhatItFailsToDo(t *testing.T) {
	for _, c := range []struct{ cold, useful, idle units.Seconds }{{0, 3, 3}, {13, 13, 8}} {
		w := workshop{
			rng: rand.New(rand.NewPCG(1, 0)), work: queueing.LogNormal(0.02, 0.5), threads: 1,
			wait: time.Minute, boot: 3 * time.Second, cold: c.cold.Duration(),
		}
		m := w.measurer()
		if err := errors.Join(m.Capacity(t.Context()), m.Warmup(t.Context())); err != nil {
			t.Fatal(err)
		}
		got := m.Profile.Warmup
		if math.Abs(float64(got.Useful-c.useful)) > 0.8 || math.Abs(float64(got.Idle-c.idle)) > 0.6 {
			t.Errorf("it is useful after %v and costs %v, want %v and %v", got.Useful, got.Idle, c.useful, c.idle)
		}
	}
}
