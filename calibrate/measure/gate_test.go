package measure_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/compare"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
)

// The gate is tested here, beside the queues that its trials run on.

// runner is a CI machine, whose speed wanders.
type runner struct {
	name string
	// wander is the standard deviation of that, over about a minute, and jitter that of each trial.
	wander, jitter float64
	// A neighbour slows it by this factor for a third of the time, in spells of two minutes.
	neighbour float64

	level float64
	busy  bool
}

var runners = []runner{{name: "quiet", wander: 0.02, jitter: 0.01, neighbour: 1}, {name: "noisy", wander: 0.05, jitter: 0.02, neighbour: 1.15}}

func (r *runner) pass(d time.Duration, rng *rand.Rand) {
	keep := math.Exp(-d.Seconds() / 60)
	r.level = keep*r.level + math.Sqrt(1-keep*keep)*r.wander*rng.NormFloat64()
	if spell := map[bool]float64{true: 120, false: 240}[r.busy]; rng.Float64() < d.Seconds()/spell {
		r.busy = !r.busy
	}
}

// version is a service on a runner, with more work for each request or a longer boot.
type version struct {
	*bench
	runner     *runner
	work, boot float64
}

func (v version) Trial(ctx context.Context, plan measure.Plan) (measure.Trial, error) {
	slowed := math.Exp(v.runner.level + v.runner.jitter*v.rng.NormFloat64())
	if v.runner.busy {
		slowed *= v.runner.neighbour
	}
	v.usage = func(int) (u targets.Usage, _ float64) { return u, slowed * v.work }
	t, err := v.bench.Trial(ctx, plan)
	all := loadgen.Merge(t.Windows)
	v.runner.pass(all.Length, v.rng)
	t.Began = time.Time{}.Add(units.Times(bootTime, v.boot*slowed*math.Exp(0.08*v.rng.NormFloat64())))
	r := &t.Usage.Replicas[0]
	r.Ready, r.CPU = t.Began, new(units.Cores(0.002*slowed*v.work*float64(all.ServedRate())*math.Exp(0.02*v.rng.NormFloat64())))
	return t, err
}

type change struct {
	name       string
	work, boot float64
}

var changes = []change{{"identical", 1, 1}, {"25% slower", 1.25, 1}, {"doubled start-up", 1, 2}}

// method is how the two sides are measured.
type method string

const (
	quickTurns  method = "quick, in turns"
	normalTurns method = "normal, in turns"
	apart       method = "two results"
)

func gate(t testing.TB, q known, r runner, c change, how method, seed uint64) (outcome result.Outcome, load time.Duration) {
	check := func(err error) {
		if err != nil {
			t.Fatal(q.name, seed, err)
		}
	}
	var sides [2]*measure.Measurer
	var benches [2]*bench
	for i, c := range []change{changes[0], c} {
		sides[i], benches[i] = newMeasurer(q.queue, measure.Quick, 2*seed+uint64(i))
		sides[i].Bench = version{benches[i], &r, c.work, c.boot}
		if r.pass(time.Minute, benches[i].rng); how != quickTurns {
			sides[i].Effort = measure.Normal
			if sides[i].Capacity(t.Context()) != nil {
				return result.Unsettled, 0
			}
			check(sides[i].Warmup(t.Context()))
		}
	}
	terms := compare.Terms{Tolerance: 0.1, Looks: 1}
	var found []compare.Change
	if how == apart {
		found = compare.Profiles(*sides[0].Profile, *sides[1].Profile)
	} else {
		var err error
		terms.Looks = len(compare.Looks(0))
		found, err = terms.Turns(t.Context(), sides, compare.Looks(0), func(string, ...any) {})
		check(err)
	}
	all := result.Comparison{Figures: terms.Judge(found)}
	if how != quickTurns {
		s, err := scenarios.Parse("s.yaml", fmt.Appendf(nil, "slo: {latency: %vs, percentile: %v}\nprofile: {capacity: 1/s}\nautoscaler: {signal: rps, target: %.0f, max: 20}",
			float64(q.slo.Latency), q.slo.Percentile, 0.65*q.truth), nil)
		check(err)
		side := func(i int) compare.Side {
			return compare.Side{Spec: s.Spec, Profile: *sides[i].Profile, Config: s.Autoscaler.Current}
		}
		loads := s.DefaultLoads(5*q.truth, bootTime)
		loads[2].Shape = loads[2].Shape.Shortened(2 * time.Hour)
		rows, _, err := terms.Loads(t.Context(), [2]compare.Side{side(0), side(1)}, found, loads, seed)
		check(err)
		all.Figures = append(all.Figures, rows...)
	}
	all.Conclude()
	return all.Outcome, benches[0].load + benches[1].load
}

func TestTheGateCatchesRegressionsAndNothingElse(t *testing.T) {
	for _, c := range changes {
		for seed := range uint64(5) {
			if got, _ := gate(t, queues[2], runners[0], c, quickTurns, seed); (got == result.Worse) != (c != changes[0]) {
				t.Errorf("%s, seed %d: %s", c.name, seed, got)
			}
		}
	}
}

func BenchmarkGate(b *testing.B) {
	for _, how := range []method{quickTurns, normalTurns, apart} {
		b.Run(string(how), func(b *testing.B) { benchmarkGate(b, how) })
	}
}

func benchmarkGate(b *testing.B, how method) {
	const seeds = 200
	services := []known{queues[0], queues[1], queues[3], queues[6]}
	for _, r := range runners {
		for _, c := range changes {
			counts := map[result.Outcome]int{}
			var load time.Duration
			for seed := range uint64(seeds) {
				outcome, took := gate(b, services[seed%4], r, c, how, 1000+seed)
				counts[outcome]++
				load += took / seeds
			}
			worse, unsettled := units.Of(counts[result.Worse], seeds), units.Of(counts[result.Unsettled], seeds)
			fmt.Printf("%-17s %-6s %-17s worse %6s, inconclusive %6s, %s of load\n", how, r.name, c.name, worse, unsettled, units.InSeconds(load))
			// Nothing cancels a machine's noise between two results, so the goals are for turns.
			if how != apart && (c == changes[0] && (worse > 0.02 || unsettled > 0.1) || c != changes[0] && worse < 0.95) {
				b.Errorf("%s on a %s runner, %s: the goal is missed", how, r.name, c.name)
			}
		}
	}
}
