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
	s := &session{Cmd: exec.CommandContext(t.Context(), "setpoint", append(args, "-o", ".", "--effort=quick", "--seed=1")...), t: t}
	s.Dir, s.Env = dir, append(os.Environ(), "STUB="+testbed.StubCommand()[0], "TOKEN="+token)
	output, err := s.StderrPipe()
	if s.Stdout = s.Stderr; err != nil || s.Start() != nil {
		t.Fatal("setpoint did not start", err)
	}
	s.progress = bufio.NewScanner(io.TeeReader(output, &s.said))
	return s
}

// until reads the output up to a line that matches, and returns the match.
func (s *session) until(pattern string) string {
	s.t.Helper()
	for re := regexp.MustCompile(pattern); s.progress.Scan(); {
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
	if _ = s.Wait(); !slices.Contains(codes, s.ProcessState.ExitCode()) {
		s.t.Fatalf("the exit code is %d, want %d:\n%s", s.ProcessState.ExitCode(), codes, &s.said)
	}
}

// endsAlone waits for the exit code, and for every process that it started to be gone.
func (s *session) endsAlone(signal os.Signal, code int) {
	s.t.Helper()
	self, _ := process.NewProcess(int32(s.Process.Pid))
	children, err := self.Children()
	if err = errors.Join(err, s.Process.Signal(signal)); err != nil || len(children) == 0 {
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

func near[T ~float64](t *testing.T, what string, got, want T, share float64) {
	t.Helper()
	if math.Abs(float64(got/want)-1) > share {
		t.Errorf("%s is %v, want %v within %.0f%%", what, got, want, 100*share)
	}
}

func TestCalibrateAKnownService(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := launch(t, dir, stubScenario+`
autoscaler: {period: 1s, scaleInWindow: 1s, scaleInCooldown: 1s}
loads: [{name: launch, step: {from: 30/s, to: 180/s, at: 2s, hold: 18s, duration: 30s}, expect: recover}]`, "calibrate", "--metrics=0")
	url := s.until(`http://127\.0\.0\.1:\d+/metrics`)
	s.until(`\d → [34]`)
	resp, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	metrics, _ := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	for _, want := range []string{`setpoint_replicas{state="desired"} [34]`, `setpoint_requests_total{outcome="good"} [1-9]`, `setpoint_signal{signal="rps"} [1-9]`} {
		if !regexp.MustCompile(want).Match(metrics) {
			t.Errorf("its own metrics lack %s", want)
		}
	}
	s.ends(0)

	r := read(t, dir)
	p, rec, run := r.Profile, r.Recommendation, r.Find("launch", result.Recommended, result.Live)
	t.Logf("the twin's errors: %+v", run.Prediction.Errors)
	if !r.Confirmed() {
		t.Errorf("it is not confirmed:\n%s", &s.said)
	}
	near(t, "saturation", p.Saturation, 99, 0.08)
	near(t, "capacity", p.Capacity.RPS, 95, 0.12)
	near(t, "four replicas' saturation", p.Scaling.Largest().Saturation, 4*99, 0.1)
	if w := p.Warmup; w.Ready < 1 || w.Ready > 3 || p.Ceiling != nil {
		t.Errorf("ready after %v, with a ceiling of %+v; want a little over 1 s and none", w.Ready, p.Ceiling)
	}
	// Max keeps the peak and its surge at the target, which takes 3 or 4 by the capacity measured.
	peak := min(4, int(math.Ceil(1.3*180/rec.Target)))
	if !rec.Feasible || rec.Target > float64(p.Capacity.Low)/1.1 || rec.Min != 1 || rec.Max < peak || rec.Max > 4 {
		t.Errorf("it recommends %+v", rec.Settings)
	}
	if p.Drain.Lost < 20 || p.Overload.Probes.Failed > 2 || p.Flaw(model.Concurrency) != "" || p.Pair == nil {
		t.Errorf("it drains as %+v, with probes %+v and signals %+v", p.Drain, p.Overload.Probes, r.Signals)
	}
	most := slices.MaxFunc(run.Timeline, func(a, b result.Tick) int { return a.Ready - b.Ready })
	if last := run.Timeline[len(run.Timeline)-1]; run.Rehearsal != nil || most.Ready < 3 || last.Desired >= most.Ready || run.ReactionParts.Booting < 1 {
		t.Errorf("the fleet reached %d and ended at %d, reacting in %+v", most.Ready, last.Desired, run.ReactionParts)
	}
	page, _ := os.ReadFile(filepath.Join(dir, "report.html"))
	stored, _ := r.JSON()
	for name, text := range map[string]string{"the page": string(page), "the result": string(stored), "the terminal": s.said.String()} {
		if strings.Contains(text, token) || !strings.Contains(text, "cpu-not-a-signal") || !strings.Contains(text, "cannot be enforced") {
			t.Errorf("%s shows the token, or lacks the finding about CPU or the note on limits", name)
		}
	}

	// run takes the profile from the folder. One replica cannot serve this, on a scraped signal or any other.
	launch(t, dir, stubScenario+`
autoscaler: {signal: "metric:stub_served_total", target: 50, max: 1, period: 1s}
loads: [{name: more, step: {from: 30/s, to: 2x, at: 1s, duration: 5s}}]`, "run").ends(1)
	r = read(t, dir)
	var runs []string
	for _, run := range r.Runs {
		runs = append(runs, fmt.Sprint(run.Load, " ", run.Config, " ", run.Mode, " ", run.Held))
	}
	decisions := r.Runs[len(r.Runs)-1].Decisions
	if len(runs) != 3 || runs[2] != "more current live false" || !slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return f.Code == result.MaxReached }) || !strings.Contains(decisions[len(decisions)-1].Reason, "needs 2, but is at max") {
		t.Errorf("the runs are %q, with %v and %v", runs, r.Findings, decisions)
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
	s.until(`p95 .* bad`)
	s.endsAlone(os.Interrupt, 3)

	kept, _ := os.ReadFile(earlier)
	partial, _ := filepath.Glob(filepath.Join(dir, "partial-*"))
	if string(kept) != "earlier" || len(partial) != 1 {
		t.Fatalf("the earlier result is now %.20q, beside %v", kept, partial)
	}
	if r := read(t, partial[0]); !r.Partial || r.Profile.Saturation == 0 || len(r.Profile.Curve) < 2 || r.Profile.Capacity != nil {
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
	engine, missing := docker.Connect(t.Context())
	if missing == nil {
		_, missing = engine.StockImage(t.Context(), targets.PostgresImage)
	}
	testbed.Need(t, missing)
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
