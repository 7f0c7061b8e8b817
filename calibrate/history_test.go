package calibrate_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/production"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

// recording is a made-up service's history, of which a test may keep a part.
type recording struct {
	production.Service
	samples []production.Sample
	// columns is how many of the table's are kept, and zero for all.
	columns int
	// profile, if set, is named by the scenario.
	profile *result.Result
	// edit, if set, changes the manifest.
	edit *strings.Replacer
}

const recorded = 6 * time.Hour

func record(change func(*production.Service)) recording {
	s := production.Shop(3 * time.Hour)
	change(&s)
	return recording{Service: s, samples: s.Run(recorded)}
}

func asItIs(*production.Service) {}

type fromHistory func(context.Context, *scenarios.Scenario, calibrate.Options) (*result.Result, error)

func (h recording) try(t *testing.T, stage fromHistory) (*result.Result, error) {
	t.Helper()
	var table string
	for line := range strings.Lines(h.CSV(time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC), h.samples)) {
		if h.columns > 0 {
			line = strings.Join(strings.Split(line, ",")[:h.columns], ",") + "\n"
		}
		table += line
	}
	files := map[string]string{
		"h.csv": table, "hpa.yaml": h.Manifest(h.Target(recorded)),
		"s.yaml": "slo: {latency: 250ms}\nautoscaler: {file: hpa.yaml}\nhistory: {file: h.csv}\n",
	}
	if h.edit != nil {
		files["hpa.yaml"] = h.edit.Replace(files["hpa.yaml"])
	}
	if h.profile != nil {
		stored, _ := h.profile.JSON()
		files["profile.json"] = string(stored)
		files["s.yaml"] += "profile: profile.json"
	}
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s, err := scenarios.Read(filepath.Join(dir, "s.yaml"), os.LookupEnv)
	if err != nil {
		t.Fatal(err)
	}
	return stage(t.Context(), s, calibrate.Options{Seed: 1})
}

func (h recording) run(t *testing.T, stage fromHistory) *result.Result {
	t.Helper()
	r, err := h.try(t, stage)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func closeTo[T ~float64](t *testing.T, what string, got, want, within T) {
	t.Helper()
	if !(math.Abs(float64(got-want)) <= float64(within)) {
		t.Errorf("%s is %v, want %v to within %v", what, float64(got), float64(want), float64(within))
	}
}

func found(r *result.Result, code result.Code) bool {
	return slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return f.Code == code })
}

func TestHistoryGivesBackTheServiceThatMadeIt(t *testing.T) {
	h := record(asItIs)
	r := h.run(t, calibrate.Backtest)
	busy, _ := r.Profile.CPUAt(55)
	closeTo(t, "the CPU at 55/s", busy, 0.02+55*0.004, 0.005)
	closeTo(t, "the start-up", r.Profile.Warmup.Ready, 30, 5)
	closeTo(t, "the error", r.Backtest.ReplicaSecondsError, 0, 0.02)
	closeTo(t, "the error in replicas", r.Backtest.MeanReplicaError, 0, 0.4)
	if len(r.Findings)+len(r.Backtest.Partings) > 0 || r.Backtest.Timeline[0].T != units.InSeconds(recorded/2) {
		t.Errorf("it is judged from %s, with %+v and %+v", r.Backtest.Timeline[0].T, r.Findings, r.Backtest.Partings)
	}

	// It forecasts another target, and scores every row.
	other := record(func(s *production.Service) { s.Target = production.Always(80) })
	other.profile = r
	forecast := other.run(t, calibrate.Backtest)
	closeTo(t, "the error at another target", forecast.Backtest.ReplicaSecondsError, 0, 0.04)
	if len(forecast.Backtest.Timeline) != len(other.samples) || !result.SameStored(forecast.Profile, r.Profile) {
		t.Errorf("it scored %d rows, with %+v", len(forecast.Backtest.Timeline), forecast.Profile)
	}
}

func TestHistoryWithNoCPUGoesByWhatTheHPAChose(t *testing.T) {
	h := record(asItIs)
	h.columns = 3
	r := h.run(t, calibrate.Backtest)
	busy, _ := r.Profile.CPUAt(55)
	closeTo(t, "the CPU at 55/s", busy, 0.24, 0.02)
	closeTo(t, "the error", r.Backtest.ReplicaSecondsError, 0, 0.03)

	h = record(func(s *production.Service) { s.Min = 25 })
	h.columns = 3
	if _, err := h.try(t, calibrate.Backtest); err == nil || !strings.Contains(err.Error(), "never changed size") {
		t.Errorf("a fleet that shows nothing gave %v", err)
	}
}

