package rehearse_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
)

const budget = 4 * time.Minute

// twoFit has room for two replicas that are flat out.
var twoFit = rehearse.Room{Replicas: 48, Rate: 250, Sending: 8000, Busy: 2, Booting: 2}

func planner(t *testing.T, text string, room rehearse.Room) rehearse.Planner {
	t.Helper()
	s, err := scenarios.Parse("s.yaml", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return rehearse.Planner{Spec: s.Spec, Profile: s.Known.Profile, Room: room, Budget: budget, Seed: 1}
}

func plan(t *testing.T, pl rehearse.Planner, configs ...rehearse.Config) []rehearse.Play {
	t.Helper()
	configs = append(configs, rehearse.Config{Whose: result.Recommended, Config: pl.Spec.Autoscaler.Current})
	plays, err := pl.Plan(t.Context(), pl.Spec.Loads(pl.Profile.Capacity.RPS), configs)
	if err != nil {
		t.Fatal(err)
	}
	return plays
}

// onTwin has a twin take the live fleet's place.
func onTwin(t *testing.T, pl rehearse.Planner, p rehearse.Play) result.Run {
	t.Helper()
	sim := twin.New(pl.Spec, pl.Profile, twin.Likely)
	p.Lead.Keep = func(from, to int) bool { return from != to }
	takeOver := func(s loop.State) (loop.Plant, error) { return sim.Plant(p.OnTwin(s, 9)), nil }
	record, err := p.Run(t.Context(), sim, takeOver)
	if err != nil {
		t.Fatal(err)
	}
	return p.Scorer(pl.Profile).Run(record)
}

func onHPA(target int, loads string) string {
	return fmt.Sprintf(`slo: {latency: 500ms}
profile: {capacity: 100/s, saturation: 110/s, cpu: 90%%, ready: 10s}
autoscaler: {platform: hpa, signal: cpu, target: %d, max: 900}
loads: [%s]`, target, loads)
}

func dayAndSpike(size int) string {
	day := fmt.Sprintf("{diurnal: {trough: %dx, peak: %dx}}", size, 2*size)
	spike := fmt.Sprintf("{spike: {base: %dx, peak: %dx, hold: 10m}, expect: recover}", size, 2*size)
	return day + ", " + spike
}

func TestALargeFleetTakesNoLongerThanASmallOne(t *testing.T) {
	lengths := map[int]time.Duration{}
	for _, size := range []int{2, 70} {
		var kinds []result.MomentKind
		for _, p := range plan(t, planner(t, onHPA(60, dayAndSpike(size)), twoFit)) {
			lengths[size] += p.Length
			kinds = append(kinds, p.Moment.Kind)
			if scaled := text.Rehearsal(p.Rehearsal, 0); scaled != "" || p.StandIns != (loop.StandIns{Most: 2}) {
				t.Errorf("at %dx, %s has %+v and %q; want two stand-ins, in true time and size", size, p.Load, p.StandIns, scaled)
			}
		}
		if lengths[size] > budget || kinds[0] != result.AtSurge || !slices.Contains(kinds, result.AtRise) {
			t.Errorf("at %dx it plays %v for %s", size, kinds, lengths[size])
		}
	}
	if lengths[70] > lengths[2]*5/4 {
		t.Errorf("the lengths are %v", lengths)
	}
}

// At the top of its dead band and with 30% more, a target of 55% asks 79% of a replica, and one of 80% asks 114%.
func TestTheSurgeTellsASafeTargetFromACheapOne(t *testing.T) {
	for target, want := range map[int]result.Verdict{55: result.Passed, 80: result.Failed} {
		pl := planner(t, onHPA(target, "{diurnal: {trough: 4x, peak: 16x}}"), twoFit)
		if run := onTwin(t, pl, plan(t, pl)[0]); run.Verdict != want {
			t.Errorf("at %d%% it %s, with a breach of %s", target, run.Verdict, run.Longest)
		}
	}
}

// An HPA keeps its most for five minutes. Only one that remembers can scale in within a short moment.
func TestAMomentHasTheControllersHistory(t *testing.T) {
	pl := planner(t, onHPA(60, "{step: {from: 4x, to: 8x, at: 2m, hold: 5m, duration: 20m}, expect: recover}"), twoFit)
	pl.Budget = 10 * time.Minute
	plays := plan(t, pl)
	last := plays[len(plays)-1]
	run := onTwin(t, pl, last)
	if last.Moment.Kind != result.AtScaleIn || last.Length > 30*time.Second {
		t.Fatalf("the last moment is %+v, for %s", last.Moment, last.Length)
	}
	if len(run.Decisions) == 0 || run.Decisions[0].To >= run.Decisions[0].From || run.Decisions[0].T > 20 {
		t.Errorf("its decisions are %+v, want a scale-in within a period", run.Decisions)
	}
}

func TestAShortLoadOnAFleetThatFitsIsPlayedAsItIs(t *testing.T) {
	plays := plan(t, planner(t, onHPA(60, "{step: {from: 50/s, to: 100/s, duration: 45s}}"), twoFit))
	if p := plays[0]; len(plays) != 1 || p.Moment != nil || p.Length != 45*time.Second || !p.StandIns.Whole {
		t.Errorf("got %+v", plays)
	}
}

func TestSpeed(t *testing.T) {
	for speed, want := range map[float64]string{1: "", 240: "24 h played in 6 min, controller clock 15× faster"} {
		pl := planner(t, onHPA(60, "{diurnal: {trough: 1x, peak: 30x}}"), twoFit)
		pl.Speed = speed
		plays := plan(t, pl)
		p := plays[0]
		got := text.Rehearsal(p.Rehearsal, units.InSeconds(p.Length))
		if len(plays) != 1 || got != want || loadgen.Peak(p.Shape()) != 3000 {
			t.Errorf("at %v: %d plays, the first %q", speed, len(plays), got)
		}
	}
}

func TestACapOnOneConfigIsNotAnothers(t *testing.T) {
	room := rehearse.Room{Replicas: 10, Rate: 1000, Sending: 8000}
	pl := planner(t, onHPA(60, "{step: {from: 1x, to: 2x, duration: 45s}}"), room)
	pl.Spec.Autoscaler.Real = true
	settings := pl.Spec.Autoscaler.Current.Settings()
	large := rehearse.Config{Whose: result.Current, Config: pl.Spec.Autoscaler.Current}
	settings.Max = 5
	pl.Spec.Autoscaler.Current = large.With(settings)
	capped := map[result.Config]int{}
	for _, p := range plan(t, pl, large) {
		capped[p.Config.Whose] = p.Rehearsal.Capped
	}
	if len(capped) != 2 || capped[result.Current] != 10 || capped[result.Recommended] != 0 {
		t.Errorf("they are capped at %v", capped)
	}
}

func TestABurstHasTimeToDrain(t *testing.T) {
	pl := planner(t, `slo: {wait: 1m}
autoscaler: {platform: keda, signal: backlog, target: 20, max: 12}
profile: {capacity: 10/s}
loads: [{burst: {jobs: 3000, at: 5m, duration: 20m}}]`, rehearse.Room{Replicas: 48, Rate: 500, Sending: 8000})
	p := plan(t, pl)[0]
	_, jobs := loadgen.Batched(p.Shape(), 0, p.Length)
	if left := p.Length - p.Shape().PeakEnd(); jobs != 3000 || left < time.Minute {
		t.Errorf("it has %d jobs, and ends %s after them", jobs, left)
	}
}

// The twin reads an unknown signal as zero, so its fleet never leaves min. None of that may reach the live run.
func TestAConfigThatTheTwinCannotPlayStartsFromAComfortableFleet(t *testing.T) {
	pl := planner(t, `slo: {latency: 500ms}
profile: {capacity: 100/s}
autoscaler: {signal: concurrency, target: 5, max: 90}
loads: [{diurnal: {trough: 4x, peak: 16x}}]`, twoFit)
	own := rehearse.Config{Whose: result.Current, Config: pl.Spec.Autoscaler.Current}
	plays, err := pl.Plan(t.Context(), pl.Spec.Loads(100), []rehearse.Config{own})
	if err != nil || len(plays) == 0 {
		t.Fatal(plays, err)
	}
	for _, p := range plays {
		each := p.Shape().Rate(0) / units.Rate(p.Lead.Replicas)
		good := loadgen.Window{Length: p.Length, Offered: 1000, Good: 1000}
		run := p.Scorer(pl.Profile).Run(loop.Record{History: loop.History{Windows: []loadgen.Window{good}}})
		if p.Lead.From > 0 || each > 80 || run.Verdict != result.Passed {
			t.Errorf("%+v starts at %s with %s each, and %s with no bad request", p.Moment, p.Lead.From, each, run.Verdict)
		}
	}
}

func TestALoadThatOnlyALiveRunCanJudgeIsPlayed(t *testing.T) {
	var loads []string
	for i := range 8 {
		loads = append(loads, fmt.Sprintf("{step: {from: 2x, to: %dx}}", 3+i))
	}
	pl := planner(t, `slo: {latency: 500ms}
profile: {capacity: 100/s}
autoscaler: {signal: concurrency, target: 5, max: 90}
loads: [`+strings.Join(loads, ", ")+"]", twoFit)
	own := rehearse.Config{Whose: result.Current, Config: pl.Spec.Autoscaler.Current}
	plays, err := pl.Plan(t.Context(), pl.Spec.Loads(100), []rehearse.Config{own})
	played := map[string]bool{}
	for _, p := range plays {
		played[p.Load] = true
	}
	if err != nil || len(played) != len(loads) {
		t.Errorf("it plays %v, %v", played, err)
	}
}

// One stand-in gets about 1.5 requests a second, however many it stands for.
func TestASlowStandInGetsTheRequestsThatAVerdictNeeds(t *testing.T) {
	pl := planner(t, `slo: {latency: 5s}
profile: {capacity: 2/s, saturation: 2.5/s, cpu: 90%, ready: 5s}
autoscaler: {platform: hpa, signal: cpu, target: 60, max: 900}
loads: [{diurnal: {trough: 20x, peak: 60x}}]`, rehearse.Room{Replicas: 48, Rate: 5, Sending: 8000, Busy: 2, Booting: 2})
	p := plan(t, pl)[0]
	if p.Length < 130*time.Second {
		t.Errorf("it is played for %s", p.Length)
	}
	good := loadgen.Window{Length: p.Length, Offered: 10_000, Good: 10_000}
	for sampled, want := range map[int]result.Verdict{199: result.Inconclusive, 200: result.Passed} {
		run := p.Scorer(pl.Profile).Run(loop.Record{History: loop.History{Windows: []loadgen.Window{good}, Sampled: sampled}})
		if run.Verdict != want {
			t.Errorf("with %d real requests it is %s", sampled, run.Verdict)
		}
	}
}
