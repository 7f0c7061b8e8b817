package measure

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// warmShare is the share of saturation from which a replica counts as warm. It is assumed, as
// about what a few seconds' trial can tell from all of it.
const warmShare = 0.93

// drifted is the least share of a replica's speed that a slower machine is assumed to explain.
const drifted = 0.8

// speeds keeps a new replica busy until it is warm, and records how fast it worked on the way.
func (m requestMethod) speeds(ctx context.Context) error {
	if m.Profile.Saturation == 0 {
		return nil
	}
	if err := m.renew(ctx); err != nil {
		return err
	}
	// These margins over the warm-ups seen so far are assumed.
	patience := max(m.warmupTime*3/2, m.Profile.Startup()*2, 20*time.Second)
	t, err := m.trial(ctx, m.untilWarm(patience))
	if err != nil {
		return err
	}
	w := m.Profile.Warmup
	w.Speeds = rampOf(t.Windows, m.Profile.Saturation)
	if requests, took := w.Warm(); requests > 0 {
		m.say(text.TrialOfWarming(requests, took))
	}
	return nil
}

// untilWarm keeps a replica busy until it is at its full speed, or for a time.
func (m *Measurer) untilWarm(most time.Duration) Plan {
	// Its speed is taken over at least this time, and this fraction of the trial so far. Both are assumed.
	const leastSpan, fraction = 2 * time.Second, 5
	full := m.Profile.Saturation
	leastWindows := int(max(leastSpan, full.Time(warmRequests)) / Interval)
	plan := m.saturationPlan(1, full, most.Round(Interval))
	plan.Enough = func(settled []loadgen.Window) bool {
		recent := max(leastWindows, len(settled)/fraction)
		if len(settled) < recent {
			return false
		}
		return loadgen.Merge(settled[len(settled)-recent:]).ServedRate() >= warmShare*full
	}
	return plan
}

// Warm brings new replicas to their full speed.
func (m *Measurer) Warm(ctx context.Context, replicas int) error {
	plan := m.warmPlan(replicas)
	if plan.Duration == 0 {
		return nil
	}
	_, err := m.Bench.Trial(ctx, plan)
	return err
}

// warmPlan gives them their usual load for the time that they take to be useful, unless the way there was measured.
func (m *Measurer) warmPlan(replicas int) Plan {
	p := m.Profile
	warming := p.Warming().Duration()
	requests, took := p.Warmup.Warm()
	if requests == 0 {
		return Plan{Rate: usualLoad * p.FleetCapacity(replicas), Duration: warming.Round(Interval)}
	}
	// A JIT goes on compiling, which its CPU would show, after it is nearly at full speed.
	compiled := 2 * took.Duration() // assumed
	return m.saturationPlan(replicas, p.Saturation*units.Rate(replicas), max(warming, compiled).Round(Interval))
}

// rampOf gives the speeds of a new replica on its way to a full speed.
func rampOf(windows []loadgen.Window, full units.Rate) (ramp []model.Speed) {
	// A replica that has levelled off is warm, if drift can explain why it is slower than the first.
	levelFor := loadgen.Merge(windows).Length / 3 // assumed
	parts := risingParts(windows)
	if len(parts) > 0 {
		if last := parts[len(parts)-1]; last.Length >= levelFor {
			full = min(full, max(drifted*full, last.ServedRate()))
		}
	}
	var sum loadgen.Window
	for _, part := range parts {
		if part.ServedRate() >= warmShare*full {
			break
		}
		sum.Add(&part)
		share := units.Share(part.ServedRate() / full)
		ramp = append(ramp, model.Speed{Until: units.InSeconds(sum.Length), Served: sum.Served, Share: share})
	}
	return ramp
}

// risingParts joins windows until each part is faster than the last, since noise must not make a replica cool down.
// Equal neighbours are joined too, so that a level stretch is one part.
func risingParts(windows []loadgen.Window) []loadgen.Window {
	faster := func(a, b loadgen.Window) bool { return a.ServedRate() < b.ServedRate() }
	join := func(a, b loadgen.Window) loadgen.Window {
		return loadgen.Window{Length: a.Length + b.Length, Served: a.Served + b.Served}
	}
	return model.Isotonic(windows, faster, join)
}
