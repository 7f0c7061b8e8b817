package controller_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/internal/units"
)

const (
	s      = time.Second
	period = 10 * s
	// missing stands for a reading that was not had.
	missing = -1
)

// fleet obeys a controller, one period at a time. Its replicas are ready at once.
type fleet struct {
	*controller.Builtin
	now  time.Duration
	ages []time.Duration
}

func newFleet(c controller.Config, replicas int) *fleet {
	f := &fleet{Builtin: controller.NewBuiltin(c)}
	for range replicas {
		f.ages = append(f.ages, time.Hour)
	}
	return f
}

// step offers a total rate, with every replica reading cpu.
func (f *fleet) step(rate, cpu float64) controller.Decision {
	f.now += period
	var o controller.Observation
	if rate != missing {
		o.Offered = new(units.Rate(rate))
	}
	for i := range f.ages {
		f.ages[i] += period
		r := controller.Replica{Age: f.ages[i], Ready: true}
		if cpu != missing {
			r.Readings = map[profile.Signal]float64{profile.CPU: cpu}
		}
		o.Replicas = append(o.Replicas, r)
	}
	f.Observe(f.now, o)
	d := f.Decide(f.now)
	f.ages = append(f.ages, make([]time.Duration, max(0, d.Replicas-len(f.ages)))...)[:d.Replicas]
	return d
}

// eager tracks 100/s with nothing but a dead band to hold it back.
func eager() controller.Config {
	return controller.Config{
		Targets: []result.Target{{Signal: profile.RPS, Value: 100}}, Min: 1, Max: 100,
		Pacing: controller.Pacing{Period: period, Window: period, Tolerance: 0.1, ScaleInStep: 100},
	}
}

var onCPU = result.Target{Signal: profile.CPU, Value: 50}

func TestTimelines(t *testing.T) {
	type step struct {
		rate, cpu float64
		want      int
		reason    string
	}
	for name, c := range map[string]struct {
		change func(*controller.Config)
		start  int
		steps  []step
	}{
		"the dead band includes its edges": {func(*controller.Config) {}, 20, []step{
			{2200, 0, 20, "dead band"}, {1800, 0, 20, "dead band"}, {1799, 0, 18, "needs 18"}, {1981, 0, 20, "needs 20"}}},
		"rounding favours capacity": {func(*controller.Config) {}, 2, []step{{101, 0, 2, "one fewer"}, {100, 0, 1, "needs 1"}}},
		"the window averages": {func(c *controller.Config) { c.Window = 2 * period }, 2, []step{
			{200, 0, 2, ""}, {600, 0, 4, ""}, {600, 0, 6, ""}}},
		"a breach must be sustained without a break": {func(c *controller.Config) { c.Sustain = 2 * period }, 2, []step{
			{500, 0, 2, "lasts"}, {500, 0, 2, "lasts"}, {200, 0, 2, ""}, {500, 0, 2, "lasts"}, {500, 0, 2, "lasts"}, {500, 0, 5, "needs 5"}}},
		"the scale-out cooldown": {func(c *controller.Config) { c.ScaleOutCooldown = 2 * period }, 2, []step{
			{300, 0, 3, ""}, {600, 0, 3, "scale-out cooldown"}, {600, 0, 6, ""}}},
		"the scale-in cooldown follows any change": {func(c *controller.Config) { c.ScaleInCooldown = 2 * period }, 2, []step{
			{600, 0, 6, ""}, {400, 0, 6, "scale-in cooldown"}, {400, 0, 4, ""}, {200, 0, 4, "scale-in cooldown"}, {200, 0, 2, ""}}},
		"a scale-in never delays a scale-out": {func(c *controller.Config) { c.ScaleInCooldown, c.ScaleOutCooldown = time.Hour, time.Hour }, 6, []step{
			{600, 0, 6, ""}, {200, 0, 2, ""}, {800, 0, 8, ""}}},
		"the scale-in window keeps the most that was needed": {func(c *controller.Config) { c.ScaleInWindow = 3 * period }, 8, []step{
			{800, 0, 8, ""}, {500, 0, 8, "scale-in window"}, {100, 0, 8, ""}, {100, 0, 5, ""}, {100, 0, 1, ""}}},
		"a new controller does not shrink on one reading": {func(c *controller.Config) { c.ScaleInWindow = 2 * period }, 8, []step{
			{100, 0, 8, ""}, {100, 0, 8, ""}, {100, 0, 1, ""}}},
		"the scale-in step": {func(c *controller.Config) { c.ScaleInStep = 3 }, 8, []step{
			{800, 0, 8, ""}, {100, 0, 5, "scale-in step"}, {100, 0, 2, ""}, {100, 0, 1, ""}}},
		"bounds": {func(c *controller.Config) { c.Min, c.Max = 3, 5 }, 1, []step{
			{0, 0, 3, "outside the bounds"}, {900, 0, 5, "needs 9, capped at max"}, {900, 0, 5, "at max"}, {0, 0, 3, "kept at min"}, {0, 0, 3, "at min"}}},
		// The two old replicas stay at 100% for a while, and the new two burn CPU booting.
		"warming replicas are not ordered twice": {func(c *controller.Config) { c.Targets[0], c.Warmup = onCPU, 3*period }, 2, []step{
			{0, 100, 4, ""}, {0, 100, 4, ""}, {0, 100, 4, ""}, {0, 100, 8, ""}}},
		"no scale-in while a replica warms": {func(c *controller.Config) { c.Warmup = 3 * period }, 2, []step{
			{400, 0, 4, ""}, {100, 0, 4, "2 replicas still warming"}, {100, 0, 4, ""}, {100, 0, 1, ""}}},
		"missing metrics never shrink": {func(*controller.Config) {}, 4, []step{
			{400, 0, 4, ""}, {missing, 0, 4, "rps is missing"}, {missing, 0, 4, ""}, {100, 0, 1, ""}}},
		"the largest signal wins": {func(c *controller.Config) { c.Targets = append(c.Targets, onCPU) }, 4, []step{
			{600, 50, 6, "rps is 150/s"}, {100, 75, 9, "cpu is 75%"}, {100, missing, 9, "cpu is missing"}, {1200, missing, 12, ""}, {300, 5, 3, ""}}},
	} {
		t.Run(name, func(t *testing.T) {
			config := eager()
			c.change(&config)
			f := newFleet(config, c.start)
			for i, step := range c.steps {
				if d := f.step(step.rate, step.cpu); d.Replicas != step.want || !strings.Contains(d.Reason, step.reason) {
					t.Fatalf("step %d: %d (%s); want %d (%s)", i, d.Replicas, d.Reason, step.want, step.reason)
				}
			}
		})
	}
}

