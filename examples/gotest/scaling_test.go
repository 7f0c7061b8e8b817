// Package gotest_test shows Setpoint called from a Go test. Copy it into your own module.
package gotest_test

import (
	"os"
	"testing"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/scenarios"
)

func TestScaling(t *testing.T) {
	s, err := scenarios.Read("testdata/scenario.yaml", os.LookupEnv)
	if err != nil {
		t.Fatal(err)
	}
	r, err := calibrate.Calibrate(t.Context(), s, calibrate.Options{Effort: measure.Quick, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(reports.Summary(r))

	// Today's settings, and the recommended ones, must do what each load expects.
	for _, config := range []result.Config{result.Current, result.Recommended} {
		for _, load := range []string{"day", "launch"} {
			if run := r.Find(load, config, result.Simulated); run == nil {
				t.Errorf("the %s settings were not tried on %s", config, load)
			}
		}
		if verdict := r.Verdict(config); verdict != result.Passed {
			t.Errorf("the %s settings: %s", config, verdict)
		}
	}
	// A peak of 2,000/s needs 5 replicas of 400/s, and more for a surge.
	const needed, budget = 5, 16
	if most := r.Recommendation.Max; most <= needed || most > budget {
		t.Errorf("the recommended max is %d replicas: want more than %d, and at most %d", most, needed, budget)
	}
}
