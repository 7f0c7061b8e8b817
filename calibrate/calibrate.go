// Package calibrate holds the stages: measure a service, work out its settings,
// and try them live.
package calibrate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/scenarios"
)

// Options are the choices that are not part of a scenario. All may be left zero.
type Options struct {
	Effort measure.Effort
	// Speed is how many times faster than true time the loads are played. Zero
	// fits each into the time that the effort gives it.
	Speed float64
	Seed  uint64
	// Earlier is the result in the output folder. Measure and Run add to it if it
	// is of the same service.
	Earlier  *result.Result
	Progress Progress
	Metrics  *live.Metrics
}

// InputError is a scenario that lacks what a stage needs.
type InputError struct{ error }

// Each stage returns a result even with an error: what was found until then,
// marked partial. By then it has removed everything that it started.

// Calibrate measures the service unless the scenario has a profile, recommends
// settings, and tries them on every load, beside the scenario's own, unless it has
// no service.
func Calibrate(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	return begin(ctx, s, o, s.Known, func(ctx context.Context, j *job) error {
		parts := measure.Parts()
		if s.Known != nil {
			parts = j.missing(measure.Warmup)
		}
		if err := j.measure(ctx, parts, true); err != nil {
			return err
		}
		j.result.Runs, j.result.Judged = nil, result.Recommended
		j.noteAutoscaler()
		loads := j.loads()
		recommendation, config, err := tune.Recommend(s, j.result.Profile, loads)
		if err != nil {
			return InputError{err}
		}
		j.result.Recommendation = recommendation
		j.export(config)
		if s.Fleet == nil {
			j.note("The scenario has no service, so the recommendation was not tried.")
			return nil
		}
		tried := []contender{{result.Recommended, config}}
		if s.Autoscaler.Current != nil {
			tried = slices.Insert(tried, 0, j.current())
		}
		return j.run(ctx, loads, tried...)
	})
}

// Measure finds these parts of the profile, and whatever they rest on.
func Measure(ctx context.Context, s *scenarios.Scenario, parts []measure.Part, o Options) (*result.Result, error) {
	if s.Fleet == nil {
		return nil, InputError{errors.New("the scenario has no service to measure")}
	}
	earlier := sameService(s, o.Earlier)
	if !slices.ContainsFunc(measure.Parts(), func(p measure.Part) bool { return !slices.Contains(parts, p) }) {
		earlier = nil
	}
	return begin(ctx, s, o, earlier, func(ctx context.Context, j *job) error {
		// These rest on the profile that is about to change.
		j.result.Recommendation, j.result.Runs = nil, nil
		if slices.Contains(parts, measure.Warmup) {
			parts = append(j.missing(measure.Capacity), parts...)
		}
		return j.measure(ctx, parts, false)
	})
}

// Run tries the scenario's own autoscaler on its loads. It measures first what
// it needs and does not know.
func Run(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	switch {
	case s.Fleet == nil:
		return nil, InputError{errors.New("the scenario has no service to run")}
	case s.Autoscaler.Current == nil:
		return nil, InputError{errors.New("the scenario has no autoscaler to run: want autoscaler.file, or autoscaler.signal, target and max, which `setpoint calibrate` can recommend")}
	}
	return begin(ctx, s, o, cmp.Or(s.Known, sameService(s, o.Earlier)), func(ctx context.Context, j *job) error {
		j.result.Judged = result.Current
		// Settings from a folder's own result stay beside the new runs.
		if e := o.Earlier; s.Known != nil && (e == nil || !e.Created.Equal(s.Known.Created)) {
			j.result.Recommendation, j.result.Runs = nil, nil
		}
		j.result.Runs = slices.DeleteFunc(j.result.Runs, func(r result.Run) bool { return r.Config == result.Current })
		parts := j.missing(measure.Capacity, measure.Warmup)
		if !s.HasLoads() && s.Known == nil {
			parts = append(parts, j.missing(measure.Scaling)...)
		}
		if err := j.measure(ctx, parts, true); err != nil {
			return err
		}
		j.noteAutoscaler()
		return j.run(ctx, j.loads(), j.current())
	})
}

// sameService is the earlier result if it is a whole one of this service on this machine.
func sameService(s *scenarios.Scenario, earlier *result.Result) *result.Result {
	if earlier == nil || earlier.Partial || earlier.Service.Fingerprint != s.Fingerprint() || !isHere(earlier.Machine) {
		return nil
	}
	return earlier
}
