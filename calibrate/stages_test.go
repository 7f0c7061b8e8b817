package calibrate_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/live/kinds"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/fakefleet"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

const (
	service = `service: {image: shop, cpu: 500m}
slo: {latency: 100ms}
limits: {maxReplicas: 12}
loads: [{name: day, diurnal: {trough: 300/s, peak: 900/s, period: 20m}}]
`
	profiled = service + "profile: " + fakefleet.Profile + "\n"
	work     = 20 * time.Millisecond
)

var (
	asProfiled = fakefleet.Attempt{Speed: 1}
	halfSpeed  = fakefleet.Attempt{Speed: 0.5}
	hostFull   = fakefleet.Attempt{
		Speed: 0.5, Disturbance: live.Disturbance{Reason: &model.Reason{Code: model.HostFull}, Ours: true},
	}
)

func parse(t *testing.T, text string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Parse("s.yaml", []byte(text), func(string) (string, bool) { return "hunter2-token", true })
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func on(f *fakefleet.Fleet) calibrate.Options {
	return calibrate.Options{Effort: measure.Quick, Seed: 1, Start: f.Start}
}

func firstLive(t *testing.T, r *result.Result) result.Run {
	t.Helper()
	i := slices.IndexFunc(r.Runs, func(run result.Run) bool { return run.Mode == result.Live })
	if i < 0 {
		t.Fatal("nothing ran live")
	}
	return r.Runs[i]
}

func finds(r *result.Result, code result.Code) bool {
	return slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return f.Code == code })
}

func TestCalibrateEndsInEachVerdict(t *testing.T) {
	type attempts = []fakefleet.Attempt
	for name, c := range map[string]struct {
		attempts attempts
		speed    float64
		want     result.Verdict
		replays  int
		why      string
	}{
		"as predicted":             {attempts{asProfiled}, 0, result.Passed, 0, ""},
		"slower than profiled":     {attempts{halfSpeed}, 0, result.Failed, 1, "the SLO was missed for"},
		"slower only once":         {attempts{halfSpeed, asProfiled}, 0, result.Passed, 2, ""},
		"on a full host":           {attempts{hostFull}, 0, result.Inconclusive, 2, "but the machine's CPU"},
		"on one that is full once": {attempts{hostFull, asProfiled}, 0, result.Passed, 1, ""},
		"sped up":                  {attempts{asProfiled}, 10, result.Inconclusive, 0, "sped up"},
	} {
		t.Run(name, func(t *testing.T) {
			fleet := fakefleet.New(work, c.attempts...)
			o := on(fleet)
			o.Speed = c.speed
			r, err := calibrate.Calibrate(t.Context(), parse(t, profiled), o)
			if err != nil || !fleet.Closed {
				t.Fatal(err, fleet.Closed)
			}
			run := firstLive(t, r)
			if r.Overall() != c.want || r.Confirmed() != (c.want == result.Passed) {
				t.Errorf("it is %s, and confirmed is %v: %s", r.Overall(), r.Confirmed(), run.Why)
			}
			if len(run.Earlier) != c.replays || !strings.Contains(run.Why, c.why) {
				t.Errorf("after %d replays, it says %q", len(run.Earlier), run.Why)
			}
			if blamed := finds(r, result.HarnessSaturated); blamed != (name == "on a full host") {
				t.Errorf("it finds %v", r.Findings)
			}
		})
	}
}

func TestARunThatFillsTheMachineIsPlayedAgainWithFewerReplicas(t *testing.T) {
	fleet := fakefleet.New(work, hostFull, asProfiled)
	s := parse(t, strings.Replace(profiled, "cpu: 500m", "cpu: 50m", 1))
	if _, err := calibrate.Calibrate(t.Context(), s, on(fleet)); err != nil {
		t.Fatal(err)
	}
	first, again := fleet.Settled[0], fleet.Settled[1]
	if again.Running >= first.Running || again.Replicas != first.Replicas {
		t.Errorf("it ran %+v, and then %+v", first, again)
	}
}

