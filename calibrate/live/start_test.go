package live_test

import (
	"testing"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/live/kinds"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/scenarios"
)

func TestMain(m *testing.M) {
	testbed.ServeStubIfAsked()
	playPartIfAsked()
	m.Run()
}

// start brings up a scenario in which any variable stands for this test binary.
func start(t *testing.T, text string) (*live.Runner, *scenarios.Scenario) {
	t.Helper()
	self := func(string) (string, bool) { return testbed.StubCommand()[0], true }
	s, err := scenarios.Parse("s.yaml", []byte(text), self)
	if err != nil {
		t.Fatal(err)
	}
	r, err := live.Start(t.Context(), live.Options{
		Spec: s.Spec, Environment: kinds.Environment(*s.Fleet), NewDriver: kinds.Driver,
		Metrics: live.NewMetrics(), Progress: func(string) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r, s
}
