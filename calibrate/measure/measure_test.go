package measure_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/queueing"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

func quick(q queueing.Queue) (*measure.Measurer, *queueing.Bench) {
	return queueing.NewMeasurer(q, measure.Quick, 1)
}

// onSoak calls a function as each soak begins.
func onSoak(m *measure.Measurer, f func()) {
	m.Progress = func(format string, args ...any) {
		if strings.Contains(fmt.Sprintf(format, args...), "with a longer trial") {
			f()
		}
	}
}

// off is how far a rate is from the truth, as a share of that.
func off(got, truth units.Rate) float64 { return math.Abs(float64(got/truth - 1)) }

// BenchmarkSearch holds the search to its goals, over many more seeds.
func TestCapacityOfKnownQueues(t *testing.T) {
	const seeds = 15
	var searches, safe, covered int
	for _, k := range slices.Concat(queueing.Fitted, []queueing.Known{queueing.TwoASecond, queueing.StrayFailures}) {
		r := search(t, k, measure.Quick, seeds)
		if median(r.errors) > 0.08 || slices.Max(r.lows) > 0.3 {
			t.Errorf("%s: errors of %.3f, with low ends under by %.3f", k.Name, r.errors, r.lows)
		}
		searches += seeds
		safe += r.safe
		covered += r.covered
	}
	if 10*safe < 9*searches || 100*covered < 85*searches {
		t.Errorf("of %d searches, %d had a safe low end and %d held the truth", searches, safe, covered)
	}
}

func TestAnSLOThatAnIdleServiceMisses(t *testing.T) {
	for name, work := range map[string]float64{"late": 0.15, "timing out": 2} {
		m, _ := quick(queueing.Queue{Servers: 8, Work: queueing.Fixed(work), SLO: queueing.SLO(95, 0.1)})
		err := m.Capacity(t.Context())
		if _, ok := errors.AsType[*measure.UnreachableError](err); !ok || m.Profile.Capacity != nil {
			t.Errorf("%s: got %v and %+v, want the SLO out of reach", name, err, m.Profile.Capacity)
		}
	}
}

func TestAServiceThatSpeedsUpIsMeasuredWarm(t *testing.T) {
	m, b := quick(queueing.FourFixed.Queue)
	b.Work = func(*rand.Rand) float64 {
		if b.Load < 30*time.Second {
			return 0.04
		}
		return 0.02
	}
	if err := m.Capacity(t.Context()); err != nil || off(m.Profile.Capacity.RPS, 182.6) > 0.06 {
		t.Errorf("got %+v, %v; want about 182.6", m.Profile.Capacity, err)
	}
}

// Like a JVM on a small quota, it gains for minutes and at times seems to have stopped.
func TestAServiceThatGainsForMinutes(t *testing.T) {
	m, b := quick(queueing.FourFixed.Queue)
	b.Work = func(*rand.Rand) float64 {
		gainsToCome := max(0, 5-math.Floor(b.Load.Seconds()/30))
		return 0.02 * math.Pow(1.3, gainsToCome)
	}
	if err := m.Capacity(t.Context()); err != nil || off(m.Profile.Capacity.RPS, 182.6) > 0.06 {
		t.Errorf("got %+v, %v; want about 182.6", m.Profile.Capacity, err)
	}
}

// The machine is a quarter faster for a few seconds, at each moment of the search in turn.
func TestAPassingGainIsNotWarmUp(t *testing.T) {
	for from := 20 * time.Second; from < 90*time.Second; from += 3 * time.Second {
		m, b := quick(queueing.FourFixed.Queue)
		b.Work = func(*rand.Rand) float64 {
			if b.Load >= from && b.Load < from+6*time.Second {
				return 0.016
			}
			return 0.02
		}
		var searches int
		m.Saturated = func() { searches++ }
		if err := m.Capacity(t.Context()); err != nil || searches != 1 {
			t.Errorf("faster from %s: %d searches, %v", from, searches, err)
		}
	}
}

