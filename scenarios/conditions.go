package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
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
	c := &result.Conditions{
		MadeUp:      !s.HasLoads(),
		Timeout:     units.InSeconds(s.Traffic.Timeout),
		Surge:       s.Surge,
		Even:        s.Traffic.Arrivals == loadgen.Even,
		Expect:      s.Expect,
		Checks:      s.Checks,
		MinReplicas: s.Limits.MinReplicas,
		MaxReplicas: s.Limits.MaxReplicas,
		Platform:    s.Autoscaler.Base.Settings().Platform,
		Supply:      storeSupply(s.Autoscaler.Supply),
	}
	if s.Clients.Count > 0 {
		c.Connections = s.Clients
		c.Balance = s.Balance
	}
	if current != nil {
		c.Current = &result.Autoscaler{Settings: current.Settings()}
		if c.Platform != model.Builtin {
			// Only the autoscaler is read back from the export, so any workload will do.
			workload := controller.Workload{Name: "service", Port: 8080, CPURequest: s.CPURequest}
			c.Current.File = &current.Export(workload)[0]
		}
	}
	for _, l := range loads {
		c.Loads = append(c.Loads, storeLoad(l))
	}
	return c
}

func storeSupply(s controller.Supply) result.Supply {
	out := result.Supply{
		Provisioning: units.InSeconds(s.Provisioning),
		ProbeDelay:   units.InSeconds(s.Probe.Delay),
		ProbePeriod:  units.InSeconds(s.Probe.Period),
	}
	if n := s.Nodes; n != nil {
		out.SparePods = n.Spare
		out.NodePods = n.Pods
		out.NodeDelay = units.InSeconds(n.Delay)
	}
	return out
}

func restoreSupply(s result.Supply) controller.Supply {
	out := controller.Supply{
		Provisioning: s.Provisioning.Duration(),
		Probe:        controller.Probe{Delay: s.ProbeDelay.Duration(), Period: s.ProbePeriod.Duration()},
	}
	if s.NodePods > 0 {
		out.Nodes = &controller.Nodes{Spare: s.SparePods, Pods: s.NodePods, Delay: s.NodeDelay.Duration()}
	}
	return out
}

func storeLoad(l spec.Load) result.Load {
	out := result.Load{
		Name: l.Name, Expect: l.Expect, Everyday: l.Everyday, Start: l.Start, Faults: l.Faults, Retry: l.Retry,
	}
	switch shape := l.Shape.(type) {
	case loadgen.Ramps:
		for _, r := range shape {
			out.Ramps = append(out.Ramps, result.Ramp{From: r.From, To: r.To, For: units.InSeconds(r.For), Batch: r.Batch})
		}
	case loadgen.Diurnal:
		out.Wave = &result.Ramp{From: shape.Trough, To: shape.Crest, For: units.InSeconds(shape.Period)}
	case loadgen.Recorded:
		out.Step = units.InSeconds(shape.Step)
		out.Rates = shape.Rates
	}
	return out
}

// maxStoredLoad is a stated limit, past which a result is taken to be damaged.
const maxStoredLoad = 6 * 366 * 24 * time.Hour

func restoreLoad(l result.Load) (spec.Load, error) {
	shape := restoreShape(l)
	if d := shape.Duration(); d < time.Second || d > maxStoredLoad || loadgen.Peak(shape) <= 0 {
		return spec.Load{}, fmt.Errorf("the load %q has no length or no rate", l.Name)
	}
	if l.Retry.Times < 0 || l.Retry.Times > model.MostRetries {
		return spec.Load{}, fmt.Errorf("the load %q has %d retries", l.Name, l.Retry.Times)
	}
	return spec.Load{
		Name: l.Name, Shape: shape,
		Expect: l.Expect, Everyday: l.Everyday, Start: l.Start, Faults: l.Faults, Retry: l.Retry,
	}, nil
}

func restoreShape(l result.Load) loadgen.Shape {
	switch {
	case l.Wave != nil:
		return loadgen.Diurnal{Trough: l.Wave.From, Crest: l.Wave.To, Period: l.Wave.For.Duration()}
	case len(l.Ramps) > 0:
		var ramps loadgen.Ramps
		for _, r := range l.Ramps {
			ramps = append(ramps, loadgen.Ramp{From: r.From, To: r.To, For: r.For.Duration(), Batch: r.Batch})
		}
		return ramps
	}
	return loadgen.Recorded{Step: l.Step.Duration(), Rates: l.Rates}
}

