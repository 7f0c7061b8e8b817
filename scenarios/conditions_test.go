package scenarios_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/scenarios"
)

func TestAResultIsSimulatedAsItsScenarioWas(t *testing.T) {
	const files = "file: ../controller/platforms/testdata/"
	for _, autoscaler := range []string{
		"signal: rps, target: 60, max: 9, warmup: 9s, period: 5s, " +
			"steps: [{signal: cpu, above: 70%, add: 2}], nodes: {spare: 1, pods: 2, delay: 1m}",
		"platform: hpa, signal: cpu, target: 50%, max: 9, assume: {metricPeriod: 60s}",
		"platform: keda, signal: rps, target: 60, max: 9",
		"platform: gcp, signal: rps, target: 60, max: 9",
		files + "app.yaml", files + "ec2.tf", files + "ecs", files + "knative.yaml",
	} {
		s, err := scenarios.Parse("s.yaml", []byte(`slo: {latency: 250ms}
profile: {capacity: 100/s, cpu: 80%, concurrency: 9, ready: 9s}
loads: [{spike: {base: 1x, peak: 3x, hold: 15m, duration: 1h}}, {diurnal: {trough: 1x, peak: 4x, period: 2h}}]
autoscaler: {provisioning: 20s, `+autoscaler+"}"), nil)
		if err != nil {
			t.Fatal(err)
		}
		r := result.Result{
			SLO:        s.SLO,
			Profile:    s.Known.Profile.WithRequest(s.CPURequest),
			Conditions: s.Conditions(s.Loads(100), s.Autoscaler.Current),
		}
		for _, a := range s.Autoscaler.Base.Assumptions() {
			r.Assumptions = append(r.Assumptions, result.Assumption{Key: a.Key, Value: a.Value.String()})
		}
		var stored result.Result
		if data, err := r.JSON(); err != nil || json.Unmarshal(data, &stored) != nil {
			t.Fatal(err)
		}
		again, err := scenarios.FromResult(&stored)
		if err != nil {
			t.Fatal(autoscaler, err)
		}
		for i := range 2 {
			play := func(s *scenarios.Scenario, l spec.Load) []result.Tick {
				run, _ := twin.New(s.Spec, r.Profile, twin.Likely).Run(t.Context(), l, s.Autoscaler.Current, 1)
				return run.Timeline
			}
			if !reflect.DeepEqual(play(s, s.Loads(100)[i]), play(again, again.Loads(1)[i])) {
				t.Errorf("%s: load %d goes otherwise", autoscaler, i)
			}
		}
	}
}
