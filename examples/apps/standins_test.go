package apps_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/scenarios"
)

// The sample keeps itself to 40m, so that two cores hold the whole fleet: 16 replicas, and up to 30 after the step.
const cheap = `
service:
  command: ["${SETPOINT}", sample, serve, --cpu, 40m]
  ready: /healthz
  cpu: 40m
  env: {DATABASE: shop.db}
setup: ["${SETPOINT}", sample, migrate]
requests: [/items/42]
slo: {latency: 500ms}
autoscaler: {platform: hpa, signal: cpu, target: 65, min: 16, max: 30}
loads: [{step: {from: 9x, to: 19x, at: 10s, hold: 70s, duration: 80s}, expect: recover}]
`

func TestTwoStandInsAgreeWithTheWholeFleet(t *testing.T) {
	runs := repeats(t)
	program, _ := filepath.Abs("../../bin/setpoint")
	s, err := scenarios.Parse(filepath.Join(t.TempDir(), "s.yaml"), []byte(cheap), func(string) (string, bool) { return program, true })
	if err != nil {
		t.Fatal(err)
	}
	o, _ := options(t)
	o.Speed = 1
	if o.Earlier, err = calibrate.Measure(t.Context(), s, []measure.Part{measure.Capacity, measure.Warmup}, o); err != nil {
		t.Fatal(err)
	}
	cost, bad := map[int][]float64{}, map[int][]float64{}
	for range runs {
		for _, room := range []int{0, 2} {
			s.Limits.LiveReplicas = room
			o.Seed++
			r, err := calibrate.Run(t.Context(), s, o)
			if err != nil {
				t.Fatal(err)
			}
			run := r.Whole("step", result.Current)
			if run.StandIns != room || run.MostDesired <= 16 {
				t.Fatalf("with room for %d, %d stood for %d", room, run.StandIns, run.MostDesired)
			}
			cost[room] = append(cost[room], float64(run.ReplicaSeconds))
			bad[room] = append(bad[room], float64(run.Bad))
		}
	}
	t.Logf("the whole fleet: %v replica-seconds, %.3f bad; two stand-ins: %v, %.3f", cost[0], bad[0], cost[2], bad[2])
	if math.Abs(median(cost[2])/median(cost[0])-1) > 0.05 || math.Abs(median(bad[2])-median(bad[0])) > 0.03 {
		t.Error("want the medians within 5% and 3 points")
	}
}
