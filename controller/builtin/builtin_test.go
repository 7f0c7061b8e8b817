package builtin_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/builtin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
)

const (
	period = 10 // seconds
	// missing stands for a reading that was not had.
	missing = -1
)

// fleet obeys a controller, one period at a time. Its replicas are ready at once.
type fleet struct {
	controller.Controller
	now  time.Duration
	ages []time.Duration
	// others are further totals.
	others controller.Readings
}

func config(s model.Settings) controller.Config { return builtin.Default(s.Period.Duration()).With(s) }

func newFleet(s model.Settings, replicas int) *fleet {
	start := controller.Start{Calendar: controller.Calendar{Epoch: testbed.Monday}}
	return &fleet{Controller: config(s).New(start), ages: slices.Repeat([]time.Duration{time.Hour}, replicas)}
}

// step offers a total rate, with every replica reading cpu.
func (f *fleet) step(rate, cpu float64) controller.Decision {
	f.now += period * time.Second
	var o controller.Observation
	if rate != missing {
		o.Totals = append(controller.Readings{{Signal: model.RPS, Value: rate}}, f.others...)
	}
	for i := range f.ages {
		f.ages[i] += period * time.Second
		g := controller.Group{Count: 1, Age: f.ages[i], Ready: true}
		if cpu != missing {
			g.Readings = controller.Readings{{Signal: model.CPU, Value: cpu}}
		}
		o.Groups = append(o.Groups, g)
	}
	d, _ := f.Step(f.now, o)
	for len(f.ages) < d.Replicas {
		f.ages = append(f.ages, 0)
	}
	f.ages = f.ages[:d.Replicas]
	return d
}

// eager tracks 100/s with nothing but a dead band to hold it back.
func eager() model.Settings {
	return model.Settings{
		Signal: model.RPS, Target: 100, Min: 1, Max: 100, ScaleInStep: 100,
		Pacing: &model.Pacing{Period: period, Window: period, Tolerance: 0.1},
	}
}

var onCPU = model.Target{Signal: model.CPU, Value: 50}

