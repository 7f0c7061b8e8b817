package rehearse

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// fitted is a whole load against one config, in this machine's terms.
type fitted struct {
	Play
	load             spec.Load
	sim, pessimistic *twin.Twin
	// skipped is the part of a long trace that comes before load.
	skipped time.Duration
}

// fit keeps time and size true wherever it can. A load is made smaller only where no replica can
// stand for others, and then alike for all the configs. It is sped up only when that is asked for.
func (pl Planner) fit(l spec.Load, c Config, all []Config) fitted {
	cut := result.Rehearsal{
		Speed:        1,
		Shortened:    1,
		Size:         1,
		TrueDuration: units.InSeconds(l.Shape.Duration()),
		TruePeak:     loadgen.Peak(l.Shape),
	}
	if pl.Production != nil {
		cut.Production = pl.Production.Rates
		l.Shape = l.Shape.Scaled(1, 1/cut.Production)
	}
	most := spec.MostReplicas
	if pl.Room.Busy == 0 {
		most = pl.Room.Replicas
		cut.Size = pl.size(l.Shape, all, cut)
		l.Shape = l.Shape.Scaled(1, float64(cut.Size))
	}
	start := l.Begin()
	played := pl.Spec
	played.Clients.Count = units.Ceil(float64(cut.Size) * float64(played.Clients.Count))
	if pl.Speed > 1 {
		l = pl.spedUp(l, c.Traits(), &cut)
		start.LoadSpeed = cut.Shortened
		played.Clients.Lifetime /= units.Seconds(cut.Speed)
	}
	if played.SLO.Buffer() > 0 && cut.Speed > 1 { // a job's wait is on the controller's clock
		cut.Wait = played.SLO.Latency / units.Seconds(cut.Speed)
		played.SLO.Latency = cut.Wait
	}
	config := pl.rescaled(c.Config, cut)
	cut.Max = atMost(most, config.Settings().Max)
	if s := config.Settings(); played.Autoscaler.Real && s.Max > cut.Max { // nothing else would hold the cluster back
		s.Min = min(s.Min, cut.Max)
		s.Max = cut.Max
		cut.Capped = cut.Max
		config = config.With(s)
	}
	sim := twin.New(played, pl.Profile, twin.Likely)
	lead := sim.Trial(l, start, config, pl.Seed)
	lead.Start.Phase = 0
	lead.Speed = cut.Speed
	play := Play{
		Load:       l.Name,
		Config:     c,
		Lead:       heldTo(most, lead),
		Length:     l.Shape.Duration(),
		Spec:       played,
		Rehearsal:  cut,
		expect:     l.Expect,
		unmodelled: c.CheckSupported(sim) != nil,
	}
	return fitted{Play: play, load: l, sim: sim, pessimistic: twin.New(played, pl.Profile, twin.Pessimistic)}
}

// heldTo keeps a trial to the most replicas that can be run.
func heldTo(most int, t twin.Trial) twin.Trial {
	t.Most = most
	t.Replicas = min(t.Replicas, most)
	return t
}

// size is the share of a load that there is room for.
func (pl Planner) size(shape loadgen.Shape, configs []Config, cut result.Rehearsal) units.Share {
	// The room for replicas may halve a load and no more, which is assumed. Past that, the fleet is capped.
	const leastForReplicas = 0.5
	p, r := pl.Profile, pl.Room
	peak := loadgen.Peak(score.Demand(shape, pl.Spec.SLO))
	sim := twin.New(pl.Spec, p, twin.Likely)
	size := min(1, units.Share(r.Sending/loadgen.Peak(shape)))
	for _, c := range configs {
		config := pl.rescaled(c.Config, cut)
		// A load that is more than the fleet could serve anywhere need not fit beyond that.
		best := p.BestCapacity(cmp.Or(config.Settings().Max, spec.MostReplicas))
		served := min(peak, best*p.Capacity.High/p.Capacity.Low)
		replicas := sim.Settled(config, controller.Start{}, min(peak, max(served, r.Rate)))
		byRate := units.Share(r.Rate / served)
		byReplicas := max(leastForReplicas, units.Of(r.Replicas, max(1, replicas)))
		size = min(size, byRate, byReplicas)
	}
	return size
}

