package keda_test

import (
	"testing"
	"time"

	"github.com/setpoint/setpoint/controller/keda"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
)

func onRate(threshold float64, least, most int) *keda.Config {
	s := keda.Default().Settings()
	s.Signal, s.Target = model.RPS, threshold
	s.Min, s.Max = least, most
	return keda.Default().With(s).(*keda.Config)
}

func TestVectors(t *testing.T) {
	testbed.Vectors(t, "keda_settled", func(in struct {
		Value, Threshold, Activation float64
		Min, Max                     int
	}) int {
		c := onRate(in.Threshold, in.Min, in.Max)
		c.Triggers[0].Activation = in.Activation
		return testbed.NewFleet(c, 1).Run(in.Value, time.Hour)
	})
	testbed.Vectors(t, "keda_fallback", func(in struct {
		Behavior keda.FallbackBehavior
		Replicas int `json:"fallback_replicas"`
		Current  int
	}) int {
		return keda.Fallback{Replicas: in.Replicas, Behavior: in.Behavior}.Aim(in.Current)
	})
}

func TestToZeroAndBack(t *testing.T) {
	c := onRate(10, 0, 20)
	c.Cooldown = time.Minute
	f := testbed.NewFleet(c, 8)
	f.Run(80, 10*time.Minute)
	// The metric takes 80 s to fall to nothing. The HPA's window of 5 min has no say.
	if took, n := f.Until(0); n != 0 || took < 2*time.Minute || took > 3*time.Minute {
		t.Errorf("it went to %d after %v", n, took)
	}
	if took, n := f.Until(80); n != 1 || took > c.Polling+c.HPA.Resolution+c.HPA.Lag {
		t.Errorf("it woke to %d after %v", n, took)
	}
}

func TestFallbackStartsOnTheFourthFailureOfThree(t *testing.T) {
	c := onRate(10, 0, 20)
	c.Fallback = &keda.Fallback{Threshold: 3, Replicas: 4}
	f := testbed.NewFleet(c, 2)
	f.Run(20, time.Minute)
	if took, n := f.Until(testbed.Unread); n != 4 || took != 75*time.Second { // the first sync has an older sample
		t.Errorf("it went to %d after %v", n, took)
	}
	if n := f.Run(testbed.Unread, time.Hour); n != 4 {
		t.Errorf("a failing trigger left %d", n)
	}
}

func TestCronTrigger(t *testing.T) {
	s := onRate(10, 0, 20).Settings()
	s.Schedules = []model.Schedule{{From: 2 * 60, To: 3 * 60, Zone: "Europe/Berlin", Min: 6}}
	f := testbed.NewFleet(keda.Default().With(s), 0)
	for _, c := range []struct {
		after time.Duration
		want  int
	}{{59 * time.Minute, 0}, {3 * time.Minute, 6}, {57 * time.Minute, 6}, {7 * time.Minute, 0}} {
		if n := f.Run(0, c.after); n != c.want {
			t.Errorf("at %v UTC it has %d, want %d", f.Now, n, c.want)
		}
	}
}
