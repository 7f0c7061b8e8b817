package prove_test

import (
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate/prove"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/scenarios"
)

// Another twin stands in for the live fleet, so that what differs is known.
func TestOnlyARealDifferenceIsAMiss(t *testing.T) {
	const believed = "capacity: 100/s, saturation: 110/s, ready: 10s"
	model := func(profile string) (*scenarios.Scenario, *twin.Twin) {
		s, err := scenarios.Parse("s.yaml", []byte("slo: {latency: 250ms}\nprofile: {"+profile+`}
autoscaler: {signal: rps, target: 70, max: 9, period: 2s}
loads: [{spike: {base: 120/s, peak: 400/s, at: 1m, hold: 2m, duration: 4m}, expect: recover}]`), nil)
		if err != nil {
			t.Fatal(err)
		}
		return s, twin.New(s, s.Known.Profile, twin.Likely)
	}
	s, believer := model(believed)
	l := s.Loads(100)[0]
	trial := believer.Trial(l, l.Begin(), s.Autoscaler.Current, 0)
	forecast, err := prove.Predict(t.Context(), believer, trial, believer.Scorer(l))
	if err != nil {
		t.Fatal(err)
	}
	for truth, want := range map[string]string{
		believed: "",
		"capacity: 70/s, saturation: 77/s, ready: 10s":   "bad share",
		"capacity: 100/s, saturation: 110/s, ready: 20s": "reaction time",
	} {
		_, fleet := model(truth)
		for seed := range uint64(30) {
			live, _ := fleet.Run(t.Context(), l, s.Autoscaler.Current, 1000+seed)
			p := forecast.Against(live)
			if !strings.Contains(p.Miss, want) || (p.Miss == "") != (want == "") || (p.Parted != nil) != (want != "") {
				t.Fatalf("%s, seed %d: the miss is %q, want %q", truth, seed, p.Miss, want)
			}
			if p.Parted != nil && (*p.Parted < 60 || *p.Parted > 120) {
				t.Fatalf("%s, seed %d: they parted at %v, and the spike is at 60 s", truth, seed, *p.Parted)
			}
		}
	}
}

func TestAGapOfJustTheStatedErrorIsNoMiss(t *testing.T) {
	for live, want := range map[float64]bool{15.4808: false, 15.4: true, 90.4808: false, 90.6: true} {
		if got := (result.Error{Live: live, Low: 30.4809, High: 75.4808, Allowed: 15}).Missed(); got != want {
			t.Errorf("%v: missed is %v", live, got)
		}
	}
}

func TestVerdicts(t *testing.T) {
	const pass, fail, doubt = result.Passed, result.Failed, result.Inconclusive
	met, missed := &result.Prediction{}, &result.Prediction{Miss: "bad share was 20%", Parted: new(result.Run{}.Duration)}
	rehearsal := &result.Rehearsal{}
	for name, c := range map[string]struct {
		live      result.Run
		simulated *result.Run
		want      result.Verdict
		why       string
	}{
		"passed, as predicted":          {result.Run{Verdict: pass, Prediction: met}, &result.Run{Verdict: pass}, pass, ""},
		"passed, but not as predicted":  {result.Run{Verdict: pass, Prediction: missed}, &result.Run{Verdict: pass}, doubt, "was 20%"},
		"your own needs no twin":        {result.Run{Verdict: pass, Prediction: missed, Config: result.Current}, &result.Run{Verdict: fail}, pass, ""},
		"a true failure stands":         {result.Run{Verdict: fail, Prediction: missed}, &result.Run{Verdict: pass}, fail, ""},
		"unless it is the host's":       {result.Run{Verdict: fail, Prediction: met, Void: "the host was full"}, nil, doubt, "host was full"},
		"a rehearsal's miss, predicted": {result.Run{Verdict: fail, Prediction: met, Rehearsal: rehearsal}, &result.Run{Verdict: pass}, pass, ""},
		"held only as a rehearsal":      {result.Run{Verdict: pass, Prediction: met, Rehearsal: rehearsal}, &result.Run{Verdict: fail, Why: "x"}, fail, "at true scale"},
		"a rehearsal, not predicted":    {result.Run{Verdict: fail, Prediction: missed, Rehearsal: rehearsal}, &result.Run{Verdict: fail}, doubt, "twin missed"},
		"a rehearsal with no twin":      {result.Run{Verdict: pass, Rehearsal: rehearsal}, nil, doubt, "--speed 1"},
		"too few requests":              {result.Run{Verdict: doubt, Prediction: met, Rehearsal: rehearsal}, &result.Run{Verdict: pass}, doubt, ""},
	} {
		if prove.Judge(&c.live, c.simulated, ""); c.live.Verdict != c.want || !strings.Contains(c.live.Why, c.why) {
			t.Errorf("%s: %s (%s), want %s (%s)", name, c.live.Verdict, c.live.Why, c.want, c.why)
		}
	}
}
