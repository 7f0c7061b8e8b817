package compare_test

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
	"github.com/setpoint/setpoint/internal/testbed/queueing"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
)

// These put the whole gate to simulated services on simulated CI machines.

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

var (
	quiet = runner{name: "quiet", wander: 0.02, jitter: 0.01, neighbour: 1}
	noisy = runner{name: "noisy", wander: 0.05, jitter: 0.02, neighbour: 1.15}
)

func (r *runner) pass(d time.Duration, rng *rand.Rand) {
	keep := math.Exp(-d.Seconds() / 60)
	r.level = keep*r.level + math.Sqrt(1-keep*keep)*r.wander*rng.NormFloat64()
	spell := 4 * time.Minute
	if r.busy {
		spell = 2 * time.Minute
	}
	if rng.Float64() < d.Seconds()/spell.Seconds() {
		r.busy = !r.busy
	}
}

// change has factors on the work of each request and on the time to boot.
type change struct {
	name       string
	work, boot float64
}

var (
	identical = change{name: "identical", work: 1, boot: 1}
	changes   = []change{
		identical,
		{name: "25% slower", work: 1.25, boot: 1},
		{name: "doubled start-up", work: 1, boot: 2},
	}
)

// version is a changed service on a runner.
type version struct {
	*queueing.Bench
	change
	runner *runner
}

func (v version) Trial(ctx context.Context, plan measure.Plan) (measure.Trial, error) {
	noise := func(sigma float64) float64 { return math.Exp(sigma * v.Rand.NormFloat64()) }
	slowed := math.Exp(v.runner.level + v.runner.jitter*v.Rand.NormFloat64())
	if v.runner.busy {
		slowed *= v.runner.neighbour
	}
	v.Usage = func(int) (targets.Usage, float64) { return targets.Usage{}, slowed * v.work }
	t, err := v.Bench.Trial(ctx, plan)
	all := loadgen.Merge(t.Windows)
	v.runner.pass(all.Length, v.Rand)
	t.Began = time.Time{}.Add(units.Times(queueing.BootTime, v.boot*slowed*noise(0.08)))

	const cpuPerRequest = 0.002
	r := &t.Usage.Replicas[0]
	r.Ready = t.Began
	r.CPU = new(units.Cores(cpuPerRequest * slowed * v.work * float64(all.ServedRate()) * noise(0.02)))
	return t, err
}

// method is how the two sides are measured.
type method string

const (
	quickTurns  method = "quick, in turns"
	normalTurns method = "normal, in turns"
	apart       method = "two results"
)

// gate is one comparison of a service with a change to it.
type gate struct {
	service queueing.Known
	runner  runner
	change  change
	how     method
	seed    uint64
}

func (g gate) check(t testing.TB, err error) {
	if err != nil {
		t.Fatal(g.service.Name, g.seed, err)
	}
}

// run gives the outcome, and the time for which load was sent.
func (g gate) run(t testing.TB) (outcome result.Outcome, load time.Duration) {
	var sides [2]*measure.Measurer
	var benches [2]*queueing.Bench
	for i, c := range []change{identical, g.change} {
		m, b := queueing.NewMeasurer(g.service.Queue, measure.Quick, 2*g.seed+uint64(i))
		m.Bench = version{Bench: b, change: c, runner: &g.runner}
		g.runner.pass(time.Minute, b.Rand)
		if g.how != quickTurns {
			m.Effort = measure.Normal
			if m.Capacity(t.Context()) != nil {
				return result.Unsettled, 0
			}
			g.check(t, m.Warmup(t.Context()))
		}
		sides[i], benches[i] = m, b
	}
	terms, found := g.compare(t, sides)
	rows := terms.Judge(found)
	if g.how != quickTurns {
		rows = append(rows, g.loads(t, terms, sides, found)...)
	}
	return overall(rows), benches[0].Load + benches[1].Load
}

func (g gate) compare(t testing.TB, sides [2]*measure.Measurer) (compare.Terms, []compare.Change) {
	terms := compare.Terms{Tolerance: 0.1, Looks: 1}
	if g.how == apart {
		return terms, compare.Profiles(*sides[0].Profile, *sides[1].Profile)
	}
	looks := compare.Looks(0)
	terms.Looks = len(looks)
	found, err := terms.Turns(t.Context(), sides, looks, silent)
	g.check(t, err)
	return terms, found
}

func (g gate) loads(
	t testing.TB, terms compare.Terms, measured [2]*measure.Measurer, found []compare.Change,
) []result.Compared {
	const scenario = `
slo: {latency: %vs, percentile: %v}
profile: {capacity: 1/s}
autoscaler: {signal: rps, target: %.0f, max: 20}`
	slo, truth := g.service.SLO, g.service.Truth
	file := fmt.Appendf(nil, scenario, float64(slo.Latency), slo.Percentile, 0.65*truth)
	s, err := scenarios.Parse("s.yaml", file, nil)
	g.check(t, err)
	var sides [2]compare.Side
	for i, m := range measured {
		sides[i] = compare.Side{Spec: s.Spec, Profile: *m.Profile, Config: s.Autoscaler.Current}
	}
	loads := s.DefaultLoads(5*truth, queueing.BootTime)
	day := &loads[2]
	day.Shape = day.Shape.Shortened(2 * time.Hour)
	rows, _, err := terms.Loads(t.Context(), sides, found, loads, g.seed)
	g.check(t, err)
	return rows
}

func TestTheGateCatchesRegressionsAndNothingElse(t *testing.T) {
	for _, c := range changes {
		for seed := range uint64(5) {
			got, _ := gate{service: queueing.FourFixed, runner: quiet, change: c, how: quickTurns, seed: seed}.run(t)
			if (got == result.Worse) != (c != identical) {
				t.Errorf("%s, seed %d: %s", c.name, seed, got)
			}
		}
	}
}

func BenchmarkGate(b *testing.B) {
	for _, how := range []method{quickTurns, normalTurns, apart} {
		b.Run(string(how), func(b *testing.B) {
			for _, r := range []runner{quiet, noisy} {
				for _, c := range changes {
					benchmarkGate(b, gate{runner: r, change: c, how: how})
				}
			}
		})
	}
}

// benchmarkGate runs a gate on many seeds, over several services.
func benchmarkGate(b *testing.B, g gate) {
	const seeds = 200
	services := []queueing.Known{
		queueing.OneExponential, queueing.EightExponential, queueing.FourLogNormal, queueing.UnderQuota,
	}
	counts := map[result.Outcome]int{}
	var load time.Duration
	for i := range seeds {
		g.service = services[i%len(services)]
		g.seed = uint64(1000 + i)
		outcome, took := g.run(b)
		counts[outcome]++
		load += took / seeds
	}
	worse, unsettled := units.Of(counts[result.Worse], seeds), units.Of(counts[result.Unsettled], seeds)
	fmt.Printf("%-17s %-6s %-17s worse %6s, inconclusive %6s, %s of load\n",
		g.how, g.runner.name, g.change.name, worse, unsettled, units.InSeconds(load))

	missed := worse < 0.95
	if g.change == identical {
		missed = worse > 0.02 || unsettled > 0.1
	}
	// Nothing cancels a machine's noise between two results, so the goals are for turns.
	if missed && g.how != apart {
		b.Errorf("%s on a %s runner, %s: the goal is missed", g.how, g.runner.name, g.change.name)
	}
}