func TestTimelines(t *testing.T) {
	type step struct {
		rate, cpu float64
		want      int
		reason    string
	}
	for name, c := range map[string]struct {
		change func(*model.Settings)
		start  int
		steps  []step
	}{
		"the dead band includes its edges": {
			start: 20,
			steps: []step{
				{2200, 0, 20, "dead band"}, {1800, 0, 20, "dead band"}, {1799, 0, 18, "needs 18"},
				{1981, 0, 20, "needs 20"},
			},
		},
		"rounding favours capacity": {
			start: 2,
			steps: []step{
				{101, 0, 2, "one fewer"}, {100, 0, 1, "needs 1"},
			},
		},
		"the window averages": {
			change: func(c *model.Settings) { c.Window = 2 * period },
			start:  2,
			steps: []step{
				{200, 0, 2, ""}, {600, 0, 4, ""}, {600, 0, 6, ""},
			},
		},
		"a breach must be sustained without a break": {
			change: func(c *model.Settings) { c.Sustain = 2 * period },
			start:  2,
			steps: []step{
				{500, 0, 2, "lasts"}, {500, 0, 2, "lasts"}, {200, 0, 2, ""}, {500, 0, 2, "lasts"},
				{500, 0, 2, "lasts"}, {500, 0, 5, "needs 5"},
			},
		},
		"the scale-out cooldown": {
			change: func(c *model.Settings) { c.ScaleOutCooldown = 2 * period },
			start:  2,
			steps: []step{
				{300, 0, 3, ""}, {600, 0, 3, "scale-out cooldown"}, {600, 0, 6, ""},
			},
		},
		"the scale-in cooldown follows any change": {
			change: func(c *model.Settings) { c.ScaleInCooldown = 2 * period },
			start:  2,
			steps: []step{
				{600, 0, 6, ""}, {400, 0, 6, "scale-in cooldown"}, {400, 0, 4, ""},
				{200, 0, 4, "scale-in cooldown"}, {200, 0, 2, ""},
			},
		},
		"a scale-in never delays a scale-out": {
			change: func(c *model.Settings) { c.ScaleInCooldown, c.ScaleOutCooldown = 3600, 3600 },
			start:  6,
			steps: []step{
				{600, 0, 6, ""}, {200, 0, 2, ""}, {800, 0, 8, ""},
			},
		},
		"the scale-in window keeps the most that was needed": {
			change: func(c *model.Settings) { c.ScaleInWindow = 3 * period },
			start:  8,
			steps: []step{
				{800, 0, 8, ""}, {500, 0, 8, "scale-in window"}, {100, 0, 8, ""}, {100, 0, 5, ""},
				{100, 0, 1, ""},
			},
		},
		"a new controller does not shrink on one reading": {
			change: func(c *model.Settings) { c.ScaleInWindow = 2 * period },
			start:  8,
			steps: []step{
				{100, 0, 8, ""}, {100, 0, 8, ""}, {100, 0, 1, ""},
			},
		},
		"the scale-in step": {
			change: func(c *model.Settings) { c.ScaleInStep = 3 },
			start:  8,
			steps: []step{
				{800, 0, 8, ""}, {100, 0, 5, "scale-in step"}, {100, 0, 2, ""}, {100, 0, 1, ""},
			},
		},
		"bounds": {
			change: func(c *model.Settings) { c.Min, c.Max = 3, 5 },
			start:  1,
			steps: []step{
				{0, 0, 3, "outside the bounds"}, {900, 0, 5, "needs 9, capped at max"}, {900, 0, 5, "at max"},
				{0, 0, 3, "kept at min"}, {0, 0, 3, "at min"},
			},
		},
		// The two old replicas stay at 100% for a while, and the new two burn CPU booting.
		"warming replicas are not ordered twice": {
			change: func(c *model.Settings) {
				c.Signal, c.Target = model.CPU, 50
				c.Warmup = 3 * period
			},
			start: 2,
			steps: []step{
				{0, 100, 4, ""}, {0, 100, 4, ""}, {0, 100, 4, ""}, {0, 100, 8, ""},
			},
		},
		"no scale-in while a replica warms": {
			change: func(c *model.Settings) { c.Warmup = 3 * period },
			start:  2,
			steps: []step{
				{400, 0, 4, ""}, {100, 0, 4, "2 still warming"}, {100, 0, 4, ""}, {100, 0, 1, ""},
			},
		},
		"missing metrics never shrink": {
			start: 4,
			steps: []step{
				{400, 0, 4, ""}, {missing, 0, 4, "rps is missing"}, {missing, 0, 4, ""}, {100, 0, 1, ""},
			},
		},
		"the largest step that is due": {
			change: func(c *model.Settings) {
				c.Target = 0
				c.Steps = []model.StepRule{
					{Signal: model.CPU, Threshold: 70, Change: 1},
					{Signal: model.CPU, Threshold: 90, Change: 50, Percent: true},
					{Signal: model.CPU, Threshold: 20, Change: -2},
				}
			},
			start: 8,
			steps: []step{
				{0, 70, 8, ""}, {0, 71, 9, "cpu is 71%"}, {0, 95, 13, ""}, {0, 19, 11, ""},
				{0, missing, 11, "missing"},
			},
		},
		"a step outbids a target": {
			change: func(c *model.Settings) {
				c.Steps = []model.StepRule{{Signal: model.CPU, Threshold: 90, Change: 4}}
			},
			start: 2,
			steps: []step{
				{300, 95, 6, "cpu is 95%"}, {300, 50, 3, "rps is"},
			},
		},
		"a schedule": {
			change: func(c *model.Settings) { c.Schedules = []model.Schedule{{From: 0, To: 1, Min: 7}} },
			start:  2,
			steps: []step{
				{100, 0, 7, "a schedule keeps 7"}, {100, 0, 7, ""}, {900, 0, 9, ""}, {100, 0, 7, ""},
				{100, 0, 7, ""}, {100, 0, 1, ""},
			},
		},
		"the largest signal wins": {
			change: func(c *model.Settings) { c.Also = []model.Target{onCPU} },
			start:  4,
			steps: []step{
				{600, 50, 6, "rps is 150/s"}, {100, 75, 9, "cpu is 75%"}, {100, missing, 9, "cpu is missing"},
				{1200, missing, 12, ""}, {300, 5, 3, ""},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := eager()
			if c.change != nil {
				c.change(&config)
			}
			f := newFleet(config, c.start)
			for i, step := range c.steps {
				d := f.step(step.rate, step.cpu)
				if d.Replicas != step.want || !strings.Contains(d.Reason.String(), step.reason) {
					t.Fatalf("step %d: %d (%s); want %d (%s)", i, d.Replicas, d.Reason, step.want, step.reason)
				}
			}
		})
	}
}

func TestOneUnreadReplicaStopsAScaleIn(t *testing.T) {
	s := eager()
	s.Signal = model.CPU
	c := config(s).New(controller.Start{})
	groups := []controller.Group{
		{Count: 2, Ready: true, Readings: controller.Readings{{Signal: model.CPU, Value: 1}}},
		{Count: 1, Ready: true},
	}
	for now := 10 * time.Second; now < time.Minute; now += 10 * time.Second {
		if d, _ := c.Step(now, controller.Observation{Groups: groups}); d.Replicas != 3 {
			t.Fatalf("at %v: %d (%s)", now, d.Replicas, d.Reason)
		}
	}
}

func TestPredictionIsAheadOfYesterdaysRise(t *testing.T) {
	s := eager()
	s.Predictive = true
	s.WarmPool = 2
	f := testbed.NewFleet(config(s), 1)
	f.Run(100, 9*time.Hour)
	f.Run(900, time.Hour)
	if f.Run(100, 22*time.Hour+50*time.Minute) != 1 || f.Run(100, 6*time.Minute) != 9 || f.Last.Pool != 2 {
		t.Errorf("at %v: %+v", f.Now, f.Last)
	}
}
