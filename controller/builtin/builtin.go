package builtin

import (
	"cmp"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

type builtin struct {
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

// New implements controller.Config.
func (c *Config) New(start controller.Start) controller.Controller {
	s := c.settings
	b := &builtin{
		Settings: s, targets: s.Targets(), ticker: start.Every(s.Period.Duration()), floors: start.Floors(nil, s.Schedules),
		needs: controller.Peak{Span: s.ScaleInWindow.Duration()}, guard: newGuardrails(s),
		aboveSince: controller.Never, lastOut: controller.Never, lastChange: controller.Never,
	}
	for range b.targets {
		b.totals = append(b.totals, controller.Series{Keep: s.Window.Duration()})
	}
	for range s.Steps {
		b.means = append(b.means, controller.Series{Keep: s.Window.Duration()})
	}
	if s.Predictive && len(b.targets) > 0 {
		b.forecast = start.Forecast(10*time.Minute, 1)
	}
	return b
}

func (b *builtin) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	warmup := b.Warmup.Duration()
	b.current = o.Desired()
	if !b.started {
		// Knowing nothing of the past, assume that the fleet was needed.
		b.needs.Add(now, b.current)
		b.started = true
	}
	for i, t := range b.targets {
		v, complete := o.Total(t.Signal, warmup)
		b.totals[i].Add(now, v, complete)
	}
	for i, s := range b.Steps {
		v, complete := o.Each(s.Signal, warmup)
		b.means[i].Add(now, v, complete)
	}
	b.guard.observe(now, o)
	if b.forecast != nil {
		b.forecast.Learn(now, o, b.Signal, b.Target)
	}
	if !b.ticker.Due(now) {
		return controller.Decision{}, false
	}

	b.warming = b.current - o.Warm(warmup)
	d := b.decide(now).AtLeast(min(b.Max, b.floors.At(now)), "a schedule keeps %d")
	if b.forecast != nil {
		d = d.AtLeast(min(b.Max, b.forecast.Need(warmup+5*time.Minute)), "the forecast needs %d")
	}
	if b.current >= b.Min {
		d = b.guard.paced(d, b.current, b.warming)
	}
	if d.Replicas > b.current {
		b.lastOut, b.aboveSince = now, controller.Never
	}
	if d.Replicas != b.current {
		b.lastChange = now
	}
	d.Pool = min(b.WarmPool, b.Max-d.Replicas)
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

func (b *builtin) demand(now time.Duration) (d demand) {
	most, current := -1.0, float64(b.current)
	for i, t := range b.targets {
		total, complete := b.totals[i].Mean(now, b.Window.Duration())
		if !complete {
			d.missing = t.Signal
		}
		if total/t.Value > most {
			most, d.reading = total/t.Value, controller.Reason{Signal: t.Signal, Value: total / max(1, current), Target: t.Value}
		}
	}
	if d.want = b.current; most >= 0 {
		band := current*float64(b.Tolerance) + 1e-9
		d.want, d.above, d.below = units.Ceil(most), most > current+band, most < current-band
	}
	return b.stepped(now, d)
}

// stepped lets the largest step that is due speak. Beside a target, only the target scales in.
func (b *builtin) stepped(now time.Duration, d demand) demand {
	for i, s := range b.Steps {
		mean, complete := b.means[i].Mean(now, b.Window.Duration())
		if !complete {
			d.missing = s.Signal
		}
		a := controller.Adjustment{Change: controller.By, Amount: s.Change}
		if s.Percent {
			a.Change = controller.Percent
		}
		want, reading := a.Apply(b.current-b.warming), controller.Reason{Signal: s.Signal, Value: mean}
		d.reading = cmp.Or(d.reading, reading)
		switch {
		case s.Change > 0 && mean > s.Threshold && want > max(d.want, b.current):
			d.want, d.above, d.below, d.reading = want, true, false, reading
		case s.Change < 0 && mean < s.Threshold && !d.above && len(b.targets) == 0 && want < d.want:
			d.want, d.below, d.reading = want, true, reading
		}
	}
	return d
}

func (b *builtin) decide(now time.Duration) controller.Decision {
	if bounded := min(max(b.current, b.Min), b.Max); bounded != b.current {
		return controller.Decision{Replicas: bounded, Reason: controller.Reason{Rule: "outside the bounds"}}
	}
	d := b.guard.backstop(now, b.demand(now), b.current, b.warming)
	// Only a clear and complete reading below the band counts towards a scale-in.
	need := max(b.current, min(d.want, b.Max))
	if d.below && d.missing == "" && b.warming == 0 {
		need = d.want
	}
	need = b.needs.Add(now, need)
	if floor := min(b.Max, b.guard.Floor); d.missing != "" && floor > b.current {
		return controller.Decision{Replicas: floor, Reason: controller.Missing(d.missing).So("the floor is %d", floor)}
	}
	if d.above {
		return b.scaleOut(now, d)
	}
	b.aboveSince = controller.Never
	switch {
	case d.missing != "":
		return b.hold(controller.Missing(d.missing), "never shrinking on missing metrics", 0)
	case d.slow:
		return b.hold(d.reading, "kept while latency is high", 0)
	case !d.below:
		return b.hold(d.reading, "within the dead band", 0)
	case d.want >= b.current:
		return b.hold(d.reading, "one fewer would be over the target", 0)
	}
	return b.scaleIn(now, need, d.reading)
}

func (b *builtin) hold(reading controller.Reason, rule string, n int) controller.Decision {
	return controller.Decision{Replicas: b.current, Reason: reading.So(rule, n)}
}

func (b *builtin) scaleOut(now time.Duration, d demand) controller.Decision {
	if b.aboveSince == controller.Never {
		b.aboveSince = now
	}
	switch bottleneck, bottleneckOf := b.guard.bottleneckOf(now); {
	case b.current == b.Max:
		return b.hold(d.reading, "needs %d, but is at max", d.want)
	case bottleneckOf:
		return b.hold(bottleneck, "not growing to %d", min(d.want, b.Max))
	case !passed(now-b.aboveSince, b.Sustain):
		return b.hold(d.reading, "waiting to see if it lasts", 0)
	case !passed(now-b.lastOut, b.ScaleOutCooldown):
		return b.hold(d.reading, "in the scale-out cooldown", 0)
	}
	return controller.Decision{Replicas: d.want, Reason: d.reading.So("needs %d", d.want)}.Bounded(b.Min, b.Max)
}

func (b *builtin) scaleIn(now time.Duration, need int, reading controller.Reason) controller.Decision {
	switch {
	case b.current == b.Min:
		return b.hold(reading, "at min", 0)
	case b.warming > 0:
		return b.hold(reading, "%d still warming up", b.warming)
	case need >= b.current:
		return b.hold(reading, "needed %d within the scale-in window", need)
	case !passed(now-b.lastChange, b.ScaleInCooldown):
		return b.hold(reading, "in the scale-in cooldown", 0)
	}
	step := cmp.Or(b.ScaleInStep, units.Ceil(float64(b.Max)/4))
	return controller.Decision{Replicas: need, Reason: reading.So("needs %d", need)}.Bounded(b.Min, b.Max).
		AtLeast(b.current-step, "limited to %d by the scale-in step")
}

// passed allows for a sped-up clock's rounding.
func passed(elapsed time.Duration, wait units.Seconds) bool {
	return elapsed+time.Millisecond >= wait.Duration()
}
