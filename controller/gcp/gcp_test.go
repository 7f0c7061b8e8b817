package gcp_test

import (
	"testing"
	"time"

	"github.com/setpoint/setpoint/controller/gcp"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
)

func TestVectors(t *testing.T) {
	testbed.Vectors(t, "gcp_scale_in", func(in struct {
		Current   int
		Peak      int `json:"peak_size_in_window"`
		Reduction int `json:"max_reduction"`
		Needs     int `json:"load_needs"`
	}) int {
		return max(in.Needs, min(in.Current, gcp.Control{Reduction: in.Reduction}.Floor(in.Peak)))
	})
}

func TestInitializationStabilizationAndControl(t *testing.T) {
	s := gcp.Default().Settings()
	s.Signal, s.Target = model.CPU, 50
	s.Max = 100
	s.Warmup = 600
	s.ScaleInStep = 3
	f := testbed.NewFleet(gcp.Default().With(s), 4)
	f.Run(200, time.Hour)
	// However much more it needs, it learns of it only from VMs that are initialized.
	during := f.Run(1000, 10*time.Minute)
	after := f.Run(1000, 3*time.Minute)
	if during != 8 || after <= 8 {
		t.Errorf("it had %d and then %d", during, after)
	}
	f.Run(1000, 2*time.Hour)
	if took, _ := f.Until(50); took < 10*time.Minute || took > 11*time.Minute {
		t.Errorf("it first shrank after %v", took)
	}
	if n := f.Run(50, 9*time.Minute); n != 17 {
		t.Errorf("the control let 20 fall to %d within its window", n)
	}
}
