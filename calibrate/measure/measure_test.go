package measure_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// One server with exponential service has exponential latency at rate μ−λ, so
// its capacity is μ − ln(1/tail)/latency.
func single(saturation, percentile float64, latency units.Seconds) (queue, float64) {
	return queue{servers: 1, work: exponential(1 / saturation), slo: slo(percentile, latency)},
		saturation + math.Log(1-percentile/100)/float64(latency)
}

func TestCapacityOfKnownQueues(t *testing.T) {
	type known struct {
		queue
		truth float64
	}
	exact := func(q queue, truth float64) known { return known{q, truth} }
	const seeds = 8
	var searches, safe, covered int
	for name, c := range map[string]known{
		"one server":  exact(single(200, 95, 0.1)),
		"a rare tail": exact(single(2000, 99, 0.02)),
		"2 a second":  exact(single(2.5, 95, 6)),
		// These three are from long simulated runs.
		"eight servers": {queue{servers: 8, work: exponential(0.04), slo: slo(95, 0.25)}, 185.5},
		"fixed work":    {queue{servers: 4, work: fixed(0.02), slo: slo(95, 0.1)}, 182.6},
		"log-normal":    {queue{servers: 4, work: logNormal(0.01, 0.8), slo: slo(99, 0.1)}, 351},
		// It rejects (1−ρ)ρ¹⁰/(1−ρ¹¹) of requests, which is 1% at ρ = 0.7139.
		"rejects when full": {queue{servers: 1, work: exponential(0.005), slo: slo(95, 0.25), room: 10}, 142.8},
	} {
		var errs []float64
		for seed := range uint64(seeds) {
			m, _ := newMeasurer(c.queue, measure.Quick, seed)
			if err := m.Capacity(t.Context()); err != nil {
				t.Fatalf("%s, seed %d: %v", name, seed, err)
			}
			got := m.Profile.Capacity
			errs = append(errs, math.Abs(float64(got.RPS)/c.truth-1))
			if searches++; float64(got.Low) <= c.truth {
				if safe++; c.truth <= float64(got.High) {
					covered++
				}
			}
			if got.Low > got.RPS || got.RPS > got.High || float64(got.Low) < 0.7*c.truth {
				t.Errorf("%s, seed %d: %+v for a truth of %.1f", name, seed, got, c.truth)
			}
		}
		if slices.Sort(errs); errs[seeds/2] > 0.06 {
			t.Errorf("%s: the median error is %.1f%%", name, 100*errs[seeds/2])
		}
	}
	if 10*safe < 9*searches || 100*covered < 85*searches {
		t.Errorf("of %d searches, %d had a safe low end and %d held the truth", searches, safe, covered)
	}
}

func TestAnSLOThatAnIdleServiceMisses(t *testing.T) {
	for name, work := range map[string]float64{"late": 0.15, "timing out": 2} {
		m, _ := newMeasurer(queue{servers: 8, work: fixed(work), slo: slo(95, 0.1)}, measure.Quick, 1)
		err := m.Capacity(t.Context())
		if _, ok := errors.AsType[*measure.UnreachableError](err); !ok || m.Profile.Capacity != nil {
			t.Errorf("%s: got %v and %+v, want the SLO out of reach", name, err, m.Profile.Capacity)
		}
	}
}

func TestAServiceThatSpeedsUpIsMeasuredWarm(t *testing.T) {
	m, b := newMeasurer(queue{servers: 4, slo: slo(95, 0.1)}, measure.Quick, 1)
	b.work = func(*rand.Rand) float64 {
		if b.load < 30*time.Second {
			return 0.04
		}
		return 0.02
	}
	if err := m.Capacity(t.Context()); err != nil || math.Abs(float64(m.Profile.Capacity.RPS)/182.6-1) > 0.06 {
		t.Errorf("got %+v, %v; want about 182.6", m.Profile.Capacity, err)
	}
}

func TestAFullHostIsNotACapacity(t *testing.T) {
	q, _ := single(200, 95, 0.1)
	q.usage = func(int) (targets.Usage, float64) { return targets.Usage{HostBusy: 0.99, HostOurs: 0.9}, 1 }
	m, _ := newMeasurer(q, measure.Quick, 1)
	err := m.Capacity(t.Context())
	if _, ok := errors.AsType[*measure.HarnessError](err); !ok || m.Profile.Capacity != nil || m.Profile.Saturation != 0 {
		t.Errorf("got %v and %+v, want the harness blamed and no figure", err, m.Profile)
	}
}

