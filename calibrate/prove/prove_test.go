package prove_test

import (
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate/prove"
	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
)

// Another twin stands in for the live fleet, so that what differs is known.
func TestOnlyARealDifferenceIsAMiss(t *testing.T) {
	const believed = "capacity: 100/s, saturation: 110/s, ready: 10s"
	sim := func(profile string) (*scenarios.Scenario, *twin.Twin) {
		s, err := scenarios.Parse("s.yaml", []byte("slo: {latency: 250ms}\nprofile: {"+profile+`}
autoscaler: {signal: rps, target: 70, max: 9, period: 2s}
loads: [{spike: {base: 120/s, peak: 400/s, at: 1m, hold: 2m, duration: 4m}, expect: recover}]`), nil)
		if err != nil {
			t.Fatal(err)
		}
		return s, twin.New(s.Spec, s.Known.Profile, twin.Likely)
	}
	s, _ := sim(believed)
	l := s.Loads(100)[0]
	room := rehearse.Room{Replicas: 9, Rate: 1000, Sending: 1000}
	planner := rehearse.Planner{Spec: s.Spec, Profile: s.Known.Profile, Speed: 1, Room: room}
	plays, err := planner.Plan(t.Context(), []spec.Load{l}, []rehearse.Config{{Config: s.Autoscaler.Current}})
	if err != nil {
		t.Fatal(err)
	}
	forecast, err := prove.Predict(t.Context(), plays[0], s.Known.Profile)
	if err != nil {
		t.Fatal(err)
	}
	for truth, want := range map[string]string{
		believed: "",
		"capacity: 70/s, saturation: 77/s, ready: 10s":   "share late or failed",
		"capacity: 100/s, saturation: 110/s, ready: 20s": "reaction time",
	} {
		_, fleet := sim(truth)
		for seed := range uint64(30) {
			live, _ := fleet.Run(t.Context(), l, s.Autoscaler.Current, 1000+seed)
			p := forecast.Against(live)
			text.Explain(&result.Run{Prediction: p})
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