func TestRunJudgesYourOwnSettings(t *testing.T) {
	for target, want := range map[string]result.Verdict{"110": result.Passed, "260": result.Failed} {
		s := parse(t, profiled+"autoscaler: {signal: rps, max: 12, target: "+target+"}")
		r, err := calibrate.Run(t.Context(), s, on(fakefleet.New(work, asProfiled)))
		if err != nil {
			t.Fatal(err)
		}
		if run := firstLive(t, r); run.Verdict != want || r.Overall() != want || len(run.Earlier) > 0 {
			t.Errorf("at %s/s it is %s: %+v", target, r.Overall(), run.Reason)
		}
	}
}

// progress keeps the stages, and the time left that each was given.
type progress struct {
	left   time.Duration
	stages map[string]time.Duration
}

func (p *progress) Expect(left time.Duration) { p.left = left }
func (p *progress) Stage(name string)         { p.stages[name] = p.left }
func (p *progress) Say(string)                {}

func TestCalibrateFromNothingButAService(t *testing.T) {
	s := parse(t, service)
	before, _ := json.Marshal([]any{s.Fleet, s.CPURequest, s.SLO, s.Limits})
	heard := &progress{stages: map[string]time.Duration{}}
	o := on(fakefleet.New(work, asProfiled))
	o.Progress = heard
	r, err := calibrate.Calibrate(t.Context(), s, o)
	if err != nil {
		t.Fatal(err)
	}
	p := r.Profile
	if math.Abs(float64(p.Capacity.RPS)/182.6-1) > 0.06 || p.Warmup.Ready != 2 || p.Scaling == nil || p.Drain == nil {
		t.Errorf("its profile is %+v", p)
	}
	if !r.Confirmed() {
		t.Errorf("it is not confirmed: %s", firstLive(t, r).Why)
	}
	if early, later := heard.stages["Measuring capacity"], heard.stages["Measuring warm-up"]; early != 0 || later == 0 {
		t.Errorf("it expected %s before a replica had warmed up, and %s after", early, later)
	}
	if after, _ := json.Marshal([]any{s.Fleet, s.CPURequest, s.SLO, s.Limits}); string(after) != string(before) {
		t.Errorf("the scenario went from %s to %s", before, after)
	}
}

func TestMeasureAddsToAnEarlierResult(t *testing.T) {
	fleet := fakefleet.New(work)
	o := on(fleet)
	first, err := calibrate.Measure(t.Context(), parse(t, service), []measure.Part{measure.Capacity}, o)
	if err != nil {
		t.Fatal(err)
	}
	o.Earlier = first
	o.Sizes = []units.Cores{1, 0.5}
	r, err := calibrate.Measure(t.Context(), parse(t, service), []measure.Part{measure.Warmup}, o)
	if err != nil {
		t.Fatal(err)
	}
	p := r.Profile
	if *p.Capacity != *first.Profile.Capacity || p.Warmup == nil || p.Scaling != nil {
		t.Errorf("its profile is %+v", p)
	}
	if len(p.Sizes) != 1 || p.Sizes[0].Profile.Capacity == nil || !slices.Equal(fleet.Limits, []units.Cores{1}) {
		t.Errorf("it measured %+v, at %v", p.Sizes, fleet.Limits)
	}
}

func TestAProfileMeasuredWithLessCPUIsPlayedSoToo(t *testing.T) {
	s := parse(t, profiled)
	s.Known.Profile.Reduced = &model.Reduction{CPU: 0.25, Usable: 0.5}
	fleet := fakefleet.New(work, asProfiled)
	r, err := calibrate.Calibrate(t.Context(), s, on(fleet))
	if err != nil {
		t.Fatal(err)
	}
	run := firstLive(t, r)
	if r.Profile.Capacity.RPS != 2*182 || run.Rehearsal.Production != 2 ||
		!slices.Equal(fleet.Limits, []units.Cores{0.25}) {
		t.Errorf("it has %+v, played as %+v with %v", r.Profile.Capacity, run.Rehearsal, fleet.Limits)
	}
}

