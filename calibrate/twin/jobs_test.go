package twin_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// A worker with exponential work keeps ρ·exp(−(μ−λ)·t) of its jobs waiting for over t.
func TestJobsWaitAsTheoryHasIt(t *testing.T) {
	for _, rate := range []float64{9, 9.4, 9.7} {
		run := simulate(t, fmt.Sprintf(`slo: {wait: 5s}
profile: {capacity: 9.4/s, saturation: 10/s}
loads: [{steady: {rate: %v/s, duration: 100h}}]`, rate)+fixed(1), nil)
		want := units.Share(rate / 10 * math.Exp(-(10-rate)*5))
		within(t, fmt.Sprintf("the late share at %v/s", rate), run.Bad, want, 0.003+0.1*want)
	}
}

// A worker that does 5 jobs a second clears 600 in 120 s, so 24,000 need 40.
func TestABurstDrainsAtTheFleetsRate(t *testing.T) {
	for workers, late := range map[int]units.Share{41: 0, 30: 0.25, 20: 0.5} {
		run := simulate(t, `slo: {wait: 120s}
profile: {capacity: 5/s}
loads: [{burst: {jobs: 24000, at: 1m, duration: 3m}}]`+fixed(workers), nil)
		within(t, fmt.Sprintf("the longest wait with %d", workers), run.Jobs.LongestWait, 24000/5/units.Seconds(workers), 6)
		within(t, fmt.Sprintf("the late share with %d", workers), run.Bad, late, 0.02)
		if run.MostNeeded != 40 {
			t.Errorf("it needs %d", run.MostNeeded)
		}
	}
}

// The fleet is the backlog over the target, so a job waits for the target over a worker's rate.
func TestTheTargetSetsTheWait(t *testing.T) {
	run := simulate(t, `slo: {wait: 120s}
profile: {capacity: 5/s, ready: 10s}
autoscaler: {signal: backlog, target: 300, max: 60}
loads: [{steady: {rate: 100/s, duration: 2h}}]`, nil)
	within(t, "the wait", run.Timeline[len(run.Timeline)/2].Latency, 60, 9)
	within(t, "the mean fleet", run.ReplicaSeconds/run.Duration, 20, 0.3)
}

func TestTheFirstJobWakesAFleetOfNone(t *testing.T) {
	run := simulate(t, `slo: {wait: 120s}
profile: {capacity: 5/s, ready: 40s}
autoscaler: {platform: keda, signal: backlog, target: 300, min: 0, max: 5}
loads: [{step: {from: 0/s, to: 2/s, at: 10m, hold: 5m, duration: 30m}}]`, nil)
	if first, last := run.Timeline[0], run.Timeline[len(run.Timeline)-1]; first.Desired+last.Desired > 0 || run.Bad > 0 {
		t.Errorf("it went from %+v to %+v", first, last)
	}
	within(t, "the first job's wait, with up to 30 s of polling", run.Jobs.LongestWait, 55, 16)
}

func TestWorkersShareTheirDatabase(t *testing.T) {
	const text = `slo: {wait: 60s}
profile: {capacity: 10/s, ceiling: 50/s}
loads: [{burst: {jobs: 5000, at: 1m, duration: 10m}}]`
	within(t, "the longest wait", simulate(t, text+fixed(20), nil).Jobs.LongestWait, 100, 6)
	pools := func(p *model.Profile) {
		p.Connections = &model.Connections{Dependency: "db", PerReplica: 5, Limit: 10}
	}
	within(t, "the longest wait with room for two", simulate(t, text+fixed(20), pools).Jobs.LongestWait, 250, 15)
}

// Thirty workers take 160 s over it, so jobs are overdue for 40 s.
func TestABurstIsInBreachWhileJobsAreOverdue(t *testing.T) {
	for _, at := range []string{"1m", "14m"} {
		run := simulate(t, `slo: {wait: 120s}
profile: {capacity: 5/s}
loads: [{burst: {jobs: 24000, at: `+at+"}}]"+fixed(30), nil)
		within(t, "the breach of one at "+at, run.Breach, 40, 4)
		if run.Requests != 24000 {
			t.Errorf("it had %d jobs", run.Requests)
		}
	}
}
