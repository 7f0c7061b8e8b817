package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing/fstest"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Conditions is the scenario as a result keeps it, with its loads and its own config as they were resolved.
func (s *Scenario) Conditions(loads []spec.Load, current controller.Config) *result.Conditions {
	supply := s.Autoscaler.Supply
	c := &result.Conditions{
		Timeout: units.InSeconds(s.Traffic.Timeout), Surge: s.Surge, Even: s.Traffic.Arrivals == loadgen.Even, Expect: s.Expect, Checks: s.Checks,
		MinReplicas: s.Limits.MinReplicas, MaxReplicas: s.Limits.MaxReplicas, Platform: s.Autoscaler.Base.Settings().Platform,
		Supply: result.Supply{Provisioning: units.InSeconds(supply.Provisioning), ProbeDelay: units.InSeconds(supply.Probe.Delay), ProbePeriod: units.InSeconds(supply.Probe.Period)},
	}
	if n := supply.Nodes; n != nil {
		c.Supply.SparePods, c.Supply.NodePods, c.Supply.NodeDelay = n.Spare, n.Pods, units.InSeconds(n.Delay)
	}
	if current != nil {
		if c.Current = (&result.Autoscaler{Settings: current.Settings()}); c.Platform != model.Builtin {
			c.Current.File = &current.Export(controller.Workload{Name: "service", Port: 8080, CPURequest: s.CPURequest, Boot: time.Second})[0]
		}
	}
	for _, l := range loads {
		c.Loads = append(c.Loads, stored(l))
	}
	return c
}

func stored(l spec.Load) result.Load {
	out := result.Load{Name: l.Name, Expect: l.Expect, Everyday: l.Everyday, Start: l.Start, Faults: l.Faults, Retry: l.Retry}
	switch shape := l.Shape.(type) {
	case loadgen.Ramps:
		for _, r := range shape {
			out.Ramps = append(out.Ramps, result.Ramp{From: r.From, To: r.To, For: units.InSeconds(r.For)})
		}
	case loadgen.Diurnal:
		out.Wave = &result.Ramp{From: shape.Trough, To: shape.Crest, For: units.InSeconds(shape.Period)}
	case loadgen.Recorded:
		out.Step, out.Rates = units.InSeconds(shape.Step), shape.Rates
	}
	return out
}

func restored(l result.Load) (spec.Load, error) {
	var shape loadgen.Shape = loadgen.Recorded{Step: l.Step.Duration(), Rates: l.Rates}
	if w := l.Wave; w != nil {
		shape = loadgen.Diurnal{Trough: w.From, Crest: w.To, Period: w.For.Duration()}
	} else if len(l.Ramps) > 0 {
		var ramps loadgen.Ramps
		for _, r := range l.Ramps {
			ramps = append(ramps, loadgen.Ramp{From: r.From, To: r.To, For: r.For.Duration()})
		}
		shape = ramps
	}
	if d := shape.Duration(); d < time.Second || d > 6*366*24*time.Hour || loadgen.Peak(shape) <= 0 {
		return spec.Load{}, fmt.Errorf("the load %q has no length or no rate", l.Name)
	}
	if l.Retry.Times < 0 || l.Retry.Times > model.MostRetries {
		return spec.Load{}, fmt.Errorf("the load %q has %d retries", l.Name, l.Retry.Times)
	}
	return spec.Load{Name: l.Name, Shape: shape, Expect: l.Expect, Everyday: l.Everyday, Start: l.Start, Faults: l.Faults, Retry: l.Retry}, nil
}

// FromResult is the scenario that a result was made under, with the result as its
// profile and no service. Where the result does not say, it has the defaults.
func FromResult(r *result.Result) (*Scenario, error) {
	if r.Profile.Capacity == nil {
		return nil, errors.New("it has no capacity: `setpoint measure` finds one")
	}
	c := *cmp.Or(r.Conditions, &result.Conditions{Timeout: 10 * r.SLO.Latency, Surge: 0.3, MinReplicas: 2})
	s := &Scenario{Known: r}
	s.Spec = spec.Spec{
		Name: r.Name, SLO: r.SLO, Surge: c.Surge, Expect: c.Expect, CPURequest: r.Profile.CPURequest, Balance: model.Random,
		Traffic: loadgen.Traffic{Arrivals: loadgen.Poisson, Latency: r.SLO.Latency.Duration(), Timeout: c.Timeout.Duration()},
		Limits:  spec.Limits{MinReplicas: c.MinReplicas, MaxReplicas: c.MaxReplicas}, Checks: c.Checks,
		Autoscaler: spec.Autoscaler{Base: platforms.Default(c.Platform), Supply: controller.Supply{
			Provisioning: c.Supply.Provisioning.Duration(), Probe: controller.Probe{Delay: c.Supply.ProbeDelay.Duration(), Period: c.Supply.ProbePeriod.Duration()},
		}},
	}
	if c.Even {
		s.Traffic.Arrivals = loadgen.Even
	}
	if c.Supply.NodePods > 0 {
		s.Autoscaler.Supply.Nodes = &controller.Nodes{Spare: c.Supply.SparePods, Pods: c.Supply.NodePods, Delay: c.Supply.NodeDelay.Duration()}
	}
	s.Production = r.Observed()
	for _, l := range c.Loads {
		load, err := restored(l)
		if err != nil {
			return nil, err
		}
		s.OwnLoads = append(s.OwnLoads, func(units.Rate) spec.Load { return load })
	}
	if c.Current == nil {
		return s, nil
	}
	current, err := rebuilt(r, *c.Current)
	s.Autoscaler.Base, s.Autoscaler.Current, s.Autoscaler.Signals = current, current, c.Current.Signals()
	return s, err
}

// Recommended is the config that a result recommends, or nil.
func Recommended(r *result.Result) (controller.Config, error) {
	rec := r.Recommendation
	if rec == nil {
		return nil, nil
	}
	a := result.Autoscaler{Settings: rec.Settings}
	if len(rec.Files) > 0 && rec.Platform != model.Builtin {
		a.File = &rec.Files[0]
	}
	return rebuilt(r, a)
}

// rebuilt reads a config back from its export, which holds all that is modelled of it.
func rebuilt(r *result.Result, a result.Autoscaler) (controller.Config, error) {
	if a.File == nil {
		if a.Pacing == nil || a.Period <= 0 || a.Max < max(1, a.Min) {
			return nil, errors.New("its autoscaler is damaged")
		}
		return platforms.Default(model.Builtin).With(a.Settings), nil
	}
	source, err := platforms.Read(fstest.MapFS{a.File.Name: {Data: []byte(a.File.Content)}}, a.File.Name, controller.Query{CPURequest: r.Profile.CPURequest})
	if err != nil {
		return nil, fmt.Errorf("its autoscaler cannot be read back: %w", err)
	}
	for _, own := range source.Config.Assumptions() {
		if i := slices.IndexFunc(r.Assumptions, func(kept result.Assumption) bool { return kept.Key == own.Key }); i >= 0 {
			err = errors.Join(err, own.Value.Set(r.Assumptions[i].Value))
		}
	}
	return source.Config, err
}
