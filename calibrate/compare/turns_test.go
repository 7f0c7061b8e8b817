package compare_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/setpoint/setpoint/calibrate/compare"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/queueing"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// serving gives a base that completes 50/s, and a new side that completes another rate.
func serving(rate float64) (sides [2]*measure.Measurer, benches [2]*queueing.Bench) {
	for i, r := range []float64{50, rate} {
		q := queueing.Queue{Servers: 1, Work: queueing.Fixed(1 / r), SLO: queueing.SLO(95, 0.5)}
		sides[i], benches[i] = queueing.NewMeasurer(q, measure.Quick, uint64(i))
	}
	return sides, benches
}

var threeMinutes = compare.Budget{Time: 3 * time.Minute}

// inRealTime is a bench whose trials take their time.
type inRealTime struct{ measure.Bench }

func (b inRealTime) Trial(ctx context.Context, plan measure.Plan) (measure.Trial, error) {
	t, err := b.Bench.Trial(ctx, plan)
	time.Sleep(loadgen.Merge(t.Windows).Length)
	return t, err
}

// inTurns gives the rows, and how long they took on a virtual clock.
func inTurns(t *testing.T, sides [2]*measure.Measurer, b compare.Budget) (rows []result.Compared, took time.Duration) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		for _, m := range sides {
			m.Bench = inRealTime{m.Bench}
		}
		found, err := tenPercent.Turns(t.Context(), sides, b, silent)
		if err != nil {
			t.Fatal(err)
		}
		rows, took = tenPercent.Judge(found), found[0].Took
	})
	return rows, took
}

func TestTurnsGoOnOnlyWhileThereIsDoubt(t *testing.T) {
	const ample = 10 * time.Minute
	for name, c := range map[string]struct {
		rate, scatter float64
		want
		usesItsTime bool
	}{
		"no change": {rate: 50, want: same},
		"slower":    {rate: 40, want: worse},
		"quicker":   {rate: 60, want: better},
		"erratic":   {rate: 50, scatter: 0.8, want: unsettled("settle"), usesItsTime: true},
	} {
		t.Run(name, func(t *testing.T) {
			sides, benches := serving(c.rate)
			var trials float64
			benches[1].Usage = func(int) (targets.Usage, float64) {
				trials++
				return targets.Usage{}, math.Exp(c.scatter * min(1, trials/30) * math.Sin(2*trials))
			}
			rows, took := inTurns(t, sides, compare.Budget{Time: ample})
			c.check(t, result.Saturation, rows)
			if took > ample+time.Minute/2 || took > ample/2 != c.usesItsTime {
				t.Errorf("it took %s", took)
			}
		})
	}
}

func TestAFixedNumberOfPairsIsTakenInAlternateOrder(t *testing.T) {
	sides, benches := serving(50)
	var order string
	for i, name := range []string{"A", "B"} {
		benches[i].Renewed = func() { order += name }
	}
	rows, _ := inTurns(t, sides, compare.Budget{Rounds: 4})
	read := []result.Figure{result.Saturation, result.Latency, result.Startup}
	if got := figuresOf(rows); order != "ABBAABBA" || !slices.Equal(got, read) {
		t.Errorf("it compared %v, on replicas in the order %s", got, order)
	}
}

func TestABusyMachineSpoilsNoTurn(t *testing.T) {
	sides, benches := serving(35)
	for i, m := range sides {
		m.Paired = true
		benches[i].Usage = func(int) (targets.Usage, float64) { return targets.Usage{HostOurs: 0.5, HostBusy: 1}, 1.3 }
	}
	rows, _ := inTurns(t, sides, threeMinutes)
	worse.check(t, result.Saturation, rows)
}