// spedUp runs the controller's clock as fast as it can go, and shortens the shape for the rest.
func (pl Planner) spedUp(l spec.Load, t controller.Traits, cut *result.Rehearsal) spec.Load {
	const shortestLoad = 5 * loop.Step // a limit, so that there is something to see
	whole := l.Shape.Duration()
	played := max(units.Times(whole, 1/pl.Speed), min(whole, shortestLoad))
	compression := float64(whole) / float64(played)
	cut.Speed = min(compression, pl.fastestClock(t))
	cut.Shortened = compression / cut.Speed
	switch {
	case len(l.Faults) > 0: // squeezed evenly, so that each keeps its place
		l.Shape = l.Shape.Scaled(compression, 1)
		l.Faults = squeezed(l.Faults, compression)
	case cut.Shortened > 1:
		l.Shape = l.Shape.Scaled(cut.Speed, 1).Shortened(played)
	default:
		l.Shape = l.Shape.Scaled(cut.Speed, 1)
	}
	return l
}

// fastestClock keeps the controller's period at one step or more, and the wait that a job is allowed at several.
func (pl Planner) fastestClock(t controller.Traits) float64 {
	if pl.Spec.Autoscaler.Real {
		return 1
	}
	const stepsInAWait = 4 // assumed
	period := t.Period
	if wait := pl.Spec.SLO.Buffer(); wait > 0 {
		period = min(period, max(loop.Step, wait/stepsInAWait))
	}
	return float64(period) / float64(loop.Step)
}

// squeezed has faults in a load that is played faster. Each still lasts a step.
func squeezed(faults []model.Fault, by float64) []model.Fault {
	whole := func(s units.Seconds) units.Seconds {
		return units.Seconds(max(min(1, float64(s)), math.Round(float64(s)/by)))
	}
	faults = slices.Clone(faults)
	var free units.Seconds
	for i := range faults {
		f := &faults[i]
		f.At, f.For = whole(f.At), whole(f.For)
		if f.Dependency != "" && by > 1 {
			f.At = max(f.At, free)
			free = f.End() + 1
		}
	}
	slices.SortStableFunc(faults, func(a, b model.Fault) int { return cmp.Compare(a.At, b.At) })
	return faults
}

// rescaled is a config in the terms of a rehearsal.
func (pl Planner) rescaled(c controller.Config, cut result.Rehearsal) controller.Config {
	s := c.Settings()
	var changed []model.Target
	for _, t := range s.Targets() {
		factor := 1.0
		if pl.Production != nil {
			factor = pl.Production.Factor(t.Signal)
		}
		if t.Signal == model.Backlog { // it builds up for as much less time as the clock is faster
			factor *= cut.Speed
		}
		if factor != 1 {
			changed = append(changed, model.Target{Signal: t.Signal, Value: t.Value / factor})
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
		s.Warmup += min(s.Warmup, units.InSeconds(pl.Profile.Startup())) * units.Seconds(cut.Speed-1)
	}
	return c.With(s)
}

// standIns runs the whole fleet if the twin's run of a play fits.
func (pl Planner) standIns(p Play, run result.Run) loop.StandIns {
	r := pl.Room
	if r.Busy == 0 {
		return loop.StandIns{Whole: true}
	}
	saturation := max(pl.Profile.Saturation, pl.Profile.Capacity.RPS)
	var booting int
	var served units.Rate
	for _, tick := range run.Timeline {
		booting = max(booting, tick.Desired-tick.Ready)
		served = max(served, min(tick.Offered, units.Rate(tick.Ready)*saturation))
	}
	peak := loadgen.Peak(p.Shape())
	replicasFit := run.MostDesired <= r.Replicas && booting <= r.Booting
	ratesFit := min(served, peak) <= r.Rate && peak <= r.Sending
	if replicasFit && ratesFit {
		return loop.StandIns{Most: r.Replicas, Whole: true}
	}
	return loop.StandIns{Most: r.Busy}
}
