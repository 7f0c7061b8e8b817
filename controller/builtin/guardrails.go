package builtin

import (
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// guardrails follow what can overrule the signals.
type guardrails struct {
	model.Guardrails
	window     time.Duration
	downstream []controller.Series
	latency    controller.Series
}

func newGuardrails(s model.Settings) guardrails {
	g := guardrails{Guardrails: s.Guardrails, window: s.Window.Duration()}
	g.latency.Keep = g.window
	for range g.Downstream {
		g.downstream = append(g.downstream, controller.Series{Keep: g.window})
	}
	return g
}

func (g *guardrails) observe(now time.Duration, o controller.Observation) {
	for i, limit := range g.Downstream {
		v, complete := o.Totals.Get(limit.Signal)
		if !complete {
			v, complete = o.Each(limit.Signal, 0)
		}
		g.downstream[i].Add(now, v, complete)
	}
	if g.Latency > 0 {
		v, complete := o.Totals.Get(model.Tail)
		g.latency.Add(now, v, complete)
	}
}

// The latency backstop adds one replica for each backstopPer that there are. It stops at backstopFactor
// times what the signals need, or backstopExtra more if that is higher. All are assumed.
const (
	backstopPer    = 10
	backstopFactor = 2
	backstopExtra  = 2
)

// backstop asks for more while latency is high and the signals see no need. It does not go on
// for ever, since latency that replicas do not cure has another cause.
func (g *guardrails) backstop(now time.Duration, d demand, current, warming int) demand {
	latency, _ := g.latency.Mean(now, g.window)
	if g.Latency == 0 || latency <= float64(g.Latency) || d.above {
		return d
	}
	most := max(backstopFactor*d.want, d.want+backstopExtra)
	d.want = current
	d.slow = true
	d.below = false
	d.above = warming == 0 && current < most
	if d.above {
		d.want = min(most, current+units.Ceil(float64(max(1, current))/backstopPer))
		d.reading = controller.Reason{Signal: model.Tail, Value: latency, Target: float64(g.Latency)}
	}
	return d
}

// bottleneck gives the first downstream signal that is over its limit.
func (g *guardrails) bottleneck(now time.Duration) (controller.Reason, bool) {
	for i, limit := range g.Downstream {
		if v, _ := g.downstream[i].Mean(now, g.window); v > limit.Above {
			return controller.Reason{Signal: limit.Signal, Value: v, Target: limit.Above}, true
		}
	}
	return controller.Reason{}, false
}

// paced keeps a scale-out, whatever asked for it, to the replicas that may start at once.
func (g *guardrails) paced(d controller.Decision, current, warming int) controller.Decision {
	most := current + max(0, g.Starting-warming)
	if g.Starting > 0 && d.Replicas > most {
		d.Reason = d.Reason.So("needs %d, but no more may start at once", d.Replicas)
		d.Replicas = most
	}
	return d
}
