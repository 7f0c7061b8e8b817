package compare_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"testing/synctest"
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

// These put the whole gate to simulated services, in virtual time, on a machine with a real one's noise.

var gateSeeds = flag.Int("seeds", 0, "hold the gate to its goals on this many seeds of each case")

// change has factors on the work of each request and on the time to boot.
type change struct {
	name       string
	work, boot float64
}

var (
	identical = change{name: "identical", work: 1, boot: 1}
	changes   = []change{
		identical,
		{name: "15% slower", work: 1.15, boot: 1},
		{name: "doubled start-up", work: 1, boot: 2},
	}
)

// version is a changed service on a runner.
type version struct {
	*queueing.Bench
	change
	gate   gate
	series int
	// luck is a factor on the work of the present replica, which is gone if it is zero.
	luck float64
}

// slowed has the machine's factors on the time and the CPU of work, over the time to come. A replica
// that is held by its CPU limit loses no more by waiting for a core, since it waits anyway.
func (v *version) slowed(length time.Duration) (wall, cpu float64) {
	from := time.Duration(v.gate.seed)*7*time.Second + time.Since(v.gate.began)
	n := v.gate.noise[v.series]
	if v.gate.how == sideBySide {
		n.Wall = n.CPU
	}
	return n.Wall.at(from, length), n.CPU.at(from, length)
}

func (v *version) scatter(sigma float64) float64 { return math.Exp(sigma * v.Rand.NormFloat64()) }

func (v *version) Resize(ctx context.Context, replicas int) error {
	switch {
	case replicas == 0:
		v.luck = 0
	case v.luck == 0:
		v.luck = v.scatter(0.015)
		slowed, _ := v.slowed(queueing.BootTime)
		v.Boot = units.Times(queueing.BootTime, v.boot*slowed*v.scatter(0.08))
		time.Sleep(v.Boot)
	}
	return v.Bench.Resize(ctx, replicas)
}

func (v *version) Trial(ctx context.Context, plan measure.Plan) (measure.Trial, error) {
	const cpuPerRequest, betweenTrials = 0.002, 200 * time.Millisecond
	wall, cpu := v.slowed(min(plan.Duration, 10*time.Second))
	work := v.work * v.luck
	v.Usage = func(int) (targets.Usage, float64) { return targets.Usage{}, wall * work }
	t, err := v.Bench.Trial(ctx, plan)
	all := loadgen.Merge(t.Windows)
	time.Sleep(all.Length + betweenTrials)

	r := &t.Usage.Replicas[0]
	r.CPU = new(units.Cores(cpuPerRequest * cpu * work * float64(all.ServedRate()) * v.scatter(0.02)))
	if v.gate.how == sideBySide {
		r.Throttled, t.Usage.HostOurs = 1, 0.3
	}
	return t, err
}

// method is how the two sides are measured.
type method string

const (
	sideBySide  method = "quick, side by side"
	quickTurns  method = "quick, in turns"
	normalTurns method = "normal, in turns"
	apart       method = "two results"
)

// gate is one comparison of a service with a change to it.
type gate struct {
	service queueing.Known
	noise   noise
	began   time.Time
	change  change
	how     method
	seed    uint64
}

func (g gate) check(t testing.TB, err error) {
	if err != nil {
		t.Fatal(g.service.Name, g.seed, err)
	}
}

// run gives the outcome, and how long it took.
func (g gate) run(t *testing.T) (outcome result.Outcome, took time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		g.began = time.Now()
		outcome = g.outcome(t)
		took = time.Since(g.began)
	})
	return outcome, took
}

func (g gate) outcome(t *testing.T) result.Outcome {
	whole := g.how == normalTurns || g.how == apart
	var sides [2]*measure.Measurer
	for i, c := range []change{identical, g.change} {
		m, b := queueing.NewMeasurer(g.service.Queue, measure.Quick, 2*g.seed+uint64(i))
		m.Bench = &version{Bench: b, change: c, gate: g, series: (i + int(g.seed/4)) % 2}
		m.Paired = g.how != apart
		if whole {
			m.Effort = measure.Normal
			if m.Capacity(t.Context()) != nil {
				return result.Unsettled
			}
			g.check(t, m.Warmup(t.Context()))
		}
		sides[i] = m
	}
	var found []compare.Change
	var err error
	if g.how == apart {
		found = compare.Profiles(*sides[0].Profile, *sides[1].Profile)
	} else {
		found, err = tenPercent.Turns(t.Context(), sides, compare.Budget{Time: sides[0].Effort.Comparison}, silent)
	}
	g.check(t, err)
	rows := tenPercent.Judge(found)
	if whole {
		rows = append(rows, g.loads(t, tenPercent, sides, found)...)
	}
	return overall(rows)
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
	g := gate{service: queueing.FourFixed, noise: recordedNoise(t)["alone"], how: sideBySide}
	for _, g.change = range changes {
		for g.seed = range uint64(5) {
			if got, _ := g.run(t); (got == result.Worse) != (g.change != identical) {
				t.Errorf("%s, seed %d: %s", g.change.name, g.seed, got)
			}
		}
	}
}

func TestTheGateMeetsItsGoals(t *testing.T) {
	if *gateSeeds == 0 {
		t.Skip("`make test-gate` runs it")
	}
	if *record {
		recordRunners(t)
	}
	runners := recordedNoise(t)
	for _, how := range []method{sideBySide, quickTurns, normalTurns, apart} {
		for _, runner := range slices.Sorted(maps.Keys(runners)) {
			for _, c := range changes {
				t.Run(fmt.Sprint(how, "/", runner, "/", c.name), gate{noise: runners[runner], change: c, how: how}.meetsItsGoals)
			}
		}
	}
}

// meetsItsGoals runs a gate on many seeds, over several services.
func (g gate) meetsItsGoals(t *testing.T) {
	services := []queueing.Known{
		queueing.OneExponential, queueing.EightExponential, queueing.FourLogNormal, queueing.UnderQuota,
	}
	counts := map[result.Outcome]int{}
	var times []time.Duration
	for i := range *gateSeeds {
		g.service = services[i%len(services)]
		g.seed = uint64(1000 + i)
		outcome, took := g.run(t)
		counts[outcome]++
		times = append(times, took.Round(time.Second))
	}
	slices.Sort(times)
	worse, unsettled := units.Of(counts[result.Worse], len(times)), units.Of(counts[result.Unsettled], len(times))
	t.Logf("worse %s, inconclusive %s, in %s and at most %s", worse, unsettled, times[len(times)/2], slices.Max(times))

	missed := worse < 0.95
	if g.change == identical {
		missed = worse >= 0.02 || unsettled >= 0.1
	}
	// Nothing cancels a machine's noise between two results, so the goals are for scenarios.
	if missed && g.how != apart {
		t.Error("the goal is missed")
	}
}
