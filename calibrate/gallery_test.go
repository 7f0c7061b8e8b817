package calibrate

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

// database is what measuring shows of one with 300m, which is flat out at a rate.
func database(p *model.Profile, flatOut units.Rate, fleets ...units.Rate) {
	p.Scaling = &model.Scaling{}
	for i, served := range fleets {
		db := model.Dependency{Name: "db", CPU: 0.3 * units.Cores(min(1, served/flatOut)), CPULimit: 0.3}
		fleet := model.Fleet{Replicas: 1 + 3*i, Saturation: served, Dependencies: []model.Dependency{db}}
		p.Scaling.Fleets = append(p.Scaling.Fleets, fleet)
	}
}

// measured gives a demo's profile what measuring would add to it.
var measured = map[string]func(p *model.Profile, cured bool){
	"cpu-not-a-signal": func(p *model.Profile, _ bool) {
		p.Curve = []model.Point{{Rate: 85, Signals: map[model.Signal]float64{model.CPU: 9}}}
	},
	"downstream-bottleneck": func(p *model.Profile, _ bool) {
		database(p, 680, 98, 392, 680, 200)
		p.Scaling.End = model.EndCeiling
		p.Connections = &model.Connections{Dependency: "db", PerReplica: 4, Limit: 27}
		p.Ceiling = &model.Ceiling{Source: model.Measured, RPS: 680, Replicas: 7, Cause: model.DatabaseCPU}
		p.Ceiling.Evidence = &p.Scaling.Fleets[2].Dependencies[0]
	},
	"launch-storm": func(p *model.Profile, _ bool) {
		database(p, 3000, 98, 392)
		p.Warmup.DependencyCPU = map[string]units.Seconds{"db": 0.45}
	},
	"scale-in-drops-work": func(p *model.Profile, cured bool) {
		p.Curve = []model.Point{{Rate: 85, Signals: map[model.Signal]float64{model.Concurrency: 170}}}
		p.Drain = &model.Drain{InFlight: 200, Lost: 200}
		if cured {
			p.Drain.Lost = 0
		}
	},
	"retry-storm": func(p *model.Profile, cured bool) {
		if cured {
			p.Overload = &model.Stress{Rejected: 0.5}
			p.Overload.Signals = map[model.Signal]float64{model.Concurrency: 16}
		}
	},
}

// simulated has another name than the demo's, so that nothing can know it by that.
func simulated(t *testing.T, demo scenarios.Demo, fault string, cured bool) *result.Result {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "Dockerfile"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	s, err := demo.InDocker(dir)
	if err != nil {
		t.Fatal(err)
	}
	s.Name = "anyone's"
	if add := measured[fault]; add != nil {
		add(&s.Known.Profile, cured)
	}
	r, err := Simulate(t.Context(), s, Options{Seed: 1})
	if err != nil {
		t.Fatalf("%s: %v", demo.Name, err)
	}
	return r
}

func TestOnTheTwinEachFaultGivesItsFindingAndItsCureNone(t *testing.T) {
	for _, fault := range scenarios.Demos() {
		cure, hurts := fault.Cure()
		if !hurts {
			continue
		}
		r := simulated(t, fault, fault.Name, false)
		found := slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return string(f.Code) == fault.Name })
		if !found || r.Overall() != result.Failed {
			t.Errorf("%s %s, with %v", fault.Name, r.Overall(), r.Findings)
		}
		if r := simulated(t, cure, fault.Name, true); len(r.Findings) > 0 || r.Overall() != result.Passed {
			t.Errorf("%s %s, with %v", cure.Name, r.Overall(), r.Findings)
		}
	}
}
