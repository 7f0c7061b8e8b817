package scenarios

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// profileFile is a profile typed in, or the path of a result that has one.
type profileFile struct {
	Path        string
	Capacity    units.Rate            `yaml:"capacity"`
	Saturation  units.Rate            `yaml:"saturation"`
	CPU         units.Share           `yaml:"cpu"`
	Concurrency weight                `yaml:"concurrency"`
	Memory      string                `yaml:"memory"`
	Job         time.Duration         `yaml:"job"`
	Ready       time.Duration         `yaml:"ready"`
	Useful      time.Duration         `yaml:"useful"`
	Ceiling     units.Rate            `yaml:"ceiling"`
	Scaling     map[string]units.Rate `yaml:"scaling"`
}

func (p *profileFile) short() any { return &p.Path }

func (d *decoder) profile(f profileFile, s *Scenario) *result.Result {
	if f.Path == "" {
		return &result.Result{Profile: ofOwnContainer(d.typedProfile(f), s.Autoscaler.File)}
	}
	r, err := result.Read(d.resolve(f.Path))
	switch {
	case err != nil:
		d.bad("profile", "want a result.json: %s", d.secrets.Hide(cause(err).Error()))
	case r.Profile.Capacity == nil:
		d.bad("profile", "want a result that has a capacity; `setpoint measure` makes one")
	case r.SLO.String() != s.SLO.String():
		d.bad("profile", "its capacity is for %s: want one measured at this scenario's SLO", r.SLO)
	}
	return r
}

func (d *decoder) typedProfile(f profileFile) model.Profile {
	d.checkTypedFigures(f)
	p := model.Profile{
		Capacity:   &model.Capacity{Source: model.Assumed, RPS: f.Capacity, Low: f.Capacity, High: f.Capacity},
		Saturation: f.Saturation,
		Scaling:    d.typedScaling(f.Scaling),
		Curve:      f.curve(),
		Memory:     d.typedMemory(f.Memory),
		Warmup:     d.typedWarmup(f),
		JobTime:    units.InSeconds(f.Job),
	}
	if d.has("profile.concurrency") {
		d.require("profile.concurrency", concurrencyInProfile)
	}
	if s := p.Scaling; s != nil && s.Stalled() {
		first, best := s.Knee()
		s.End = model.EndCeiling
		p.Ceiling = assumedCeiling(best.Saturation, first.Replicas)
	}
	if f.Ceiling > 0 && (p.Ceiling == nil || f.Ceiling < p.Ceiling.RPS) && f.Capacity > 0 {
		setCeiling(&p, f.Ceiling)
	}
	return p
}

func (d *decoder) typedWarmup(f profileFile) *model.Warmup {
	if !d.has("profile.ready") && !d.has("profile.useful") {
		return nil
	}
	if d.has("profile.useful") && f.Useful < f.Ready {
		d.bad("profile.useful", "want at least profile.ready (%s)", d.written("profile.ready"))
	}
	return model.AssumedWarmup(units.InSeconds(cmp.Or(f.Ready, f.Useful)), units.InSeconds(max(f.Ready, f.Useful)))
}

// unseen is a profile with no capacity, beside a service.url that is to be measured.
func (d *decoder) unseen(f profileFile) model.Profile {
	d.noneOf("profile", []string{"saturation", "concurrency", "job", "ceiling", "scaling"},
		"want profile.capacity beside it, or only cpu, memory, ready and useful")
	return model.Profile{TypedCPU: f.CPU, Memory: d.typedMemory(f.Memory), Warmup: d.typedWarmup(f)}
}

// ofOwnContainer takes a typed-in CPU as a share of the service's own request, where the
// autoscaler counts sidecars too.
func ofOwnContainer(p model.Profile, file *controller.File) model.Profile {
	if file == nil || len(p.Curve) == 0 || file.Workload.CPURequest == 0 || file.Workload.CPURequest == file.CPURequest {
		return p
	}
	p.CPURequest = file.Workload.CPURequest
	p.Curve[0].CPU = p.CPURequest * units.Cores(p.Curve[0].Signals[model.CPU]/100)
	return p
}

