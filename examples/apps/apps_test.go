// Package apps_test holds Setpoint to its goals on real applications. Its tests take hours, so they
// run only from `make test-apps` and `make test-standins`.
package apps_test

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/scenarios"
)

// repeats is how often each live run is made, and skips the test unless that is asked for.
func repeats(t *testing.T) int {
	t.Helper()
	n, err := strconv.Atoi(os.Getenv("SETPOINT_TEST_RUNS"))
	if err != nil {
		t.Skip("`make test-apps` and `make test-standins` run it")
	}
	return n
}

// read takes an application's name, and after a space any other scenario of it.
func read(t *testing.T, app string) *scenarios.Scenario {
	t.Helper()
	folder, variant, _ := strings.Cut(app, " ")
	s, err := scenarios.Read(filepath.Join(folder, cmp.Or(variant, "scenario")+".yaml"), os.LookupEnv)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

var apps = map[string]time.Duration{
	"gitea": 10 * time.Minute, "mailman": 10 * time.Minute, "mediawiki": 10 * time.Minute,
	"redmine": 10 * time.Minute, "tomcat": 20 * time.Minute, "gitea logged-in": 10 * time.Minute,
}

func TestTheScenariosAreValid(t *testing.T) {
	for app := range apps {
		if s := read(t, app); s.Autoscaler.Current.Settings().Platform != model.HPA || s.Checks.Readiness == nil {
			t.Errorf("%s has %+v and %+v", app, s.Autoscaler.Current.Settings(), s.Checks)
		}
	}
}

// log shows the progress, and keeps each end that was foretold.
type log struct {
	t    *testing.T
	ends map[time.Time]time.Time
}

func (l log) Expect(left time.Duration) { l.ends[time.Now()] = time.Now().Add(left) }
func (l log) Stage(name string)         { l.t.Log(name) }
func (l log) Say(text string)           { l.t.Log("  " + text) }

func options(t *testing.T) (calibrate.Options, log) {
	progress := log{t: t, ends: map[time.Time]time.Time{}}
	return calibrate.Options{Effort: measure.Quick, Seed: uint64(time.Now().Unix()), Progress: progress}, progress
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// twinErrors are those of every attempt that the machine did not spoil.
type twinErrors struct {
	replicaSeconds, badShare []float64
	inRange                  int
}

func (all *twinErrors) add(run result.Run) {
	if run.Prediction == nil {
		return
	}
	last := result.Attempt{InvalidReason: run.InvalidReason, Errors: run.Prediction.Errors}
	for _, attempt := range append(run.Earlier, last) {
		if attempt.InvalidReason != "" {
			continue
		}
		cost, bad := attempt.Errors[0], attempt.Errors[1]
		all.replicaSeconds = append(all.replicaSeconds, math.Abs(cost.Twin/cost.Live-1))
		all.badShare = append(all.badShare, math.Abs(bad.Twin-bad.Live))
		if within(cost) && within(bad) {
			all.inRange++
		}
	}
}

func within(e result.Error) bool { return e.Low <= e.Live && e.Live <= e.High }

func TestApps(t *testing.T) {
	runs := repeats(t)
	var errs twinErrors
	for app, allowed := range apps {
		t.Run(app, func(t *testing.T) {
			var targets []float64
			var last *result.Result
			for range runs {
				last = calibrated(t, app, allowed)
				targets = append(targets, last.Recommendation.Target)
				for _, run := range last.Runs {
					errs.add(run)
				}
			}
			mean := stat.Mean(targets, nil)
			if slices.Max(targets) > 1.08*mean || slices.Min(targets) < 0.92*mean {
				t.Errorf("the targets are %v, want them within 8%% of their mean", targets)
			}
			cheaperFails(t, app, last)
		})
	}
	if len(errs.badShare) == 0 {
		t.Fatal("nothing ran live")
	}
	cost, bad := median(errs.replicaSeconds), median(errs.badShare)
	all := len(errs.badShare)
	t.Logf("the twin's median error is %.1f%% in replica-seconds and %.1f points in bad share; "+
		"%d of %d runs were in its range", 100*cost, 100*bad, errs.inRange, all)
	if cost > 0.05 || bad > 0.03 || 10*errs.inRange < 9*all {
		t.Error("want at most 5% and 3 points, and nine in ten")
	}
}

func calibrated(t *testing.T, app string, allowed time.Duration) *result.Result {
	t.Helper()
	o, progress := options(t)
	began := time.Now()
	r, err := calibrate.Calibrate(t.Context(), read(t, app), o)
	if err != nil {
		t.Fatal(err)
	}
	ended := time.Now()
	t.Log(reports.Summary(r))
	if !r.Confirmed() {
		t.Error("it is not confirmed")
	}
	if slices.ContainsFunc(r.Runs, func(run result.Run) bool { return len(run.Earlier) > 0 }) {
		return r // the times are for a calibration in which nothing is played again
	}
	if took := ended.Sub(began); took > allowed {
		t.Errorf("it took %s, want at most %s", took, allowed)
	}
	for said, end := range progress.ends {
		if left := ended.Sub(said); end.Sub(ended).Abs() > left/4 {
			t.Errorf("with %s left it said %s", left.Round(time.Second), end.Sub(said).Round(time.Second))
		}
	}
	return r
}

// cheaperFails saves a quarter of the replicas on the day's load. A min that was raised is a quarter lower, and the
// target is the lowest that then saves enough. It stays under 100%, which would turn the autoscaler off.
func cheaperFails(t *testing.T, app string, r *result.Result) {
	t.Helper()
	s := read(t, app)
	o, _ := options(t)
	o.Earlier = r
	cost := func(settings model.Settings) float64 {
		s.Autoscaler.Current = s.Autoscaler.Base.With(settings)
		simulated, err := calibrate.Simulate(t.Context(), s, o)
		if err != nil {
			t.Fatal(err)
		}
		return simulated.Find("day", result.Current, result.Simulated).MeanReplicas()
	}
	cheaper := r.Recommendation.Settings
	budget := 0.75 * cost(cheaper)
	cheaper.Min = max(s.Limits.MinReplicas, cheaper.Min*3/4)
	for cost(cheaper) > budget && cheaper.Target < 99 {
		cheaper.Target++
	}
	tried, err := calibrate.Run(t.Context(), s, o)
	if err != nil {
		t.Fatal(err)
	}
	failed := func(run result.Run) bool {
		return run.Config == result.Current && run.Mode == result.Live && run.Verdict == result.Failed
	}
	if !slices.ContainsFunc(tried.Runs, failed) {
		t.Errorf("a target of %v did not fail live:\n%s", cheaper.Target, reports.Summary(tried))
	}
}
