package apps_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/scenarios"
)

func TestMain(m *testing.M) {
	testbed.ServeStubIfAsked()
	m.Run()
}

// Two cores hold the whole fleet of this stub: 16 replicas, and up to 30 after the step. A request costs it
// the same on a busy machine as on an idle one. That is not so for a real service, whose whole fleet
// would be another speed than its stand-ins, and so no reference for them.
const cheap = `
service: {command: ["${STUB}", stub-service, -workers=1, -work=20ms, -cpu=1ms], ready: /ready, cpu: 50m}
slo: {latency: 500ms}
autoscaler: {platform: hpa, signal: cpu, target: 65, min: 16, max: 30}
loads: [{step: {from: 450/s, to: 900/s, at: 10s, hold: 90s, duration: 100s}, expect: recover}]
`

func withRoom(t *testing.T, liveReplicas int) *scenarios.Scenario {
	t.Helper()
	stub := func(string) (string, bool) { return testbed.StubCommand()[0], true }
	s, err := scenarios.Parse("s.yaml", []byte(cheap), stub)
	if err != nil {
		t.Fatal(err)
	}
	s.Limits.LiveReplicas = liveReplicas
	return s
}

func TestTwoStandInsAgreeWithTheWholeFleet(t *testing.T) {
	runs := repeats(t)
	o, _ := options(t)
	profile, err := calibrate.Measure(t.Context(), withRoom(t, 0), []measure.Part{measure.Capacity, measure.Warmup}, o)
	if err != nil {
		t.Fatal(err)
	}
	var whole, standIns figures
	t.Run("side by side", func(t *testing.T) {
		for room, into := range map[int]*figures{0: &whole, 2: &standIns} {
			t.Run(fmt.Sprint(room), func(t *testing.T) {
				t.Parallel()
				for range runs {
					into.add(t, profile, room)
				}
			})
		}
	})
	t.Logf("the whole fleet has %.4g, and two stand-ins %.4g", whole, standIns)
	if t.Failed() {
		return
	}
	cost := median(standIns.replicaSeconds)/median(whole.replicaSeconds) - 1
	bad := median(standIns.bad) - median(whole.bad)
	if math.Abs(cost) > 0.05 || math.Abs(bad) > 0.03 {
		t.Error("want the medians within 5% in replica-seconds and 3 points in bad share")
	}
}

type figures struct{ replicaSeconds, bad []float64 }

func (f *figures) add(t *testing.T, profile *result.Result, room int) {
	t.Helper()
	o, _ := options(t)
	o.Speed = 1
	o.Earlier = profile
	r, err := calibrate.Run(t.Context(), withRoom(t, room), o)
	if err != nil {
		t.Fatal(err)
	}
	run := r.Whole("step", result.Current)
	if run.StandIns != room || run.MostDesired <= 16 {
		t.Fatalf("with room for %d, %d stood for %d", room, run.StandIns, run.MostDesired)
	}
	f.replicaSeconds = append(f.replicaSeconds, float64(run.ReplicaSeconds))
	f.bad = append(f.bad, float64(run.Bad))
}
