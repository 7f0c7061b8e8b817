package calibrate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
)

// staging is a load and a contender as they are played on this machine.
type staging struct {
	contender
	// scenario has the limit on a job's wait as it is played.
	scenario *scenarios.Scenario
	load     scenarios.Load
	shape    loadgen.Shape
	setup    loop.Setup
	result.Rehearsal
}

// room is the most that this machine can run.
type room struct {
	replicas int
	rate     units.Rate
	// sending is the most that its generators are sure to send on time.
	sending units.Rate
}

// playTime is how long a load is played for: its own length when that is near
// what the effort gives it.
func (j *job) playTime(l scenarios.Load, t controller.Traits, startup time.Duration) time.Duration {
	whole := l.Shape.Duration()
	if j.Speed > 0 {
		return max(units.Times(whole, 1/j.Speed), min(whole, 5*live.Step))
	}
	// Start-up cannot be sped up, so a shape must stay slow beside it. In a day of
	// 12 worst-case reactions, the steepest growth in a usual one is about a surge.
	reactions := time.Duration(7)
	if _, sharp := l.Shape.Rise(); !sharp {
		reactions = 12
	}
	slow := t.Detection + j.scenario.Autoscaler.Supply.Longest(0)
	if j.scenario.SLO.Queue {
		slow += j.scenario.SLO.Latency.Duration() / 2
	}
	if given := max(j.Effort.Load, reactions*startup+units.Times(min(whole, reactions*slow), 1/j.fastestClock(t))).Round(live.Step); whole > given*3/2 {
		return given
	}
	return whole
}

// fastestClock keeps the controller's period at one step or more, and the wait that a job is allowed at four.
func (j *job) fastestClock(t controller.Traits) float64 {
	period := t.Period
	if j.scenario.Autoscaler.Real {
		return 1
	}
	if j.scenario.SLO.Queue {
		period = min(period, max(live.Step, j.scenario.SLO.Latency.Duration()/4))
	}
	return float64(period) / float64(live.Step)
}

// stageLoad fits a load to the time and the machine, alike for all the contenders.
func (j *job) stageLoad(l scenarios.Load, contenders []contender, r room) (all []staging) {
	p, whole, traits := j.result.Here(), l.Shape.Duration(), contenders[0].Traits()
	cut := result.Rehearsal{TrueDuration: units.InSeconds(whole), TruePeak: loadgen.Peak(l.Shape), Size: 1}
	shape := l.Shape
	if production := j.result.Production; production != nil {
		cut.Production, shape = production.Rates, shape.Scaled(1, 1/production.Rates)
	}
	peak, model := loadgen.Peak(score.Demand(shape, j.scenario.SLO)), twin.New(j.scenario, p, twin.Likely)
	for _, c := range contenders {
		// A load that is more than the fleet could serve anywhere need not fit beyond that.
		config := j.forHere(c.Config, cut)
		served := min(peak, p.BestCapacity(cmp.Or(config.Settings().Max, scenarios.MostReplicas))*p.Capacity.High/p.Capacity.Low)
		replicas := model.Settled(config, controller.Start{}, min(peak, max(served, r.rate)))
		// The room for replicas may halve a load and no more. Past that, the fleet is capped.
		cut.Size = min(cut.Size, units.Share(r.rate/served), units.Share(cmp.Or(r.sending, generatorRate)/loadgen.Peak(shape)), max(0.5, units.Of(r.replicas, max(1, replicas))))
	}
	shape = shape.Scaled(1, float64(cut.Size))

	// A metric window with too few requests is noise, which true time would not have.
	const enough = 100
	played := j.playTime(l, traits, p.Startup())
	compression := float64(whole) / float64(played)
	sample := max(shape.Rate(0), peak*units.Rate(cut.Size)/10).Count(traits.Detection / 2)
	wait := j.scenario.SLO.Latency.Duration()
	if j.scenario.SLO.Queue { // a backlog builds up over the wait
		sample = max(sample, (peak * units.Rate(cut.Size)).Count(wait/2))
	}
	cut.Speed = max(1, min(compression, j.fastestClock(traits), sample/enough))
	if j.Speed > 0 {
		cut.Speed = min(compression, j.fastestClock(traits))
	} else if ramps, _ := shape.(loadgen.Ramps); len(ramps) > 1 && j.scenario.SLO.Queue {
		// The controller must still be at work when the last job of a rise is due.
		played = max(played, units.Times(min(whole, time.Duration(len(ramps))*wait), 1/cut.Speed))
		compression = float64(whole) / float64(played)
	}
	cut.Shortened = compression / cut.Speed
	start := scenarios.Load{Shape: shape, Start: l.Start}.Begin()
	if start.Stretch = cut.Shortened; j.scenario.Autoscaler.Real {
		start.Scraped = live.Scraped
	}
	if len(l.Faults) > 0 { // squeezed evenly, so that each keeps its place
		shape = shape.Scaled(compression, 1)
	} else if shape = shape.Scaled(cut.Speed, 1); cut.Shortened > 1 {
		shape = shape.Shortened(played)
	}
	staged := *j.scenario
	if staged.SLO.Queue && cut.Speed > 1 {
		cut.Wait = staged.SLO.Latency / units.Seconds(cut.Speed)
		staged.SLO.Latency = cut.Wait
	}
	for _, c := range contenders {
		config := j.forHere(c.Config, cut)
		cut.Max = min(r.replicas, cmp.Or(config.Settings().Max, r.replicas))
		if s := config.Settings(); j.scenario.Autoscaler.Real && s.Max > cut.Max { // nothing else would hold the cluster back
			s.Min, s.Max, cut.Capped = min(s.Min, cut.Max), cut.Max, cut.Max
			config = config.With(s)
		}
		all = append(all, staging{c, &staged, l, shape, loop.Setup{
			Config: config, Start: start, Supply: j.scenario.Autoscaler.Supply, Boot: p.Boot(), Speed: cut.Speed, Most: r.replicas, Faults: squeezed(l.Faults, compression),
		}, cut})
	}
	return all
}