func TestVoid(t *testing.T) {
	at := func(cpu units.Cores) []targets.ReplicaUsage { return []targets.ReplicaUsage{{CPU: &cpu}} }
	for name, c := range map[string]struct {
		lagged int
		usage  targets.Usage
		void   bool
	}{
		"a quiet machine":               {5, targets.Usage{HostBusy: 0.6, HostOurs: 0.5}, false},
		"a late generator":              {6, targets.Usage{}, true},
		"a starved replica":             {0, targets.Usage{HostBusy: 1, HostOurs: 0.5, Replicas: at(0.3)}, true},
		"a replica that got its quota":  {0, targets.Usage{HostBusy: 1, HostOurs: 0.5, Replicas: at(0.5)}, false},
		"a fleet that hardly needs CPU": {0, targets.Usage{HostBusy: 1, HostOurs: 0.05, Replicas: at(0.02)}, false},
	} {
		w := loadgen.Window{Length: time.Second, Offered: 100, Lagged: c.lagged}
		if got := measure.Void(w, c.usage, slo(95, 0.1), 0.5); (got != "") != c.void {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestWarmup(t *testing.T) {
	for _, cold := range []time.Duration{0, 2 * time.Second, 40 * time.Second} {
		m, _ := newMeasurer(queue{servers: 4, work: fixed(0.02), slo: slo(95, 0.1), cold: cold}, measure.Quick, 1)
		m.Profile.Capacity = &profile.Capacity{Low: 180}
		if err := m.Warmup(t.Context()); err != nil {
			t.Fatal(err)
		}
		w := m.Profile.Warmup
		if w.Ready.Duration() != bootTime || w.Useful.Duration() != bootTime+cold || len(w.Starts) != 3 {
			t.Errorf("cold for %v after %v: ready %v, useful %v, %d starts", cold, bootTime, w.Ready, w.Useful, len(w.Starts))
		}
	}
}

func TestScaling(t *testing.T) {
	// A replica completes 200/s. shared slows a fleet that would pass a total rate.
	shared := func(n int, total float64) (slowed, used float64) {
		return max(1, 200*float64(n)/total), min(1, 200*float64(n)/total)
	}
	database := func(cpu float64, connections int) targets.Usage {
		return targets.Usage{Dependencies: []profile.Dependency{{Name: "db", CPU: units.Cores(cpu), CPULimit: 1, ConnectionLimit: 47, Connections: new(min(connections, 47))}}}
	}
	for name, c := range map[string]struct {
		usage    func(n int) (targets.Usage, float64)
		end      profile.ScalingEnd
		cause    profile.Cause
		rate     float64
		replicas int
	}{
		"the database's CPU": {func(n int) (targets.Usage, float64) {
			slowed, used := shared(n, 980)
			return database(used, 4*n), slowed
		}, profile.EndCeiling, profile.DatabaseCPU, 980, 5},
		"the database's connections": {func(n int) (targets.Usage, float64) {
			slowed, _ := shared(n, 800)
			return database(0.3, 12*n), slowed
		}, profile.EndCeiling, profile.DatabaseConnections, 800, 4},
		"a lock": {func(n int) (targets.Usage, float64) {
			slowed, _ := shared(n, 600)
			return database(0.3, n), slowed
		}, profile.EndCeiling, profile.UnknownCause, 600, 3},
		"the host": {func(n int) (targets.Usage, float64) {
			slowed, used := shared(n, 1100)
			return targets.Usage{HostBusy: units.Share(used), HostOurs: units.Share(used)}, slowed
		}, profile.EndHost, "", 800, 4},
		"nothing": {func(int) (targets.Usage, float64) { return targets.Usage{}, 1 }, profile.EndLimit, "", 2000, 10},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := newMeasurer(queue{servers: 4, work: fixed(0.02), slo: slo(95, 0.1), usage: c.usage}, measure.Quick, 1)
			m.MaxReplicas = 10
			if err := m.Scaling(t.Context()); err != nil {
				t.Fatal(err)
			}
			p := m.Profile
			got := profile.Ceiling{RPS: p.Scaling.Largest().Saturation, Replicas: p.Scaling.Largest().Replicas}
			if p.Ceiling != nil {
				got = *p.Ceiling
			}
			if p.Scaling.End != c.end || got.Cause != c.cause || got.Replicas != c.replicas || math.Abs(float64(got.RPS)/c.rate-1) > 0.03 {
				t.Errorf("ended by %q with %+v; want %q, %q at %v/s and %d", p.Scaling.End, got, c.end, c.cause, c.rate, c.replicas)
			}
		})
	}
}
