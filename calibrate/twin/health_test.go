package twin_test

import (
	"fmt"
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Eight replicas that complete 100/s get 120/s each from 60 s to 120 s, so their wait grows by 0.2 s a second.
const overloaded = `slo: {latency: 200ms}
timeout: 30s
profile: {capacity: 90/s, saturation: 100/s, ready: 20s}
loads: [{step: {from: 400/s, to: 960/s, at: 1m, hold: 1m, duration: 5m}}]`

func withChecks(t *testing.T, checks model.HealthChecks, overload model.Stress) result.Run {
	t.Helper()
	s := scenario(t, overloaded+fixed(8))
	p := s.Known.Profile
	s.Checks = checks
	p.Overload = &overload
	return play(t, s, p, 1)
}

func firstShort(run result.Run) units.Seconds {
	for _, tick := range run.Timeline {
		if tick.Ready < tick.Desired {
			return tick.T
		}
	}
	return 0
}

// The wait passes a second at 65 s, and the third check in a row to fail comes 20 to 30 s after.
func TestAReplicaThatFailsItsCheckIsTakenOut(t *testing.T) {
	check := model.KubernetesCheck()
	queued := &model.Probes{Asked: 30, Failed: 27, From: 1, Timeout: 1}
	apart := withChecks(t, model.HealthChecks{Readiness: &check}, model.Stress{Probes: &model.Probes{Asked: 30}})
	if apart.MostUnready > 0 || apart.Failed > 0 {
		t.Errorf("with a check apart from the queue, %d were unready and %s failed", apart.MostUnready, apart.Failed)
	}

	unready := withChecks(t, model.HealthChecks{Readiness: &check}, model.Stress{Probes: queued})
	within(t, "the first time that one is out", firstShort(unready), 88, 7)
	last := unready.Timeline[len(unready.Timeline)-1]
	if unready.MostUnready < 7 || unready.Failed < 0.01 || last.Ready != 8 {
		t.Errorf("%d were unready, %s failed, and %d came back", unready.MostUnready, unready.Failed, last.Ready)
	}

	restarted := withChecks(t, model.HealthChecks{Liveness: &check}, model.Stress{Liveness: queued})
	within(t, "the first restart", firstShort(restarted), 88, 7)
	if restarted.Crashes < 8 || restarted.MostDesired != 8 {
		t.Errorf("%d were restarted, in a fleet of %d", restarted.Crashes, restarted.MostDesired)
	}
}

// A wait of 4 s is reached 20 s into the overload.
func TestAReplicaDiesWhereItWasSeenTo(t *testing.T) {
	run := withChecks(t, model.HealthChecks{}, model.Stress{Crashed: 4})
	within(t, "the first crash", firstShort(run), 78, 5)
}

// At full speed 1,200 requests are left at 120 s, and take 24 s at 50/s to spare.
func TestAReplicaThatSlowsInOverloadRecoversLater(t *testing.T) {
	end := func(speed units.Share) units.Seconds {
		return withChecks(t, model.HealthChecks{}, model.Stress{Speed: speed}).Breaches[0].End
	}
	within(t, "the end of the breach", end(0), 144, 7)
	if slowed := end(0.6); slowed < 165 {
		t.Errorf("losing up to 40%% of its speed, it recovers at %s", slowed)
	}
}

// A new replica serves its first 2,000 requests at half speed. At 20/s that is 100 s, in which it reads
// twice the CPU; by time it would be over in the 40 s that they take flat out.
func TestWarmUpGoesByRequestsServed(t *testing.T) {
	s := scenario(t, `slo: {latency: 1s}
profile: {capacity: 95/s, saturation: 100/s, cpu: 95%, ready: 1s}
loads: [{steady: {rate: 20/s, duration: 3m}, faults: [{at: 10s, kill: 100%}]}]`+fixed(1))
	p := s.Known.Profile
	p.Warmup.Rate = 20
	p.Warmup.Speeds = []model.Speed{{Until: 40, Served: 2000, Share: 0.5}}
	sim := twin.New(s.Spec, p, twin.Likely)
	l := s.Loads(95)[0]
	const seeds = 20
	cpu := map[int]float64{} // by the minute
	for seed := range uint64(seeds) {
		plant := sim.Plant(sim.Trial(l, l.Begin(), s.Autoscaler.Current, seed))
		plant.InjectFault(l.Faults[0], 0)
		for seen, more := plant.Advance(t.Context()); more; seen, more = plant.Advance(t.Context()) {
			reading, _ := seen.Each(model.CPU, 0)
			cpu[int(seen.T.Minutes())] += reading / 60 / seeds
		}
	}
	within(t, "CPU in the first minute", cpu[0], 40, 2)
	within(t, "CPU in the second", cpu[1], 33, 2)
	within(t, "CPU in the third", cpu[2], 20, 2)
}

func TestADependencyCanPauseWhileNoReplicaIsReady(t *testing.T) {
	const text = `slo: {latency: 200ms}
profile: {capacity: 90/s, saturation: 100/s, ready: 20s}
loads:
  - step: {from: 50/s, to: 150/s, at: 1m, hold: 1m, duration: 5m}
    faults: [{at: %vs, pause: db, for: 20s}]`
	var withNoneReady int
	for from := units.Seconds(80); from < 120; from += 2 {
		s := scenario(t, fmt.Sprintf(text, float64(from))+fixed(1))
		s.Checks.Readiness = new(model.KubernetesCheck())
		p := s.Known.Profile
		p.Overload = &model.Stress{Probes: &model.Probes{Asked: 30, Failed: 27, From: 1, Timeout: 1}}
		run := play(t, s, p, 1)
		if at(run, from).Ready == 0 {
			withNoneReady++
		}
		if last := at(run, 295); last.Ready != 1 || *last.Bad > 0.05 {
			t.Errorf("after a pause at %s it ends as %+v", from, last)
		}
	}
	if withNoneReady == 0 {
		t.Error("no pause came while the replica was unready")
	}
}