// squeezed has faults in a load that is played faster. Each still lasts a step.
func squeezed(faults []result.Fault, by float64) []result.Fault {
	faults = slices.Clone(faults)
	var free units.Seconds
	for i := range faults {
		f := &faults[i]
		whole := func(s units.Seconds) units.Seconds {
			return units.Seconds(max(min(1, float64(s)), math.Round(float64(s)/by)))
		}
		if f.At, f.For = whole(f.At), whole(f.For); f.Dependency != "" && by > 1 {
			f.At = max(f.At, free)
			free = f.End() + 1
		}
	}
	slices.SortStableFunc(faults, func(a, b result.Fault) int { return cmp.Compare(a.At, b.At) })
	return faults
}

// forHere carries a config over to a rehearsal.
func (j *job) forHere(c controller.Config, cut result.Rehearsal) controller.Config {
	s := c.Settings()
	var changed []result.Target
	for _, t := range s.Targets() {
		factor := 1.0
		if j.result.Production != nil {
			factor = j.result.Production.Factor(t.Signal)
		}
		if t.Signal == profile.Backlog { // it builds up for as much less time as the clock is faster
			factor *= max(1, cut.Speed)
		}
		if t.Value /= factor; factor != 1 {
			changed = append(changed, t)
		}
	}
	s.SetTargets(changed)
	s.Schedules = slices.Clone(s.Schedules)
	counts := []*int{&s.Min, &s.Max, &s.ScaleInStep, &s.ScaleOutStep, &s.WarmPool, &s.Guardrails.Floor}
	for i := range s.Schedules {
		counts = append(counts, &s.Schedules[i].Min)
	}
	for _, n := range counts {
		*n = units.Ceil(float64(cut.Size) * float64(*n))
	}
	// On the controller's clock, start-up takes longer by as much as that is sped up.
	if c.Traits().Has(controller.Warmup) && cut.Speed > 1 {
		s.Warmup += min(s.Warmup, units.InSeconds(j.result.Here().Startup())) * units.Seconds(cut.Speed-1)
	}
	return c.With(s)
}

// generatorRate is what one core is sure to send on time.
const generatorRate units.Rate = 8000

// roomOn is what a scenario allows on its cluster.
func roomOn(c targets.Cluster, p profile.Profile) room {
	sending := generatorRate * units.Rate(c.Generators.Count) * units.Rate(min(1, c.Generators.CPU))
	return room{replicas: c.MaxReplicas, rate: min(sending, p.BestCapacity(c.MaxReplicas)), sending: sending}
}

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
