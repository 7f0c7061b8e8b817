package tune

import (
	"fmt"
	"math"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// A fleet that tracks its backlog runs flat out whatever the target, which sets how long
// jobs wait and not how busy a worker is. So a plan's top stands for a wait: it is the
// share of capacity that the wait at the target is of the limit.

// busy is the share of its capacity that a worker has at the peak. The rest drains what has built up.
const busy = 0.8

func (pr problem) onBacklog() bool { return pr.signal == model.Backlog }

// reading is a signal's at the top of a plan's dead band.
func (pr problem) reading(s model.Signal, pl plan) float64 {
	if s == model.Backlog {
		return pl.top.Count(pr.SLO.Latency.Duration())
	}
	if pr.onBacklog() {
		pl.top = busy * pr.size.each * units.Rate(1+pr.traits.Tolerance)
	}
	v, _ := pr.profile.SignalAt(s, pl.top)
	return v
}

// backlogPlan leaves room for a surge: the backlog must grow by its factor before the
// fleet is asked to, and goes on growing until the new workers are useful.
func (pr problem) backlogPlan() plan {
	const least = 0.1
	pl := plan{min: min(pr.fewest, pr.size.need), worst: rise{from: 1, to: 1, surge: pr.surge()}}
	left := (1 - (pl.worst.surge-1)*float64(pr.reaction)/float64(pr.SLO.Latency.Duration())) / pl.worst.surge
	if pl.top = pr.size.each * units.Rate(max(least, left)); left < least {
		pl.min = pr.size.need
	}
	pl.min = min(max(pl.min, pr.fewest), MostReplicas(pr.profile, pr.Limits))
	return pl
}

// fewestAllowed is the lowest min to try, and what sets it.
func (pr problem) fewestAllowed() (int, string) {
	cold := units.InSeconds(pr.traits.Wake + pr.Autoscaler.Supply.Longest(pr.profile.Boot()) + pr.profile.Startup())
	switch {
	case pr.Limits.MinReplicas > 0:
		return pr.Limits.MinReplicas, "limits.minReplicas"
	case !pr.traits.Has(controller.Zero) || !pr.onBacklog():
		return 1, "only KEDA, on the backlog, starts a worker from zero"
	case pr.profile.Warmup == nil:
		return 1, "not zero, since the time of a cold start is unknown"
	case cold > pr.SLO.Latency:
		return 1, fmt.Sprintf("not zero, since a cold start takes up to %s with polling, and a job may wait %s", cold, pr.SLO.Latency)
	}
	return 0, fmt.Sprintf("a cold start takes up to %s with polling, and a job may wait %s", cold, pr.SLO.Latency)
}

func (pr problem) explainBacklog(steps *sheet, pl plan, s model.Settings) string {
	wait, reaction := pr.SLO.Latency, units.InSeconds(pr.reaction)
	whole, top := pr.reading(model.Backlog, plan{top: pr.size.each}), pr.reading(model.Backlog, pl)
	steps.add("What a worker clears in time", s.Signal.Format(whole), "%s × a wait of %s", pr.size.each, wait)
	steps.add("Most before a surge", s.Signal.Format(top), "less what a %s surge adds in %s, ÷ %s, and at least a tenth", pr.Surge, reaction, units.Number(pl.worst.surge))
	steps.add("Target", s.Signal.Format(s.Target), "%s ÷ %s for the dead band, rounded down", units.Number(top), units.Number(float64(1+pr.traits.Tolerance)))
	return fmt.Sprintf("room for a %s surge during a reaction of %s", pr.Surge, reaction)
}

// burst plays the scenario's largest, or else as many jobs as the whole fleet clears in
// the wait allowed, on top of the lowest rate.
func (b *bench) burst(c controller.Config) *result.Burst {
	var burst result.Burst
	lowest := units.Rate(math.Inf(1))
	for _, l := range b.loads {
		lowest = min(lowest, l.Shape.Rate(0))
		if at, sharp := l.Shape.Rise(); sharp && l.Shape.PeakEnd() == at+time.Second {
			if jobs := int(math.Round(float64(loadgen.Peak(l.Shape) - l.Shape.Rate(0)))); jobs > burst.Jobs {
				burst = result.Burst{Jobs: jobs, On: l.Shape.Rate(0)}
			}
		}
	}
	wait := b.SLO.Latency.Duration()
	if burst.Jobs == 0 {
		burst = result.Burst{Jobs: units.Ceil(units.RoundDown(b.profile.BestCapacity(c.Settings().Max).Count(wait), 2)), On: lowest}
	}
	// The lead lets a fleet with nothing to do go to zero.
	lead := min(b.traits.Release+b.traits.Wake+time.Minute, time.Hour).Round(time.Second)
	l := spec.Load{Shape: loadgen.Burst(burst.On, burst.Jobs, lead, lead+10*(wait+b.reaction).Round(time.Second)), Start: b.loads[0].Start}
	likely := twin.New(*b.Spec, b.profile, twin.Likely)
	for seed := range uint64(seeds) {
		record, err := likely.Play(b.ctx, likely.Trial(l, l.Begin(), c, b.seed+seed))
		if err != nil {
			return nil
		}
		for _, w := range record.Windows {
			if w.Start <= lead && lead < w.Start+w.Length {
				burst.Drain = max(burst.Drain, units.InSeconds(w.Longest.Round(100*time.Millisecond)))
			}
		}
	}
	return &burst
}
