package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/targets"
	"github.com/setpoint/setpoint/targets/docker"
)

// The stub only sleeps, so these tests can share a machine. With 8 workers of
// 80 ms it completes just under 100 a second. As an M/D/8 queue at p95 within
// 400 ms, its capacity is about 95.
const stubScenario = `
service:
  command: ["${STUB}", stub-service, -boot=1s, -work=80ms, -workers=8]
  ready: /ready
  cpu: 500m
  env: {SECRET: "${TOKEN}"}
requests: ["/?key=${TOKEN}"]
slo: {latency: 400ms}
limits: {minReplicas: 1, maxReplicas: 4}
`

const token = "hunter2-token"

// session is the program running in a folder of its own.
type session struct {
	*exec.Cmd
	t        *testing.T
	progress *bufio.Scanner
	said     bytes.Buffer
}

func launch(t *testing.T, dir, scenario string, args ...string) *session {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(scenario), 0o644); err != nil {
		t.Fatal(err)
	}
	return begin(t, dir, append(args, "s.yaml")...)
}

func begin(t *testing.T, dir string, args ...string) *session {
	t.Helper()
	args = append(args, "-o", ".", "--effort=quick", "--seed=1")
	s := &session{Cmd: exec.CommandContext(t.Context(), "setpoint", args...), t: t}
	s.Dir = dir
	s.Env = append(os.Environ(), "STUB="+testbed.StubCommand()[0], "TOKEN="+token)
	output, err := s.StderrPipe()
	if err == nil {
		s.Stdout = s.Stderr
		err = s.Start()
	}
	if err != nil {
		t.Fatal("setpoint did not start", err)
	}
	s.progress = bufio.NewScanner(io.TeeReader(output, &s.said))
	return s
}

// until reads the output up to a line that matches, and returns the match.
func (s *session) until(pattern string) string {
	s.t.Helper()
	re := regexp.MustCompile(pattern)
	for s.progress.Scan() {
		if match := re.FindString(s.progress.Text()); match != "" {
			return match
		}
	}
	s.t.Fatalf("it ended without saying %q:\n%s", pattern, &s.said)
	return ""
}

func (s *session) ends(codes ...int) {
	s.t.Helper()
	for s.progress.Scan() {
		continue
	}
	_ = s.Wait()
	if !slices.Contains(codes, s.ProcessState.ExitCode()) {
		s.t.Fatalf("the exit code is %d, want %d:\n%s", s.ProcessState.ExitCode(), codes, &s.said)
	}
}

// endsAlone waits for the exit code, and for every process that it started to be gone.
func (s *session) endsAlone(signal os.Signal, code int) {
	s.t.Helper()
	self, _ := process.NewProcess(int32(s.Process.Pid))
	children, err := self.Children()
	err = errors.Join(err, s.Process.Signal(signal))
	if err != nil || len(children) == 0 {
		s.t.Fatalf("it has %d children, %v", len(children), err)
	}
	s.ends(code)
	testbed.Eventually(s.t, "its children are gone", func() bool {
		return !slices.ContainsFunc(children, func(p *process.Process) bool {
			status, err := p.Status()
			return err == nil && !slices.Contains(status, process.Zombie)
		})
	})
}

