package diagnose_test

import (
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate/diagnose"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

func healthy() *result.Result {
	return &result.Result{
		Profile: model.Profile{
			Capacity: &model.Capacity{Low: 100},
			Curve:    []model.Point{{Rate: 100, Signals: map[model.Signal]float64{model.CPU: 80}}},
			Warmup:   &model.Warmup{Source: model.Measured, Ready: 2, Useful: 2.5},
			Overload: &model.Stress{Point: model.Point{Rate: 220}, Probes: &model.Probes{Asked: 10, Failed: 1}},
			Drain:    &model.Drain{InFlight: 30, Needed: 1.9, Exit: 30, Killed: true},
			Requests: []model.Request{{Name: "GET /search", Count: 90, Bad: 0.4}},
		},
		Runs: []result.Run{{
			Load: "step", Verdict: result.Passed, Settings: model.Settings{Max: 5},
			Reversals: 1, Reaction: new(units.Seconds(12)), MostNeeded: 4, MostDesired: 5,
			Breaches: []result.Breach{{Start: 5, End: 20}},
		}},
	}
}

func TestEachFaultGivesItsFindingAndNoOther(t *testing.T) {
	if got := diagnose.Findings(healthy()); len(got) > 0 {
		t.Fatalf("a healthy result has %v", got)
	}
	ceiling := func(cause model.Cause) *model.Ceiling {
		db := &model.Dependency{Name: "db", CPU: 0.49, CPULimit: 0.5, Connections: new(57), ConnectionLimit: 57}
		return &model.Ceiling{Source: model.Measured, RPS: 900, Replicas: 9, Cause: cause, Evidence: db}
	}
	for code, c := range map[result.Code]struct {
		spoil    func(*result.Result)
		evidence string
	}{
		result.CPUNotASignal: {func(r *result.Result) {
			r.Profile.Curve[0].Signals[model.CPU] = 7
		}, "only 7%"},
		result.ReadyBeforeUseful: {func(r *result.Result) {
			r.Profile.Warmup.Useful = 9
		}, "until 9 s"},
		result.DownstreamBottleneck: {func(r *result.Result) {
			r.Profile.Ceiling = ceiling(model.DatabaseCPU)
		}, "490m of 500m"},
		result.ConnectionLimit: {func(r *result.Result) {
			r.Profile.Ceiling = ceiling(model.DatabaseConnections)
		}, "57 of 57"},
		result.ReadinessFailsUnderLoad: {func(r *result.Result) {
			r.Profile.Overload.Probes.Failed = 7
		}, "7 of 10"},
		result.ScaleInDropsWork: {func(r *result.Result) {
			r.Profile.Drain.Lost = 12
		}, "lost 12. It was killed 30 s after SIGTERM, and needs 3 s"},
		result.SlowRequest: {func(r *result.Result) {
			r.Profile.Requests[0].Misses = true
		}, "GET /search alone"},
		result.Oscillation: {func(r *result.Result) {
			r.Runs[0].Reversals = 6
		}, "6 times"},
		result.SpikeOutrunsScaling: {func(r *result.Result) {
			r.Runs[0].Verdict = result.Failed
		}, "after 12 s"},
		result.MaxReached: {func(r *result.Result) {
			r.Runs[0].Verdict = result.Failed
			r.Runs[0].MostNeeded = 8
		}, "needed 8"},
		result.TargetTooHigh: {func(r *result.Result) {
			r.Runs[0].Verdict = result.Failed
			r.Runs[0].MostDesired = 2
		}, "more than 2 while the load needed 4"},
		result.HarnessSaturated: {func(r *result.Result) {
			r.Runs[0].Verdict = result.Inconclusive
			r.Runs[0].InvalidReason = "CPU was 99% busy"
		}, "99% busy"},
	} {
		r := healthy()
		c.spoil(r)
		got := diagnose.Findings(r)
		if len(got) != 1 || got[0].Code != code || !strings.Contains(got[0].Message, c.evidence) {
			t.Errorf("want %s with %q, got %v", code, c.evidence, got)
		}
	}
}
