package calibrate

import (
	"fmt"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
)

func TestStaging(t *testing.T) {
	for name, c := range map[string]struct {
		useful, load string
		speed        float64
		want         string
		peak         units.Rate
		max          int
	}{
		"a short load runs as it is":      {"2s", "step: {from: 100/s, to: 300/s, duration: 3m}", 0, "", 300, 40},
		"a longer one is sped up":         {"2s", "step: {from: 100/s, to: 300/s, duration: 10m}", 0, "10 min played in 2 min, controller clock 5× faster", 300, 40},
		"the period stays a second":       {"2s", "diurnal: {trough: 100/s, peak: 300/s}", 0, "24 h played in 2 min, controller clock 10× faster", 300, 40},
		"a window keeps its requests":     {"2s", "diurnal: {trough: 10/s, peak: 50/s}", 0, "24 h played in 2 min, controller clock 2× faster", 50, 40},
		"a slow start gets more time":     {"46s", "diurnal: {trough: 100/s, peak: 300/s}", 0, "24 h played in 10 min, controller clock 10× faster", 300, 40},
		"speed 1 is true time":            {"2s", "diurnal: {trough: 100/s, peak: 300/s}", 1, "", 300, 40},
		"a speed past the period's limit": {"2s", "diurnal: {trough: 100/s, peak: 300/s}", 240, "24 h played in 6 min, controller clock 10× faster", 300, 40},
		"too much for the machine":        {"2s", "step: {from: 1000/s, to: 2000/s, duration: 1m}", 1, "rates and bounds at 25% of a 2,000/s peak", 500, 10},
	} {
		s, err := scenarios.Parse("s.yaml", []byte("slo: {latency: 1s}\nautoscaler: {signal: rps, target: 70, max: 40}\nprofile: {capacity: 100/s, useful: "+c.useful+"}\nloads: [{"+c.load+"}]"), nil)
		if err != nil {
			t.Fatal(err)
		}
		j := &job{Options: Options{Effort: measure.Normal, Speed: c.speed}, scenario: s, result: s.Known}
		got := j.stageLoad(s.Loads(100)[0], []contender{j.current()}, room{replicas: 48, rate: 500})[0]
		if text := got.Describe(units.InSeconds(got.shape.Duration().Round(time.Second))); text != c.want || loadgen.Peak(got.shape) != c.peak || got.Max != c.max {
			t.Errorf("%s: %q, peak %v, max %d; want %q, %v, %d", name, text, loadgen.Peak(got.shape), got.Max, c.want, c.peak, c.max)
		}
	}
}

func TestARehearsedBurstHasTimeToDrain(t *testing.T) {
	for _, capacity := range []units.Rate{10, 0.1} {
		text := fmt.Sprintf("slo: {wait: 2m}\nautoscaler: {platform: keda, signal: backlog, target: 20, max: 12}\nprofile: {capacity: %s}\nloads: [{burst: {jobs: %v, at: 5m, duration: 20m}}]", capacity, 600*float64(capacity))
		s, err := scenarios.Parse("s.yaml", []byte(text), nil)
		if err != nil {
			t.Fatal(err)
		}
		j := &job{Options: Options{Effort: measure.Quick}, scenario: s, result: s.Known}
		got := j.stageLoad(s.Loads(capacity)[0], []contender{j.current()}, room{replicas: 48, rate: 500})[0]
		if left, wait := got.shape.Duration()-got.shape.PeakEnd(), got.scenario.SLO.Latency; left < wait.Duration() {
			t.Errorf("at %s it ends %s after the burst, whose jobs may wait %s", capacity, left, wait)
		}
	}
}
