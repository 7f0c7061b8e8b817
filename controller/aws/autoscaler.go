package aws

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// autoscaler runs a config: it publishes metrics at every step, and decides once a minute.
type autoscaler struct {
	*Config
	calendar controller.Calendar
	minute   controller.Ticker
	// tracked and stepped have a metric for each policy.
	tracked, stepped []published
	// alarms has one for each scheduled action, and acted is the date up to which they are carried out.
	actions  []Action
	alarms   []controller.Alarm
	acted    time.Time
	forecast *controller.Forecast

	// least and most are the bounds, as scheduled actions have left them.
	least, most int
	// lastOut and lastIn date the last changes, and before is the count that the
	// scale-outs within one cooldown started from.
	lastOut, lastIn time.Duration
	before          int
	// settled is when the last simple policy's activity ended.
	settled time.Duration
}

// published is a metric as CloudWatch has it.
type published struct {
	controller.Series
	// every is the time between its points.
	every time.Duration
}

// As documented, a forecast is by the hour, and needs a day of history.
const (
	forecastBucket = time.Hour
	forecastDays   = 1
)

// longestActivity is how long a scale-out is assumed to wait for its instances to be launched.
const longestActivity = time.Hour

// New implements controller.Config.
func (c *Config) New(start controller.Start) controller.Controller {
	a := &autoscaler{
		Config:   c,
		calendar: start.Calendar,
		minute:   start.Every(time.Minute),
		actions:  c.actions(),
		least:    c.Min,
		most:     c.Max,
		lastOut:  controller.Never,
		lastIn:   controller.Never,
		settled:  controller.Never,
	}
	for _, t := range c.Tracking {
		a.tracked = append(a.tracked, c.publish(t.Signal, time.Duration(max(c.High, c.Low))*time.Minute))
	}
	for _, s := range c.Steps {
		a.stepped = append(a.stepped, c.publish(s.Signal, time.Duration(s.Points)*s.Period))
	}
	for _, action := range a.actions {
		a.alarms = append(a.alarms, action.At.From(start.Epoch))
	}
	if c.predicts() {
		a.forecast = start.Forecast(forecastBucket, forecastDays)
	}
	return a
}

// publish starts a metric whose alarm looks back over a span.
func (c *Config) publish(s model.Signal, span time.Duration) published {
	p := published{every: time.Minute}
	if s == model.CPU {
		p.every = c.CPUPeriod
	}
	p.Keep = span + 2*p.every + c.Lag
	return p
}

// point is the mean over a period, as it had been delivered at a time.
func (a *autoscaler) point(p *published, at, period time.Duration) (float64, bool) {
	if at < 0 {
		return 0, false // an alarm knows nothing of the time before the run
	}
	end := at - a.Lag
	if p.every > time.Minute {
		end = end.Truncate(p.every)
	}
	return p.Mean(end, max(period, p.every))
}

// leftOut is the age below which an instance's CPU is not in the group's mean.
func (a *autoscaler) leftOut(own time.Duration) time.Duration {
	if a.ecs() || own == Unset && a.Warmup == Unset {
		return 0
	}
	return a.warmup(own)
}

// read is a signal's mean. A service's CPU is that of all its running tasks, so it has
// those that are still starting.
func (a *autoscaler) read(
	o controller.Observation, s model.Signal, warmup time.Duration,
) (mean float64, complete bool) {
	mean, complete = o.Each(s, a.leftOut(warmup))
	if !a.ecs() || s != model.CPU {
		return mean, complete
	}
	tasks := float64(o.Warm(0))
	for _, g := range o.Groups {
		if cpu, read := g.Readings.Get(s); read && g.Launched && !g.Ready {
			tasks += float64(g.Count)
			mean += (cpu - mean) * float64(g.Count) / tasks
		}
	}
	return mean, complete
}

// Step implements controller.Controller.
func (a *autoscaler) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	for i, t := range a.Tracking {
		v, complete := a.read(o, t.Signal, t.Warmup)
		a.tracked[i].Add(now, v*t.Scale, complete)
	}
	for i, s := range a.Steps {
		v, complete := a.read(o, s.Signal, s.Warmup)
		if s.Total {
			v, complete = o.Total(s.Signal, 0)
		}
		a.stepped[i].Add(now, v*s.Scale, complete)
	}
	if a.forecast != nil {
		metric, target := a.predicted()
		a.forecast.Learn(now, o, metric.Signal, target/metric.Scale)
	}
	if o.Launched(0) < o.Desired() {
		a.settled = max(a.settled, min(now, a.lastOut+longestActivity))
	}
	if !a.minute.Due(now) {
		return controller.Decision{}, false
	}
	return a.decide(now, o), true
}

// decide lets a scheduled action overrule the policies, and the forecast raise either.
func (a *autoscaler) decide(now time.Duration, o controller.Observation) controller.Decision {
	d := a.policies(now, o)
	if desired, acted := a.schedule(now); acted {
		d = controller.ByRule(desired, "a scheduled action")
	}
	most := a.most
	if a.forecast != nil {
		need := a.forecast.Need(a.Predictive.Lead)
		d = d.AtLeast(need, "the forecast needs %d")
		most = a.Predictive.Most(need, most)
	}
	d = d.Bounded(a.least, max(1, most, a.least))
	switch current := o.Desired(); {
	case d.Replicas > current:
		a.lastOut = now
		a.lastIn = controller.Never // a scale-out ends a scale-in cooldown
	case d.Replicas < current:
		a.lastIn = now
	}
	d.Pool = a.Pool.Size(d.Replicas, most)
	return d
}

// schedule carries out the actions that have come due, in their order. At the start
// those are all that came before it, of which only the bounds last.
func (a *autoscaler) schedule(now time.Duration) (desired int, set bool) {
	type due struct {
		at time.Time
		Action
	}
	var all []due
	date := a.calendar.Date(now)
	for i, action := range a.actions {
		if at := a.alarms[i].Last(date); at.After(a.acted) {
			all = append(all, due{at: at, Action: action})
		}
	}
	slices.SortStableFunc(all, func(x, y due) int { return x.at.Compare(y.at) })
	for _, action := range all {
		if action.Min >= 0 {
			a.least = action.Min
		}
		if action.Max >= 0 {
			a.most = action.Max
		}
		if action.Desired >= 0 && !action.at.Before(a.calendar.Epoch) {
			desired, set = action.Desired, true
		}
	}
	a.acted = date
	return desired, set
}
