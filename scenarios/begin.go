package scenarios

import (
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/loadgen"
)

// MostReplicas is the largest fleet that Setpoint plans, and stands in for the max
// of a config that has none.
const MostReplicas = 10_000

// Begin dates a run of the load, and gives a daily one the week before it.
func (l Load) Begin() controller.Start {
	start := controller.Start{Calendar: controller.Calendar{Epoch: l.Start}}
	if _, repeats := l.Shape.(loadgen.Diurnal); repeats {
		start.Past, start.History = func(t time.Duration) float64 { return float64(l.Shape.Rate(t)) }, 7*24*time.Hour
	}
	return start
}
