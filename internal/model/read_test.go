package model_test

import (
	"math"
	"testing"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

func cpuCurve(ratesAndPercents ...float64) model.Profile {
	p := model.Profile{Capacity: &model.Capacity{Low: 100}}
	for i := 0; i < len(ratesAndPercents); i += 2 {
		rate, percent := units.Rate(ratesAndPercents[i]), ratesAndPercents[i+1]
		p.Curve = append(p.Curve, model.Point{Rate: rate, Signals: map[model.Signal]float64{model.CPU: percent}})
	}
	return p
}

func TestSignalAtSmoothsADip(t *testing.T) {
	p := cpuCurve(100, 90, 20, 20, 70, 56, 50, 64)
	for rate, want := range map[units.Rate]float64{10: 10, 40: 40, 60: 60, 80: 75, 500: 90} {
		if got, ok := p.SignalAt(model.CPU, rate); !ok || math.Abs(got-want) > 1e-9 {
			t.Errorf("CPU at %v is %v, want %v", rate, got, want)
		}
	}
	if _, ok := p.SignalAt(model.Concurrency, 50); ok {
		t.Error("a signal that was never read has a value")
	}
}

func TestFlaw(t *testing.T) {
	for name, c := range map[string]struct {
		model.Profile
		flawed bool
	}{
		"in proportion":  {cpuCurve(50, 45, 100, 90), false},
		"flat from half": {cpuCurve(50, 80, 100, 97), true},
		"waiting on I/O": {cpuCurve(50, 3, 100, 6), true},
		"not measured":   {cpuCurve(), false},
	} {
		if got := c.Flaw(model.CPU); (got != "") != c.flawed {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestFleetCapacity(t *testing.T) {
	p := model.Profile{Capacity: &model.Capacity{Low: 80}, Scaling: &model.Scaling{Fleets: []model.Fleet{
		{Replicas: 1, Saturation: 100}, {Replicas: 2, Saturation: 210}, {Replicas: 4, Saturation: 300},
	}}}
	// Two replicas are never worth more than twice one, whatever a noisy trial said.
	for n, want := range map[int]units.Rate{1: 80, 2: 160, 3: 204, 4: 240, 8: 480} {
		if got := p.FleetCapacity(n); math.Abs(float64(got-want)) > 1e-9 {
			t.Errorf("%d replicas serve %v, want %v", n, got, want)
		}
	}
	p.Scaling.End = model.EndCeiling
	if p.FleetCapacity(8) != 240 {
		t.Errorf("past a ceiling, 8 replicas serve %v, want 240", p.FleetCapacity(8))
	}
}
