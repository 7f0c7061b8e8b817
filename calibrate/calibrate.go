// Package calibrate holds the stages: measure a service, work out its settings,
// and try them live.
package calibrate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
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
	Earlier *result.Result
	// Backtested, if set, is a backtest of this very scenario, whose profile need not be fitted again.
	Backtested *result.Result
	Progress   Progress
	Metrics    *live.Metrics
	// Confirm is asked before anything is sent to a service.url that is not on this machine, with the
	// highest rate that would be. Without it, nothing is.
	Confirm func(addr string, most units.Rate) bool
	// Start brings up the fleet. Tests put one in virtual time in the real one's place.
	Start func(context.Context, live.Options) (Fleet, error)
}

// Progress hears how the work is going.
type Progress interface {
	// Expect gives a new estimate of the time left.
	Expect(left time.Duration)
	Stage(name string)
	Say(text string)
}

// InputError is a scenario that lacks what a stage needs.
type InputError = model.InputError

var (
	errNoAutoscaler = model.NewInputError("the scenario has no autoscaler to run: want autoscaler.file, " +
		"or autoscaler.signal, target and max, which `setpoint tune` can recommend")
	errNoProfile = model.NewInputError("there is no profile of this service: " +
		"run `setpoint measure` with the same output folder, or give the scenario history, " +
		"or a profile such as profile: {capacity: 400/s}")
	errNoLimit = model.NewInputError("--sizes needs a service that runs in a container with service.cpu, " +
		"since only there is a limit enforced")
)

// No stage changes its scenario. Each returns a result even with an error: what was found until then,
// marked partial. By then it has removed everything that it started.

// Calibrate measures the service unless the scenario has a profile, tunes settings
// on the twin, and holds the twin to a live run of the tightest moments, unless the scenario
// has no service.
func Calibrate(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	return begin(ctx, s, o, s.Known, func(ctx context.Context, c *calibration) error {
		parts := measure.Parts()
		if s.Known != nil || !s.HasService {
			parts = c.missing(measure.Warmup)
		}
		if err := c.measureForLoads(ctx, parts); err != nil {
			return err
		}
		loads := c.loads()
		tried, err := c.tune(ctx, loads)
		if err != nil || !s.HasService {
			return err
		}
		if s.Remote() != nil {
			c.note(text.RemoteIsNotScaled)
			return nil
		}
		return c.run(ctx, loads, tried...)
	})
}

// Tune recommends settings from a profile, and starts nothing.
func Tune(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	return fromProfile(ctx, s, o, func(ctx context.Context, c *calibration) error {
		_, err := c.tune(ctx, c.loads())
		return err
	})
}

// Simulate tries the scenario's own autoscaler on the twin, and starts nothing.
func Simulate(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	if s.Autoscaler.Current == nil {
		return nil, errNoAutoscaler
	}
	if known, _ := knownProfile(s, o); known != nil { // fromProfile reports the lack of one
		sim := twin.New(s.Spec, known.Profile.WithRequest(s.CPURequest), twin.Likely)
		if err := sim.CheckSupported(s.Autoscaler.Current); err != nil {
			return nil, model.NewInputError("the autoscaler cannot be simulated, because %w", err)
		}
	}
	return fromProfile(ctx, s, o, func(ctx context.Context, c *calibration) error {
		c.judgeCurrent()
		c.noteAutoscaler()
		return c.simulate(ctx, c.loads(), c.current())
	})
}

// Measure finds these parts of the profile, and whatever they rest on.
func Measure(ctx context.Context, s *scenarios.Scenario, parts []measure.Part, o Options) (*result.Result, error) {
	if !s.HasService {
		return nil, model.NewInputError("the scenario has no service to measure")
	}
	if service := s.Fleet.Service; len(o.Sizes) > 0 && (!service.InContainer() || service.CPULimit == 0) {
		return nil, errNoLimit
	}
	var earlier *result.Result
	if leavesOut := len(inOrder(parts)) < len(measure.Parts()); leavesOut {
		earlier = sameProgram(s, o.Earlier)
	}
	return begin(ctx, s, o, earlier, func(ctx context.Context, c *calibration) error {
		// These rest on the profile that is about to change.
		c.result.Recommendation, c.result.Runs = nil, nil
		if slices.Contains(parts, measure.Warmup) || len(o.Sizes) > 0 {
			parts = append(c.missing(measure.Capacity), parts...)
		}
		if _, err := c.measure(ctx, parts); err != nil {
			return err
		}
		if err := c.measureSizes(ctx, o.Sizes); err != nil {
			return err
		}
		return c.rescale(s.Production)
	})
}

// Run tries the scenario's own autoscaler on its loads. It measures first what
// it needs and does not know.
func Run(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	switch {
	case !s.HasService:
		return nil, model.NewInputError("the scenario has no service to run")
	case s.Remote() != nil:
		return nil, model.NewInputError("a service.url cannot be scaled, so no autoscaler can be run on it: " +
			"use `setpoint measure` and then `setpoint simulate`")
	case s.Autoscaler.Current == nil:
		return nil, errNoAutoscaler
	}
	known := cmp.Or(s.Known, sameProgram(s, o.Earlier))
	return begin(ctx, s, o, known, func(ctx context.Context, c *calibration) error {
		c.judgeCurrent()
		parts := c.missing(measure.Capacity, measure.Warmup)
		if !s.HasLoads() && s.History == nil && s.Known == nil {
			parts = append(parts, c.missing(measure.Scaling)...)
		}
		if err := c.measureForLoads(ctx, parts); err != nil {
			return err
		}
		c.noteAutoscaler()
		loads := c.loads()
		if err := c.simulate(ctx, loads, c.current()); err != nil {
			return err
		}
		return c.run(ctx, loads, c.current())
	})
}
