package score_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

const s = time.Second

// The values are those published with the BUNGEE elasticity benchmark.
func TestElasticityMatchesBungee(t *testing.T) {
	from := []time.Duration{0, 2, 3, 5, 7, 9, 11, 12, 14, 16, 17, 19, 20}
	demand := []int{1, 1, 1, 1, 5, 5, 5, 5, 5, 3, 2, 4}
	supply := []int{1, 2, 1, 3, 3, 7, 6, 8, 2, 2, 2, 2}
	var steps []score.Step
	for i := range demand {
		steps = append(steps, score.Step{Length: (from[i+1] - from[i]) * s, Demand: demand[i], Supply: supply[i]})
	}
	want := result.Elasticity{Under: 0.65, Over: 0.8, TimeUnder: 0.3, TimeOver: 0.4, Jitter: 0.4}
	asFloat := cmp.Transformer("float", func(s units.Share) float64 { return float64(s) })
	if diff := cmp.Diff(want, score.Elasticity(steps), asFloat, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Error(diff)
	}
}

// terms is ten minutes with a step from 1 to 3 replicas' worth between 100 s and 300 s.
func terms() score.Terms {
	return score.Terms{
		Shape: loadgen.Step(100, 300, 100*s, 200*s, 600*s), Speed: 1,
		SLO: model.SLO{Latency: 0.1, Percentile: 95, Errors: 0.01, MaxBreach: 30},
		Profile: model.Profile{
			Capacity: &model.Capacity{RPS: 100},
			Warmup:   &model.Warmup{Ready: 4, Useful: 10, UsefulHigh: 10},
		},
	}
}

// lateness makes this many of each second's requests late, from one second until another.
type lateness struct{ from, to, late int }

func windows(offered int, spells ...lateness) []loadgen.Window {
	all := make([]loadgen.Window, 600)
	for i := range all {
		all[i] = loadgen.Window{Start: time.Duration(i) * s, Length: s, Offered: offered, Good: offered}
	}
	for _, spell := range spells {
		for i := spell.from; i < spell.to; i++ {
			all[i].Good, all[i].Late = offered-spell.late, spell.late
		}
	}
	return all
}

func scored(terms score.Terms, windows []loadgen.Window) result.Run {
	return score.New(terms).Run(loop.Record{History: loop.History{Windows: windows}})
}

func TestBreaches(t *testing.T) {
	for name, c := range map[string]struct {
		windows         []loadgen.Window
		speed           float64
		want            []result.Breach
		held, recovered bool
	}{
		"twice the allowance is no breach": {
			windows: windows(100, lateness{100, 200, 10}), speed: 1,
			held: true, recovered: true,
		},
		"more is, and 30 s of it is held": {
			windows: windows(100, lateness{100, 130, 11}), speed: 1,
			want: []result.Breach{{Start: 100, End: 130}}, held: true, recovered: true,
		},
		"35 s is not held": {
			windows: windows(100, lateness{100, 135, 11}), speed: 1,
			want: []result.Breach{{Start: 100, End: 135}}, recovered: true,
		},
		"a gap under 10 s is merged": {
			windows: windows(100, lateness{100, 110, 50}, lateness{115, 120, 50}), speed: 1,
			want: []result.Breach{{Start: 100, End: 120}}, held: true, recovered: true,
		},
		"a gap of 10 s is not": {
			windows: windows(100, lateness{100, 105, 50}, lateness{115, 120, 50}), speed: 1,
			want: []result.Breach{{Start: 100, End: 105}, {Start: 115, End: 120}}, held: true, recovered: true,
		},
		"a breach to the end of the peak": {
			windows: windows(100, lateness{250, 300, 20}), speed: 1,
			want: []result.Breach{{Start: 250, End: 300}},
		},
		"too many overall, with no breach": {
			windows: windows(100, lateness{0, 600, 6}), speed: 1,
		},
		"few requests need a longer span": {
			windows: windows(10, lateness{100, 102, 10}), speed: 1,
			held: true, recovered: true,
		},
		"sparse ones before it are not in it": {
			windows: windows(1, lateness{150, 190, 1}), speed: 1,
			want: []result.Breach{{Start: 145, End: 195}}, recovered: true,
		},
		"10 s of start-up and 2 s sped by 10": {
			windows: windows(200, lateness{100, 112, 100}), speed: 10,
			want: []result.Breach{{Start: 100, End: 112}}, held: true, recovered: true,
		},
		"a second more is too long": {
			windows: windows(200, lateness{100, 113, 100}), speed: 10,
			want: []result.Breach{{Start: 100, End: 113}}, recovered: true,
		},
	} {
		terms := terms()
		terms.Speed = c.speed
		run := scored(terms, c.windows)
		if !cmp.Equal(run.Breaches, c.want) || run.Held != c.held || run.Recovered != c.recovered {
			t.Errorf("%s: breaches %v, held %v, recovered %v", name, run.Breaches, run.Held, run.Recovered)
		}
	}
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		windows []loadgen.Window
		expect  model.Expect
		want    result.Verdict
		why     string
	}{
		"held": {windows(100), model.Hold, result.Passed, ""},
		"recovered, but was to hold": {
			windows(100, lateness{100, 220, 100}), model.Hold, result.Failed, "20% of requests were late or failed",
		},
		"recovered":       {windows(100, lateness{100, 220, 100}), model.Recover, result.Passed, ""},
		"did not recover": {windows(100, lateness{100, 300, 100}), model.Recover, result.Failed, "until 5 min"},
		"a long breach": {
			windows(100, lateness{100, 140, 20}), model.Hold, result.Failed, "40 s at a time, and 30 s is allowed",
		},
		"too few, and too many bad": {
			windows(1, lateness{0, 11, 1})[:100], model.Hold, result.Failed, "11% of requests were late or failed",
		},
		"too few to be sure of that": {windows(1, lateness{0, 10, 1})[:100], model.Hold, result.Inconclusive, "100 requests"},
		"too few requests":           {windows(1)[:199], model.Hold, result.Inconclusive, "199 requests"},
	} {
		terms := terms()
		terms.Expect = c.expect
		run := scored(terms, c.windows)
		if run.Verdict != c.want || !strings.Contains(text.Why(run.Reason), c.why) {
			t.Errorf("%s: %s (%s), want %s (%s)", name, run.Verdict, text.Why(run.Reason), c.want, c.why)
		}
	}
}

