package rehearse_test

import (
	"testing"

	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

func TestRoomOnTwoCores(t *testing.T) {
	for cores, want := range map[units.Cores]int{1: 1, 0.5: 2, 0.25: 5} {
		p := model.Profile{Capacity: &model.Capacity{RPS: 90, Low: 80}, Saturation: 100}
		// A replica's dependencies and its generator add a fifth.
		one := model.Fleet{Replicas: 1, Saturation: 100, HostCPU: units.Share(1.2 * cores / 2)}
		p.Scaling = &model.Scaling{Fleets: []model.Fleet{one}}
		machine := spec.Resources{Cores: 2, FreeMemory: 8 << 30}
		if got := rehearse.RoomIn(machine, p, model.Requests, 0).Busy; got != want {
			t.Errorf("%d of %s fit, want %d", got, cores, want)
		}
		if got := rehearse.RoomIn(machine, p, model.Requests, 1); got.Busy != 1 || got.Replicas != 1 {
			t.Errorf("with limits.liveReplicas at 1, there is %+v", got)
		}
	}
}