func (d *decoder) typedMemory(text string) *model.MemoryUse {
	if text == "" {
		return nil
	}
	if share, err := units.ParseShare(text); err == nil && share > 0 {
		return &model.MemoryUse{Source: model.Assumed, Share: share}
	}
	held, err := units.ParseBytes(text)
	if err != nil {
		d.bad("profile.memory", "want what a replica holds, such as 300Mi, or a share of its request, such as 70%%")
	}
	return &model.MemoryUse{Source: model.Assumed, Busy: held, After: held}
}

func (d *decoder) checkTypedFigures(f profileFile) {
	if !d.has("profile.capacity") {
		d.missing("profile.capacity", "the rate that one replica serves at the SLO, such as 400/s")
	} else if f.Capacity == 0 {
		d.bad("profile.capacity", "want a rate above zero")
	}
	atLeastCapacity := func(path string, rate units.Rate) {
		if d.has(path) && rate < f.Capacity {
			d.bad(path, "want at least profile.capacity (%s)", d.written("profile.capacity"))
		}
	}
	atLeastCapacity("profile.saturation", f.Saturation)
	atLeastCapacity("profile.ceiling", f.Ceiling)
}

// curve is one point, with the readings at capacity, if any are given.
func (p *profileFile) curve() []model.Point {
	signals := map[model.Signal]float64{}
	if p.CPU != 0 {
		signals[model.CPU] = float64(p.CPU) * 100
	}
	if p.Concurrency != 0 {
		signals[model.Concurrency] = float64(p.Concurrency)
	}
	if len(signals) == 0 {
		return nil
	}
	return []model.Point{{Rate: p.Capacity, Signals: signals}}
}

func assumedCeiling(rate units.Rate, replicas int) *model.Ceiling {
	return &model.Ceiling{Source: model.Assumed, RPS: rate, Replicas: replicas, Cause: model.UnknownCause}
}

// setCeiling caps a profile at a rate, and finds the fleet that one more replica adds nothing to.
func setCeiling(p *model.Profile, rate units.Rate) {
	const leastGain = 1.0001 // assumed: any less is rounding
	c := assumedCeiling(rate, 1)
	p.Ceiling = c
	for c.Replicas < spec.MostReplicas && p.FleetCapacity(c.Replicas+1) > leastGain*p.FleetCapacity(c.Replicas) {
		c.Replicas++
	}
}

func (d *decoder) typedScaling(byCount map[string]units.Rate) *model.Scaling {
	if len(byCount) == 0 {
		return nil
	}
	s := &model.Scaling{Source: model.Assumed}
	for _, count := range slices.Sorted(maps.Keys(byCount)) {
		n, err := between(1, spec.MostReplicas)(count)
		if err != nil || byCount[count] == 0 {
			d.bad(child("profile.scaling", count), "want a replica count and its saturation, such as 4: 1900/s")
			return nil
		}
		s.Fleets = append(s.Fleets, model.Fleet{Replicas: n, Saturation: byCount[count]})
	}
	slices.SortFunc(s.Fleets, func(a, b model.Fleet) int { return cmp.Compare(a.Replicas, b.Replicas) })
	s.Fleets = slices.CompactFunc(s.Fleets, func(a, b model.Fleet) bool { return a.Replicas == b.Replicas })
	s.Fit()
	return s
}

type productionFile struct {
	Rate units.Rate  `yaml:"rate"`
	CPU  units.Cores `yaml:"cpu"`
}

// production is the file's own, or else the one that its profile was rescaled to.
func (d *decoder) production(f file, s *Scenario) *model.Observation {
	switch {
	case f.Production == nil && f.History != nil:
		return nil // it has a newer reading
	case f.Production == nil:
		return s.Known.Observed()
	case f.Production.Rate == 0:
		d.missing("production.rate", "what one replica serves there, such as 80/s")
	case f.Production.CPU == 0:
		d.missing("production.cpu", "what one replica uses at that rate, such as 140m")
	case f.Profile != nil && f.Profile.Path == "":
		d.bad("production", "want none beside a typed-in profile: type in production's figures")
	}
	return new(model.Observation(*f.Production))
}
