package result

import (
	"math"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// How often a fleet may go up and down again without oscillating. All are assumed.
const (
	// replicaCycle allows for a fleet that rose for a load that demand rounds away.
	replicaCycle = 24 * time.Hour
	// Workers always hunt around their need, so they may do it often, but seldom by a swing.
	workerCycle = 5 * time.Minute
	swingCycle  = 4 * time.Hour
	// However short a run is, it may have this many cycles.
	leastCycles       = 1
	leastWorkerCycles = 3
)

// Oscillates reports whether the fleet went up and down more often than it may.
func (r Run) Oscillates() bool { return r.Restless(1) }

// Restless is Oscillates with a share of what workers are allowed.
func (r Run) Restless(share float64) bool {
	if r.Jobs == nil {
		return r.Reversals > r.reversalsAllowed(replicaCycle, leastCycles)
	}
	swings := r.reversalsAllowed(units.Times(swingCycle, 1/share), leastCycles)
	reversals := r.reversalsAllowed(units.Times(workerCycle, 1/share), leastWorkerCycles)
	return r.Jobs.Swings > swings || r.Reversals > reversals
}

// reversalsAllowed is two for each cycle that the run has time for.
func (r Run) reversalsAllowed(cycle time.Duration, least float64) int {
	cycles := math.Round(float64(r.Duration.Duration()) / float64(cycle))
	return 2 * int(max(least, cycles))
}