func TestLaterEvidenceOverturnsEarlier(t *testing.T) {
	for name, c := range map[string]struct {
		slow  func(load time.Duration, soaks int) bool
		truth float64
	}{
		"a neighbour spoils one trial": {
			slow:  func(load time.Duration, _ int) bool { return load/(5*time.Second) == 6 },
			truth: 182.6,
		},
		"a neighbour spoils one soak": {
			slow:  func(_ time.Duration, soaks int) bool { return soaks == 1 },
			truth: 182.6,
		},
		"it slows down for good": {
			slow:  func(_ time.Duration, soaks int) bool { return soaks > 0 },
			truth: 125,
		},
	} {
		m, b := quick(queueing.FourFixed.Queue)
		var soaks int
		onSoak(m, func() { soaks++ })
		b.Work = func(*rand.Rand) float64 {
			if c.slow(b.Load, soaks) {
				return 0.028
			}
			return 0.02
		}
		if err := m.Capacity(t.Context()); err != nil {
			t.Fatal(name, err)
		}
		if low := float64(m.Profile.Capacity.Low); low > 1.02*c.truth || low < 0.7*c.truth {
			t.Errorf("%s: %+v, want a low end a little under %v", name, m.Profile.Capacity, c.truth)
		}
	}
}

func TestAFullHostIsNotACapacity(t *testing.T) {
	m, b := quick(queueing.OneExponential.Queue)
	b.Usage = func(int) (targets.Usage, float64) { return targets.Usage{HostBusy: 0.99, HostOurs: 0.9}, 1 }
	err := m.Capacity(t.Context())
	_, blamed := errors.AsType[*measure.HarnessError](err)
	if !blamed || m.Profile.Capacity != nil || m.Profile.Saturation != 0 {
		t.Errorf("got %v and %+v, want the harness blamed and no figure", err, m.Profile)
	}
}

// using is one replica that uses so much CPU.
func using(cpu units.Cores) []targets.ReplicaUsage { return []targets.ReplicaUsage{{CPU: &cpu}} }

