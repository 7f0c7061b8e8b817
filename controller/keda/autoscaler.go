package keda

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/hpa"
	"github.com/setpoint/setpoint/internal/units"
)

// autoscaler runs a config: it polls the triggers to go to and from zero, and answers the HPA that does the rest.
type autoscaler struct {
	*Config
	hpa    *hpa.Model
	poll   controller.Ticker
	floors controller.Floors

	// For each trigger, polled has the last poll's answer, and failures the syncs in a row without one.
	polled     []hpa.Answer
	failures   []int
	lastActive time.Duration
	started    bool
}

// cronMetric is how the HPA sees all the cron triggers: as the replicas that they want, against one each.
var cronMetric = hpa.Metric{
	Metric: controller.Metric{Scale: 1},
	Source: hpa.External,
	Type:   hpa.AverageValue,
	Target: hpa.Milli,
}

// New implements controller.Config.
func (c *Config) New(start controller.Start) controller.Controller {
	inner := *c.HPA
	inner.Min = max(1, inner.Min)
	if c.hasCrons() {
		inner.Metrics = append(slices.Clip(inner.Metrics), cronMetric)
	}
	return &autoscaler{
		Config:     c,
		hpa:        hpa.NewModel(&inner, start),
		poll:       start.Every(c.Polling),
		floors:     start.Floors(c.Crons, c.added),
		polled:     make([]hpa.Answer, len(c.Triggers)),
		failures:   make([]int, len(c.Triggers)),
		lastActive: controller.Never,
	}
}

// Step implements controller.Controller.
func (a *autoscaler) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	in, syncDue := a.hpa.Observe(now, o)
	current := o.Desired()
	if !a.started && current > 0 {
		a.lastActive = 0 // a run starts settled
	}
	if a.poll.Due(now) || !a.started {
		a.started = true
		if d, decided := a.activate(now, current); decided {
			return d, true
		}
	}
	if !syncDue {
		return controller.Decision{}, false
	}
	return a.sync(now, in), true
}

// sync runs the HPA on KEDA's answers.
func (a *autoscaler) sync(now time.Duration, in hpa.Input) controller.Decision {
	fellBack := false
	for i := range a.Triggers {
		if a.HPA.Metrics[i].Source != hpa.Resource && a.answer(i, in) {
			fellBack = true
		}
	}
	if a.hasCrons() {
		in.Answers[len(a.Triggers)] = hpa.Answer{Value: hpa.Milli * int64(a.floors.At(now))}
	}
	d := a.hpa.Decide(now, in)
	byCron := d.Reason.Signal == "" && d.Reason.Target > 0
	if fellBack {
		d.Reason = controller.Reason{
			Rule: "metrics are failing, so it falls back towards %d",
			N:    a.Fallback.Aim(in.Current),
		}
	} else if byCron {
		d.Reason.Rule = "a cron trigger: " + d.Reason.Rule
	}
	return d
}

// answer replaces a trigger's answer if it is cached, or has failed so often that it falls back.
func (a *autoscaler) answer(i int, in hpa.Input) (fellBack bool) {
	if a.Triggers[i].Cached {
		in.Answers[i] = a.polled[i]
	}
	if most := int64(a.Triggers[i].Most); most > 0 {
		in.Answers[i].Value = min(in.Answers[i].Value, most*a.HPA.Metrics[i].Target)
	}
	if in.Answers[i].Failed {
		a.failures[i]++
	} else {
		a.failures[i] = 0
	}
	if a.Fallback == nil || a.failures[i] <= a.Fallback.Threshold {
		return false
	}
	metric := &a.HPA.Metrics[i]
	value := metric.Target * int64(a.Fallback.Aim(in.Current))
	if metric.Type == hpa.Value {
		value /= int64(max(1, in.Ready))
	}
	in.Answers[i] = hpa.Answer{Value: value}
	return true
}

// activate moves the fleet to and from zero, which the HPA cannot.
func (a *autoscaler) activate(now time.Duration, current int) (controller.Decision, bool) {
	triggers := a.pollTriggers(now)
	rests := triggers.canWake && a.goesToZero()
	switch {
	case triggers.active || !rests:
		a.lastActive = now
		if current == 0 {
			return controller.ByRule(max(1, a.HPA.Min), "a trigger is active"), true
		}
	case triggers.failing && (a.Fallback == nil || a.Fallback.Replicas > 0):
		// A trigger in error holds off the drop to zero.
	case current > 0 && a.cooledDown(now):
		return controller.ByRule(0, "no trigger was active during the cooldown"), true
	}
	return controller.Decision{}, false
}

func (a *autoscaler) cooledDown(now time.Duration) bool {
	if a.lastActive == controller.Never {
		return now > a.InitialCooldown
	}
	return now > a.lastActive+a.Cooldown
}

// activity says what is so of any trigger. One on CPU or memory cannot wake a fleet.
type activity struct{ active, failing, canWake bool }

// polledDigits is a precision that is assumed to take out the error of scaling a reading.
const polledDigits = 9

func (a *autoscaler) pollTriggers(now time.Duration) activity {
	found := activity{active: a.floors.At(now) > 0, canWake: a.hasCrons()}
	for i := range a.Triggers {
		metric := &a.HPA.Metrics[i]
		if metric.Source == hpa.Resource {
			continue
		}
		v, ok := a.hpa.Read(i)
		v = units.Round(v*metric.Scale, polledDigits)
		a.polled[i] = hpa.Answer{Failed: !ok, Value: int64(hpa.Milli * v)}
		found.canWake = true
		if !ok {
			found.failing = true
		} else if v > a.Triggers[i].Activation {
			found.active = true
		}
	}
	return found
}
