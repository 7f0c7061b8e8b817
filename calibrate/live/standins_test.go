package live_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/loadgen"
)

// standingIn starts a load on replicas of the stub that complete 50 requests a second, and stand for more.
func standingIn(t *testing.T, service string, replicas, room int, shape loadgen.Shape) (*live.Runner, live.Run) {
	t.Helper()
	t.Parallel()
	text := fmt.Sprintf(`slo: {latency: 400ms}
profile: {capacity: 43/s, saturation: 50/s, ready: 100ms}
autoscaler: {signal: rps, target: 30, max: 99}
service: {command: ["${STUB}", stub-service, -work=20ms, -workers=1, -queued-ready], ready: /ready, %s}`, service)
	r, s := start(t, text)
	standIns, p := loop.StandIns{Most: room}, s.Known.Profile
	warm := func(context.Context, int) error { return nil }
	settled := live.Settled{Replicas: replicas, Running: standIns.For(replicas, 0), Rate: 1, Warm: warm}
	if err := r.Settle(t.Context(), settled); err != nil {
		t.Fatal(err)
	}
	plant, err := r.Play(t.Context(), live.Load{
		Plan: loadgen.Plan{Shape: shape}, Profile: p, StandIns: standIns,
		Simulate: func(shape loadgen.Shape) loop.Plant {
			setup := loop.Setup{Config: s.Autoscaler.Current, Speed: 1}
			return twin.New(s.Spec, p, twin.Likely).Plant(twin.Trial{Shape: shape, Setup: setup, Sampled: true})
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return r, plant
}

// A fleet of 20 gains 10 and then 10 more, and loses 25. Only the first two groups have room for a real replica.
func TestTwoStandForForty(t *testing.T) {
	r, plant := standingIn(t, "", 20, 2, loadgen.Steady(600, 12*time.Second))
	for seen, more := plant.Advance(t.Context()); more; seen, more = plant.Advance(t.Context()) {
		switch seen.T {
		case 2 * time.Second, 4 * time.Second:
			plant.Add(loop.Order{Count: 10})
		case 10 * time.Second:
			plant.Remove(25)
		}
	}
	h := plant.Finish()
	desired, all := score.Desired(h.Lives), loadgen.Merge(h.Windows)
	var counts []int
	for _, second := range []time.Duration{1, 3, 9, 11} {
		counts = append(counts, desired.At(second*time.Second))
	}
	if fmt.Sprint(counts) != "[20 30 40 15]" || h.StandIns != 2 || h.Simulated != 10 || len(r.Lives()) > 3 {
		t.Errorf("the fleet was %v, with %d stand-ins, %d simulated and %d real lives",
			counts, h.StandIns, h.Simulated, len(r.Lives()))
	}
	// About 400 are really sent, so chance is 5%.
	if math.Abs(float64(all.OfferedRate())/600-1) > 0.2 || all.BadShare() > 0.2 {
		t.Errorf("it was offered %s, with %s bad", all.OfferedRate(), all.BadShare())
	}
}

// The wait passes a second within the first two, and is worked off once the replica is out.
func TestHealthChecksActOnARealFleet(t *testing.T) {
	const check = "{period: 1s, failures: 2}"
	shape := loadgen.Ramps{{From: 500, To: 500, For: 3 * time.Second}, {From: 25, To: 25, For: 8 * time.Second}}
	for name, c := range map[string]struct {
		probes            string
		unready, replaced int
	}{
		"readiness": {"probes: {readiness: " + check + "}", 5, 0},
		"liveness":  {"probes: {liveness: " + check + "}", 0, 5},
	} {
		t.Run(name, func(t *testing.T) {
			_, plant := standingIn(t, c.probes, 5, 1, shape)
			var last loop.Snapshot
			for seen, more := plant.Advance(t.Context()); more; seen, more = plant.Advance(t.Context()) {
				last = seen
			}
			h := plant.Finish()
			replaced := len(h.Lives) - 5
			if unready := loadgen.Merge(h.Windows).Unready; unready != c.unready || replaced != c.replaced || last.Warm(0) != 5 {
				t.Errorf("%d were unready and %d replaced, and %d were ready at the end", unready, replaced, last.Warm(0))
			}
		})
	}
}
