package compare_test

import (
	"math"
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate/compare"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

// On 5 degrees of freedom, Student's t is 1.476 at 90% and 2.757 at 98%.
func TestOutcomes(t *testing.T) {
	paired := func(f result.Figure, to, err float64) compare.Change {
		return compare.Change{Figure: f, Base: 100, New: to, Error: err, Freedom: 5, Pairs: 6}
	}
	for name, c := range map[string]struct {
		compare.Change
		want result.Outcome
		why  string
	}{
		"just at the tolerance":       {paired(result.Saturation, 90, 0), result.Same, ""},
		"just beyond it":              {paired(result.Saturation, 89.9, 0), result.Worse, ""},
		"more time is worse":          {paired(result.Startup, 110.1, 0), result.Worse, ""},
		"more capacity is better":     {paired(result.Saturation, 112, 0.01), result.Better, ""},
		"beyond chance":               {paired(result.Saturation, 80, -math.Log(0.8)/2.77), result.Worse, ""},
		"within chance":               {paired(result.Saturation, 80, -math.Log(0.8)/2.74), result.Unsettled, "--pairs 8"},
		"a regression is ruled out":   {paired(result.Startup, 100, math.Log(1.1)/1.49), result.Same, ""},
		"twice too rough for that":    {paired(result.Startup, 100, 2*math.Log(1.1)/1.49), result.Unsettled, "--pairs 24"},
		"on the line":                 {paired(result.Startup, 109.9, 0.02), result.Unsettled, "too near the tolerance"},
		"too small to matter":         {compare.Change{Figure: result.Startup, Base: 0.1, New: 0.5, Slack: 0.5}, result.Same, ""},
		"no samples":                  {compare.Change{Figure: result.Startup, Base: 3}, result.Unsettled, "no samples of it on the new side"},
		"a ceiling that was not seen": {compare.Change{Figure: result.Ceiling, Base: 900, New: 500, NewAtLeast: true}, result.Unsettled, "only one side"},
		"a ceiling that is new":       {compare.Change{Figure: result.Ceiling, Base: 900, New: 500, BaseAtLeast: true}, result.Worse, ""},
	} {
		if got := (compare.Terms{Tolerance: 0.1}).Judge([]compare.Change{c.Change})[0]; got.Outcome != c.want || !strings.Contains(got.Why, c.why) {
			t.Errorf("%s: %s (%s), want %s (%s)", name, got.Outcome, got.Why, c.want, c.why)
		}
	}
}

func TestMoreFiguresNeedMoreEvidenceEach(t *testing.T) {
	change := compare.Change{Figure: result.Saturation, Base: 100, New: 80, Error: 0.07, Freedom: 5, Pairs: 6}
	terms := compare.Terms{Tolerance: 0.1}
	if alone, among := terms.Judge([]compare.Change{change})[0], terms.Judge([]compare.Change{change, {}, {}, {}})[0]; alone.Outcome != result.Worse || among.Outcome != result.Unsettled {
		t.Errorf("alone it is %s, and among four %s", alone.Outcome, among.Outcome)
	}
}

func TestNothingComparedIsNoPass(t *testing.T) {
	var c result.Comparison
	if c.Conclude(); c.Outcome != result.Unsettled {
		t.Error(c.Outcome)
	}
}

func TestUnlikeResultsAreNotBlamed(t *testing.T) {
	fresh := func() *result.Result {
		return &result.Result{SLO: model.SLO{Latency: 1}, Machine: &result.Machine{CPU: "one", Cores: 2}, Service: result.Service{Fingerprint: "a", Requests: []string{"GET /"}}}
	}
	for want, change := range map[string]func(*result.Result){
		"":                   func(r *result.Result) { r.Service.Fingerprint, r.Machine.Memory = "a new image", 1 },
		"unlike machines":    func(r *result.Result) { r.Machine.CPU = "another" },
		"SLOs differ":        func(r *result.Result) { r.SLO.Latency = 2 },
		"different requests": func(r *result.Result) { r.Service.Requests = []string{"GET /search"} },
		"CPU limits":         func(r *result.Result) { r.Service.CPULimit = 1 },
		"typed in":           func(r *result.Result) { r.Machine = nil },
	} {
		other := fresh()
		change(other)
		if got := compare.Unlike(fresh(), other); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q, want %q", got, want)
		}
	}
}
