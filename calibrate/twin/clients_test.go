package twin_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
)

const keptRise = `slo: {latency: 250ms}
profile: {capacity: 100/s, saturation: 125/s, cpu: 80%, ready: 15s}
autoscaler: {platform: hpa, signal: cpu, target: 60%, min: 2, max: 20}
loads: [{step: {from: 120/s, to: 400/s, at: 5m, duration: 30m}, expect: recover}]
`

func TestClientsThatNeverReconnectStayOnTheOldReplicas(t *testing.T) {
	run := simulate(t, keptRise+"connections: {clients: 400}", nil)
	last := run.Timeline[len(run.Timeline)-1]
	if run.Verdict != result.Failed || last.Ready <= 2 || *last.Bad < 0.95 {
		t.Errorf("it %s, and ends with %+v", run.Verdict, last)
	}
	if short := simulate(t, keptRise+"connections: {clients: 400, lifetime: 30s}", nil); short.Verdict != result.Passed {
		t.Errorf("with short connections it %s: %s", short.Verdict, short.Why)
	}
}

// Each replica is a queue at the rate of its own clients, whose number is binomial.
func TestFewClientsAreLateAsTheoryHasIt(t *testing.T) {
	const clients, replicas, each = 200, 5, 3.25
	run := simulate(t, `slo: {latency: 100ms}
profile: {capacity: 170.04/s, saturation: 200/s}
connections: {clients: 200, lifetime: 5m}
loads: [{steady: {rate: 650/s, duration: 24h}}]`+fixed(replicas), nil)
	var want float64
	own := distuv.Binomial{N: clients, P: 1.0 / replicas}
	for n := 0.0; n <= clients; n++ {
		want += replicas * own.Prob(n) * n / clients * min(1, math.Exp(-(200-n*each)*0.1))
	}
	within(t, "the bad share", run.Bad, units.Share(want), units.Share(0.3*want))
}
