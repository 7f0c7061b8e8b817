package builtin

import (
	"cmp"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// autoscaler runs a config: it records the signals at every step, and decides once a period.
type autoscaler struct {
	model.Settings
	targets []model.Target
	ticker  controller.Ticker
	// totals has a series for each target, and means one for each step.
	totals, means []controller.Series
	needs         controller.Peak
	floors        controller.Floors
	forecast      *controller.Forecast
	guard         guardrails

	started             bool
	current, warming    int
	aboveSince          time.Duration
	lastOut, lastChange time.Duration
}

// A forecast's buckets, the days of history that it needs, and how far it looks beyond warm-up. All are assumed.
const (
	forecastBucket = 10 * time.Minute
	forecastDays   = 1
	forecastLead   = 5 * time.Minute
)

// New implements controller.Config.
func (c *Config) New(start controller.Start) controller.Controller {
	s := c.settings
	a := &autoscaler{
		Settings:   s,
		targets:    s.Targets(),
		ticker:     start.Every(s.Period.Duration()),
		needs:      controller.Peak{Span: s.ScaleInWindow.Duration()},
		floors:     start.Floors(nil, s.Schedules),
		guard:      newGuardrails(s),
		aboveSince: controller.Never,
		lastOut:    controller.Never,
		lastChange: controller.Never,
	}
	for range a.targets {
		a.totals = append(a.totals, controller.Series{Keep: s.Window.Duration()})
	}
	for range s.Steps {
		a.means = append(a.means, controller.Series{Keep: s.Window.Duration()})
	}
	if s.Predictive && len(a.targets) > 0 {
		a.forecast = start.Forecast(forecastBucket, forecastDays)
	}
	return a
}

// Step implements controller.Controller.
func (a *autoscaler) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	warmup := a.Warmup.Duration()
	a.current = o.Desired()
	if !a.started {
		// Knowing nothing of the past, assume that the fleet was needed.
		a.needs.Add(now, a.current)
		a.started = true
	}
	for i, t := range a.targets {
		v, complete := o.Total(t.Signal, warmup)
		a.totals[i].Add(now, v, complete)
	}
	for i, s := range a.Steps {
		v, complete := o.Each(s.Signal, warmup)
		a.means[i].Add(now, v, complete)
	}
	a.guard.observe(now, o)
	if a.forecast != nil {
		a.forecast.Learn(now, o, a.Signal, a.Target)
	}
	if !a.ticker.Due(now) {
		return controller.Decision{}, false
	}

	a.warming = a.current - o.Warm(warmup)
	d := a.decide(now).AtLeast(min(a.Max, a.floors.At(now)), "a schedule keeps %d")
	if a.forecast != nil {
		d = d.AtLeast(min(a.Max, a.forecast.Need(warmup+forecastLead)), "the forecast needs %d")
	}
	if a.current >= a.Min {
		d = a.guard.paced(d, a.current, a.warming)
	}
	if d.Replicas > a.current {
		a.lastOut = now
		a.aboveSince = controller.Never
	}
	if d.Replicas != a.current {
		a.lastChange = now
	}
	d.Pool = min(a.WarmPool, a.Max-d.Replicas)
	return d, true
}

// demand is what the signals ask for.
type demand struct {
	want int
	// above and below are set when that is beyond the dead band.
	above, below bool
	// slow is set when latency has had a say.
	slow    bool
	reading controller.Reason
	missing model.Signal
}

func (a *autoscaler) demand(now time.Duration) (d demand) {
	current := float64(a.current)
	most := -1.0
	for i, t := range a.targets {
		total, complete := a.totals[i].Mean(now, a.Window.Duration())
		if !complete {
			d.missing = t.Signal
		}
		if total/t.Value > most {
			most = total / t.Value
			d.reading = controller.Reason{Signal: t.Signal, Value: total / max(1, current), Target: t.Value}
		}
	}
	d.want = a.current
	if most >= 0 {
		band := current*float64(a.Tolerance) + controller.CountSlack
		d.want = units.Ceil(most)
		d.above = most > current+band
		d.below = most < current-band
	}
	return a.stepped(now, d)
}

