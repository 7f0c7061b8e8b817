package model_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

func fitted(rates map[int]units.Rate) *model.Scaling {
	s := new(model.Scaling)
	for _, n := range slices.Sorted(maps.Keys(rates)) {
		s.Fleets = append(s.Fleets, model.Fleet{Replicas: n, Saturation: rates[n]})
	}
	s.Fit()
	return s
}

func TestScalabilityLaw(t *testing.T) {
	for name, c := range map[string]struct {
		rates map[int]units.Rate
		want  model.Law
	}{
		// 100·n / (1 + 0.05·(n−1) + 0.01·n·(n−1)), which peaks at √(0.95/0.01).
		"a fall": {
			map[int]units.Rate{1: 100, 4: 314.96, 8: 418.85, 16: 385.54, 24: 312.91},
			model.Law{Single: 100, Contention: 0.05, Crosstalk: 0.01, Peak: 9.75},
		},
		"Amdahl's law": {
			map[int]units.Rate{1: 100, 2: 181.82, 4: 307.69, 8: 470.59},
			model.Law{Single: 100, Contention: 0.1},
		},
		"noise alone": {
			map[int]units.Rate{1: 102, 2: 198, 4: 404, 6: 594},
			model.Law{Single: 100},
		},
		// BUNGEE's calibration, in which a free fit finds a peak.
		"nearly linear": {
			map[int]units.Rate{1: 58, 2: 116, 3: 170, 4: 226, 10: 559, 22: 1203},
			model.Law{Single: 57.5, Contention: 0.0026},
		},
	} {
		got := *fitted(c.rates).Law
		for i, term := range []struct{ got, want float64 }{
			{float64(got.Single), float64(c.want.Single)},
			{got.Contention, c.want.Contention},
			{got.Crosstalk, c.want.Crosstalk},
			{got.Peak, c.want.Peak},
		} {
			if math.Abs(term.got-term.want) > 0.05*term.want {
				t.Errorf("%s: term %d of %+v, want %+v", name, i, got, c.want)
			}
		}
	}
	for _, rates := range []map[int]units.Rate{
		{1: 100, 2: 200, 4: 400, 6: 410, 8: 400},
		{1: 99, 2: 203, 4: 427, 6: 607, 8: 560},
	} {
		if l := fitted(rates).Law; l.Peak != 0 {
			t.Errorf("the knee in %v was given a peak: %+v", rates, l)
		}
	}
}

func TestTheLawCarriesOnPastTheLargestFleet(t *testing.T) {
	scaling := fitted(map[int]units.Rate{1: 100, 2: 181.82, 4: 307.69})
	p := model.Profile{Capacity: &model.Capacity{Low: 80}, Scaling: scaling}
	if got := p.FleetCapacity(31); math.Abs(float64(got)-80*31/4.0) > 1 {
		t.Errorf("31 replicas serve %v, want 620/s", got)
	}
}