func TestHistoryIsJudgedOnTimeThatItWasNotFittedOn(t *testing.T) {
	h := record(func(s *production.Service) { s.Cost = production.Until(recorded/2, 0.004, 0.006) })
	b := h.run(t, calibrate.Backtest).Backtest
	closeTo(t, "the error", b.ReplicaSecondsError, -1.0/3, 0.04)
	if len(b.Partings) == 0 || b.Partings[0].CPU < 0.35 {
		t.Errorf("the release is not pointed at: %+v", b.Partings)
	}
}

func TestHistoryIsNotJudgedOnWhatAnEarlierBacktestSaw(t *testing.T) {
	whole := record(asItIs)
	for rows, judged := range map[int]units.Seconds{4 * 240: 2 * 3600, 6 * 240: 3 * 3600} {
		earlier := whole
		earlier.samples = whole.samples[:rows]
		later := whole
		later.profile = earlier.run(t, calibrate.Backtest)
		closeTo(t, "the time that is judged", later.run(t, calibrate.Backtest).Backtest.Judged, judged, 0)
	}
}

// The file lacks a sidecar that production's request includes.
func TestHistoryLeavesATargetInCoresAsItIs(t *testing.T) {
	h := record(asItIs)
	h.TargetInCores = true
	h.edit = strings.NewReplacer("{cpu: 0.5}", "{cpu: 0.4}",
		"type: Utilization, averageUtilization: 50", "type: AverageValue, averageValue: 250m")
	r := h.run(t, calibrate.Backtest)
	busy, _ := r.Profile.CPUAt(55)
	closeTo(t, "the CPU at 55/s", busy, 0.02+55*0.004, 0.005)
	closeTo(t, "the error", r.Backtest.ReplicaSecondsError, 0, 0.02)
}

func TestHistoryTakesNoFewLateRequestsForABreach(t *testing.T) {
	for rate, want := range map[float64]units.Seconds{0.2: 0, 200: 90} {
		h := record(asItIs)
		for i := range 6 {
			h.samples[720+i].Rate, h.samples[720+i].Latency = rate, production.Slow
		}
		closeTo(t, "the time missed", *h.run(t, calibrate.Backtest).History.Missed, want, 0)
	}
}

func TestHistoryWithAGapIsPickedUpAfterIt(t *testing.T) {
	h := record(asItIs)
	const from, to = 4 * 240, 5 * 240
	h.samples = slices.Delete(h.samples, from, to)
	r := h.run(t, calibrate.Backtest)
	inGap := func(c result.Counts) bool { return c.T >= 4*3600 && c.T < 5*3600 }
	if slices.ContainsFunc(r.Backtest.Timeline, inGap) || r.History.Gaps != 3600 {
		t.Errorf("the gap is scored, or is not of an hour: %+v", r.History)
	}
	closeTo(t, "the error", r.Backtest.ReplicaSecondsError, 0, 0.02)
}

// The traffic grows meanwhile, so that the fleet is no smaller after the change than before.
func TestHistoryShowsWhatAChangeReallySaved(t *testing.T) {
	grown := func(s *production.Service) {
		wave, growth := s.Rate, production.Until(recorded/2, 1, 1.4)
		s.Rate = func(t time.Duration) float64 { return wave(t) * growth(t) }
	}
	changed := record(func(s *production.Service) {
		grown(s)
		s.Target = production.Until(recorded/2, 50, 70)
	})
	var with, without int
	for i, unchanged := range record(grown).samples[720:] {
		with += changed.samples[720+i].Replicas
		without += unchanged.Replicas
	}
	changes := changed.run(t, calibrate.Backtest).Backtest.Changes
	if len(changes) != 1 {
		t.Fatalf("the changes are %+v", changes)
	}
	closeTo(t, "the saving", changes[0].Saved, 1-units.Of(with, without), 0.02)
}

func hottest(h recording) (percent float64) {
	for _, s := range h.samples {
		if s.Latency == production.Quick {
			percent = max(percent, 100*s.Cores/h.Request)
		}
	}
	return percent
}

