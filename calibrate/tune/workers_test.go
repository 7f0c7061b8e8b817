package tune

import (
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/scenarios"
)

func workers(t *testing.T, text string) Task {
	t.Helper()
	s, err := scenarios.Parse("s.yaml", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	p := s.Known.Profile
	return Task{Spec: s.Spec, Profile: p, Loads: s.Loads(p.Capacity.RPS), Seed: 1, Say: func(string, ...any) {}}
}

// The published example: at 5 jobs a second and a wait of 120 s a worker carries 600, so 24,000 need 40.
func TestTheClassicSumForWorkers(t *testing.T) {
	task := workers(t, "slo: {wait: 120s}\nsurge: 0%\nprofile: {capacity: 5/s}\nautoscaler: {tolerance: 0%}\n"+
		"loads: [{burst: {jobs: 24000, at: 1m, duration: 10m}}]")
	s := searcherFor(t, task)
	rule := s.settingsAt(s.origin)
	if rule.Signal != model.Backlog || rule.Target != 600 || s.size.need != 40 || rule.Max != 50 {
		t.Errorf("the rule gives %+v, for a need of %d", rule, s.size.need)
	}
	// The sum leaves out the time to react, and the search does not.
	r := recommend(t, task)
	flatOut := 24000 / 5 / float64(r.Max)
	inTime := r.Burst.Drain <= 135 && float64(r.Burst.Drain) >= flatOut
	if !r.Feasible || r.Target >= 600 || r.Burst.Jobs != 24000 || !inTime {
		t.Errorf("it recommends %+v, and drains in %+v: %v", r.Settings, r.Burst, r.Obstacles)
	}
}

func TestZeroOnlyWhereAColdStartFits(t *testing.T) {
	const nightly = "\nslo: {wait: 120s}\nloads: [{step: {from: 0/s, to: 3/s, at: 20m, hold: 10m, duration: 1h}}]\n"
	const ready = "profile: {capacity: 5/s, ready: 20s}\n"
	for _, c := range []struct {
		text string
		min  int
		why  string
	}{
		{ready + "autoscaler: {platform: keda}", 0, "a cold start takes up to 50 s"},
		{ready + "autoscaler: {platform: keda, provisioning: 80s}", 1, "not zero, since a cold start takes up to 2.2 min"},
		{"profile: {capacity: 5/s}\nautoscaler: {platform: keda}", 1, "unknown"},
		{ready + "autoscaler: {platform: hpa}", 1, "would not start a replica from zero"},
		{ready + "autoscaler: {platform: keda}\nlimits: {minReplicas: 2}", 2, "limits.minReplicas"},
	} {
		r := recommend(t, workers(t, c.text+nightly))
		if !r.Feasible || r.Min != c.min || !strings.Contains(r.SetBy.Min, c.why) {
			t.Errorf("%s: min is %d, because %s; %v", c.text, r.Min, r.SetBy.Min, r.Obstacles)
		}
	}
}

func TestSettingsMustRideOutTheFaults(t *testing.T) {
	const steady = "{steady: {rate: 1000/s, duration: 10m}"
	calm := recommend(t, task(t, typed+"loads: ["+steady+"}]", nil))
	zoned := recommend(t, task(t, typed+"loads: ["+steady+", faults: [{at: 2m, kill: 50%}]}]", nil))
	// Three must be left of the fleet.
	fleet := func(r *result.Recommendation) float64 { return 6 * alternative(r, result.Winner).ReplicaHours }
	if !zoned.Feasible || fleet(zoned) < 5.9 || fleet(calm) > 4.1 {
		t.Errorf("the fleet is %v with a kill, and %v without", fleet(zoned), fleet(calm))
	}
	paused := recommend(t, task(t, typed+"loads: ["+steady+", faults: [{at: 2m, pause: db, for: 1m}]}]", nil))
	if paused.Feasible || paused.Obstacles[0].Code != result.FaultBreaksSLO {
		t.Errorf("through a pause it finds %+v", paused.Obstacles)
	}
}
