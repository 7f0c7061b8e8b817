package calibrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/setpoint/setpoint/calibrate/backtest"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/history/prometheus"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen/trace"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
)

var (
	errNoHistory = model.NewInputError("the scenario has no history: " +
		"want history.file with a CSV, or history.prometheus with a URL")
	errNeverHeld = model.NewInputError("the history never met the SLO for two minutes together, " +
		"so it shows no load that a replica holds: check slo.latency and slo.errors")
)

// Backtest plays the scenario's history through the twin, beside what really happened. It starts nothing.
// A profile that the scenario gives is judged as it is.
func Backtest(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	switch {
	case s.History == nil:
		return nil, errNoHistory
	case s.Autoscaler.Current == nil:
		return nil, errNoAutoscaler
	}
	known, _ := knownProfile(s, o) // there is no error beside a history
	return begin(ctx, s, o, known, func(ctx context.Context, c *calibration) error {
		c.result.Recommendation, c.result.Runs = nil, nil
		c.onlyBacktests = true
		c.noteAutoscaler()
		if err := c.readHistory(ctx); err != nil {
			return err
		}
		return c.learn(ctx)
	})
}

// readHistory makes it the load of a scenario that has no other.
func (c *calibration) readHistory(ctx context.Context) error {
	source := c.scenario.History
	if source == nil {
		return nil
	}
	c.history = source.Recorded
	var csv []byte
	if source.Server != nil {
		c.stage(text.StageReadingHistory(source.Name))
		reading, err := prometheus.Read(ctx, *source.Server, c.spec.SLO)
		if err != nil {
			return historyError(err)
		}
		csv = reading.CSV(c.spec.SLO)
		o := history.Options{SLO: c.spec.SLO, Options: trace.Options{Fill: trace.Bridge, Decimal: trace.Point}}
		if c.history, err = history.Parse(bytes.NewReader(csv), o); err != nil {
			return model.NewInputError("the history from %s cannot be used: %w", source.Name, err)
		}
		c.history.From(reading.Provenance)
	}
	queries := map[string]string{}
	for column, query := range c.history.Queries {
		queries[string(column)] = c.scenario.Secrets.Hide(query)
	}
	for _, note := range c.history.Notes {
		c.note(text.OfHistory(note))
	}
	c.takeRecordedRequest()
	if load := c.history.Load(); !c.spec.HasLoads() {
		c.spec.OwnLoads = []spec.RelativeLoad{func(units.Rate) spec.Load { return load }}
	}
	facts := c.backtestTask().Facts()
	facts.Source, facts.Queries, facts.CSV = source.Name, queries, csv
	unchanged := facts.Running == nil && c.history.Rows[0].RecordedSettings == c.history.Last().RecordedSettings
	facts.Held = !c.scenario.HasLoads() && unchanged && c.backtestTask().MetThroughout()
	c.result.History = facts
	return nil
}

// historyError is bad input, unless the server was not there to ask.
func historyError(err error) error {
	if _, ok := errors.AsType[prometheus.UnreachableError](err); ok {
		return err
	}
	return model.NewInputError("%w", err)
}

// takeRecordedRequest has CPU read as the real autoscaler reads it, which counts injected sidecars too.
// A target in cores owes nothing to the request.
func (c *calibration) takeRecordedRequest() {
	const rounding = 1e-4
	own, recorded := c.spec.CPURequest, c.history.Last().Request
	if recorded == 0 || c.spec.Autoscaler.CPUInCores() || math.Abs(float64(own-recorded)) < rounding {
		return
	}
	if own > 0 {
		c.note(text.RecordedRequestDiffers(own, recorded))
	}
	c.spec.CPURequest = recorded
	c.result.Profile = c.result.Profile.WithRequest(recorded)
}

func (c *calibration) backtestTask() backtest.Task {
	task := backtest.Task{Spec: c.spec, History: c.history, CPULimit: c.service.CPULimit, Seed: c.Seed}
	if file := c.spec.Autoscaler.File; file != nil && file.CPULimit > 0 {
		task.CPULimit = file.CPULimit
	}
	return task
}

// learn settles the profile: fitted to the history, corrected by it, or as it was given. Then it backtests that.
func (c *calibration) learn(ctx context.Context) error {
	r := c.result
	if c.history == nil {
		return c.rescale(c.scenario.Production)
	}
	if earlier := c.Backtested; earlier != nil {
		r.Profile, r.Backtest = earlier.Profile, earlier.Backtest
		return c.checkHeld()
	}
	task := c.backtestTask()
	asGiven := c.scenario.Production != nil || c.onlyBacktests && c.scenario.Known != nil
	switch {
	case r.Profile.Capacity == nil:
		c.stage(text.StageFitting)
		return c.fit(ctx, task)
	case asGiven || r.Profile.Capacity.Source != model.Measured:
		if err := c.rescale(cmp.Or(c.scenario.Production, c.scenario.Known.Observed())); err != nil {
			return err
		}
		return c.backtest(func() (*result.Backtest, error) { return task.Forecast(ctx, r.Profile) })
	}
	return c.correct(ctx, task)
}

func (c *calibration) fit(ctx context.Context, task backtest.Task) error {
	p, err := task.Fit(ctx)
	if err != nil {
		return err
	}
	if err := c.backtest(func() (*result.Backtest, error) { return task.HeldOut(ctx, backtest.Fitted) }); err != nil {
		return err
	}
	// Nothing was measured, here or anywhere.
	c.result.Profile, c.result.Machine, c.result.Service = p, nil, result.Service{}
	return c.checkHeld()
}

func (c *calibration) checkHeld() error {
	if p := c.result.Profile; p.Fit.Held == model.NeverHeld && !c.onlyBacktests {
		c.result.Profile = model.Profile{}
		return errNeverHeld
	}
	return nil
}

// backtest is a failure only where it is all that was asked for.
func (c *calibration) backtest(run func() (*result.Backtest, error)) (err error) {
	if c.spec.Autoscaler.Current == nil {
		return nil
	}
	c.stage(text.StageBacktesting)
	c.result.Backtest, err = run()
	if _, unfit := errors.AsType[InputError](err); unfit && !c.onlyBacktests {
		c.note(text.NotBacktested(err))
		return nil
	}
	return err
}

// correct carries a measured profile to production's CPU and mix of requests, and to any lower limit seen there.
func (c *calibration) correct(ctx context.Context, task backtest.Task) error {
	r := c.result
	measured := r.Profile
	rescaling, disagreement := task.Correct(measured, r.Service.CPULimit)
	r.History.Disagreement = disagreement
	c.carry(rescaling)
	if rescaling == nil || rescaling.Rate == 0 {
		c.note(text.NotCorrectedByHistory)
	}
	corrected := backtest.Corrected(measured, r.Service.CPULimit)
	return c.backtest(func() (*result.Backtest, error) { return task.HeldOut(ctx, corrected) })
}

// heldInProduction reports whether the history itself shows that a config holds its traffic.
func (c *calibration) heldInProduction(settings model.Settings) bool {
	h := c.result.History
	return h != nil && h.Held && c.spec.Autoscaler.Current != nil && result.SameStored(settings, c.current().Settings())
}
