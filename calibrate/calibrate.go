// Package calibrate holds the stages: measure a service, work out its settings,
// and try them live.
package calibrate

import (
	"cmp"
	"context"
	"slices"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

// Options are the choices that are not part of a scenario. All may be left zero.
type Options struct {
	Effort measure.Effort
	// Speed, if set, has each load played whole, that many times faster than true time.
	// Otherwise its tightest moments are played, in true time.
	Speed float64
	Seed  uint64
	// Sizes are further limits on a replica's CPU at which Measure finds capacity.
	Sizes []units.Cores
	// Earlier is the result in the output folder. Measure and Run add to it if it
	// is of the same service.
	Earlier  *result.Result
	Progress Progress
	Metrics  *live.Metrics
}

// InputError is a scenario that lacks what a stage needs.
type InputError = model.InputError

// Each stage returns a result even with an error: what was found until then,
// marked partial. By then it has removed everything that it started.

// Calibrate measures the service unless the scenario has a profile, tunes settings
// on the twin, and holds the twin to a live run of the tightest moments, unless the scenario
// has no service.
func Calibrate(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	return begin(ctx, s, o, s.Known, func(ctx context.Context, j *job) error {
		parts := measure.Parts()
		if s.Known != nil {
			parts = j.missing(measure.Warmup)
		}
		if err := j.measure(ctx, parts, true); err != nil {
			return err
		}
		loads := j.loads()
		tried, err := j.tune(ctx, loads)
		if err != nil || s.Fleet == nil {
			return err
		}
		return j.run(ctx, loads, tried...)
	})
}

// Tune recommends settings from a profile, and starts nothing.
func Tune(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	known, err := knownProfile(s, o)
	if err != nil {
		return nil, err
	}
	return begin(ctx, s, o, known, func(ctx context.Context, j *job) error {
		if err := j.rescale(); err != nil {
			return err
		}
		_, err := j.tune(ctx, j.loads())
		return err
	})
}

// Simulate tries the scenario's own autoscaler on the twin, and starts nothing.
func Simulate(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	if s.Autoscaler.Current == nil {
		return nil, errNoAutoscaler
	}
	known, err := knownProfile(s, o)
	if err != nil {
		return nil, err
	}
	if err := twin.New(s.Spec, known.Profile.WithRequest(s.CPURequest), twin.Likely).CheckSupported(s.Autoscaler.Current); err != nil {
		return nil, model.NewInputError("the autoscaler cannot be simulated, because %w", err)
	}
	return begin(ctx, s, o, known, func(ctx context.Context, j *job) error {
		if err := j.rescale(); err != nil {
			return err
		}
		j.judgeCurrent()
		j.noteAutoscaler()
		return j.simulate(ctx, j.loads(), j.current())
	})
}

var errNoAutoscaler = model.NewInputError("the scenario has no autoscaler to run: want autoscaler.file, or autoscaler.signal, target and max, which `setpoint tune` can recommend")

// knownProfile is the scenario's, or else the one in the output folder.
func knownProfile(s *scenarios.Scenario, o Options) (*result.Result, error) {
	known := cmp.Or(s.Known, sameService(s, o.Earlier))
	if known == nil || known.Profile.Capacity == nil {
		return nil, model.NewInputError("there is no profile of this service: run `setpoint measure` with the same output folder, or give the scenario one, such as profile: {capacity: 400/s}")
	}
	return known, nil
}

// keepOwn drops the settings and the runs that came with a profile, unless they are the output folder's own.
func (j *job) keepOwn() {
	if e, known := j.Earlier, j.scenario.Known; known != nil && (e == nil || !e.Created.Equal(known.Created)) {
		j.result.Recommendation, j.result.Runs = nil, nil
	}
}

// judgeCurrent clears the way for new runs of the scenario's own autoscaler.
func (j *job) judgeCurrent() {
	j.keepOwn()
	j.result.Judged = result.Current
	j.result.Runs = slices.DeleteFunc(j.result.Runs, func(r result.Run) bool { return r.Config == result.Current })
}

// Measure finds these parts of the profile, and whatever they rest on.
func Measure(ctx context.Context, s *scenarios.Scenario, parts []measure.Part, o Options) (*result.Result, error) {
	if s.Fleet == nil {
		return nil, model.NewInputError("the scenario has no service to measure")
	}
	if service := s.Fleet.Service; len(o.Sizes) > 0 && (!service.InContainer() || service.CPULimit == 0) {
		return nil, model.NewInputError("--sizes needs a service that runs in a container with service.cpu, since only there is a limit enforced")
	}
	earlier := sameService(s, o.Earlier)
	if !slices.ContainsFunc(measure.Parts(), func(p measure.Part) bool { return !slices.Contains(parts, p) }) {
		earlier = nil
	}
	return begin(ctx, s, o, earlier, func(ctx context.Context, j *job) error {
		// These rest on the profile that is about to change.
		j.result.Recommendation, j.result.Runs = nil, nil
		if slices.Contains(parts, measure.Warmup) || len(o.Sizes) > 0 {
			parts = append(j.missing(measure.Capacity), parts...)
		}
		if _, err := j.trials(ctx, parts, false); err != nil {
			return err
		}
		if err := j.sizes(ctx, o.Sizes); err != nil {
			return err
		}
		return j.rescale()
	})
}

// Run tries the scenario's own autoscaler on its loads. It measures first what
// it needs and does not know.
func Run(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	switch {
	case s.Fleet == nil:
		return nil, model.NewInputError("the scenario has no service to run")
	case s.Autoscaler.Current == nil:
		return nil, errNoAutoscaler
	}
	return begin(ctx, s, o, cmp.Or(s.Known, sameService(s, o.Earlier)), func(ctx context.Context, j *job) error {
		j.judgeCurrent()
		parts := j.missing(measure.Capacity, measure.Warmup)
		if !s.HasLoads() && s.Known == nil {
			parts = append(parts, j.missing(measure.Scaling)...)
		}
		if err := j.measure(ctx, parts, true); err != nil {
			return err
		}
		j.noteAutoscaler()
		loads := j.loads()
		if err := j.simulate(ctx, loads, j.current()); err != nil {
			return err
		}
		return j.run(ctx, loads, j.current())
	})
}

// sameService is the earlier result if it is a whole one of this service on this machine.
func sameService(s *scenarios.Scenario, earlier *result.Result) *result.Result {
	if earlier == nil || earlier.Partial || earlier.Service.Fingerprint != s.Fingerprint() || !runsOn(s, earlier.Machine) {
		return nil
	}
	return earlier
}