func TestOneUnreadReplicaStopsAScaleIn(t *testing.T) {
	config := eager()
	config.Targets[0] = onCPU
	c := controller.NewBuiltin(config)
	idle := controller.Replica{Ready: true, Readings: map[profile.Signal]float64{profile.CPU: 1}}
	for now := period; now < time.Minute; now += period {
		c.Observe(now, controller.Observation{Replicas: []controller.Replica{idle, idle, {Ready: true}}})
		if d := c.Decide(now); d.Replicas != 3 {
			t.Fatalf("at %v: %d (%s)", now, d.Replicas, d.Reason)
		}
	}
}

func TestAnyConfigKeepsItsPromises(t *testing.T) {
	testbed.Property(t, func(t *rapid.T) {
		periods := func(name string) time.Duration { return period * time.Duration(rapid.IntRange(0, 6).Draw(t, name)) }
		c := eager()
		c.Min = rapid.IntRange(1, 5).Draw(t, "min")
		c.Max = c.Min + rapid.IntRange(0, 20).Draw(t, "range")
		c.Warmup, c.Window, c.Sustain = periods("warmup"), periods("window"), periods("sustain")
		c.ScaleOutCooldown, c.ScaleInCooldown, c.ScaleInWindow = periods("out"), periods("in"), periods("inWindow")
		c.ScaleInStep = rapid.IntRange(1, 5).Draw(t, "step")
		f := newFleet(c, c.Min)
		for _, rate := range rapid.SliceOfN(rapid.OneOf(rapid.Just[float64](missing), rapid.Float64Range(0, 3000)), 1, 40).Draw(t, "rates") {
			before := len(f.ages)
			d := f.step(rate, 0)
			if d.Replicas < c.Min || d.Replicas > c.Max || d.Replicas < before-c.ScaleInStep || rate == missing && d.Replicas < before || d.Reason == "" {
				t.Fatalf("from %d at %v: %+v", before, rate, d)
			}
		}
		steady := rapid.Float64Range(0, 3000).Draw(t, "steady")
		for range 200 {
			f.step(steady, 0)
		}
		settled := len(f.ages)
		if settled < c.Max && steady > 110*float64(settled)+1e-6 {
			t.Fatalf("settled at %d for %v", settled, steady)
		}
		for range 20 {
			if d := f.step(steady, 0); d.Replicas != settled {
				t.Fatalf("moved from %d under a constant load: %+v", settled, d)
			}
		}
	})
}
