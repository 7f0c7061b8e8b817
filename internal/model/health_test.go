package model_test

import (
	"testing"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

func TestHealthTurnsOnAnswersInARow(t *testing.T) {
	check := model.HealthCheck{Failures: 3, Successes: 2}
	const answers, want = "xx.xxx.x..", "-----FFFF-"
	var health model.Health
	var got string
	for _, answer := range answers {
		health.Record(check, answer == '.')
		if health.Failing {
			got += "F"
		} else {
			got += "-"
		}
	}
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheWaitAtWhichACheckFails(t *testing.T) {
	check := &model.HealthCheck{Timeout: 2}
	for name, c := range map[string]struct {
		probes model.Probes
		want   units.Seconds
	}{
		"it shares the queue":       {model.Probes{From: 1, Timeout: 1}, 2},
		"it is slowed by the queue": {model.Probes{From: 3, Timeout: 1}, 6},
		"it refuses":                {model.Probes{From: 0.4}, 0.4},
		"only its count was kept":   {model.Probes{Asked: 10, Failed: 8}, 2},
	} {
		if got, fails := c.probes.FailsAt(check); !fails || got != c.want {
			t.Errorf("%s: from %s (%v), want %s", name, got, fails, c.want)
		}
	}
	if _, fails := (&model.Probes{Asked: 10, Failed: 1}).FailsAt(check); fails {
		t.Error("one stray failure fails it")
	}
}

func TestAShortfallOfReplicasAtTheirQuotaIsTheMachines(t *testing.T) {
	s := fitted(map[int]units.Rate{1: 100, 2: 181.82, 4: 307.69})
	for i := range s.Fleets {
		s.Fleets[i].AtQuota = true
	}
	s.Fit()
	p := model.Profile{Capacity: &model.Capacity{Low: 80}, Scaling: s}
	if got := p.FleetCapacity(31); got < 0.999*80*31 {
		t.Errorf("31 replicas serve %v, want 2,480/s", got)
	}
}