func TestFailuresHaveTheirOwnAllowance(t *testing.T) {
	all := windows(100)
	for i := range all {
		all[i].Good, all[i].Failed = 98, 2
	}
	if run := scored(terms(), all); run.Held || run.Failed != 0.02 {
		t.Errorf("held is %v with %v failed", run.Held, run.Failed)
	}
}

// life is a replica that is launched 20 s after it is ordered, and ready 4 s later.
func life(ordered, left time.Duration) loop.Life {
	return loop.Life{Ordered: ordered, Launched: ordered + 20*s, Ready: ordered + 24*s, Left: left}
}

func run(terms score.Terms, lives ...loop.Life) result.Run {
	lives = append(lives, life(-60*s, loop.Never))
	record := loop.Record{History: loop.History{Windows: windows(100), Lives: lives}}
	scorer := score.New(terms)
	run := scorer.Run(record)
	scorer.Explain(&run, record)
	return run
}

func TestReactionAndSettling(t *testing.T) {
	lives := []loop.Life{life(115*s, 400*s), life(145*s, 400*s)}
	got := run(terms(), lives...)
	parts := result.Parts{Detecting: 15, Provisioning: 20, Booting: 4, Warming: 6}
	if *got.ReactionParts != parts || *got.Reaction != 45 || *got.Settling != 75 {
		t.Errorf("reaction %v as %+v, settling %v; want 45 s and 75 s", *got.Reaction, *got.ReactionParts, *got.Settling)
	}
	if want := units.Seconds(600 + 285 + 255); got.ReplicaSeconds != want || got.Reversals != 0 {
		t.Errorf("%v replica-seconds and %d reversals, want %v and none",
			float64(got.ReplicaSeconds), got.Reversals, float64(want))
	}
	if tick := got.Timeline[140]; tick.Needed != 3 || tick.Desired != 2 || tick.Ready != 2 || tick.Useful != 1 {
		t.Errorf("at 140 s: %+v", tick)
	}

	rehearsal := terms()
	rehearsal.Speed = 3
	want := result.Parts{Detecting: 45, Provisioning: 60, Booting: 4, Warming: 6}
	if got := *run(rehearsal, lives...).ReactionParts; got != want {
		t.Errorf("at three times the speed: %+v, want %+v", got, want)
	}
}

func TestNoScaleOutMeansNoReaction(t *testing.T) {
	replacement := life(120*s, loop.Never)
	replacement.Replacement = true
	if got := run(terms(), replacement); got.Reaction != nil || got.Settling != nil || got.Crashes != 1 {
		t.Errorf("reaction %v, settling %v, %d crashes", got.Reaction, got.Settling, got.Crashes)
	}
}

func TestReversalsAreBeyondThoseOfDemand(t *testing.T) {
	// Up, down, up, down is three turns, and demand has one.
	if got := run(terms(), life(110*s, 150*s), life(200*s, 400*s)).Reversals; got != 2 {
		t.Errorf("%d reversals, want 2", got)
	}
}
