package knative_test

import (
	"testing"
	"time"

	"github.com/setpoint/setpoint/controller/knative"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/internal/units"
)

func TestVectors(t *testing.T) {
	testbed.Vectors(t, "kpa_sequence", func(in struct {
		Target     float64
		Panic      float64       `json:"panic_ratio"`
		Up         float64       `json:"up_rate"`
		Down       float64       `json:"down_rate"`
		Window     units.Seconds `json:"stable_window_s"`
		Delay      units.Seconds `json:"scale_down_delay_s"`
		Activation int           `json:"activation_scale"`
		Steps      []struct {
			T             units.Seconds `json:"t_s"`
			Ready         int
			Stable, Panic float64
		}
	}) (counts []int) {
		d := knative.NewDecider(&knative.Config{
			Target: in.Target, Utilization: 100, PanicAt: 100 * in.Panic, UpRate: in.Up, DownRate: in.Down,
			Window: in.Window.Duration(), Delay: in.Delay.Duration(), Activation: in.Activation,
		})
		for _, s := range in.Steps {
			counts = append(counts, d.Decide(s.T.Duration(), s.Ready, s.Stable, s.Panic).Replicas)
		}
		return counts
	})
}

func TestPanicZeroAndWaking(t *testing.T) {
	c := knative.Default()
	c.Signal, c.Target = model.Concurrency, 10
	c.Utilization = 70
	f := testbed.NewFleet(c, 1)
	if n := f.Run(275, 5*time.Minute); n != 4 {
		t.Fatalf("27.5 in flight at a target of 10 gave %d, want 4: it aims at 7", n)
	}
	if n := f.Run(1390, 6*time.Second); n != 20 {
		t.Errorf("one panic window into a surge it has %d, want 20", n)
	}
	f.Run(70, 5*time.Minute)
	if took, n := f.Until(0); n != 0 || took < 85*time.Second || took > 95*time.Second {
		t.Errorf("idle, it went to %d after %v; want none after a window and the grace period", n, took)
	}
	if took, n := f.Until(10); n != 1 || took != time.Second {
		t.Errorf("a request woke %d after %v", n, took)
	}
}
