package twin_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

func scenario(t testing.TB, text string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Parse("s.yaml", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// simulate plays a scenario's first load on its typed-in profile, with any change.
func simulate(t *testing.T, text string, change func(*model.Profile)) result.Run {
	t.Helper()
	s := scenario(t, text)
	p := s.Known.Profile
	if change != nil {
		change(&p)
	}
	return play(t, s, p, 1)
}

// play runs a scenario's first load on the twin of a profile.
func play(t *testing.T, s *scenarios.Scenario, p model.Profile, seed uint64) result.Run {
	t.Helper()
	load := s.Loads(p.Capacity.RPS)[0]
	run, err := twin.New(s.Spec, p, twin.Likely).Run(t.Context(), load, s.Autoscaler.Current, seed)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func fixed(replicas int) string {
	return fmt.Sprintf("\nautoscaler: {signal: rps, target: 1, min: %d, max: %d}\n", replicas, replicas)
}

func within[T ~float64](t testing.TB, what string, got, want, allowed T) {
	t.Helper()
	if math.Abs(float64(got-want)) > float64(allowed) {
		t.Errorf("%s is %v, want %v within %v", what, got, want, allowed)
	}
}

// One server with exponential service at 200/s is later than 100 ms for exp(−(200−λ)·0.1)
// of its requests, and so is each of a fleet that is balanced at random.
func TestASteadyQueueIsLateAsTheoryHasIt(t *testing.T) {
	for _, replicas := range []int{1, 30} {
		for _, rate := range []float64{120, 150, 170, 185, 192} {
			run := simulate(t, fmt.Sprintf(`slo: {latency: 100ms}
profile: {capacity: 170.04/s, saturation: 200/s}
loads: [{step: {from: %[1]v/s, to: %[1]v/s, duration: 2h}}]`, rate*float64(replicas))+fixed(replicas), nil)
			want := units.Share(math.Exp(-(200 - rate) * 0.1))
			within(t, fmt.Sprintf("the bad share of %d at %v/s", replicas, rate), run.Bad, want, 0.01+0.1*want)
		}
	}
}

// 150/s more than saturation for 20 s leaves 3,000 requests, which take 60 s at 50/s to spare.
func TestABacklogMustDrain(t *testing.T) {
	const overload = `slo: {latency: 200ms}
profile: {capacity: 90/s, saturation: 100/s}
loads: [{step: {from: 50/s, to: 250/s, at: 1m, hold: 20s, duration: 5m}}]`
	for name, c := range map[string]struct {
		stress      *model.Stress
		end, served float64
		failed      int
	}{
		// All fail from when 2 s are queued, until that is so again: 18.7 s at 250/s and 56 s at 50/s.
		"and what nobody waits for is served": {end: 140, served: 0, failed: 7470},
		// Only the excess fails, and 200 requests are left.
		"unless it is dropped at the timeout": {
			stress: &model.Stress{Point: model.Point{Duration: 4}, Recovery: 2},
			end:    85, served: 100, failed: 2800,
		},
		"or shed": {
			stress: &model.Stress{Point: model.Point{Signals: map[model.Signal]float64{model.Concurrency: 10}}, Rejected: 0.5},
			end:    80, served: 100, failed: 3000,
		},
	} {
		run := simulate(t, overload+fixed(1), func(p *model.Profile) { p.Overload = c.stress })
		if len(run.Breaches) != 1 {
			t.Fatalf("%s: breaches are %v", name, run.Breaches)
		}
		late := run.Timeline[slices.IndexFunc(run.Timeline, func(tick result.Tick) bool { return tick.T >= 75 })]
		within(t, name+": the end of the breach", float64(run.Breaches[0].End), c.end, 6)
		within(t, name+": goodput", float64(late.Served), c.served, 25)
		within(t, name+": failures", float64(run.Failed)*float64(run.Requests), float64(c.failed), 0.08*float64(c.failed))
	}
}

func TestReactionHasEachOfItsParts(t *testing.T) {
	run := simulate(t, `slo: {latency: 250ms}
profile: {capacity: 400/s, ready: 20s, useful: 45s}
autoscaler: {signal: rps, target: 200, max: 9, provisioning: 30s, window: 10s, sustain: 0s}
loads: [{step: {from: 400/s, to: 780/s, at: 2m}}]`, nil)
	if p := *run.ReactionParts; p.Detecting > 15 || p.Provisioning != 30 || p.Booting != 20 || p.Warming != 25 {
		t.Errorf("the parts are %+v", p)
	}
}

// The profile says that at 70% of capacity a new replica misses the SLO for 25 s.
func TestAColdReplicaIsUsefulWhenTheProfileSays(t *testing.T) {
	run := simulate(t, `slo: {latency: 250ms}
profile: {capacity: 400/s, ready: 20s, useful: 45s}
autoscaler: {signal: rps, target: 400, max: 4, min: 2, schedules: [{from: "00:05", to: "01:00", min: 3}]}
loads: [{step: {from: 790/s, to: 840/s, at: 320s}}]`, nil)
	last := run.Breaches[len(run.Breaches)-1]
	within(t, "the end of the breach", last.End, 300+5+45, 10)
}

// At its limit CPU reads 100% however great the load, so an HPA at 80% grows a fleet
// by a quarter at a time, where one on the offered rate would jump.
func TestCPUCannotPassItsLimit(t *testing.T) {
	run := simulate(t, `slo: {latency: 250ms}
profile: {capacity: 90/s, saturation: 100/s, cpu: 90%}
autoscaler: {platform: hpa, signal: cpu, target: 80%, max: 100}
loads: [{step: {from: 1500/s, to: 6000/s, at: 1m}}]`, nil)
	for _, d := range run.Decisions {
		if d.To > units.Ceil(1.25*float64(d.From)) {
			t.Errorf("%+v", d)
		}
	}
	if len(run.Decisions) < 5 {
		t.Errorf("it grew in %d steps", len(run.Decisions))
	}
}

func TestDependenciesBoundAFleet(t *testing.T) {
	const load = "slo: {latency: 250ms}\nloads: [{step: {from: 1200/s, to: 1200/s}}]\n"
	run := simulate(t, load+"profile: {capacity: 400/s, saturation: 500/s, ceiling: 1000/s}"+fixed(10), nil)
	if run.Bad < 0.95 {
		t.Errorf("%v is bad beyond the ceiling", run.Bad)
	}
	run = simulate(t, load+"profile: {capacity: 400/s}"+fixed(10), func(p *model.Profile) {
		p.Connections = &model.Connections{PerReplica: 10, Limit: 85}
	})
	within(t, "the share that finds no connection", run.Failed, 0.2, 0.001)
}

func TestMetricsAreNoisyOnlyAtLowRates(t *testing.T) {
	for capacity, noisy := range map[int]bool{2: true, 2000: false} {
		run := simulate(t, fmt.Sprintf(`slo: {latency: 5s}
profile: {capacity: %d/s}
autoscaler: {signal: rps, target: %v, max: 9, scaleInWindow: 20s}
loads: [{step: {from: 1.75x, to: 1.75x, duration: 3h}}]`, capacity, float64(capacity)/2), nil)
		if run.Oscillates() != noisy {
			t.Errorf("%d reversals at a capacity of %d/s", run.Reversals, capacity)
		}
	}
}

func TestRequestsWaitForAFirstReplicaOnlyWhereThePlatformHoldsThem(t *testing.T) {
	for platform, failed := range map[string]bool{"knative": false, "keda": true} {
		run := simulate(t, `slo: {latency: 1s}
profile: {capacity: 100/s, ready: 3s}
autoscaler: {platform: `+platform+`, signal: rps, target: 50, min: 0, max: 9}
loads: [{step: {from: 0/s, to: 20/s, at: 10m, duration: 20m}}]`, nil)
		if run.Timeline[0].Desired != 0 || run.Bad == 0 || (run.Failed > 0) != failed {
			t.Errorf("%s: from %d replicas, %v bad and %v failed", platform, run.Timeline[0].Desired, run.Bad, run.Failed)
		}
	}
}

func TestASeedFixesTheResult(t *testing.T) {
	s := scenario(t, `slo: {latency: 250ms}
profile: {capacity: 40/s, useful: 9s}
autoscaler: {signal: rps, target: 30, max: 9}
loads: [{spike: {base: 1x, peak: 4x}}]`)
	with := func(seed uint64) result.Run { return play(t, s, s.Known.Profile, seed) }
	if !reflect.DeepEqual(with(1), with(1)) || with(1).Requests == with(2).Requests {
		t.Error("the same seed gave two results, or two seeds gave one")
	}
}