func TestOnlyReplicasAtTheirOwnLimitsRunSideBySide(t *testing.T) {
	took := func(throttled, ofHost units.Share) time.Duration {
		sides, benches := serving(50)
		for _, b := range benches {
			b.Usage = func(int) (targets.Usage, float64) {
				return targets.Usage{HostOurs: ofHost, Replicas: []targets.ReplicaUsage{{Throttled: throttled}}}, 1
			}
		}
		_, took := inTurns(t, sides, compare.Budget{Rounds: 3})
		return took
	}
	limited, unlimited, large := took(1, 0.3), took(0, 0.3), took(1, 0.5)
	if limited > unlimited*3/4 || large != unlimited {
		t.Errorf("limited they took %s, unlimited %s, and too large to fit %s", limited, unlimited, large)
	}
}

func TestCPUInTurns(t *testing.T) {
	reading := func(cpu *units.Cores) func(int) (targets.Usage, float64) {
		return func(int) (targets.Usage, float64) {
			return targets.Usage{Replicas: []targets.ReplicaUsage{{CPU: cpu}}}, 1
		}
	}
	for name, c := range map[string]struct {
		base, other *units.Cores
		want
	}{
		"more":               {new(units.Cores(0.5)), new(units.Cores(0.6)), worse},
		"more of hardly any": {new(units.Cores(0.005)), new(units.Cores(0.01)), same},
		"unread on the new":  {new(units.Cores(0.5)), nil, unsettled("on the new side")},
		"unread on the base": {nil, new(units.Cores(0.5)), unsettled("on the base")},
	} {
		t.Run(name, func(t *testing.T) {
			sides, benches := serving(50)
			benches[0].Usage = reading(c.base)
			benches[1].Usage = reading(c.other)
			rows, _ := inTurns(t, sides, compare.Budget{Rounds: 3})
			c.check(t, result.CPUPerRequest, rows)
		})
	}
}

// The new side is slower, and two of its replicas complete no more than one.
func TestWholeProfilesAddCapacityAndTheCeiling(t *testing.T) {
	sides, benches := serving(35)
	whole := func(saturation, ofTwo units.Rate) *model.Profile {
		fleets := []model.Fleet{{Replicas: 1, Saturation: saturation}, {Replicas: 2, Saturation: ofTwo}}
		return &model.Profile{
			Saturation: saturation, Capacity: &model.Capacity{RPS: 0.9 * saturation}, Scaling: &model.Scaling{Fleets: fleets},
		}
	}
	sides[0].Profile = whole(50, 100)
	sides[1].Profile = whole(35, 36)
	sides[1].Profile.Ceiling = &model.Ceiling{RPS: 36}
	benches[1].Usage = func(replicas int) (targets.Usage, float64) { return targets.Usage{}, float64(replicas) }

	rows, _ := inTurns(t, sides, compare.Budget{Rounds: 6})
	worse.check(t, result.Capacity, rows)
	worse.check(t, result.Ceiling, rows)
	if last := rows[len(rows)-1]; math.Abs(*last.Base-100) > 2 || math.Abs(*last.New-35) > 2 {
		t.Errorf("the ceiling went from %v to %v, want 100 to 35", *last.Base, *last.New)
	}
}

var errBroken = errors.New("the bench is broken")

// breakable is a bench whose trials fail once it is broken.
type breakable struct {
	measure.Bench
	broken bool
}

func (b *breakable) Trial(ctx context.Context, plan measure.Plan) (measure.Trial, error) {
	if b.broken {
		return measure.Trial{}, errBroken
	}
	return b.Bench.Trial(ctx, plan)
}

func TestTurnsEndWithTheBench(t *testing.T) {
	for name, fromTheStart := range map[string]bool{"before the turns": true, "in the first turn": false} {
		sides, _ := serving(50)
		bench := &breakable{Bench: sides[1].Bench, broken: fromTheStart}
		sides[1].Bench = bench
		breakIt := func(string, ...any) { bench.broken = true }
		found, err := tenPercent.Turns(t.Context(), sides, threeMinutes, breakIt)
		if !errors.Is(err, errBroken) || found != nil {
			t.Errorf("%s: %v, %v", name, found, err)
		}
	}
}
