package tune

import (
	"math"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// The run in which a burst is timed. All are assumed.
const (
	// Its lead is idleBeforeBurst longer than a fleet with nothing to do takes to go to zero, up to longestLead.
	idleBeforeBurst = time.Minute
	// drainWaits is how long it goes on, in waits allowed, each with a reaction time.
	drainWaits = 10
	drainGrain = 100 * time.Millisecond
)

// burst times how long a config takes to drain one, on the slowest of several seeds.
func (s *searcher) burst(c controller.Config) *result.Burst {
	burst := s.burstToPlay(c)
	lead := min(s.traits.Release+s.traits.Wake+idleBeforeBurst, longestLead).Round(time.Second)
	duration := lead + drainWaits*(s.SLO.Buffer()+s.reaction).Round(time.Second)
	l := spec.Load{Shape: loadgen.Burst(burst.On, burst.Jobs, lead, duration), Start: s.loads[0].Start}
	likely := twin.New(*s.Spec, s.profile, twin.Likely)
	for seed := range uint64(seeds) {
		record, err := likely.Play(s.ctx, likely.Trial(l, l.Begin(), c, s.seed+seed))
		if err != nil {
			return nil
		}
		for _, w := range record.Windows {
			if w.Start <= lead && lead < w.Start+w.Length {
				burst.Drain = max(burst.Drain, units.InSeconds(w.Longest.Round(drainGrain)))
			}
		}
	}
	return &burst
}

// burstToPlay is the scenario's largest, or else as many jobs as the whole fleet clears in
// the wait allowed, on top of the lowest rate.
func (pr problem) burstToPlay(c controller.Config) result.Burst {
	var largest result.Burst
	lowest := units.Rate(math.Inf(1))
	for _, l := range pr.loads {
		base := l.Shape.Rate(0)
		lowest = min(lowest, base)
		if !isBurst(l.Shape) {
			continue
		}
		jobs := int(math.Round(float64(loadgen.Peak(l.Shape) - base)))
		if jobs > largest.Jobs {
			largest = result.Burst{Jobs: jobs, On: base}
		}
	}
	if largest.Jobs > 0 {
		return largest
	}
	cleared := pr.profile.BestCapacity(c.Settings().Max).Count(pr.SLO.Buffer())
	return result.Burst{Jobs: units.Ceil(units.RoundDown(cleared, typedDigits)), On: lowest}
}

// isBurst reports whether a shape's peak lasts for one second.
func isBurst(shape loadgen.Shape) bool {
	at, sharp := shape.Rise()
	return sharp && shape.PeakEnd() == at+time.Second
}
