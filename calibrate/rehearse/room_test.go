package rehearse_test

import (
	"testing"

	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

func TestRoomOnTwoCores(t *testing.T) {
	for cores, want := range map[units.Cores]int{1: 1, 0.5: 2, 0.25: 5} {
		p := model.Profile{Capacity: &model.Capacity{RPS: 90, Low: 80}, Saturation: 100}
		// A replica's dependencies and its generator add a fifth.
		p.Scaling = &model.Scaling{Fleets: []model.Fleet{{Replicas: 1, Saturation: 100, HostCPU: units.Share(1.2 * cores / 2)}}}
		machine := rehearse.Machine{Cores: 2, FreeMemory: 8 << 30}
		if got := rehearse.Local(machine, p, model.SLO{}, 0).Busy; got != want {
			t.Errorf("%d of %s fit, want %d", got, cores, want)
		}
		if got := rehearse.Local(machine, p, model.SLO{}, 1); got.Busy != 1 || got.Replicas != 1 {
			t.Errorf("with limits.liveReplicas at 1, there is %+v", got)
		}
	}
}