// stepped lets the largest step that is due speak. Beside a target, only the target scales in.
func (a *autoscaler) stepped(now time.Duration, d demand) demand {
	for i, s := range a.Steps {
		mean, complete := a.means[i].Mean(now, a.Window.Duration())
		if !complete {
			d.missing = s.Signal
		}
		adjustment := controller.Adjustment{Change: controller.By, Amount: s.Change}
		if s.Percent {
			adjustment.Change = controller.Percent
		}
		want := adjustment.Apply(a.current - a.warming)
		reading := controller.Reason{Signal: s.Signal, Value: mean}
		d.reading = cmp.Or(d.reading, reading)
		switch {
		case s.Change > 0 && mean > s.Threshold && want > max(d.want, a.current):
			d.want = want
			d.above, d.below = true, false
			d.reading = reading
		case s.Change < 0 && mean < s.Threshold && !d.above && len(a.targets) == 0 && want < d.want:
			d.want = want
			d.below = true
			d.reading = reading
		}
	}
	return d
}

func (a *autoscaler) decide(now time.Duration) controller.Decision {
	if bounded := min(max(a.current, a.Min), a.Max); bounded != a.current {
		return controller.ByRule(bounded, "outside the bounds")
	}
	d := a.guard.backstop(now, a.demand(now), a.current, a.warming)
	// Only a clear and complete reading below the band counts towards a scale-in.
	need := max(a.current, min(d.want, a.Max))
	if d.below && d.missing == "" && a.warming == 0 {
		need = d.want
	}
	need = a.needs.Add(now, need)
	if floor := min(a.Max, a.guard.Floor); d.missing != "" && floor > a.current {
		return controller.Decision{Replicas: floor, Reason: controller.Missing(d.missing).So("the floor is %d", floor)}
	}
	if d.above {
		return a.scaleOut(now, d)
	}
	a.aboveSince = controller.Never
	switch {
	case d.missing != "":
		return a.hold(controller.Missing(d.missing), "never shrinking on missing metrics", 0)
	case d.slow:
		return a.hold(d.reading, "kept while latency is high", 0)
	case !d.below:
		return a.hold(d.reading, "within the dead band", 0)
	case d.want >= a.current:
		return a.hold(d.reading, "one fewer would be over the target", 0)
	}
	return a.scaleIn(now, need, d.reading)
}

func (a *autoscaler) hold(reading controller.Reason, rule string, n int) controller.Decision {
	return controller.Decision{Replicas: a.current, Reason: reading.So(rule, n)}
}

func (a *autoscaler) scaleOut(now time.Duration, d demand) controller.Decision {
	if a.aboveSince == controller.Never {
		a.aboveSince = now
	}
	bottleneck, overLimit := a.guard.bottleneck(now)
	switch {
	case a.current == a.Max:
		return a.hold(d.reading, "needs %d, but is at max", d.want)
	case overLimit:
		return a.hold(bottleneck, "not growing to %d", min(d.want, a.Max))
	case !passed(now-a.aboveSince, a.Sustain):
		return a.hold(d.reading, "waiting to see if it lasts", 0)
	case !passed(now-a.lastOut, a.ScaleOutCooldown):
		return a.hold(d.reading, "in the scale-out cooldown", 0)
	}
	return controller.Decision{Replicas: d.want, Reason: d.reading.So("needs %d", d.want)}.Bounded(a.Min, a.Max)
}

func (a *autoscaler) scaleIn(now time.Duration, need int, reading controller.Reason) controller.Decision {
	switch {
	case a.current == a.Min:
		return a.hold(reading, "at min", 0)
	case a.warming > 0:
		return a.hold(reading, "%d still warming up", a.warming)
	case need >= a.current:
		return a.hold(reading, "needed %d within the scale-in window", need)
	case !passed(now-a.lastChange, a.ScaleInCooldown):
		return a.hold(reading, "in the scale-in cooldown", 0)
	}
	step := cmp.Or(a.ScaleInStep, units.Ceil(float64(a.Max)/scaleInSteps))
	d := controller.Decision{Replicas: need, Reason: reading.So("needs %d", need)}
	return d.Bounded(a.Min, a.Max).AtLeast(a.current-step, "limited to %d by the scale-in step")
}

// passed allows for a sped-up clock's rounding.
func passed(elapsed time.Duration, wait units.Seconds) bool {
	return elapsed+controller.ClockSlack >= wait.Duration()
}
