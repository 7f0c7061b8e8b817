package score

import (
	"math"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
)

// Step is a time for which demand and supply, in replicas, stay the same.
type Step struct {
	Length         time.Duration
	Demand, Supply int
}

// Elasticity gives the SPEC Research Group's measures.
func Elasticity(steps []Step) (e result.Elasticity) {
	var total time.Duration
	for _, s := range steps {
		total += s.Length
	}
	for i, s := range steps {
		share := float64(s.Length) / float64(total)
		switch gap := float64(s.Supply - s.Demand); {
		case gap < 0:
			e.Under -= gap * share
			e.TimeUnder += units.Share(share)
		case gap > 0:
			e.Over += gap * share
			e.TimeOver += units.Share(share)
		}
		if i > 0 {
			supply, demand := s.Supply-steps[i-1].Supply, s.Demand-steps[i-1].Demand
			e.Jitter += (math.Abs(float64(supply)) - math.Abs(float64(demand))) / total.Seconds()
		}
	}
	return e
}
