package calibrate

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
)

// staging is a load and a config as they are played on this machine.
type staging struct {
	load   scenarios.Load
	shape  loadgen.Shape
	config controller.Config
	result.Rehearsal
	// capped is set when the machine cannot hold the config's max.
	capped bool
}

// room is the most that this machine can run.
type room struct {
	replicas int
	rate     units.Rate
}

// playTime is how long a load is played for: its own length when that is near
// what the effort gives it.
func (j *job) playTime(l scenarios.Load, startup time.Duration) time.Duration {
	whole := l.Shape.Duration()
	if j.Speed > 0 {
		return max(units.Times(whole, 1/j.Speed), min(whole, 5*live.Step))
	}
	// Start-up cannot be sped up, so a shape must stay slow beside it. In a day of
	// 12 worst-case reactions, the steepest growth in a usual one is about a surge.
	a := j.scenario.Autoscaler
	reaction := startup + units.Times(a.Detection()+a.Provisioning, 1/fastestClock(a.Pacing))
	reactions := time.Duration(7)
	if _, sharp := l.Shape.Rise(); !sharp {
		reactions = 12
	}
	if given := max(j.Effort.Load, reactions*reaction).Round(live.Step); whole > given*3/2 {
		return given
	}
	return whole
}

// fastestClock keeps the controller's period at one step or more.
func fastestClock(p controller.Pacing) float64 { return float64(p.Period) / float64(live.Step) }

// stageLoad fits a load to the time and the machine.
func (j *job) stageLoad(l scenarios.Load, c controller.Config, r room) staging {
	p, whole := j.result.Here(), l.Shape.Duration()
	s := staging{load: l, Rehearsal: result.Rehearsal{TrueDuration: units.InSeconds(whole), TruePeak: loadgen.Peak(l.Shape)}}
	if production := j.result.Production; production != nil {
		s.Production, l.Shape, c.Targets = production.Rates, l.Shape.Scaled(1, 1/production.Rates), slices.Clone(c.Targets)
		for i, t := range c.Targets {
			c.Targets[i].Value /= production.Factor(t.Signal)
		}
	}
	s.config = c
	peak := loadgen.Peak(l.Shape)

	// A load that is more than the fleet could serve anywhere need not fit beyond that.
	served := min(peak, p.BestCapacity(c.Max)*p.Capacity.High/p.Capacity.Low)
	size := min(1, float64(r.rate/served), float64(r.replicas)/float64(settled(p, c, peak)), float64(generatorRate/peak))
	s.Size = units.Share(size)
	s.config.Min, s.config.Max = units.Ceil(size*float64(c.Min)), units.Ceil(size*float64(c.Max))
	s.config.ScaleInStep = units.Ceil(size * float64(c.ScaleInStep))
	if s.capped = s.config.Max > r.replicas; s.capped {
		s.config.Max = r.replicas
	}

	// A metric window with too few requests is noise, which true time would not have.
	const enough = 100
	played := j.playTime(l, p.Startup())
	compression := float64(whole) / float64(played)
	quiet := max(l.Shape.Rate(0), peak/10) * units.Rate(size)
	s.Speed = max(1, min(compression, fastestClock(c.Pacing), quiet.Count(c.Window)/enough))
	if j.Speed > 0 {
		s.Speed = min(compression, fastestClock(c.Pacing))
	}
	s.Shortened = compression / s.Speed
	s.shape = l.Shape.Scaled(s.Speed, size)
	if s.Shortened > 1 {
		s.shape = s.shape.Shortened(played)
	}
	return s
}

// generatorRate is what one core is sure to send on time.
const generatorRate units.Rate = 8000

// roomHere works from the largest measured fleet, or else from one replica's CPU.
func roomHere(p profile.Profile, cores units.Cores, memory units.Bytes) room {
	const (
		usable       = 0.75   // of the machine, so that replicas booting together fit too
		sending      = 0.0003 // CPU seconds that the harness spends on a request
		mostReplicas = 48
	)
	r := room{replicas: mostReplicas}
	perRequest := float64(p.CPURequest) / float64(p.Capacity.RPS)
	if at := p.AtCapacity; at != nil {
		perRequest = float64(at.CPU) / float64(at.Rate)
		if at.Memory > 0 {
			r.replicas = max(1, min(r.replicas, int(usable*float64(memory)/float64(at.Memory))))
		}
	}
	r.rate = max(p.Capacity.Low, units.Rate(usable*float64(cores)/(perRequest+sending)))
	if s := p.Scaling; s != nil && s.Largest().HostCPU > 0 {
		f := s.Largest()
		r.replicas = max(r.replicas, f.Replicas)
		r.rate = max(p.FleetCapacity(f.Replicas), f.Saturation*units.Rate(usable/f.HostCPU))
	}
	return r
}

// settled is the fleet that a controller keeps at a steady rate.
func settled(p profile.Profile, c controller.Config, rate units.Rate) int {
	over := func(n int) bool {
		each := rate / units.Rate(n)
		for _, t := range c.Targets {
			if v, known := p.SignalAt(t.Signal, each); known && v > t.Value*(1+1e-9) || !known && each > p.Capacity.Low {
				return true
			}
		}
		return false
	}
	n := c.Min
	for n < c.Max && over(n) {
		n++
	}
	return n
}
