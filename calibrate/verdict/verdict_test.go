package verdict_test

import (
	"cmp"
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

const pass, fail, doubt = result.Passed, result.Failed, result.Inconclusive

var slo = model.SLO{Latency: 0.25, Percentile: 95, Errors: 0.01, MaxBreach: 30}

// figures are a run's that come to a verdict by themselves.
var figures = map[result.Verdict]result.Run{
	pass:  {Requests: 1000, Held: true},
	fail:  {Requests: 1000, Longest: 45},
	doubt: {Requests: 10, Held: true},
}

func check(t *testing.T, name string, got verdict.Decision, want result.Verdict, code model.ReasonCode, again bool) {
	t.Helper()
	reason := cmp.Or(got.Reason, new(model.Reason))
	if got.Verdict != want || reason.Code != code || got.Again != again {
		t.Errorf("%s: got %s (%s), again %v; want %s (%s), again %v",
			name, got.Verdict, reason.Code, got.Again, want, code, again)
	}
	if why := text.Why(got.Reason); (why == "") != (code == "") {
		t.Errorf("%s: %q is put as %q", name, code, why)
	}
}

func TestARunsOwnFigures(t *testing.T) {
	late := []result.Breach{{Start: 10, End: 90}}
	for name, c := range map[string]struct {
		run  result.Run
		want result.Verdict
		code model.ReasonCode
	}{
		"held":             {figures[pass], pass, ""},
		"few requests":     {figures[doubt], doubt, model.TooFewRequests},
		"few real ones":    {result.Run{Requests: 8000, Sent: 199, Held: true}, doubt, model.TooFewRequests},
		"few, and all bad": {result.Run{Requests: 11, Bad: 1}, fail, model.TooManyBad},
		"errors":           {result.Run{Requests: 1000, Bad: 0.02, Failed: 0.02}, fail, model.TooManyFailed},
		"a long breach":    {figures[fail], fail, model.BreachTooLong},
		"a bad moment of a good day": {
			result.Run{Requests: 1000, Bad: 0.5, Longest: 45, WithRest: &result.Shares{Bad: 0.001}}, fail, model.BreachTooLong,
		},
		"recovered":     {result.Run{Requests: 1000, Expect: model.Recover, Recovered: true, Breaches: late}, pass, ""},
		"not recovered": {result.Run{Requests: 1000, Expect: model.Recover, Breaches: late}, fail, model.StillInBreach},
	} {
		check(t, name, verdict.Decide(verdict.Evidence{Run: &c.run, SLO: slo}), c.want, c.code, false)
	}
}

func TestASimulatedVerdictMustHoldAcrossTheProfile(t *testing.T) {
	for _, c := range []struct {
		likely, other, want result.Verdict
		code                model.ReasonCode
	}{
		{pass, pass, pass, ""},
		{pass, fail, doubt, model.FailsAtLowEnd},
		{fail, pass, doubt, model.PassesAtHighEnd},
		{fail, fail, fail, model.BreachTooLong},
	} {
		got := verdict.Decide(verdict.Evidence{Run: new(figures[c.likely]), OtherEnd: new(figures[c.other]), SLO: slo})
		check(t, string(c.likely+" and "+c.other), got, c.want, c.code, false)
	}
}

// liveCase is an attempt whose own figures come to a verdict.
type liveCase struct {
	own result.Verdict
	// twin is its verdict on the whole load, if it has one.
	twin       result.Verdict
	config     result.Config
	prediction *result.Prediction
	rehearsal  *result.Rehearsal
	moment     *result.Moment
	earlier    []result.Attempt
	live       verdict.Live

	want  result.Verdict
	code  model.ReasonCode
	again bool
}

var (
	met      = &result.Prediction{Verdict: pass}
	foreseen = &result.Prediction{Verdict: fail}
	missed   = &result.Prediction{
		Verdict: pass,
		Parted:  new(units.Seconds(5)),
		Errors:  []result.Error{{Figure: result.BadShare, Live: 0.2, High: 0.05}},
	}
	full = &model.Reason{Code: model.HostFull}
)

func decideAll(t *testing.T, cases map[string]liveCase) {
	t.Helper()
	for name, c := range cases {
		run := figures[c.own]
		run.Config = cmp.Or(c.config, result.Recommended)
		run.Prediction = c.prediction
		run.Rehearsal = c.rehearsal
		run.Moment = c.moment
		run.Earlier = c.earlier
		c.live.Repeatable = true
		if c.twin != "" {
			c.live.Simulated = &result.Run{Verdict: c.twin}
		}
		check(t, name, verdict.Decide(verdict.Evidence{Run: &run, SLO: slo, Live: &c.live}), c.want, c.code, c.again)
	}
}

func TestALiveRunNeedsASecondOpinion(t *testing.T) {
	var (
		failed    = result.Attempt{Verdict: fail, Reason: new(model.Reason)}
		passed    = result.Attempt{Verdict: pass, Reason: new(model.Reason)}
		invalid   = result.Attempt{Verdict: fail, Reason: &model.Reason{Disturbance: full}}
		disturbed = verdict.Live{Disturbance: full}
		lost      = verdict.Live{GeneratorFailure: &model.Reason{Code: model.GeneratorLost}}
	)
	after := func(attempts ...result.Attempt) []result.Attempt { return attempts }
	decideAll(t, map[string]liveCase{
		"passed, as predicted":   {own: pass, prediction: met, want: pass},
		"your own needs no twin": {own: pass, prediction: missed, config: result.Current, twin: fail, want: pass},
		"too few requests":       {own: doubt, prediction: met, want: doubt, code: model.TooFewRequests},
		"a generator is lost":    {own: pass, prediction: met, live: lost, want: doubt, code: model.GeneratorLost},
		"stale readings":         {own: fail, live: verdict.Live{StaleCPU: 15}, want: doubt, code: model.StaleReadings},

		"a first miss":  {own: pass, prediction: missed, want: doubt, code: model.TwinMissed, again: true},
		"a second miss": {own: pass, prediction: missed, earlier: after(passed), want: doubt, code: model.TwinMissed},

		"a foreseen failure": {own: fail, prediction: foreseen, live: disturbed, want: fail, code: model.BreachTooLong},
		"an unforeseen one":  {own: fail, prediction: missed, want: doubt, code: model.Unpredicted, again: true},
		"that comes again": {
			own: fail, prediction: missed, earlier: after(failed), want: fail, code: model.BreachTooLong,
		},
		"or does not":          {own: pass, earlier: after(failed), want: doubt, code: model.FailedThenPassed, again: true},
		"nor a third time":     {own: pass, prediction: met, earlier: after(failed, passed), want: pass},
		"or does a third time": {own: fail, earlier: after(failed, passed), want: doubt, code: model.PassedBefore},

		"a failure on a full host": {own: fail, live: disturbed, want: doubt, code: model.Disturbed, again: true},
		"a third on a full host": {
			own: fail, live: disturbed, earlier: after(invalid, invalid), want: doubt, code: model.Disturbed,
		},
		"that one is no witness": {own: fail, earlier: after(invalid), want: doubt, code: model.Unpredicted, again: true},
		"nor is it in the way":   {own: pass, prediction: met, earlier: after(invalid), want: pass},
	})
}

func TestARunThatIsNotTrueToScaleTestsOnlyTheTwin(t *testing.T) {
	var (
		smaller = &result.Rehearsal{Speed: 1, Shortened: 1, Size: 0.5}
		spedUp  = &result.Rehearsal{Speed: 10, Shortened: 1, Size: 1}
		lessCPU = &result.Rehearsal{Speed: 1, Shortened: 1, Size: 1, Production: 2}
		cut     = &result.Moment{Unfinished: true}
	)
	decideAll(t, map[string]liveCase{
		"a smaller fleet fails": {own: fail, prediction: met, rehearsal: smaller, twin: pass, want: pass},
		"only a smaller one holds": {
			own: pass, prediction: met, rehearsal: smaller, twin: fail, want: fail, code: model.AtTrueScale,
		},
		"no twin": {own: pass, rehearsal: smaller, want: doubt, code: model.NeedsTwin},
		"less CPU is no excuse": {
			own: fail, prediction: foreseen, rehearsal: lessCPU, twin: pass, want: fail, code: model.BreachTooLong,
		},
		"sped up never confirms": {
			own: pass, prediction: met, rehearsal: spedUp, twin: pass, want: doubt, code: model.SpedUp,
		},
		"cut short, as predicted": {
			own: pass, prediction: met, moment: cut, twin: fail, want: fail, code: model.AtTrueScale,
		},
		"cut short, and not": {
			own: pass, prediction: missed, moment: cut, twin: pass, want: doubt, code: model.TwinMissed, again: true,
		},
	})
}
