package measure

import (
	"testing"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

func TestAColdReplicaDoesNotSpeakForAPair(t *testing.T) {
	for _, readings := range [][2]units.Cores{{0.33, 0.49}, {0.49, 0.33}} {
		pair := []targets.ReplicaUsage{{CPU: &readings[0]}, {CPU: &readings[1]}}
		keepLeastCPU(pair)
		m := Measurer{Profile: &model.Profile{}}
		if got := m.coresUsed(Trial{Usage: targets.Usage{Replicas: pair}}, 1, 1); len(got) != 1 || got[0] != 0.33 {
			t.Errorf("of %v it kept %v", readings, got)
		}
	}
}
