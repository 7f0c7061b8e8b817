package cloudrun

import (
	"cmp"
	"math"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// autoscaler keeps the most instances that CPU or concurrency asks for, and starts
// one at once for a request that none has room for.
type autoscaler struct {
	*Config
	aims   []model.Target
	totals []controller.Series
	ticker controller.Ticker
	needed controller.Peak
}

// New implements controller.Config.
func (c *Config) New(start controller.Start) controller.Controller {
	a := &autoscaler{Config: c, aims: c.targets(), ticker: start.Every(c.Period), needed: controller.Peak{Span: c.Linger}}
	for range a.aims {
		a.totals = append(a.totals, controller.Series{Keep: max(c.Window, c.LongWindow)})
	}
	return a
}

// Step implements controller.Controller.
func (a *autoscaler) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	current := o.Desired()
	for i, aim := range a.aims {
		total, complete := o.Total(aim.Signal, 0)
		a.totals[i].Add(now, total, complete || current == 0)
	}
	inFlight, _ := o.Total(model.Concurrency, 0)
	forWaiting := min(units.Ceil(inFlight/float64(a.Concurrency)), a.most())
	if !a.ticker.Due(now) && forWaiting <= current {
		return controller.Decision{}, false
	}
	d := controller.Decision{Replicas: -1}
	for i := range a.aims {
		if own := a.propose(now, i, current); own.Replicas > d.Replicas {
			d = own
		}
	}
	d = d.AtLeast(forWaiting, "requests wait for room, and need %d")
	d = d.AtLeast(a.needed.Add(now, d.Replicas), "keeps %d until they have been idle")
	return d.Bounded(a.Min, a.most()), true
}

func (a *autoscaler) most() int { return cmp.Or(a.Max, defaultMax) }

// propose is what one signal asks for.
func (a *autoscaler) propose(now time.Duration, i, current int) controller.Decision {
	aim := a.aims[i]
	total, complete := a.totals[i].Mean(now, min(now, a.Window))
	if aim.Signal == model.Concurrency {
		longer, _ := a.totals[i].Mean(now, min(now, a.LongWindow))
		total = max(total, longer)
	}
	each := total / float64(max(1, current))
	reading := controller.Reason{Signal: aim.Signal, Value: each, Target: aim.Value}
	need := units.Ceil(total / aim.Value)
	switch {
	case !complete && need < current:
		return controller.Decision{Replicas: current, Reason: controller.Missing(aim.Signal).So("no change", 0)}
	case current > 0 && math.Abs(each/aim.Value-1) <= float64(a.Tolerance):
		return controller.Decision{Replicas: current, Reason: reading.So("within the dead band", 0)}
	}
	return controller.Decision{Replicas: need, Reason: reading.So("needs %d", need)}
}