func TestInvalidTrials(t *testing.T) {
	for name, c := range map[string]struct {
		lagged  int
		usage   targets.Usage
		invalid bool
	}{
		"a quiet machine":  {lagged: 5, usage: targets.Usage{HostBusy: 0.6, HostOurs: 0.5}},
		"a late generator": {lagged: 6, invalid: true},
		"a starved replica": {
			usage:   targets.Usage{HostBusy: 1, HostOurs: 0.5, Replicas: using(0.3)},
			invalid: true,
		},
		"a replica that got its quota": {
			usage: targets.Usage{HostBusy: 1, HostOurs: 0.5, Replicas: using(0.5)},
		},
		"one that is throttled": {
			usage: targets.Usage{HostBusy: 1, HostOurs: 0.5, Replicas: []targets.ReplicaUsage{{Throttled: 0.8}}},
		},
		"a hypervisor that steals": {
			usage:   targets.Usage{HostBusy: 0.7, HostOurs: 0.4, HostStolen: 0.2, Replicas: using(0.3)},
			invalid: true,
		},
		"a fleet that hardly needs CPU": {
			usage: targets.Usage{HostBusy: 1, HostOurs: 0.05, Replicas: using(0.02)},
		},
	} {
		w := loadgen.Window{Length: time.Second, Offered: 100, Lagged: c.lagged}
		if got := measure.InvalidReason(w, c.usage, queueing.SLO(95, 0.1), 0.5); (got != nil) != c.invalid {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestWarmup(t *testing.T) {
	for _, cold := range []time.Duration{0, 2 * time.Second, 40 * time.Second} {
		m, b := quick(queueing.FourFixed.Queue)
		b.Cold = cold
		m.Profile.Capacity = &model.Capacity{Low: 180}
		if err := m.Warmup(t.Context()); err != nil {
			t.Fatal(err)
		}
		w := m.Profile.Warmup
		const boot = queueing.BootTime
		if w.Ready.Duration() != boot || w.Useful.Duration() != boot+cold || len(w.Starts) != 3 {
			t.Errorf("cold for %v after %v: ready %v, useful %v, %d starts", cold, boot, w.Ready, w.Useful, len(w.Starts))
		}
	}
}

func TestScaling(t *testing.T) {
	// A replica completes 200/s. shared slows a fleet that would pass a total rate.
	shared := func(n int, total float64) (slowed, used float64) {
		return max(1, 200*float64(n)/total), min(1, 200*float64(n)/total)
	}
	database := func(cpu float64, connections int) targets.Usage {
		db := model.Dependency{
			Name: "db", CPU: units.Cores(cpu), CPULimit: 1, ConnectionLimit: 47, Connections: new(min(connections, 47)),
		}
		return targets.Usage{Dependencies: []model.Dependency{db}}
	}
	for name, c := range map[string]struct {
		usage    func(n int) (targets.Usage, float64)
		end      model.ScalingEnd
		cause    model.Cause
		rate     units.Rate
		replicas int
	}{
		"the database's CPU": {
			usage: func(n int) (targets.Usage, float64) {
				slowed, used := shared(n, 980)
				return database(used, 4*n), slowed
			},
			end: model.EndCeiling, cause: model.DatabaseCPU, rate: 980, replicas: 5,
		},
		"the database's connections": {
			usage: func(n int) (targets.Usage, float64) {
				slowed, _ := shared(n, 800)
				return database(0.3, 12*n), slowed
			},
			end: model.EndCeiling, cause: model.DatabaseConnections, rate: 800, replicas: 4,
		},
		"a lock": {
			usage: func(n int) (targets.Usage, float64) {
				slowed, _ := shared(n, 600)
				return database(0.3, n), slowed
			},
			end: model.EndCeiling, cause: model.UnknownCause, rate: 600, replicas: 3,
		},
		"the host": {
			usage: func(n int) (targets.Usage, float64) {
				slowed, used := shared(n, 1100)
				return targets.Usage{HostBusy: units.Share(used), HostOurs: units.Share(used)}, slowed
			},
			end: model.EndHost, rate: 800, replicas: 4,
		},
		"nothing": {
			usage: func(int) (targets.Usage, float64) { return targets.Usage{}, 1 },
			end:   model.EndLimit, rate: 2000, replicas: 10,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, b := quick(queueing.FourFixed.Queue)
			m.MaxReplicas = 10
			b.Usage = c.usage
			if err := m.Scaling(t.Context()); err != nil {
				t.Fatal(err)
			}
			p := m.Profile
			got := model.Ceiling{RPS: p.Scaling.Largest().Saturation, Replicas: p.Scaling.Largest().Replicas}
			if p.Ceiling != nil {
				got = *p.Ceiling
			}
			if p.Scaling.End != c.end || got.Cause != c.cause || got.Replicas != c.replicas || off(got.RPS, c.rate) > 0.03 {
				t.Errorf("ended by %q with %+v; want %q, %q at %v and %d",
					p.Scaling.End, got, c.end, c.cause, c.rate, c.replicas)
			}
		})
	}
}

// The database has CPU for 980/s, which five replicas reach.
// With room for two, that is worked out from what they cost it.
func TestACeilingOutOfReachIsExtrapolated(t *testing.T) {
	for room, extrapolated := range map[int]bool{1: true, 2: true, 10: false} {
		m, b := quick(queueing.FourFixed.Queue)
		m.LiveReplicas = room
		b.Usage = func(n int) (targets.Usage, float64) {
			asked := 200 * float64(n) / 980
			db := model.Dependency{Name: "db", CPU: units.Cores(min(1, asked)), CPULimit: 1, ConnectionLimit: 97}
			return targets.Usage{Dependencies: []model.Dependency{db}}, max(1, asked)
		}
		if err := m.Scaling(t.Context()); err != nil {
			t.Fatal(err)
		}
		c := m.Profile.Ceiling
		if off(c.RPS, 980) > 0.03 || c.Replicas != 5 || c.Cause != model.DatabaseCPU || (c.From > 0) != extrapolated {
			t.Errorf("with room for %d: %+v", room, c)
		}
	}
}

// It takes 40 ms over each of its first 2,000 requests, and 20 ms after.
func TestTheSpeedOfANewReplica(t *testing.T) {
	m, b := quick(queueing.FourFixed.Queue)
	var served int
	b.Work = func(*rand.Rand) float64 {
		served++
		if served <= 2000 {
			return 0.04
		}
		return 0.02
	}
	b.Renewed = func() { served = 0 }
	m.Profile.Capacity = &model.Capacity{Low: 180}
	m.Profile.Saturation = 200
	if err := m.Warmup(t.Context()); err != nil {
		t.Fatal(err)
	}
	requests, took := m.Profile.Warmup.Warm()
	if math.Abs(float64(requests)/2000-1) > 0.05 || math.Abs(float64(took)-20) > 1 {
		t.Errorf("it is warm after %d requests in %s, want 2,000 in 20 s: %+v",
			requests, took, m.Profile.Warmup.Speeds)
	}
}

// A replica completes 800/s for each core, and the machine is full from 300/s.
func TestAReplicaThatIsTooFastIsMeasuredWithLessCPU(t *testing.T) {
	for name, c := range map[string]struct {
		ours    units.Share
		reduced *model.Reduction
	}{
		"it fills the machine":           {0.95, &model.Reduction{CPU: 0.2, Usable: 1}},
		"other programs fill it instead": {0.4, nil},
	} {
		m, b := quick(queueing.Queue{Servers: 4, Work: queueing.Fixed(0.005), SLO: queueing.SLO(95, 0.25)})
		limit := units.Cores(2)
		m.CPULimit = limit
		m.Reduce = func(cpu units.Cores) { limit = cpu }
		b.Usage = func(int) (targets.Usage, float64) {
			if limit < 0.375 {
				return targets.Usage{Replicas: using(limit)}, float64(1 / limit)
			}
			return targets.Usage{HostBusy: 1, HostOurs: c.ours, Replicas: using(0.4)}, 800.0 / 300
		}
		err := m.Capacity(t.Context())
		_, invalid := errors.AsType[*measure.HarnessError](err)
		if invalid != (c.reduced == nil) || !reflect.DeepEqual(m.Profile.Reduced, c.reduced) {
			t.Fatalf("%s: it was reduced to %+v, with %v", name, m.Profile.Reduced, err)
		}
		if c.reduced == nil {
			continue
		}
		// It was never seen to use a second core, so only one is counted on.
		rescaling, _ := m.Profile.Rescale(nil, 2)
		if got := rescaling.Apply(*m.Profile).Saturation; off(got, 800) > 0.03 {
			t.Errorf("%s: its saturation comes to %s, want 800/s", name, got)
		}
	}
}

// It completes 200/s, but hands its answers back together every 450 ms when it has a long queue.
// That does blur a short trial, but plain counts made the low end 11% lower.
func TestAnswersInWavesAreNotAnErraticService(t *testing.T) {
	measured := func(seed uint64, wave time.Duration) *model.Profile {
		q := queueing.Queue{Servers: 4, Work: queueing.Fixed(0.02), SLO: queueing.SLO(95, 0.25)}
		m, b := queueing.NewMeasurer(q, measure.Quick, seed)
		b.Wave = wave
		if err := m.Capacity(t.Context()); err != nil {
			t.Fatal(err)
		}
		return m.Profile
	}
	for seed := range uint64(6) {
		even, waves := measured(seed, 0), measured(seed, 450*time.Millisecond)
		if off(waves.Saturation, 200) > 0.03 || waves.Capacity.Low < 0.92*even.Capacity.Low {
			t.Errorf("seed %d: it saturates at %s, with %+v in place of %+v",
				seed, waves.Saturation, waves.Capacity, even.Capacity)
		}
	}
}

func TestAReplicaThatNeverSteadiesIsGivenUpOn(t *testing.T) {
	m, b := queueing.NewMeasurer(queueing.FourFixed.Queue, measure.Quick, 1)
	var trials float64
	b.Usage = func(int) (targets.Usage, float64) {
		trials++
		return targets.Usage{}, math.Exp(math.Sin(2 * trials))
	}
	if err := m.Capacity(t.Context()); err == nil || b.Load > 20*time.Minute {
		t.Errorf("after %s it ended with %v", b.Load, err)
	}
}
