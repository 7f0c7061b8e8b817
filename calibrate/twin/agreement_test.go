package twin_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// duel is one load on the twin and on the reference.
type duel struct{ twin, reference outcome }

// outcome has means over some seeds, and the time that they all took.
type outcome struct {
	bad            units.Share
	replicaSeconds float64
	took           time.Duration
}

func (s service) duel(t testing.TB, p model.Profile, autoscaler, load string, seeds uint64) (d duel) {
	file := scenario(t, fmt.Sprintf(`slo: {latency: %vs, percentile: %v}
profile: {capacity: 1/s}
autoscaler: {max: 60, provisioning: 10s, %s}
loads: [{%s}]`, s.latency, s.percentile, autoscaler, load))
	sim := twin.New(file.Spec, p, twin.Likely)
	l := file.Loads(p.Capacity.RPS)[0]
	scorer := sim.Scorer(l)
	for seed := range seeds {
		trial := sim.Trial(l, l.Begin(), file.Autoscaler.Current, seed)
		add := func(to *outcome, newPlant func() loop.Plant) {
			began := time.Now()
			record, err := loop.Run(t.Context(), newPlant(), trial.Setup)
			if err != nil {
				t.Fatal(err)
			}
			run := scorer.Run(record)
			to.took += time.Since(began)
			to.bad += run.Bad / units.Share(seeds)
			to.replicaSeconds += float64(run.ReplicaSeconds) / float64(seeds)
		}
		add(&d.twin, func() loop.Plant { return sim.Plant(trial) })
		add(&d.reference, func() loop.Plant { return s.fleet(l.Shape, trial.Replicas, seed) })
	}
	return d
}

func (d duel) check(t testing.TB, name string) {
	t.Helper()
	got, want := d.twin, d.reference
	within(t, name+": the bad share", got.bad, want.bad, 0.02)
	within(t, name+": replica-seconds", got.replicaSeconds, want.replicaSeconds, 0.05*want.replicaSeconds)
}

func (d duel) timesFaster() float64 { return float64(d.reference.took) / float64(d.twin.took) }

func (s service) autoscalers() []string {
	return []string{
		fmt.Sprintf("signal: rps, target: %.0f, warmup: 30s", 0.75*s.capacity),
		fmt.Sprintf("platform: hpa, signal: cpu, target: %.0f%%", 75*s.capacity/s.saturation()),
	}
}

// duels plays some loads on every service, under each of its autoscalers.
func duels(t testing.TB, loads []string, seeds uint64, each func(name string, d duel)) {
	for _, s := range services {
		p := s.profile()
		for _, autoscaler := range s.autoscalers() {
			for _, load := range loads {
				each(fmt.Sprintf("%s, %s, %.5s", s.name, autoscaler, load), s.duel(t, p, autoscaler, load, seeds))
			}
		}
	}
}

func TestItAgreesWithEveryRequestSimulated(t *testing.T) {
	loads := []string{
		"step: {from: 1.4x, to: 2.8x, at: 1m, hold: 5m, duration: 10m}",
		"spike: {base: 1x, peak: 3x, at: 1m, hold: 4m, duration: 10m}",
		"diurnal: {trough: 1x, peak: 4x, period: 10m}",
	}
	duels(t, loads, 10, func(name string, d duel) { d.check(t, name) })
}