func TestAnErrorLeavesAPartialResultAndNoSecret(t *testing.T) {
	fleet := fakefleet.New(work)
	fleet.CheckErr = errors.New("refused hunter2-token")
	s := parse(t, service+`requests: ["/?key=${KEY}"]`)
	r, err := calibrate.Calibrate(t.Context(), s, on(fleet))
	if !errors.Is(err, fleet.CheckErr) || !r.Partial || !fleet.Closed ||
		strings.Contains(r.Stopped+err.Error(), "hunter2") {
		t.Errorf("got %v, and it stopped with %q", err, r.Stopped)
	}
}

func TestCompareInTurns(t *testing.T) {
	for slower, want := range map[time.Duration]result.Outcome{
		work: result.Same, work * 3 / 2: result.Worse, work * 2 / 3: result.Better,
	} {
		fleets := []*fakefleet.Fleet{fakefleet.New(work), fakefleet.New(slower)}
		o := on(fleets[0])
		o.Start = func(ctx context.Context, o live.Options) (calibrate.Fleet, error) {
			next := fleets[0]
			fleets = fleets[1:]
			return next.Start(ctx, o)
		}
		c, err := calibrate.Compare(t.Context(), parse(t, service), parse(t, service), calibrate.Gate{Tolerance: 0.1}, o)
		if err != nil || c.Outcome != want || c.Pairs < 6 {
			t.Errorf("at %s it is %+v, %v", slower, c, err)
		}
	}
}

func TestCompareProfiles(t *testing.T) {
	for name, c := range map[string]struct {
		from, to string
		want     result.Outcome
	}{
		"the same":    {"", "", result.Same},
		"slower":      {"capacity: 182/s, saturation: 200/s", "capacity: 120/s, saturation: 135/s", result.Worse},
		"another SLO": {"100ms", "200ms", result.Unsettled},
	} {
		other := parse(t, strings.Replace(profiled, c.from, c.to, 1))
		gate := calibrate.Gate{Tolerance: 0.1}
		got, err := calibrate.Compare(t.Context(), parse(t, profiled), other, gate, calibrate.Options{})
		if err != nil || got.Outcome != c.want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

// The first release measured this service live. Its profile must serve for as long as the scenario is unchanged.
func TestAProfileOfTheFirstReleaseIsReused(t *testing.T) {
	s, err := scenarios.Read("result/testdata/version1-shop.yaml", nil)
	if err != nil {
		t.Fatal(err)
	}
	earlier, err := result.Read("result/testdata/version1-shop.json")
	if err != nil {
		t.Fatal(err)
	}
	_, earlier.Machine = kinds.Environment(*s.Fleet).Describe() // a profile is reused only on its own machine
	r, err := calibrate.Tune(t.Context(), s, calibrate.Options{Earlier: earlier})
	if err != nil {
		t.Fatal(err)
	}
	if *r.Profile.Capacity != *earlier.Profile.Capacity || !r.Recommendation.Feasible || len(r.Notes) > 0 {
		t.Errorf("it has %+v, with %q", r.Profile.Capacity, r.Notes)
	}
}

func TestAProfileOfAProgramThatHasChangedEarnsANote(t *testing.T) {
	program := filepath.Join(t.TempDir(), "shop")
	local := strings.Replace(service, "image: shop", "command: ["+program+"]", 1)
	build := func(code string) *scenarios.Scenario {
		if err := os.WriteFile(program, []byte(code), 0o755); err != nil {
			t.Fatal(err)
		}
		return parse(t, local)
	}
	parts := []measure.Part{measure.Capacity}
	measured, err := calibrate.Measure(t.Context(), build("quick"), parts, on(fakefleet.New(work, asProfiled)))
	if err != nil {
		t.Fatal(err)
	}
	measured.Partial = true // its finished parts are still good
	notes := map[string]int{}
	for _, code := range []string{"quick", "slow"} {
		r, err := calibrate.Tune(t.Context(), build(code), calibrate.Options{Earlier: measured})
		if err != nil {
			t.Fatal(err)
		}
		notes[code] = len(r.Notes)
	}
	if notes["slow"] != notes["quick"]+1 {
		t.Errorf("the numbers of notes are %v", notes)
	}
}
