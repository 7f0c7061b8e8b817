package compare_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate/compare"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/queueing"
	"github.com/setpoint/setpoint/internal/units"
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

// inTurns gives the rows, and the number of pairs that they took.
func inTurns(t *testing.T, terms compare.Terms, sides [2]*measure.Measurer, looks []int) ([]result.Compared, int) {
	t.Helper()
	found, err := terms.Turns(t.Context(), sides, looks, silent)
	if err != nil {
		t.Fatal(err)
	}
	return terms.Judge(found), found[0].Pairs
}

func TestTurnsGoOnOnlyWhileThereIsDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		rate  float64
		looks []int
		want
		pairs int
	}{
		"no change":           {rate: 50, looks: compare.Looks(0), want: same, pairs: 6},
		"slower":              {rate: 40, looks: compare.Looks(0), want: worse, pairs: 6},
		"quicker":             {rate: 60, looks: compare.Looks(0), want: better, pairs: 6},
		"a number of its own": {rate: 50, looks: compare.Looks(7), want: same, pairs: 7},
		"too few pairs":       {rate: 50, looks: []int{2, 3}, want: unsettled("no samples"), pairs: 3},
		"on the line": {
			rate: 45.02, looks: compare.Looks(0), want: unsettled("too near the tolerance"), pairs: 10,
		},
	} {
		t.Run(name, func(t *testing.T) {
			sides, _ := serving(c.rate)
			rows, pairs := inTurns(t, tenPercent, sides, c.looks)
			c.check(t, result.Saturation, rows)
			if pairs != c.pairs {
				t.Errorf("it took %d pairs, want %d", pairs, c.pairs)
			}
			read := []result.Figure{result.Saturation, result.Latency, result.Startup}
			if got := figuresOf(rows); !slices.Equal(got, read) {
				t.Errorf("it compared %v, want %v", got, read)
			}
		})
	}
}

func TestTurnsAlternate(t *testing.T) {
	sides, benches := serving(50)
	var events, lines []string
	for i, name := range []string{"A", "B"} {
		benches[i].Renewed = func() { events = append(events, name) }
	}
	say := func(format string, args ...any) {
		events = append(events, " ")
		lines = append(lines, fmt.Sprintf(format, args...))
	}
	if _, err := tenPercent.Turns(t.Context(), sides, []int{3}, say); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(slices.Compact(events), ""); !strings.HasSuffix(got, " AB BA AB ") {
		t.Errorf("the order was %q", got)
	}
	if len(lines) != 4 || !strings.Contains(lines[0], "taken at 20/s") || !strings.HasPrefix(lines[3], "pair 3:") {
		t.Errorf("it said %q", lines)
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
			rows, _ := inTurns(t, tenPercent, sides, []int{compare.LeastPairs})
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

	rows, _ := inTurns(t, tenPercent, sides, compare.Looks(0))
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
		found, err := tenPercent.Turns(t.Context(), sides, compare.Looks(0), breakIt)
		if !errors.Is(err, errBroken) || found != nil {
			t.Errorf("%s: %v, %v", name, found, err)
		}
	}
}
