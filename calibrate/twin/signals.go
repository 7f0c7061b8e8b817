package twin

import (
	"math"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// signals are the profile's curves, as tables for speed.
type signals struct {
	// concurrency is nil if it is unknown, and own has those that a replica reports.
	concurrency *curve
	own         []*curve
	// memory is nil if it is unknown. Unlike those, it does not follow the chance of a moment.
	memory *curve
	// drainRate is that up to which a worker leaves no backlog, and zero without a queue.
	drainRate float64
}

// curveSteps is assumed to be fine enough for straight lines between them.
const curveSteps = 256

// curve is one signal against the rate that a replica completes.
type curve struct {
	signal model.Signal
	// readings are at even steps from zero to topRate.
	readings [curveSteps + 1]float64
	topRate  float64
	// overload is the reading once requests time out.
	overload float64
}

func (c *curve) at(rate float64) float64 {
	if rate >= c.topRate {
		return c.readings[curveSteps]
	}
	x := rate / c.topRate * curveSteps
	i := min(int(x), curveSteps-1)
	return c.readings[i] + (c.readings[i+1]-c.readings[i])*(x-float64(i))
}

func newSignals(p model.Profile, saturation float64) (s signals) {
	for _, signal := range p.Signals()[1:] { // the first is the rate itself
		if signal == model.Concurrency {
			// Beyond capacity it is the backlog, which the twin follows itself.
			s.concurrency = newCurve(p, signal, float64(p.Capacity.RPS))
		} else {
			s.own = append(s.own, newCurve(p, signal, saturation))
		}
	}
	if _, known := p.MemoryAt(0); known {
		s.memory = &curve{signal: model.Memory, topRate: float64(p.Capacity.Low)}
		for i := range s.memory.readings {
			s.memory.readings[i], _ = p.MemoryAt(p.Capacity.Low * units.Rate(i) / curveSteps)
		}
	}
	return s
}

func newCurve(p model.Profile, signal model.Signal, topRate float64) *curve {
	c := &curve{signal: signal, topRate: topRate}
	for i := range c.readings {
		rate := units.Rate(topRate * float64(i) / curveSteps)
		c.readings[i], _ = p.SignalAt(signal, rate)
		// A typed-in curve is one point, and goes straight on from there.
		if len(p.Curve) == 1 {
			c.readings[i] *= float64(max(1, rate/p.Curve[0].Rate))
		}
	}
	c.overload = c.at(topRate)
	if p.Overload != nil && p.Overload.Signals[signal] > 0 {
		c.overload = p.Overload.Signals[signal]
	}
	return c
}

func (s signals) varied(v Variation) signals {
	out := signals{drainRate: v.Speed * s.drainRate, memory: s.memory}
	if s.concurrency != nil {
		out.concurrency = s.concurrency.varied(v)
	}
	for _, c := range s.own {
		out.own = append(out.own, c.varied(v))
	}
	return out
}

// varied is stretched along both axes, but ends no higher.
func (c *curve) varied(v Variation) *curve {
	out := *c
	out.topRate *= v.Speed
	highest := c.readings[curveSteps]
	for i := range out.readings {
		out.readings[i] = min(c.readings[i]*v.Reading, highest)
	}
	return &out
}

// at is a signal's steady reading on a replica.
func (s signals) at(signal model.Signal, rate units.Rate) (reading float64, known bool) {
	switch signal {
	case model.RPS:
		return float64(rate), true
	case model.Backlog:
		if float64(rate) > s.drainRate {
			reading = math.Inf(1)
		}
		return reading, s.drainRate > 0
	}
	if c := s.concurrency; c != nil && signal == c.signal {
		return c.at(float64(rate)) * max(1, float64(rate)/c.topRate), true
	}
	if signal == model.Memory && s.memory != nil {
		return s.memory.at(float64(rate)), true
	}
	for _, c := range s.own {
		if c.signal == signal {
			return c.at(float64(rate)), true
		}
	}
	return 0, false
}