func TestHistoryAloneNeverAdvisesMoreThanWasHeld(t *testing.T) {
	t.Run("nothing hotter was seen", func(t *testing.T) {
		r := record(asItIs).run(t, calibrate.Tune)
		if rec := r.Recommendation; !rec.Keep || r.Overall() != result.Passed || rec.Saving.Error == nil {
			t.Errorf("it advises %+v", rec)
		}
	})
	t.Run("a crawler sent many cheap requests", func(t *testing.T) {
		h := record(asItIs)
		for i := range 12 {
			h.samples[1000+i].Rate *= 3
		}
		p := h.run(t, calibrate.Backtest).Profile
		if cpu, _ := p.SignalAt(model.CPU, p.Capacity.Low); cpu > hottest(h) {
			t.Errorf("it held %.0f%%, and is taken to hold %.0f%%", hottest(h), cpu)
		}
	})
	// For a time, the target was far higher.
	hot := func(s *production.Service) { s.Target = production.Until(recorded/2, 110, 40) }
	t.Run("it held a higher target", func(t *testing.T) {
		h := record(hot)
		rec := h.run(t, calibrate.Tune).Recommendation
		if rec.Saving.Share < 0.25 || rec.Target*1.1 > hottest(h) {
			t.Errorf("it held %.0f%%, and is advised %+v to save %+v", hottest(h), rec.Settings, rec.Saving)
		}
	})
	t.Run("it did not hold it", func(t *testing.T) {
		h := record(hot)
		h.Limit = 90
		h.samples = h.Run(recorded)
		r := h.run(t, calibrate.Tune)
		if r.Recommendation.Target*1.1 > hottest(h) || r.Profile.Capacity.Low > 90 || !found(r, result.MissedInProduction) {
			t.Errorf("it held %.0f%%, and is advised %+v with %+v", hottest(h), r.Recommendation.Settings, r.Findings)
		}
	})
	t.Run("nothing shows whether it did", func(t *testing.T) {
		h := record(func(s *production.Service) { s.Target, s.Max = production.Always(40), 9 })
		h.columns = 5
		r := h.run(t, calibrate.Tune)
		if rec := r.Recommendation; rec.Target > 40 || rec.Max < 20 || !found(r, result.MaxReached) {
			t.Errorf("it is advised %+v with %+v", rec.Settings, r.Findings)
		}
	})
}

func TestHistoryIsEnoughToPlanAndToExplore(t *testing.T) {
	h := record(asItIs)
	planned := h.run(t, func(ctx context.Context, s *scenarios.Scenario, o calibrate.Options) (*result.Result, error) {
		s.Plan.Months, s.Plan.Growth = 1, new(units.Share(0.5))
		return calibrate.Plan(ctx, s, o)
	})
	// The recorded load peaks at 1,000/s.
	now, next := planned.Plan.Months[0], planned.Plan.Months[1]
	closeTo(t, "this month's peak", now.Peak, 1000, 50)
	closeTo(t, "the growth of the fleet", next.ReplicaHours/now.ReplicaHours, 1.5, 0.15)

	var scenario *scenarios.Scenario
	tuned := h.run(t, func(ctx context.Context, s *scenarios.Scenario, o calibrate.Options) (*result.Result, error) {
		scenario = s
		return calibrate.Tune(ctx, s, o)
	})
	subject, err := calibrate.Explore(scenario, tuned)
	if err != nil {
		t.Fatal(err)
	}
	a, err := subject.Answer(t.Context(), result.Question{From: result.Current})
	if err != nil || a.Test != tuned.Recommendation.Row(result.Own).Verdict {
		t.Fatalf("it answers %+v, %v", a, err)
	}
	closeTo(t, "the explored fleet", a.MeanReplicas, tuned.History.MeanReplicas, 0.5)
}

func TestHistoryCorrectsAMeasuredProfile(t *testing.T) {
	// On the machine that measured it, a request took half as much CPU.
	measured := &result.Result{
		Version: result.Version, SLO: model.SLO{Latency: 0.25, Percentile: 95, Errors: 0.01, MaxBreach: 30},
		Machine: &result.Machine{CPU: "quick"}, Service: result.Service{CPULimit: 1},
	}
	p := &measured.Profile
	p.Capacity, p.Saturation = &model.Capacity{Source: model.Measured, RPS: 440, Low: 420, High: 460}, 490
	for rate := units.Rate(10); rate <= 490; rate += 80 {
		cores := units.Cores(0.02 + 0.002*rate)
		p.Curve = append(p.Curve, model.Point{Rate: rate, CPU: cores, Signals: map[model.Signal]float64{model.CPU: 0}})
	}
	h := record(asItIs)
	h.profile = measured
	r := h.run(t, calibrate.Simulate)
	closeTo(t, "capacity", r.Profile.Capacity.RPS, 220, 10)
	closeTo(t, "the error", r.Backtest.ReplicaSecondsError, 0, 0.03)
	if !found(r, result.HistoryDisagrees) {
		t.Errorf("the findings are %+v", r.Findings)
	}
	closeTo(t, "its error as it was measured", h.run(t, calibrate.Backtest).Backtest.ReplicaSecondsError, -0.5, 0.06)
}
