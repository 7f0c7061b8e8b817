package platforms_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/internal/units"
)

// retuned is a config with other settings, as a search would give it.
func retuned(t *rapid.T, c controller.Config, extras bool) controller.Config {
	s, traits := c.Settings(), c.Traits()
	signals := []model.Signal{model.RPS, model.CPU, model.Concurrency}
	s.Signal = rapid.SampledFrom(signals).Filter(traits.ScalesOn).Draw(t, "signal")
	s.Also = nil
	s.Target = float64(rapid.IntRange(20, 80).Draw(t, "target"))
	if s.Signal == model.Concurrency {
		s.Target /= 10
	}
	s.Min = rapid.IntRange(1, 5).Draw(t, "min")
	s.Max = s.Min + rapid.IntRange(0, 30).Draw(t, "range")
	s.Warmup = units.Seconds(rapid.IntRange(0, 400).Draw(t, "warmup"))
	s.ScaleInWindow = units.Seconds(rapid.IntRange(0, 600).Draw(t, "window"))
	s.ScaleInStep = rapid.IntRange(0, 4).Draw(t, "step")
	if extras && rapid.Bool().Draw(t, "extras") {
		s.Schedules = []model.Schedule{{From: 10, To: 25, Days: []time.Weekday{time.Sunday, time.Monday}, Min: s.Max}}
		s.Predictive = s.Signal != model.Concurrency
		s.WarmPool = 2
	}
	return c.With(s)
}

func onEveryPlatform(t *testing.T, property func(*rapid.T, controller.Config)) {
	for _, p := range platforms.All() {
		t.Run(string(p), func(t *testing.T) {
			testbed.Property(t, func(t *rapid.T) { property(t, platforms.Default(p)) })
		})
	}
}

func TestEveryModelKeepsItsPromises(t *testing.T) {
	onEveryPlatform(t, func(t *rapid.T, c controller.Config) {
		c = retuned(t, c, false)
		f := testbed.NewFleet(c, c.Settings().Min)
		f.Boot = time.Duration(rapid.IntRange(0, 60).Draw(t, "boot")) * time.Second
		keepsBoundsAndHoldsWhenBlind(t, c, f)
		settlesAtItsTarget(t, c.Settings(), f)
	})
}

func keepsBoundsAndHoldsWhenBlind(t *rapid.T, c controller.Config, f *testbed.Fleet) {
	s, traits := c.Settings(), c.Traits()
	anyRate := rapid.OneOf(rapid.Just[float64](testbed.Unread), rapid.Float64Range(0, 2000))
	before := s.Min
	for _, rate := range rapid.SliceOfN(anyRate, 1, 5).Draw(t, "rates") {
		for elapsed := time.Duration(0); elapsed < 8*time.Minute; elapsed += traits.Period {
			n := f.Run(rate, traits.Period)
			// Readings from before they went missing may still be on their way.
			blind := rate == testbed.Unread && elapsed >= traits.Detection
			if n < s.Min || n > s.Max || blind && n < before {
				t.Fatalf("from %d to %d at %v/s: %s", before, n, rate, f.Last.Reason)
			}
			before = n
		}
	}
}

func settlesAtItsTarget(t *rapid.T, s model.Settings, f *testbed.Fleet) {
	steady := rapid.Float64Range(1, 2000).Draw(t, "steady")
	settled := f.Run(steady, 3*time.Hour)
	mostEach := 1.12 * s.Target
	if s.Signal == model.Concurrency {
		mostEach *= 10 // a request takes 100 ms
	}
	if settled < s.Max && steady/float64(settled) > mostEach {
		t.Fatalf("it settled at %d for %v/s: %s", settled, steady, f.Last.Reason)
	}
	for range 20 {
		if n := f.Run(steady, time.Minute); n > settled || n < settled && s.ScaleInStep == 0 {
			t.Fatalf("it moved from %d to %d under a constant load: %s", settled, n, f.Last.Reason)
		}
	}
}

func TestEveryKindOfVectorHasATest(t *testing.T) {
	var file struct{ Kinds map[string]string }
	testbed.Known(t, "vectors.json", &file)
	if len(file.Kinds) != 15 {
		t.Errorf("there are %d kinds, and tests for 15", len(file.Kinds))
	}
}
