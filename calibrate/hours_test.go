package calibrate_test

import (
	"os"
	"testing"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/scenarios"
)

// backtestHour replays an hour of the real HPA, as Prometheus recorded it on the test cluster.
func backtestHour(t *testing.T, name string) *result.Backtest {
	t.Helper()
	s, err := scenarios.Read("testdata/hours/"+name+".yaml", os.LookupEnv)
	if err != nil {
		t.Fatal(err)
	}
	r, err := calibrate.Backtest(t.Context(), s, calibrate.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return r.Backtest
}

func TestHistoryOfARealHPAIsFollowed(t *testing.T) {
	for _, name := range []string{"steady", "wandering-cpu"} {
		closeTo(t, "the error of "+name, backtestHour(t, name).ReplicaSecondsError, 0, 0.05)
	}
}

func TestHistoryOnAWanderingHostIsWithinTheInterval(t *testing.T) {
	if b := backtestHour(t, "wandering"); b.Real < b.Low || b.Real > b.High {
		t.Errorf("the real fleet averaged %v, outside %v to %v", b.Real, b.Low, b.High)
	}
}
