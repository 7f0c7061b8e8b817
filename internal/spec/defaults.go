package spec

import (
	"cmp"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// What the peak of each default load is to its lowest rate. All are assumed.
const (
	stepRatio  = 2
	spikeRatio = 3
	dayRatio   = 5
)

// The times of the default step and spike. A period is the time between the autoscaler's decisions.
const (
	leadPeriods   = 5                // assumed: enough to show the fleet at rest before the rise
	longestRise   = 10 * time.Second // assumed, as for a spike in a scenario
	holdPeriods   = 18               // assumed: enough for several rounds of scaling out
	holdReactions = 3                // assumed, for the same reason
	shortestHold  = 15 * time.Second // assumed: three of the 5 s windows in which a breach is judged
	holdBuffers   = 3                // assumed: a queue takes its buffer's time to fill, and longer to drain
	tailPeriods   = 8                // assumed: enough after the peak to see the fleet settle
)

// DefaultLoads is a step, a spike and a day that reach peak. The first two last
// long enough for the autoscaler to scale out and start to scale in, given the
// time that a replica takes from launch to useful.
func (s Spec) DefaultLoads(peak units.Rate, startup time.Duration) []Load {
	traits := cmp.Or(s.Autoscaler.Current, s.Autoscaler.Base).Traits()
	reaction := traits.Detection + s.Autoscaler.Supply.Longest(0) + startup

	lead := leadPeriods * traits.Period
	rise := min(traits.Period, longestRise)
	hold := max(holdPeriods*traits.Period, holdReactions*reaction, shortestHold).Round(time.Second)
	hold += holdBuffers * s.SLO.Buffer()
	tail := max(traits.Release, reaction+tailPeriods*traits.Period).Round(time.Second)
	duration := lead + hold + tail

	step := loadgen.Step(peak/stepRatio, peak, lead, hold, duration)
	spike := loadgen.Spike(peak/spikeRatio, peak, lead, rise, hold, duration+2*rise)
	day := loadgen.Diurnal{Trough: peak / dayRatio, Crest: peak, Period: 24 * time.Hour}
	return []Load{
		{Name: "step", Shape: step, Expect: model.Recover, Start: DefaultStart},
		{Name: "spike", Shape: spike, Expect: model.Recover, Start: DefaultStart},
		{Name: "day", Shape: day, Expect: model.Hold, Everyday: true, Start: DefaultStart},
	}
}
