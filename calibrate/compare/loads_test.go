package compare_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/compare"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
)

// side has replicas of a capacity that are useful after 10 s, and gives each 65/s.
func side(t *testing.T, capacity units.Rate) compare.Side {
	t.Helper()
	const scenario = `
slo: {latency: 250ms, percentile: 95}
profile: {capacity: 1/s}
autoscaler: {signal: rps, target: 65, max: 20}`
	s, err := scenarios.Parse("s.yaml", []byte(scenario), nil)
	if err != nil {
		t.Fatal(err)
	}
	p := model.Profile{
		Capacity:   &model.Capacity{RPS: capacity, Low: capacity, High: capacity},
		Saturation: 1.15 * capacity,
		Warmup:     &model.Warmup{Ready: 10, Useful: 10, UsefulLow: 10, UsefulHigh: 10},
	}
	return compare.Side{Spec: s.Spec, Profile: p, Config: s.Autoscaler.Current}
}

func load(name string, shape loadgen.Shape, expect model.Expect) []spec.Load {
	return []spec.Load{{Name: name, Shape: shape, Expect: expect, Start: spec.DefaultStart}}
}

var (
	steady = load("steady", loadgen.Steady(250, time.Minute), model.Hold)
	step   = load("step", loadgen.Step(120, 250, 30*time.Second, 3*time.Minute, 4*time.Minute), model.Recover)
	tiny   = load("tiny", loadgen.Steady(1, time.Minute), model.Hold)
)

func moved(f result.Figure, from, to, err float64) compare.Change {
	return compare.Change{Figure: f, Base: from, New: to, Error: err, Freedom: 5}
}

func TestLoadsOnTheTwins(t *testing.T) {
	for name, c := range map[string]struct {
		base, other units.Rate
		// found, if set, is what turns made of the two.
		found  []compare.Change
		loads  []spec.Load
		figure result.Figure
		want
	}{
		"no change":               {base: 100, other: 100, loads: step, figure: result.Passes, want: same},
		"slower, within a margin": {base: 100, other: 85, loads: steady, figure: result.Passes, want: same},
		"slower than its target":  {base: 100, other: 50, loads: steady, figure: result.Passes, want: worse},
		"no longer too slow":      {base: 50, other: 100, loads: steady, figure: result.Passes, want: better},
		"too few requests": {
			base: 100, other: 100, loads: tiny, figure: result.Passes, want: unsettled("too few requests"),
		},
		"slower in turns than its profile says": {
			base: 100, other: 100, loads: steady, figure: result.Passes, want: worse,
			found: []compare.Change{moved(result.Capacity, 100, 50, 0.01), moved(result.Saturation, 115, 57.5, 0.01)},
		},
		"later in turns than its profile says": {
			base: 100, other: 100, loads: step, figure: result.Reaction, want: worse,
			found: []compare.Change{moved(result.Capacity, 100, 100, 0), moved(result.Startup, 10, 60, 0)},
		},
		"perhaps slower than its target": {
			base: 100, other: 100, loads: steady, figure: result.Passes, want: unsettled("within the noise"),
			found: []compare.Change{moved(result.Capacity, 100, 100, 0.5)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			sides := [2]compare.Side{side(t, c.base), side(t, c.other)}
			if c.found == nil {
				c.found = compare.Profiles(sides[0].Profile, sides[1].Profile)
			}
			rows, _, err := tenPercent.Loads(t.Context(), sides, c.found, c.loads, 1)
			if err != nil {
				t.Fatal(err)
			}
			c.check(t, c.figure, rows)
		})
	}
}

func TestLoadsGiveTheFiguresThatTheyHaveAndTheNewSidesRuns(t *testing.T) {
	sides := [2]compare.Side{side(t, 100), side(t, 50)}
	found := compare.Profiles(sides[0].Profile, sides[1].Profile)
	rows, runs, err := tenPercent.Loads(t.Context(), sides, found, steady, 1)
	if err != nil {
		t.Fatal(err)
	}
	withoutReaction := []result.Figure{result.Passes, result.Reversals, result.ReplicaHours}
	if got := figuresOf(rows); !slices.Equal(got, withoutReaction) || rows[0].Load != "steady" {
		t.Errorf("it compared %v on %q", got, rows[0].Load)
	}
	if len(runs) != 64 {
		t.Errorf("%d runs, want 64", len(runs))
	}
	for _, run := range runs {
		if run.Load != "steady" || run.Mode != result.Simulated || run.Verdict != result.Failed {
			t.Errorf("a %s run of %q is %s", run.Mode, run.Load, run.Verdict)
		}
	}
}

func TestLoadsStopWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := side(t, 100)
	_, _, err := tenPercent.Loads(ctx, [2]compare.Side{s, s}, compare.Profiles(s.Profile, s.Profile), steady, 1)
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
