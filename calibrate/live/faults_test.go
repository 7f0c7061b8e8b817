package live_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/measure"
)

// runner has one replica of the stub, which completes 10 requests a second.
func runner(t *testing.T, flags, keys string) *live.Runner {
	t.Helper()
	t.Parallel()
	r, _ := start(t, fmt.Sprintf(`slo: {latency: 400ms}
service: {command: ["${STUB}", stub-service, -work=100ms, -workers=1, %s], ready: /ready, %s}`, flags, keys))
	if err := r.Resize(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	return r
}

// A queue of 20 takes 2 s to finish.
func TestEvict(t *testing.T) {
	for name, c := range map[string]struct {
		flags, keys string
		least, most int
		killed      bool
	}{
		"it ends at once":                 {"", "", 15, 20, false},
		"preStop outlasts its queue":      {"", "preStop: 3s", 0, 0, false},
		"it ignores SIGTERM":              {"-deaf", "grace: 3s", 0, 0, true},
		"it is killed with half its work": {"-deaf", "grace: 1s", 5, 13, true},
	} {
		t.Run(name, func(t *testing.T) {
			d, err := runner(t, c.flags, c.keys).Evict(t.Context(), measure.Plan{Rate: 200, Duration: time.Second, InFlight: 20})
			lost := d.InFlight >= 18 && c.least <= d.Lost && d.Lost <= c.most
			if err != nil || !lost || d.Killed != c.killed || d.Needed < 1.5 || d.Needed > 3 {
				t.Errorf("got %+v, %v", d, err)
			}
		})
	}
}

func TestReadinessBehindTheQueueFailsInOverload(t *testing.T) {
	for flags, fails := range map[string]bool{"-queued-ready": true, "": false} {
		t.Run(flags, func(t *testing.T) {
			plan := measure.Plan{Rate: 100, Duration: 5 * time.Second / 2, InFlight: 20, Probe: true}
			trial, err := runner(t, flags, "").Trial(t.Context(), plan)
			if err != nil || (trial.Probes.Failed >= 3) != fails {
				t.Errorf("got %+v, %v", trial.Probes, err)
			}
		})
	}
}
