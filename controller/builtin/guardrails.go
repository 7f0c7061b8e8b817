package builtin

import (
	"fmt"
	"strings"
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

// backstop asks for a tenth more while latency is high and the signals see no need.
// It stops at twice their need, since latency that replicas do not cure has another cause.
func (g *guardrails) backstop(now time.Duration, d demand, current, warming int) demand {
	latency, _ := g.latency.Mean(now, g.window)
	if g.Latency == 0 || latency <= float64(g.Latency) || d.above {
		return d
	}
	most := max(2*d.want, d.want+2)
	d.want, d.below, d.slow = current, false, true
	if d.above = warming == 0 && current < most; d.above {
		d.want = min(most, current+units.Ceil(float64(max(1, current))/10))
		d.reading = controller.Reason{Signal: model.Tail, Value: latency, Target: float64(g.Latency)}
	}
	return d
}

// bottleneckOf gives the first downstream signal that is over its limit.
func (g *guardrails) bottleneckOf(now time.Duration) (controller.Reason, bool) {
	for i, limit := range g.Downstream {
		if v, _ := g.downstream[i].Mean(now, g.window); v > limit.Above {
			return controller.Reason{Signal: limit.Signal, Value: v, Target: limit.Above}, true
		}
	}
	return controller.Reason{}, false
}

// paced keeps a scale-out, whatever asked for it, to the replicas that may start at once.
func (g *guardrails) paced(d controller.Decision, current, warming int) controller.Decision {
	if most := current + max(0, g.Starting-warming); g.Starting > 0 && d.Replicas > most {
		d.Replicas, d.Reason = most, d.Reason.So("needs %d, but no more may start at once", d.Replicas)
	}
	return d
}

// guardrailsYAML is their keys in a scenario.
func guardrailsYAML(g model.Guardrails) (keys []string) {
	var limits []string
	for _, l := range g.Downstream {
		limits = append(limits, fmt.Sprintf("{signal: %q, above: %s}", l.Signal, units.Exact(l.Above)))
	}
	if len(limits) > 0 {
		keys = append(keys, "downstream: ["+strings.Join(limits, ", ")+"]")
	}
	if g.Latency > 0 {
		keys = append(keys, fmt.Sprint("latency: ", g.Latency.Duration()))
	}
	if g.Starting > 0 {
		keys = append(keys, fmt.Sprint("starting: ", g.Starting))
	}
	if g.Floor > 0 {
		keys = append(keys, fmt.Sprint("floor: ", g.Floor))
	}
	return keys
}
