package plan

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// growing is a daily wave that grows by 5% a month, in weeks that each keep a share of the last one's luck.
func growing(weeks int, noise, kept float64, rng *rand.Rand) loadgen.Recorded {
	r := loadgen.Recorded{Step: time.Hour}
	luck := noise * rng.NormFloat64()
	for hour := range 168 * weeks {
		if hour%168 == 0 {
			luck = kept*luck + noise*math.Sqrt(1-kept*kept)*rng.NormFloat64()
		}
		wave := 300 + 200*math.Sin(float64(hour)*math.Pi/12)
		r.Rates = append(r.Rates, units.Rate(wave*math.Pow(1.05, float64(hour)/730)*math.Exp(luck)))
	}
	return r
}

func TestATrendIgnoresASpikeAndNeedsEightWeeks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	r := growing(12, 0, 0, rng)
	r.Rates[len(r.Rates)-30] *= 20
	if g, _ := fitTrend(r); math.Abs(float64(g.Rate)-0.05) > 0.002 {
		t.Errorf("it found %+v", g)
	}
	if g, fitted := fitTrend(growing(7, 0, 0, rng)); fitted {
		t.Errorf("seven weeks gave %+v", g)
	}
}

func TestATrendsIntervalHoldsTheTruth(t *testing.T) {
	const tries = 400
	rng := rand.New(rand.NewPCG(1, 1))
	timesHeld := func(weeks int, kept float64) (held int) {
		for range tries {
			g, _ := fitTrend(growing(weeks, 0.05, kept, rng))
			if g.Low <= 0.05 && 0.05 <= g.High {
				held++
			}
		}
		return held
	}
	for _, weeks := range []int{8, 26} {
		for _, kept := range []float64{0, 0.6} {
			held := timesHeld(weeks, kept)
			t.Logf("%d weeks that keep %v: %d of %d", weeks, kept, held, tries)
			// Two standard errors under 90%.
			if held < 0.87*tries {
				t.Error("that is too few")
			}
		}
	}
}

func TestTheCheapestSizeServesMostForItsCPU(t *testing.T) {
	sized := func(cpu units.Cores, capacity, noise units.Rate) model.Profile {
		point := model.Point{Rate: capacity, CPU: cpu, Memory: 100 << 20}
		return model.Profile{
			CPURequest: cpu,
			Capacity:   &model.Capacity{RPS: capacity + noise, Low: capacity, High: capacity + 2*noise},
			AtCapacity: &point,
			Curve:      []model.Point{point},
		}
	}
	p := planner{
		Task: Task{CPU: 0.5}, peak: 1000, costing: []spec.Load{{Shape: loadgen.Steady(1000, time.Hour)}},
		Plan: &result.Plan{Months: []result.Month{{Peak: 1000, Signal: model.RPS, Target: 50, Min: 2}}},
	}
	p.Profile = sized(0.5, 100, 1)
	p.Profile.Sizes = []model.Size{
		{CPU: 2, Profile: sized(2, 400, 60)},
		{CPU: 1, Profile: sized(1, 250, 1)},
		{CPU: 0.1, Why: "it misses the SLO"},
	}
	// At half of capacity it takes 20 of 500m, 8 of one core, or 5 of two, which could be 4.
	for i, want := range []result.Size{
		{CPU: 0.1},
		{CPU: 0.5, CoreHours: 7300},
		{CPU: 1, CoreHours: 5840, Cheapest: true},
		{CPU: 2, CoreHours: 7300, Tied: true},
	} {
		got := p.sizes()[i]
		ranked := got.Cheapest == want.Cheapest && got.Tied == want.Tied
		if got.CPU != want.CPU || got.CoreHours != want.CoreHours || !ranked || i > 0 && got.Memory != 128<<20 {
			t.Errorf("want %+v, got %+v", want, got)
		}
	}
}
