package model_test

import (
	"math"
	"slices"
	"testing"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// reading is a replica with a request of 500m, at a rate and a percentage of it.
func reading(rate units.Rate, cpu float64) model.Point {
	return model.Point{Rate: rate, CPU: units.Cores(cpu / 200), Signals: map[model.Signal]float64{model.CPU: cpu}}
}

// service has a capacity of 90/s, and CPU as given at 20, 60, 90 and 100 a second.
func service(cpu ...float64) model.Profile {
	p := model.Profile{Capacity: &model.Capacity{RPS: 90, Low: 90, High: 90}, Saturation: 100}
	for i, rate := range []units.Rate{20, 60, 90, 100} {
		p.Curve = append(p.Curve, reading(rate, cpu[i]))
	}
	p.Pair = new(reading(45, (cpu[0]*15+cpu[1]*25)/40))
	p.Overload = &model.Stress{Point: reading(200, cpu[3])}
	return p
}

func TestChecks(t *testing.T) {
	with := func(change func(*model.Profile)) model.Profile {
		p := service(20, 60, 90, 100)
		change(&p)
		return p
	}
	for name, c := range map[string]struct {
		model.Profile
		failed []model.Test
		flawed bool
	}{
		"in proportion":    {service(20, 60, 90, 100), nil, false},
		"waiting on I/O":   {service(2, 6, 9, 10), []model.Test{model.Rises}, true},
		"flattening early": {service(35, 78, 88, 97), []model.Test{model.Moves}, true},
		"busy when idle":   {service(80, 82, 85, 85), []model.Test{model.Rises, model.Moves, model.Halves}, true},
		"cheaper in bulk": {with(func(p *model.Profile) {
			*p = service(50, 76, 96, 100)
			p.Pair = new(reading(45, 74))
		}), nil, false},
		"flattening by less than its scatter": {with(func(p *model.Profile) {
			*p = service(35, 78, 88, 97)
			for rate, cpu := range map[units.Rate]float64{59: 68, 61: 88, 89: 78, 91: 98} {
				p.Curve = append(p.Curve, reading(rate, cpu))
			}
		}), nil, false},
		"a fleet-wide total": {with(func(p *model.Profile) {
			p.Pair = new(reading(45, 88))
		}), []model.Test{model.Halves}, true},
		"shedding everything": {with(func(p *model.Profile) {
			p.Overload.Point = reading(200, 30)
		}), []model.Test{model.InOverload}, true},
		"idle in an outage": {with(func(p *model.Profile) {
			p.Outage = &model.Stress{Point: reading(60, 9), Rejected: 1}
		}), []model.Test{model.InOutage}, false},
		"hanging in an outage": {with(func(p *model.Profile) {
			p.Outage = &model.Stress{Point: reading(60, 9)}
		}), nil, false},
	} {
		var failed []model.Test
		for _, check := range c.Checks(model.CPU) {
			if !check.Passed {
				failed = append(failed, check.Test)
			}
		}
		if !slices.Equal(failed, c.failed) || (c.Flaw(model.CPU) != "") != c.flawed || c.Flaw(model.RPS) != "" {
			t.Errorf("%s: failed %q, with the flaw %q", name, failed, c.Flaw(model.CPU))
		}
	}
}

func TestProduction(t *testing.T) {
	for name, c := range map[string]struct {
		model.Profile
		seen          model.Observation
		capacity, cpu float64 // the second at the first
		ceiling       int
	}{
		// Here 200m serves 40/s.
		"twice as fast": {service(20, 60, 90, 100), model.Observation{Rate: 80, CPU: 0.2}, 180, 90, 3},
		"half as fast":  {service(20, 60, 90, 100), model.Observation{Rate: 20, CPU: 0.2}, 45, 90, 12},
		// Here 60/s takes 30m.
		"faster, but waiting on I/O":  {service(2, 6, 9, 10), model.Observation{Rate: 60, CPU: 0.015}, 90, 4.5, 6},
		"so slow that CPU now limits": {service(2, 6, 9, 10), model.Observation{Rate: 20, CPU: 0.2}, 45, 90, 12},
	} {
		c.Scaling = fitted(map[int]units.Rate{1: 100, 2: 200, 6: 600, 8: 600})
		c.Scaling.End = model.EndCeiling
		c.Ceiling = &model.Ceiling{RPS: 600, Replicas: 6}
		r, err := c.Compare(c.seen, 0.5)
		if err != nil {
			t.Fatal(name, err)
		}
		p := r.Apply(c.Profile)
		cpu, _ := p.SignalAt(model.CPU, p.Capacity.RPS)
		for _, figure := range []struct{ got, want float64 }{
			{float64(p.Capacity.RPS), c.capacity},
			{cpu, c.cpu},
			{float64(p.BestCapacity(99)), 540},
			{float64(p.FleetCapacity(2)), 2 * c.capacity},
		} {
			if math.Abs(figure.got/figure.want-1) > 0.01 {
				t.Errorf("%s: got %v for %v", name, figure.got, figure.want)
			}
		}
		if p.Capacity.Source != model.Assumed || p.Ceiling.Replicas != c.ceiling {
			t.Errorf("%s: got %+v and %+v", name, p.Capacity, p.Ceiling)
		}
		if c.Curve[0].Rate != 20 || c.Capacity.RPS != 90 {
			t.Errorf("%s: the measured profile was changed", name)
		}
	}
	if _, err := service(20, 60, 90, 100).Compare(model.Observation{Rate: 80, CPU: 0.5}, 0.5); err == nil {
		t.Error("a reading at the CPU limit was taken to give a rate")
	}
}

func TestASlowerCPUTakesLongerOverTheSameWarmUp(t *testing.T) {
	here := service(20, 60, 90, 100)
	here.Warmup = &model.Warmup{Ready: 2, Speeds: []model.Speed{{Until: 10, Served: 500, Share: 0.5}}}
	there := model.Rescaling{Rates: 0.5}.Apply(here).Warmup
	want := model.Speed{Until: 20, Served: 500, Share: 0.5}
	if there.Ready != 4 || there.Speeds[0] != want || here.Warmup.Speeds[0].Until != 10 {
		t.Errorf("it is %+v there, and %+v here", there, here.Warmup)
	}
}
