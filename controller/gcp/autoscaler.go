package gcp

import (
	"time"

	"github.com/setpoint/setpoint/controller"
)

// autoscaler runs a config: it records the signals at every step, and sizes the group once a period.
type autoscaler struct {
	*Config
	ticker controller.Ticker
	// Each signal is summed over the initialized VMs, and over all.
	initialized, all []controller.Series
	// needs is for the stabilization period, and sizes for the scale-in control.
	needs, sizes controller.Peak
	floors       controller.Floors
	forecast     *controller.Forecast
	started      bool
}

// As documented, a forecast learns nothing shorter than ten minutes, and needs three days of history.
const (
	forecastBucket = 10 * time.Minute
	forecastDays   = 3
)

// New implements controller.Config.
func (c *Config) New(start controller.Start) controller.Controller {
	a := &autoscaler{
		Config: c,
		ticker: start.Every(c.Period),
		needs:  controller.Peak{Span: c.Stabilization},
		floors: start.Floors(c.Schedules, c.added),
	}
	for range c.Signals {
		series := controller.Series{Keep: c.Window + c.Lag}
		a.initialized = append(a.initialized, series)
		a.all = append(a.all, series)
	}
	if c.Control != nil {
		a.sizes.Span = c.Control.Window
	}
	if c.Predictive {
		a.forecast = start.Forecast(forecastBucket, forecastDays)
	}
	return a
}

// Step implements controller.Controller.
func (a *autoscaler) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	current := o.Desired()
	if !a.started {
		a.needs.Add(now, current)
		a.started = true
	}
	for i, s := range a.Signals {
		v, complete := o.Total(s.Signal, a.Initialization)
		a.initialized[i].Add(now, v, complete)
		v, complete = o.Total(s.Signal, 0)
		a.all[i].Add(now, v, complete)
		if a.forecast != nil && s.Kind == CPU {
			a.forecast.Learn(now, o, s.Signal, s.value())
		}
	}
	if !a.ticker.Due(now) {
		return controller.Decision{}, false
	}
	return a.decide(now, current), true
}

// decide raises what the signals recommend to each of the floors.
func (a *autoscaler) decide(now time.Duration, current int) controller.Decision {
	d := a.recommend(now, current)
	needed := a.needs.Add(now, min(d.Replicas, a.Max))
	d = d.AtLeast(needed, "needed %d within the stabilization period")
	d = d.AtLeast(a.floors.At(now), "a schedule keeps %d")
	if a.forecast != nil {
		d = d.AtLeast(a.forecast.Need(a.Initialization), "the forecast needs %d")
	}
	if a.Control != nil {
		peak := a.sizes.Add(now, current)
		d = d.AtLeast(min(current, a.Control.Floor(peak)), "the scale-in control keeps %d")
	}
	if a.Mode == Off || a.Mode == OnlyOut && d.Replicas < current {
		return controller.ByRule(current, "its mode forbids a change")
	}
	return d.Bounded(max(1, a.Min), a.Max)
}

// recommend scales out on the initialized VMs alone, and in on all of them.
func (a *autoscaler) recommend(now time.Duration, current int) (d controller.Decision) {
	size := float64(current)
	for i, s := range a.Signals {
		initialized, _ := a.initialized[i].Mean(now-a.Lag, a.Window)
		total, complete := a.all[i].Mean(now-a.Lag, a.Window)
		target := s.value()
		reading := controller.Reason{Signal: s.Signal, Value: total / max(1, size), Target: target}
		want := current
		switch {
		case initialized/target > size*float64(1+a.Tolerance)+controller.CountSlack:
			want = controller.Proportional(1, initialized, target)
		case !complete:
			reading = controller.Missing(s.Signal)
		case total/target < size*float64(1-a.Tolerance):
			want = controller.Proportional(1, total, target)
		}
		if i > 0 && want <= d.Replicas {
			continue
		}
		d = controller.Decision{Replicas: want, Reason: reading.So("no change", 0)}
		if want != current {
			d.Reason = reading.So("needs %d", want)
		}
	}
	return d
}
