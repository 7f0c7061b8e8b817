package knative

import (
	"math"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
)

// Decider turns the two windows' means into a count, before bounds and the wait for zero.
type Decider struct {
	*Config
	panicking bool
	// panicked is when the panic test last held, and most the highest count since it began.
	panicked time.Duration
	most     int
	delayed  controller.Peak
}

// NewDecider starts outside panic.
func NewDecider(c *Config) *Decider {
	return &Decider{Config: c, delayed: controller.Peak{Span: c.Delay}}
}

// Decide takes totals for the whole revision.
func (d *Decider) Decide(now time.Duration, ready int, stable, recent float64) controller.Decision {
	pods := float64(max(1, ready))
	aim := d.aim()
	panicNeed := math.Ceil(recent / aim)
	if panicNeed/pods >= d.PanicAt/100 {
		d.panicking = true
		d.panicked = now
	} else if d.panicking && now-d.panicked > d.Window {
		d.panicking = false
		d.most = 0
	}
	n := d.limited(math.Ceil(stable/aim), pods)
	reason := controller.Reason{Signal: d.Signal, Value: stable / pods, Target: aim, Rule: "needs %d", N: n}
	if d.panicking {
		d.most = max(d.most, n, d.limited(panicNeed, pods))
		n = d.most
		reason.Value = max(stable, recent) / pods
		reason = reason.So("in panic, keeps %d", n)
	}
	out := controller.Decision{Replicas: n, Reason: reason}
	return out.AtLeast(d.delayed.Add(now, n), "needed %d within the scale-down delay")
}

// limited keeps a need within the rates of change from the ready pods, and any need at the activation scale.
func (d *Decider) limited(need, pods float64) int {
	least, most := math.Floor(pods/d.DownRate), math.Ceil(pods*d.UpRate)
	n := int(min(max(need, least), most, math.MaxInt32))
	if need > 0 {
		return max(n, d.Activation)
	}
	return n
}

// autoscaler runs a config: it gives a Decider its means, and adds the bounds and the wait for zero.
type autoscaler struct {
	*Decider
	ticker controller.Ticker
	totals controller.Series

	started bool
	// active is when it last left zero, and idle since when it has wanted none.
	active, idle time.Duration
}

// New implements controller.Config.
func (c *Config) New(start controller.Start) controller.Controller {
	return &autoscaler{
		Decider: NewDecider(c),
		ticker:  start.Every(period),
		totals:  controller.Series{Keep: c.Window},
		active:  controller.Never,
		idle:    controller.Never,
	}
}

// Step implements controller.Controller.
func (a *autoscaler) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	current, ready := o.Desired(), o.Warm(0)
	if !a.started && ready > 1 { // the real one starts in panic, so as not to shrink on its first readings
		a.panicking = true
		a.panicked = now
		a.most = ready
	}
	a.started = true
	total, complete := o.Total(a.Signal, 0)
	a.totals.Add(now, total, complete)
	due := a.ticker.Due(now)
	// The activator asks for a decision as soon as it holds a request.
	woken := current == 0 && total != 0
	if !due && !woken {
		return controller.Decision{}, false
	}
	// Means cover only the time that has passed.
	panicWindow := max(time.Second, units.Times(a.Window, a.PanicWindow/100).Round(time.Second))
	stable, complete := a.totals.Mean(now, min(now, a.Window))
	recent, _ := a.totals.Mean(now, min(now, panicWindow))
	d := a.Decide(now, ready, stable, recent)
	if !complete && d.Replicas < current {
		d = controller.Decision{Replicas: current, Reason: controller.Missing(a.Signal).So("no change", 0)}
	}
	d = d.Bounded(a.Min, a.Max)
	if a.keepsLastPod(now, current, d.Replicas) {
		d = d.AtLeast(1, "keeps %d until the grace period is over")
	}
	return d, true
}

// keepsLastPod follows the fleet to and from zero, and reports whether it must wait before it goes there.
func (a *autoscaler) keepsLastPod(now time.Duration, current, wanted int) bool {
	if wanted > 0 {
		a.idle = controller.Never
		if current == 0 {
			a.active = now
		}
		return false
	}
	if current == 0 {
		return false
	}
	if a.idle == controller.Never {
		a.idle = max(now, a.active+a.Window)
	}
	return now < a.idle+max(a.Grace, a.Retention)
}
