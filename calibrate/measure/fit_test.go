package measure

import (
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/model"
)

// These trials are of the sample at 120m. It has no queue until its quota binds, and then
// waits about one period of the scheduler's until it is near saturation.
func TestLightTrialsDoNotHideACapacityUnderAQuota(t *testing.T) {
	e := &evidence{
		slo: model.SLO{Latency: 0.25, Percentile: 95}, timeout: 2500 * time.Millisecond,
		saturation: 147, saturationError: 0.03, burstiness: 1,
	}
	for _, trial := range []struct{ rate, seconds, latency float64 }{
		{32, 3, 0.0023}, {66.7, 3, 0.0021}, {143, 5, 0.244}, {130, 5, 0.0545},
		{115, 3.8, 0.0474}, {128, 5, 0.0898}, {139, 5, 0.11}, {115, 5, 0.0735},
	} {
		o := observation{rate: trial.rate, requests: trial.rate * trial.seconds, latency: trial.latency}
		e.trials = append(e.trials, o)
	}
	if c := e.fit().capacity(); c.Low < 125 || c.High > 147 {
		t.Errorf("got %+v, though 130/s and 139/s were well within the SLO", c)
	}
}
