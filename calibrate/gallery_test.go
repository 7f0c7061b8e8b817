package calibrate

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

// database is what measuring shows of one with 300m, which is flat out at a rate.
func database(p *profile.Profile, flatOut units.Rate, fleets ...units.Rate) {
	p.Scaling = &profile.Scaling{}
	for i, served := range fleets {
		db := profile.Dependency{Name: "db", CPU: 0.3 * units.Cores(min(1, served/flatOut)), CPULimit: 0.3}
		p.Scaling.Fleets = append(p.Scaling.Fleets, profile.Fleet{Replicas: 1 + 3*i, Saturation: served, Dependencies: []profile.Dependency{db}})
	}
}

// Each demo's profile is given what measuring would add to it, and the scenario another name.
func TestOnTheTwinEachFaultGivesItsFindingAndItsCureNone(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "Dockerfile"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	measured := map[string]func(p *profile.Profile, cured bool){
		"cpu-not-a-signal": func(p *profile.Profile, _ bool) {
			p.Curve = []profile.Point{{Rate: 85, Signals: map[profile.Signal]float64{profile.CPU: 9}}}
		},
		"downstream-bottleneck": func(p *profile.Profile, _ bool) {
			database(p, 680, 98, 392, 680, 200)
			p.Scaling.End, p.Connections = profile.EndCeiling, &profile.Connections{Dependency: "db", PerReplica: 4, Limit: 27}
			p.Ceiling = &profile.Ceiling{Source: profile.Measured, RPS: 680, Replicas: 7, Cause: profile.DatabaseCPU, Evidence: &p.Scaling.Fleets[2].Dependencies[0]}
		},
		"launch-storm": func(p *profile.Profile, _ bool) {
			database(p, 3000, 98, 392)
			p.Warmup.DependencyCPU = map[string]units.Seconds{"db": 0.45}
		},
		"scale-in-drops-work": func(p *profile.Profile, cured bool) {
			p.Curve = []profile.Point{{Rate: 85, Signals: map[profile.Signal]float64{profile.Concurrency: 170}}}
			if p.Drain = (&profile.Drain{InFlight: 200, Lost: 200}); cured {
				p.Drain.Lost = 0
			}
		},
		"retry-storm": func(p *profile.Profile, cured bool) {
			if cured {
				p.Overload = &profile.Stress{Rejected: 0.5, Point: profile.Point{Signals: map[profile.Signal]float64{profile.Concurrency: 16}}}
			}
		},
	}
	for _, fault := range scenarios.Demos() {
		cure, hurts := fault.Cure()
		for _, demo := range []scenarios.Demo{fault, cure} {
			if !hurts {
				continue
			}
			s, err := demo.InDocker(dir)
			if err != nil {
				t.Fatal(err)
			}
			if s.Name = "anyone's"; measured[fault.Name] != nil {
				measured[fault.Name](&s.Known.Profile, demo == cure)
			}
			r, err := Simulate(t.Context(), s, Options{Seed: 1})
			if err != nil {
				t.Fatalf("%s: %v", demo.Name, err)
			}
			found := slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return string(f.Code) == fault.Name })
			if demo == fault && (!found || r.Overall() != result.Failed) || demo == cure && (len(r.Findings) > 0 || r.Overall() != result.Passed) {
				t.Errorf("%s %s, with %v", demo.Name, r.Overall(), r.Findings)
			}
		}
	}
}
