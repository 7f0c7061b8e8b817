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
	// drains is the rate up to which a worker leaves no backlog, and zero without a queue.
	drains float64
}

// curve is one signal against the rate that a replica completes.
type curve struct {
	signal model.Signal
	// readings are at even steps from zero to top.
	readings [257]float64
	top      float64
	// overload is the reading once requests time out.
	overload float64
}

func (c *curve) at(rate float64) float64 {
	const last = len(curve{}.readings) - 1
	x := min(rate/c.top, 1) * float64(last)
	i := min(int(x), last-1)
	return c.readings[i] + (c.readings[i+1]-c.readings[i])*(x-float64(i))
}

func newSignals(p model.Profile, q queue, slo model.SLO) (s signals) {
	if slo.Queue {
		s.drains = q.saturation
	}
	for _, signal := range p.Signals()[1:] {
		c := &curve{signal: signal, top: q.saturation}
		if signal == model.Concurrency {
			// Beyond capacity it is the backlog, which the twin follows itself.
			s.concurrency, c.top = c, float64(p.Capacity.RPS)
		} else {
			s.own = append(s.own, c)
		}
		for i := range c.readings {
			rate := units.Rate(c.top * float64(i) / float64(len(c.readings)-1))
			// A typed-in curve is one point, and goes straight on from there.
			if c.readings[i], _ = p.SignalAt(signal, rate); len(p.Curve) == 1 {
				c.readings[i] *= float64(max(1, rate/p.Curve[0].Rate))
			}
		}
		if c.overload = c.at(c.top); p.Overload != nil && p.Overload.Signals[signal] > 0 {
			c.overload = p.Overload.Signals[signal]
		}
	}
	return s
}

// varied has curves that are stretched along both axes, but end no higher.
func (s signals) varied(v Variation) (out signals) {
	stretched := func(c curve) *curve {
		c.top *= v.Speed
		highest := c.readings[len(c.readings)-1]
		for i, reading := range c.readings {
			c.readings[i] = min(reading*v.Reading, highest)
		}
		return &c
	}
	if out.drains = v.Speed * s.drains; s.concurrency != nil {
		out.concurrency = stretched(*s.concurrency)
	}
	for _, c := range s.own {
		out.own = append(out.own, stretched(*c))
	}
	return out
}

// at is a signal's steady reading on a replica.
func (s signals) at(signal model.Signal, rate units.Rate) (float64, bool) {
	if signal == model.RPS {
		return float64(rate), true
	}
	if signal == model.Backlog && float64(rate) > s.drains {
		return math.Inf(1), s.drains > 0
	} else if signal == model.Backlog {
		return 0, s.drains > 0
	}
	if c := s.concurrency; c != nil && signal == c.signal {
		return c.at(float64(rate)) * max(1, float64(rate)/c.top), true
	}
	for _, c := range s.own {
		if c.signal == signal {
			return c.at(float64(rate)), true
		}
	}
	return 0, false
}
