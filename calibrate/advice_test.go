package calibrate_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

var teams = flag.Int("teams", 1, "random teams to advise on each platform")

// team is a service, its traffic and its autoscaler.
type team struct {
	capacity, cpu, start int
	load                 string
	own                  controller.Config
	// config is the autoscaler's file.
	config model.File
}

func randomTeam(p model.Platform, seed uint64) team {
	rng := rand.New(rand.NewPCG(seed, uint64(slices.Index(platforms.All(), p))))
	between := func(low, high int) int { return low + rng.IntN(high-low+1) }
	tm := team{capacity: between(40, 400), cpu: between(60, 85), start: between(5, 60)}
	peak := tm.capacity * between(2, 9)
	tm.load = fmt.Sprintf("{diurnal: {trough: %d/s, peak: %d/s, period: 2h}}", peak*between(15, 90)/100, peak)

	stock := platforms.Default(p)
	own := stock.Settings()
	own.SetTargets([]model.Target{{Signal: model.CPU, Value: float64(between(20, 80))}})
	if !stock.Traits().ScalesOn(model.CPU) {
		own.SetTargets([]model.Target{{Signal: model.RPS, Value: float64(tm.capacity * between(25, 100) / 100)}})
	}
	own.Min = between(1, 5)
	own.Max = own.Min + between(2, 30)
	tm.own = stock.With(own)
	w := controller.Workload{Name: "shop", Port: 8080, CPURequest: 1, Boot: time.Minute, Drain: time.Second}
	tm.config = tm.own.Export(w)[0]
	return tm
}

func (tm team) scenario() string {
	autoscaler := "autoscaler: {file: " + tm.config.Name + "}"
	if tm.own.Settings().Platform == model.Builtin {
		autoscaler = tm.config.Content
	}
	return fmt.Sprintf("slo: {latency: 250ms}\nprofile: {capacity: %d/s, saturation: %d/s, cpu: %d%%, ready: %ds}\n"+
		"loads: [%s]\n%s\n", tm.capacity, tm.capacity*115/100, tm.cpu, tm.start, tm.load, autoscaler)
}

func (tm team) advice(t *testing.T) *result.Recommendation {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"s.yaml": tm.scenario(), tm.config.Name: tm.config.Content} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s, err := scenarios.Read(filepath.Join(dir, "s.yaml"), nil)
	if err != nil {
		t.Fatal(err)
	}
	r, err := calibrate.Tune(t.Context(), s, calibrate.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return r.Recommendation
}

// following is the team once it has applied the advice.
func (tm team) following(r *result.Recommendation) team {
	if r.Platform == model.Builtin {
		tm.config = r.Files[0]
	}
	for _, f := range r.Tuned {
		if f.Name == "tuned/"+tm.config.Name {
			tm.config.Content = f.Content
		}
	}
	return tm
}

func rowOf(r *result.Recommendation, kind result.Kind) result.Alternative {
	return r.Alternatives[slices.IndexFunc(r.Alternatives, func(a result.Alternative) bool { return a.Kind == kind })]
}

func TestAdviceIsSafeToApply(t *testing.T) {
	for _, p := range platforms.All() {
		for seed := range uint64(*teams) {
			t.Run(fmt.Sprint(p, "/", seed), func(t *testing.T) {
				tm := randomTeam(p, seed)
				r := tm.advice(t)
				oneTestForAll(t, r)
				nothingIsLoosened(t, tm.own.Settings(), r)
				noChangeIsAnAnswer(t, r)
				if r.Feasible {
					tuningAgainChangesNothing(t, tm.following(r))
					aWorseServiceIsNoCheaper(t, tm, r)
				}
				if t.Failed() {
					t.Logf("%s\n%s\nwas advised %+v", tm.scenario(), tm.config.Content, r.Settings)
				}
			})
		}
	}
}

func oneTestForAll(t *testing.T, r *result.Recommendation) {
	winner := rowOf(r, result.Winner)
	if r.Feasible != (winner.Verdict == result.Passed) {
		t.Errorf("feasible is %v, and the winner %s", r.Feasible, winner.Verdict)
	}
	for _, a := range slices.Concat(r.Alternatives, r.Frontier) {
		passed := a.Verdict == result.Passed
		switch {
		case a.Verdict == result.Failed && a.Why == "":
			t.Errorf("%s fails, and does not say on what", a.Kind)
		case passed && (!r.Feasible || a.ReplicaHours < winner.ReplicaHours) && a.Barred == "":
			t.Errorf("%s passes for %v replica-hours, and the winner %s for %v",
				a.Kind, a.ReplicaHours, winner.Verdict, winner.ReplicaHours)
		}
	}
}

// These profiles have no ceiling, so nothing calls for a lower max.
func nothingIsLoosened(t *testing.T, own model.Settings, r *result.Recommendation) {
	if r.Max < own.Max {
		t.Errorf("max falls from %d to %d", own.Max, r.Max)
	}
	for _, a := range slices.Concat(r.Alternatives, r.Frontier) {
		if a.Settings != nil && a.Settings.Min < own.Min {
			t.Errorf("%s has a min of %d, under the floor of %d", a.Kind, a.Settings.Min, own.Min)
		}
	}
	if lower := r.LowerMin; lower != nil && (lower.Min >= own.Min || lower.Saving.Share <= 0) {
		t.Errorf("a min of %d is offered in place of %d, to save %v", lower.Min, own.Min, lower.Saving.Share)
	}
}

func noChangeIsAnAnswer(t *testing.T, r *result.Recommendation) {
	own, winner := rowOf(r, result.Own), rowOf(r, result.Winner)
	saved := 1 - winner.ReplicaHours/own.ReplicaHours
	if units.Round(saved-float64(r.Saving.Share)+1, 3) != 1 {
		t.Errorf("it saves %v, and says %v", saved, r.Saving.Share)
	}
	if own.Verdict == result.Passed && saved < 0.05 && !r.Keep && own.Barred == "" {
		t.Errorf("settings that pass are changed to save %v", saved)
	}
	if r.Keep && (own.Verdict != result.Passed || strings.TrimSpace(r.Diff) != "") {
		t.Errorf("settings that %s are kept, with the diff\n%s", own.Verdict, r.Diff)
	}
}

func tuningAgainChangesNothing(t *testing.T, tuned team) {
	if again := tuned.advice(t); !again.Keep || again.Diff != "" {
		t.Errorf("tuned again, it goes from %+v\nto %+v\n%s", rowOf(again, result.Own), again.Settings, again.Diff)
	}
}

// Settings that are kept may cost up to 5% more than the best, so it is the best that must not fall.
func aWorseServiceIsNoCheaper(t *testing.T, tm team, r *result.Recommendation) {
	slower, weaker := tm, tm
	slower.start += 40
	weaker.capacity = tm.capacity * 90 / 100
	least := 0.98 * rowOf(r, result.Winner).ReplicaHours
	if r.Keep {
		least *= 0.95
	}
	for name, worse := range map[string]team{"a slower start": slower, "less capacity": weaker} {
		if r := worse.advice(t); r.Feasible && rowOf(r, result.Winner).ReplicaHours < least {
			t.Errorf("with %s it costs %v replica-hours, under %v, at %+v",
				name, rowOf(r, result.Winner).ReplicaHours, least, r.Settings)
		}
	}
}
