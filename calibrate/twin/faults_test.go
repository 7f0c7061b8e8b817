package twin_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Four replicas complete 400/s, and are offered 200/s.
func faulty(keys string) string {
	return `slo: {latency: 200ms}
profile: {capacity: 90/s, saturation: 100/s, ready: 10s}
loads: [{steady: {rate: 200/s, duration: 5m}, ` + keys + "}]"
}

func at(run result.Run, t units.Seconds) result.Tick {
	return run.Timeline[slices.IndexFunc(run.Timeline, func(tick result.Tick) bool { return tick.T > t })-1]
}

// sharing gives the fleet a database that is flat out at 800/s.
func sharing(p *model.Profile) {
	db := []model.Dependency{{Name: "db", CPU: 0.5, CPULimit: 1}}
	p.Scaling = &model.Scaling{Fleets: []model.Fleet{
		{Replicas: 1, Saturation: 100},
		{Replicas: 4, Saturation: 400, Dependencies: db},
	}}
}

func TestABreachLastsUntilWhatAFaultLeftHasDrained(t *testing.T) {
	for fault, end := range map[string]units.Seconds{
		// 20 s of arrivals take 20 s more at 200/s to spare.
		"pause: db, for: 20s": 100,
		// An eighth of the database serves 100/s, which leaves 3,000 after 30 s.
		"slow: db, to: 12.5%, for: 30s": 105,
		// One replica is left 1,000 behind after 10 s, and then has 50/s to spare.
		"kill: 75%": 90,
	} {
		run := simulate(t, faulty("faults: [{at: 1m, "+fault+"}]")+fixed(4), sharing)
		if len(run.Breaches) != 1 {
			t.Fatalf("%s: the breaches are %+v", fault, run.Breaches)
		}
		within(t, fault+": the start", run.Breaches[0].Start, 60, 5)
		within(t, fault+": the end", run.Breaches[0].End, end, 6)
	}
	run := simulate(t, faulty("faults: [{at: 1m, slow: db, to: 50%, for: 30s}]")+fixed(4), sharing)
	if !run.Held || at(run, 75).Usage["db.cpu"] < 45 {
		t.Errorf("with half a database that it needs a quarter of, %v is bad at %v", run.Bad, at(run, 75).Usage)
	}
}

func TestAFleetThatCannotSeeDoesNotGrowWithoutAFloor(t *testing.T) {
	const text = `slo: {latency: 200ms}
profile: {capacity: 90/s, ready: 5s}
loads: [{step: {from: 100/s, to: 400/s, at: 2m, duration: 6m}, faults: [{at: 1m, lose: metrics, for: 3m}]}]
autoscaler: {signal: rps, target: 60, max: 10%s}`
	blind := simulate(t, fmt.Sprintf(text, ""), nil)
	if at(blind, 230).Desired != 2 || at(blind, 300).Desired < 7 || blind.Held {
		t.Errorf("without a floor it has %d and then %d", at(blind, 230).Desired, at(blind, 300).Desired)
	}
	floored := simulate(t, fmt.Sprintf(text, ", guardrails: {floor: 6}"), nil)
	if at(floored, 100).Desired != 6 || !floored.Held {
		t.Errorf("with a floor it has %d, and %v bad", at(floored, 100).Desired, floored.Bad)
	}
}

// While everything fails, n retries make n + 1 times the load, and a budget 1 + its share.
func TestRetriesAmplify(t *testing.T) {
	for retry, c := range map[string]struct {
		retried  units.Rate
		recovers bool
	}{"{times: 3}": {600, false}, "{times: 3, budget: 20%}": {40, true}} {
		run := simulate(t, faulty("expect: recover, faults: [{at: 1m, pause: db, for: 50s}], retry: "+retry)+fixed(4), nil)
		within(t, retry+": the rate of retries", at(run, 105).Retried, c.retried, 0.15*c.retried)
		within(t, retry+": the rate offered", at(run, 105).Offered, 200, 30)
		if run.Recovered != c.recovers || at(run, 30).Retried > 0 {
			t.Errorf("%s: the breaches are %+v", retry, run.Breaches)
		}
	}
}

// Half of the replicas are refused by the database, so each attempt has an even chance.
func TestAQuickRetrySavesARefusedRequest(t *testing.T) {
	run := simulate(t, faulty("retry: 2")+fixed(8), func(p *model.Profile) {
		p.Connections = &model.Connections{Dependency: "db", PerReplica: 5, Limit: 20}
	})
	within(t, "the failed share", run.Failed, 0.125, 0.01)
	within(t, "retries for each request", float64(run.Retried)/float64(run.Requests), 0.75, 0.02)
}
