package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/setpoint/setpoint/calibrate/diagnose"
	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
)

// calibration is one command's work on one scenario.
type calibration struct {
	Options
	scenario *scenarios.Scenario
	// spec and service are the scenario's, with whatever it left to the environment once the fleet has started.
	spec    spec.Spec
	service targets.Program
	result  *result.Result

	fleet Fleet // nil until a stage needs it
	abort context.CancelCauseFunc
	// paired is set if its replicas take turns with another's, whose terms they must share.
	paired bool
	// loadsFollow is set if live runs will come after measuring.
	loadsFollow bool

	// history is nil until it has been read.
	history *history.History
	// onlyBacktests is set if no advice will rest on the profile.
	onlyBacktests bool
}

// step is what a command does.
type step func(context.Context, *calibration) error

func newCalibration(s *scenarios.Scenario, o Options, r *result.Result) *calibration {
	o.Effort = cmp.Or(o.Effort, measure.Normal)
	o.Progress = cmp.Or[Progress](o.Progress, silent{})
	o.Metrics = cmp.Or(o.Metrics, live.NewMetrics())
	if o.Start == nil {
		o.Start = startLive
	}
	c := &calibration{Options: o, scenario: s, spec: s.Spec, result: r}
	if s.HasService {
		c.service = s.Fleet.Service
	}
	return c
}

// begin does work on a new result, which takes over what known has, and cleans up after it.
func begin(
	ctx context.Context, s *scenarios.Scenario, o Options, known *result.Result, do step,
) (*result.Result, error) {
	r := newResult(s, o.Seed)
	c := newCalibration(s, o, r)
	if known != nil {
		c.adopt(known)
	}
	ctx, c.abort = context.WithCancelCause(ctx)
	defer c.abort(nil)

	err := c.guarded(ctx, do)
	for i := range r.Runs {
		text.Explain(&r.Runs[i])
	}
	r.Findings = diagnose.Findings(r)
	r.Signals = diagnose.Signals(r.Profile)
	if err != nil {
		return r, c.markPartial(err)
	}
	c.conclude()
	return r, nil
}

// guarded stops the fleet however the work ends.
func (c *calibration) guarded(ctx context.Context, do step) error {
	defer c.stopFleet()
	err := do(ctx, c)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx) // anything else followed from it
	}
	if _, tooSlow := errors.AsType[*measure.UnreachableError](err); tooSlow && len(c.fleet.Crashes()) > 0 {
		return c.fleet.Crashes()[0] // its requests failed for want of a replica
	}
	return err
}

// conclude keeps what it takes to simulate the result again, and holds it to what is expected.
func (c *calibration) conclude() {
	r := c.result
	if r.Service.Flows {
		c.note(text.RatesCountRequests)
	}
	r.Expectations = text.Expectations(verdict.Expectations(c.spec.Expect, r))
	if r.Profile.Capacity == nil {
		return
	}
	var current controller.Config
	if c.spec.Autoscaler.Current != nil {
		current = c.current().Config
		r.Assumptions = assumptions(c.spec.Autoscaler.Base)
	}
	resolved := scenarios.Scenario{Spec: c.spec}
	r.Conditions = resolved.Conditions(c.loads(), current)
}

// markPartial returns the error with no values from the environment in its text.
func (c *calibration) markPartial(err error) error {
	r := c.result
	if harness, ok := errors.AsType[*measure.HarnessError](err); ok {
		r.Findings = append(r.Findings, result.Finding{Code: result.HarnessSaturated, Message: harness.Error()})
	}
	r.Partial = true
	r.Stopped = c.scenario.Secrets.Hide(text.Shareable(err))
	return hidden{err, c.scenario.Secrets.Hide(err.Error())}
}

type hidden struct {
	cause error
	text  string
}

func (h hidden) Error() string { return h.text }
func (h hidden) Unwrap() error { return h.cause }

type silent struct{}

func (silent) Expect(time.Duration) {}
func (silent) Stage(string)         {}
func (silent) Say(string)           {}

func (c *calibration) stage(name string) {
	c.Metrics.Stage(name)
	c.Progress.Stage(name)
}

func (c *calibration) say(line string) { c.Progress.Say(line) }

func (c *calibration) sayf(format string, args ...any) { c.say(fmt.Sprintf(format, args...)) }

// note adds a caveat to the result.
func (c *calibration) note(note string) {
	c.result.Notes = append(c.result.Notes, c.scenario.Secrets.Hide(note))
}

func (c *calibration) notef(format string, args ...any) { c.note(fmt.Sprintf(format, args...)) }