func read(t *testing.T, path string) *result.Result {
	t.Helper()
	r, err := result.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func findingCodes(r *result.Result) (codes []result.Code) {
	for _, f := range r.Findings {
		codes = append(codes, f.Code)
	}
	return codes
}

// needDocker wants an engine that has some images.
func needDocker(t *testing.T, images ...string) *docker.Engine {
	t.Helper()
	engine, missing := docker.Connect(t.Context())
	for _, image := range images {
		if missing == nil {
			_, missing = engine.StockImage(t.Context(), image)
		}
	}
	testbed.Need(t, missing)
	return engine
}

func near[T ~float64](t *testing.T, what string, got, want T, share float64) {
	t.Helper()
	if math.Abs(float64(got/want)-1) > share {
		t.Errorf("%s is %v, want %v within %.0f%%", what, got, want, 100*share)
	}
}

func TestCalibrateAKnownService(t *testing.T) {
	t.Parallel()
	const scenario = stubScenario + `
autoscaler: {period: 1s, scaleInWindow: 1s, scaleInCooldown: 1s}
loads: [{name: launch, step: {from: 30/s, to: 180/s, at: 2s, hold: 18s, duration: 30s}, expect: recover}]`
	dir := t.TempDir()
	s := launch(t, dir, scenario, "calibrate", "--metrics=0")
	url := s.until(`http://127\.0\.0\.1:\d+/metrics`)
	s.until(`\d → [34]`)
	checkOwnMetrics(t, url)
	s.ends(0)

	r := read(t, dir)
	if !r.Confirmed() {
		t.Errorf("it is not confirmed:\n%s", &s.said)
	}
	checkStubProfile(t, r)
	checkStubRecommendation(t, r)
	page, _ := os.ReadFile(filepath.Join(dir, "report.html"))
	stored, _ := r.JSON()
	for name, text := range map[string]string{
		"the page": string(page), "the result": string(stored), "the terminal": s.said.String(),
	} {
		complete := strings.Contains(text, "cpu-not-a-signal") && strings.Contains(text, "cannot be enforced")
		if strings.Contains(text, token) || !complete {
			t.Errorf("%s shows the token, or lacks the finding about CPU or the note on limits", name)
		}
	}
	checkRunOnTheSavedProfile(t, dir)
}

func checkOwnMetrics(t *testing.T, url string) {
	t.Helper()
	resp, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	metrics, _ := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	for _, want := range []string{
		`setpoint_replicas{state="desired"} [34]`,
		`setpoint_requests_total{outcome="good"} [1-9]`,
		`setpoint_signal{signal="rps"} [1-9]`,
	} {
		if !regexp.MustCompile(want).Match(metrics) {
			t.Errorf("its own metrics lack %s", want)
		}
	}
}

func checkStubProfile(t *testing.T, r *result.Result) {
	t.Helper()
	p := r.Profile
	near(t, "saturation", p.Saturation, 99, 0.08)
	near(t, "capacity", p.Capacity.RPS, 95, 0.12)
	near(t, "four replicas' saturation", p.Scaling.Largest().Saturation, 4*99, 0.1)
	if w := p.Warmup; w.Ready < 1 || w.Ready > 3 || p.Ceiling != nil {
		t.Errorf("ready after %v, with a ceiling of %+v; want a little over 1 s and none", w.Ready, p.Ceiling)
	}
	if p.Drain.Lost < 20 || p.Overload.Probes.Failed > 2 || p.Flaw(model.Concurrency) != "" || p.Pair == nil {
		t.Errorf("it drains as %+v, with probes %+v and signals %+v", p.Drain, p.Overload.Probes, r.Signals)
	}
}

func checkStubRecommendation(t *testing.T, r *result.Result) {
	t.Helper()
	rec := r.Recommendation
	// Max keeps the peak and its surge at the target, which takes 3 or 4 by the capacity measured.
	peak := min(4, int(math.Ceil(1.3*180/rec.Target)))
	highestTarget := float64(r.Profile.Capacity.Low) / 1.1
	if !rec.Feasible || rec.Target > highestTarget || rec.Min != 1 || rec.Max < peak || rec.Max > 4 {
		t.Errorf("it recommends %+v", rec.Settings)
	}
	run := r.Find("launch", result.Recommended, result.Live)
	t.Logf("the twin's errors: %+v", run.Prediction.Errors)
	most := slices.MaxFunc(run.Timeline, func(a, b result.Tick) int { return a.Ready - b.Ready })
	last := run.Timeline[len(run.Timeline)-1]
	if run.Rehearsal != nil || most.Ready < 3 || last.Desired >= most.Ready || run.ReactionParts.Booting < 1 {
		t.Errorf("the fleet reached %d and ended at %d, reacting in %+v", most.Ready, last.Desired, run.ReactionParts)
	}
}

// One replica cannot serve this load, on a scraped signal or any other.
func checkRunOnTheSavedProfile(t *testing.T, dir string) {
	t.Helper()
	launch(t, dir, stubScenario+`
autoscaler: {signal: "metric:stub_served_total", target: 60, max: 1, period: 1s}
loads: [{name: more, step: {from: 30/s, to: 2x, at: 1s, duration: 5s}}]`, "run").ends(1)
	r := read(t, dir)
	var runs []string
	for _, run := range r.Runs {
		runs = append(runs, fmt.Sprint(run.Load, " ", run.Config, " ", run.Mode, " ", run.Held))
	}
	if len(runs) != 3 || runs[2] != "more current live false" || !slices.Contains(findingCodes(r), result.MaxReached) {
		t.Fatalf("the runs are %q, with %v", runs, r.Findings)
	}
	decisions := r.Runs[len(r.Runs)-1].Decisions
	if !strings.Contains(decisions[len(decisions)-1].Reason, "needs 2, but is at max") {
		t.Errorf("the decisions are %v", decisions)
	}
}

func TestCtrlCKeepsWhatWasMeasuredBesideAnEarlierResult(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	earlier := filepath.Join(dir, result.FileName)
	if err := os.WriteFile(earlier, []byte("earlier"), 0o644); err != nil {
		t.Fatal(err)
	}
	s := launch(t, dir, stubScenario, "calibrate")
	s.until(`p95 .* late or failed`)
	s.endsAlone(os.Interrupt, 3)

	kept, _ := os.ReadFile(earlier)
	partial, _ := filepath.Glob(filepath.Join(dir, "partial-*"))
	if string(kept) != "earlier" || len(partial) != 1 {
		t.Fatalf("the earlier result is now %.20q, beside %v", kept, partial)
	}
	r := read(t, partial[0])
	if !r.Partial || r.Profile.Saturation == 0 || len(r.Profile.Curve) < 2 || r.Profile.Capacity != nil {
		t.Errorf("partial is %v, with %+v", r.Partial, r.Profile)
	}
}

func TestNoReplicaSurvivesAKilledHarness(t *testing.T) {
	t.Parallel()
	s := launch(t, t.TempDir(), stubScenario, "measure")
	s.until("Measuring capacity")
	s.endsAlone(os.Kill, -1)
}

// The sample answers its requests only if its image, its database and its setup all worked.
func TestTheDemoStartsInDockerAndLeavesNothing(t *testing.T) {
	t.Parallel()
	engine := needDocker(t, targets.PostgresImage)
	testbed.Alone(t)
	if _, err := engine.Clean(t.Context()); err != nil {
		t.Fatal(err)
	}
	s := begin(t, t.TempDir(), "demo")
	s.until("in Docker")
	s.until("Measuring capacity")
	if err := s.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	s.ends(3)
	if left, err := engine.Clean(t.Context()); err != nil || left != (docker.Removed{}) {
		t.Errorf("it left %+v, %v", left, err)
	}
}
