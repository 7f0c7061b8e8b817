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
	return Task{Spec: s.Spec, Profile: s.Known.Profile, Loads: s.Loads(s.Known.Profile.Capacity.RPS), Seed: 1, Say: func(string, ...any) {}}
}

// The published example: at 5 jobs a second and a wait of 120 s a worker carries 600, so 24,000 need 40.
func TestTheClassicSumForWorkers(t *testing.T) {
	task := workers(t, "slo: {wait: 120s}\nsurge: 0%\nprofile: {capacity: 5/s}\nautoscaler: {tolerance: 0%}\nloads: [{burst: {jobs: 24000, at: 1m, duration: 10m}}]")
	b := benchFor(t, task)
	if s := b.settingsAt(b.origin); s.Signal != model.Backlog || s.Target != 600 || b.size.need != 40 || s.Max != 50 {
		t.Errorf("the rule gives %+v, for a need of %d", s, b.size.need)
	}
	// The sum leaves out the time to react, and the search does not.
	r := recommend(t, task)
	if !r.Feasible || r.Target >= 600 || r.Burst.Jobs != 24000 || r.Burst.Drain > 135 || float64(r.Burst.Drain) < 24000/5/float64(r.Max) {
		t.Errorf("it recommends %+v, and drains in %+v: %v", r.Settings, r.Burst, r.Obstacles)
	}
}

func TestZeroOnlyWhereAColdStartFits(t *testing.T) {
	const nightly = "\nslo: {wait: 120s}\nloads: [{step: {from: 0/s, to: 3/s, at: 20m, hold: 10m, duration: 1h}}]\n"
	for text, c := range map[string]struct {
		min int
		why string
	}{
		"profile: {capacity: 5/s, ready: 20s}\nautoscaler: {platform: keda}":                           {0, "a cold start takes up to 50 s"},
		"profile: {capacity: 5/s, ready: 20s}\nautoscaler: {platform: keda, provisioning: 80s}":        {1, "not zero, since a cold start takes up to 2.2 min"},
		"profile: {capacity: 5/s}\nautoscaler: {platform: keda}":                                       {1, "unknown"},
		"profile: {capacity: 5/s, ready: 20s}\nautoscaler: {platform: hpa}":                            {1, "only KEDA"},
		"profile: {capacity: 5/s, ready: 20s}\nautoscaler: {platform: keda}\nlimits: {minReplicas: 2}": {2, "limits.minReplicas"},
	} {
		if r := recommend(t, workers(t, text+nightly)); !r.Feasible || r.Min != c.min || !strings.Contains(r.SetBy.Min, c.why) {
			t.Errorf("%s: min is %d, because %s; %v", text, r.Min, r.SetBy.Min, r.Obstacles)
		}
	}
}

func TestSettingsMustRideOutTheFaults(t *testing.T) {
	const steady = "{steady: {rate: 1000/s, duration: 10m}"
	calm := recommend(t, task(t, typed+"loads: ["+steady+"}]", nil))
	zoned := recommend(t, task(t, typed+"loads: ["+steady+", faults: [{at: 2m, kill: 50%}]}]", nil))
	// Three must be left of the fleet.
	if fleet := func(r *result.Recommendation) float64 { return 6 * alternative(r, result.Winner).ReplicaHours }; !zoned.Feasible || fleet(zoned) < 5.9 || fleet(calm) > 4.1 {
		t.Errorf("the fleet is %v with a kill, and %v without", fleet(zoned), fleet(calm))
	}
	paused := recommend(t, task(t, typed+"loads: ["+steady+", faults: [{at: 2m, pause: db, for: 1m}]}]", nil))
	if paused.Feasible || paused.Obstacles[0].Code != result.FaultBreaksSLO {
		t.Errorf("through a pause it finds %+v", paused.Obstacles)
	}
}