// FromResult is the scenario that a result was made under, with the result as its
// profile and no service. Where the result does not say, it has the defaults.
func FromResult(r *result.Result) (*Scenario, error) {
	if r.Profile.Capacity == nil {
		return nil, errors.New("it has no capacity: `setpoint measure` finds one")
	}
	c := valueOr(r.Conditions, result.Conditions{
		Timeout:     timeoutLatencies * r.SLO.Latency,
		Surge:       defaultSurge,
		MinReplicas: defaultMinReplicas,
	})
	s := &Scenario{Known: r, Production: r.Observed()}
	s.Spec = spec.Spec{
		Name: r.Name,
		Traffic: loadgen.Traffic{
			Arrivals: loadgen.Poisson,
			Latency:  r.SLO.Latency.Duration(),
			Timeout:  c.Timeout.Duration(),
		},
		Balance:    cmp.Or(c.Balance, model.Random),
		Clients:    c.Connections,
		SLO:        r.SLO,
		Surge:      c.Surge,
		Expect:     c.Expect,
		CPURequest: r.Profile.CPURequest,
		Placement:  r.Profile.Placement,
		Autoscaler: spec.Autoscaler{Base: platforms.Default(c.Platform), Supply: restoreSupply(c.Supply)},
		Checks:     c.Checks,
		Limits:     spec.Limits{MinReplicas: c.MinReplicas, MaxReplicas: c.MaxReplicas},
	}
	if c.Even {
		s.Traffic.Arrivals = loadgen.Even
	}
	for _, l := range c.Loads {
		load, err := restoreLoad(l)
		if err != nil {
			return nil, err
		}
		s.OwnLoads = append(s.OwnLoads, func(units.Rate) spec.Load { return load })
	}
	if c.Current == nil {
		return s, nil
	}
	current, err := restoreConfig(r, *c.Current)
	s.Autoscaler.Base = current
	s.Autoscaler.Current = current
	s.Autoscaler.Signals = c.Current.Signals()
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
	return restoreConfig(r, a)
}

// restoreConfig reads a config back from its export, which holds all that is modelled of it.
func restoreConfig(r *result.Result, a result.Autoscaler) (controller.Config, error) {
	if a.File == nil {
		if a.Pacing == nil || a.Period <= 0 || a.Max < max(1, a.Min) {
			return nil, errors.New("its autoscaler is damaged")
		}
		return platforms.Default(model.Builtin).With(a.Settings), nil
	}
	folder := fstest.MapFS{a.File.Name: {Data: []byte(a.File.Content)}}
	source, err := platforms.Read(folder, a.File.Name, controller.Query{CPURequest: r.Profile.CPURequest})
	if err != nil {
		return nil, fmt.Errorf("its autoscaler cannot be read back: %w", err)
	}
	for _, own := range source.Config.Assumptions() {
		i := slices.IndexFunc(r.Assumptions, func(kept result.Assumption) bool { return kept.Key == own.Key })
		if i >= 0 {
			err = errors.Join(err, own.Value.Set(r.Assumptions[i].Value))
		}
	}
	settings := source.Config.Settings()
	settings.Grace = a.Grace // it is the workload's, and so in no export
	return source.Config.With(settings), err
}

// FromFolder is FromResult with the user's own autoscaler, as tune wrote it into a folder of configs. Without
// such a file, it has the one that the result keeps, which has their names and only what is modelled.
func FromFolder(r *result.Result, configs string) (*Scenario, error) {
	s, err := FromResult(r)
	rec := r.Recommendation
	if err != nil || rec == nil || rec.Platform == model.Builtin || len(rec.Files) == 0 {
		return s, err
	}
	kept := rec.Files[0]
	folder := controller.Folder{Dir: configs}
	name := filepath.Base(kept.Name)
	query := controller.Query{CPURequest: r.Profile.CPURequest}
	for _, source := range []controller.Folder{folder, folder.With(model.File{Name: name, Content: kept.Content})} {
		file, err := platforms.OpenIn(source, name, query)
		if err == nil && file.Config.Settings().Platform == rec.Platform {
			s.Autoscaler.File = file
			break
		}
	}
	return s, nil
}
