package aws

import (
	"cmp"
	"math"
	"testing"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
)

var (
	cpu  = Metric{Metric: controller.Is(model.CPU)}
	open = math.Inf(1)
)

// always is an alarm that rings from the first minute.
var always = Alarm{Metric: cpu, Threshold: -1, Above: true, Period: time.Minute, Points: 1, Breaching: 1}

func TestVectors(t *testing.T) {
	testbed.Vectors(t, "aws_step", func(in struct {
		Warmed            int `json:"warmed_capacity"`
		Desired           int
		Threshold, Metric float64
		Type              controller.Change `json:"adjustment_type"`
		Steps             []struct {
			Lower, Upper *float64
			Adjustment   int
		}
	}) int {
		var steps []controller.Step
		for _, s := range in.Steps {
			steps = append(steps, controller.Step{
				Lower:      *cmp.Or(s.Lower, new(-open)),
				Upper:      *cmp.Or(s.Upper, &open),
				Adjustment: controller.Adjustment{Change: in.Type, Amount: s.Adjustment},
			})
		}
		if a, ok := controller.Match(steps, in.Metric-in.Threshold, steps[len(steps)-1].Upper > 0); ok {
			return stepTo(a, in.Warmed, in.Desired, in.Warmed < in.Desired)
		}
		return in.Desired
	})
	testbed.Vectors(t, "aws_adjust", func(in struct {
		Capacity, Min, Max int
		Policies           []struct {
			Type       controller.Change
			Adjustment int
			Least      int `json:"min_magnitude"`
		}
	}) int {
		c := Default(model.EC2)
		c.Min, c.Max = in.Min, in.Max
		for _, p := range in.Policies {
			adjustment := controller.Adjustment{Change: p.Type, Amount: p.Adjustment, Least: p.Least}
			steps := []controller.Step{{Upper: open, Adjustment: adjustment}}
			c.Steps = append(c.Steps, StepPolicy{Alarm: always, Steps: steps})
		}
		return testbed.NewFleet(c, in.Capacity).Run(10, time.Minute)
	})
	testbed.Vectors(t, "aws_predictive_max", func(in struct {
		Forecast, Max int
		Buffer        int `json:"buffer_percent"`
	}) int {
		return (&Predictive{Raise: true, Buffer: in.Buffer}).Most(in.Forecast, in.Max)
	})
	testbed.Vectors(t, "aws_warm_pool", func(in struct {
		Desired, Max int
		Prepared     *int `json:"max_prepared"`
		Min          int  `json:"pool_min"`
	}) int {
		return (&Pool{Min: in.Min, Prepared: *cmp.Or(in.Prepared, new(-1))}).Size(in.Desired, in.Max)
	})
}

func tracking(platform model.Platform, s model.Signal) *Config {
	settings := Default(platform).Settings()
	settings.Signal, settings.Target = s, 50
	settings.Max = 100
	return Default(platform).With(settings).(*Config)
}

func TestTargetTrackingWaitsForItsAlarms(t *testing.T) {
	for platform, c := range map[model.Platform]struct {
		rate float64
		want int
	}{model.EC2: {440, 11}, model.ECS: {440, 9}} {
		config := tracking(platform, model.RPS)
		if config.Tracking[0].Target != 3000 {
			t.Fatalf("50/s is written as %v a minute", config.Tracking[0].Target)
		}
		f := testbed.NewFleet(config, 10)
		f.Run(500, time.Hour)
		if f.Run(900, 2*time.Minute) != 10 || f.Run(500, 10*time.Minute) != 10 {
			t.Errorf("%s acted on a rise of two minutes", platform)
		}
		if took, n := f.Until(505); took != 4*time.Minute || n != 11 {
			t.Errorf("%s: 1%% over gave %d after %v; want no dead band, three minutes and the lag", platform, n, took)
		}
		// 40 of 50 is under ECS's low alarm, and over EC2's.
		f.Run(505, time.Hour)
		if f.Run(c.rate, 15*time.Minute) != 11 || f.Run(c.rate, time.Minute) != c.want {
			t.Errorf("%s: %s", platform, f.Last.Reason)
		}
	}
}

func TestBasicMonitoringIsSlower(t *testing.T) {
	c := tracking(model.EC2, model.CPU)
	c.CPUPeriod = 5 * time.Minute
	f := testbed.NewFleet(c, 10)
	f.Run(500, time.Hour)
	if took, n := f.Until(750); took != 8*time.Minute || n != 15 || took > c.Traits().Detection {
		t.Errorf("%d after %v", n, took)
	}
}

func TestWarmupAndCooldownsPaceSteps(t *testing.T) {
	byTwo := controller.Adjustment{Change: controller.By, Amount: 2}
	add := []controller.Step{{Lower: -open, Upper: open, Adjustment: byTwo}}
	for name, c := range map[string]struct {
		platform model.Platform
		policy   StepPolicy
		want     time.Duration
	}{
		"a step waits for warm-up, not the cooldown": {
			model.EC2, StepPolicy{Warmup: 3 * time.Minute, Cooldown: time.Hour}, 3 * time.Minute,
		},
		"a simple policy waits for the cooldown": {
			model.EC2, StepPolicy{Simple: true, Cooldown: 7 * time.Minute}, 7 * time.Minute,
		},
		"on ECS the earlier step is credited": {
			model.ECS, StepPolicy{Cooldown: 5 * time.Minute}, 5 * time.Minute,
		},
	} {
		config := Default(c.platform)
		c.policy.Alarm = always
		c.policy.Steps = add
		config.Max = 100
		config.Steps = []StepPolicy{c.policy}
		f := testbed.NewFleet(config, 2)
		f.Until(100)
		if took, n := f.Until(100); took != c.want || n != 6 {
			t.Errorf("%s: %d after %v", name, n, took)
		}
	}
}

func TestAScheduledActionIsNeverUndone(t *testing.T) {
	c := tracking(model.EC2, model.RPS)
	sunday, _ := controller.ParseCron("0 22 * * 7", "")
	monday, _ := controller.ParseCron("0 2 * * 1", "")
	c.Actions = []Action{
		{At: monday, Min: 9, Max: noSize, Desired: 12},
		{At: sunday, Min: 4, Max: noSize, Desired: 30},
	}
	f := testbed.NewFleet(c, 1)
	before := f.Run(10, 119*time.Minute)
	at := f.Run(10, time.Minute)
	after := f.Run(10, 24*time.Hour)
	if before != 4 || at != 12 || after != 9 {
		t.Errorf("it had %d, %d and %d; want Sunday's min, then Monday's desired count, then its min",
			before, at, after)
	}
}

func TestOnlyECSReadsTheCPUOfAStart(t *testing.T) {
	reading := func(percent float64) controller.Readings {
		return controller.Readings{{Signal: model.CPU, Value: percent}}
	}
	fleet := controller.Observation{Groups: []controller.Group{
		{Count: 3, Launched: true, Ready: true, Age: controller.Settled, Readings: reading(40)},
		{Count: 1, Launched: true, Age: time.Second, Readings: reading(100)},
	}}
	for platform, want := range map[model.Platform]float64{model.ECS: 55, model.EC2: 40} {
		a := Default(platform).New(controller.Start{}).(*autoscaler)
		if got, _ := a.read(fleet, model.CPU, Unset); got != want {
			t.Errorf("%s reads %v, want %v", platform, got, want)
		}
	}
}
