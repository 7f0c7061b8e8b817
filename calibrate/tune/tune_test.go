package tune

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/parallel"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// A short day keeps these tests quick.
const shortDay = "{diurnal: {trough: 400/s, peak: 2000/s, period: 2h}}"

func recommend(t testing.TB, task Task) *result.Recommendation {
	t.Helper()
	r, _, err := Recommend(t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func searcherFor(t testing.TB, task Task) *searcher {
	t.Helper()
	all, err := rules(task.Spec, task.Profile, task.Loads)
	if err != nil {
		t.Fatal(err)
	}
	return newSearcher(t.Context(), newSpace(all[0]), task.Seed, new(counts))
}

func alternative(r *result.Recommendation, kind result.Kind) result.Alternative {
	i := slices.IndexFunc(r.Alternatives, func(a result.Alternative) bool { return a.Kind == kind })
	return r.Alternatives[i]
}

// exhaustive tries every point on every trial.
func exhaustive(s *searcher) judged {
	points := []point{{}}
	widen := func(values int, set func(point, int) point) {
		var wider []point
		for _, p := range points {
			for v := range values {
				wider = append(wider, set(p, v))
			}
		}
		points = wider
	}
	widen(len(s.tops), point.withTarget)
	widen(s.highestMin-s.lowestMin+1, func(p point, v int) point { return p.withMin(s.lowestMin + v) })
	for i, k := range s.knobs {
		widen(len(k.values), func(p point, v int) point { return p.withKnob(i, v) })
	}
	all := s.withTrials(s.trials)
	all.active = all.trials
	best := notPassed(point{})
	for batch := range slices.Chunk(points, 64) {
		maxCost := best.cost
		for _, j := range parallel.Map(batch, func(p point) judged { return all.judge(p, maxCost) }) {
			if j.cost < best.cost {
				best = j
			}
		}
	}
	return best
}

// smallSpaces each have a few knobs and the upper part of the targets.
var smallSpaces = map[string]string{
	"a day":          typed + "loads: [" + shortDay + "]",
	"a step to hold": typed + "loads: [" + shortDay + ", {step: {from: 500/s, to: 1400/s, duration: 5m}}]",
	"an HPA and a spike": typed + "autoscaler: {platform: hpa, provisioning: 30s}\n" +
		"loads: [" + shortDay + ", {spike: {base: 500/s, peak: 1800/s, hold: 3m, duration: 8m}, expect: recover}]",
	"cold replicas": "profile: {capacity: 400/s, ready: 10s, useful: 40s}\nloads: [" + shortDay + "]",
	"Knative at a low rate": "profile: {capacity: 8/s, saturation: 12/s, ready: 5s}\nautoscaler: {platform: knative}\n" +
		"loads: [{diurnal: {trough: 8/s, peak: 30/s, period: 1h}}]",
	"only a step, on AWS": typed + "autoscaler: {platform: aws-ecs}\n" +
		"loads: [{step: {from: 500/s, to: 1500/s, hold: 20m, duration: 1h}, expect: recover}]",
}

// shortOf is how much more the search's winner costs than the best point of a space.
func shortOf(t testing.TB, name string, targets, knobs int) float64 {
	t.Helper()
	s := searcherFor(t, task(t, smallSpaces[name], nil))
	cut := max(0, min(len(s.tops)-targets, s.origin.target))
	s.tops = s.tops[cut:]
	s.origin.target -= cut
	s.knobs = s.knobs[:min(knobs, len(s.knobs))]
	found := s.solve(s.origin, anyCost, allSettings)
	best := exhaustive(s)
	if !best.passed() || found.cost > 1.02*best.cost {
		t.Errorf("%s: the search found %.3f at %+v, and there is %.3f at %+v",
			name, found.cost, s.settingsAt(found.point), best.cost, s.settingsAt(best.point))
	}
	rule := s.judge(s.origin, anyCost)
	if rule.passed() && s.confirm(s.origin) && found.cost > 1.001*rule.cost {
		t.Errorf("%s: the search found %.3f, and the rule has %.3f", name, found.cost, rule.cost)
	}
	return found.cost/best.cost - 1
}

func TestTheSearchIsNearExhaustiveAndNoWorseThanTheRule(t *testing.T) {
	for name := range smallSpaces {
		shortOf(t, name, 24, 1)
	}
}

// The winner is judged on half of the budget, so it must pass on seeds that it never saw.
func TestTheWinnerIsNotLucky(t *testing.T) {
	uncertain := func(p *model.Profile) { p.Capacity.Low, p.Capacity.High = 360, 440 }
	task := task(t, smallSpaces["an HPA and a spike"], uncertain)
	r, c, err := Recommend(t.Context(), task)
	if err != nil || !r.Feasible || 1.1*r.Target > 72 || r.Target != units.Round(r.Target, 2) {
		t.Fatalf("it recommends %+v, %v", r, err)
	}
	sim := twin.New(task.Spec, task.Profile, twin.Pessimistic)
	for seed := range uint64(50) {
		for _, l := range task.Loads {
			if run, _ := sim.Run(t.Context(), l, c, 100+seed); run.Verdict != result.Passed {
				t.Errorf("%s on seed %d: %s", l.Name, seed, run.Reason.Code)
			}
		}
	}
	winner, fixed, ideal := alternative(r, result.Winner), alternative(r, result.Fixed), alternative(r, result.Ideal)
	// 2,000/s and a surge at 360/s each take 8, and the day's mean is 1,200/s at 400/s each, rounded up.
	asByHand := fixed.ReplicaHours == 2*8 && math.Abs(ideal.ReplicaHours-2*3.5) <= 0.1
	if winner.Spike < 1.3 || !asByHand || winner.ReplicaHours > fixed.ReplicaHours {
		t.Errorf("the winner is %+v, beside %+v and %+v", winner, fixed, ideal)
	}
	highest, lowest := r.Frontier[0], r.Frontier[len(r.Frontier)-1]
	if lowest.Spike <= highest.Spike || lowest.ReplicaHours <= highest.ReplicaHours {
		t.Errorf("headroom is free: %+v", r.Frontier)
	}
}

// likeAJVM has a tenth of the rates that were measured of Tomcat, whose new replicas are slow for up to a minute.
func likeAJVM(p *model.Profile) {
	p.Capacity = &model.Capacity{Source: model.Measured, RPS: 427, Low: 396, High: 460}
	p.Curve = nil
	for rate, cpu := range map[units.Rate]float64{85: 44, 200: 62, 280: 72, 330: 85, 390: 99, 480: 100} {
		p.Curve = append(p.Curve, model.Point{Rate: rate, Signals: map[model.Signal]float64{model.CPU: cpu}})
	}
	p.Warmup = &model.Warmup{Ready: 7, Useful: 26, UsefulLow: 24, UsefulHigh: 64, Rate: 277}
	p.Warmup.Speeds = []model.Speed{
		{Until: 3, Served: 190, Share: 0.13}, {Until: 7, Served: 740, Share: 0.29}, {Until: 38, Served: 11000, Share: 0.72},
	}
}

func TestAdviceForASlowWarmUpAvoidsScalingOutWithAMargin(t *testing.T) {
	const scenario = "profile: {capacity: 400/s, saturation: 480/s}\nautoscaler: {platform: hpa, signal: cpu}\n" +
		"loads: [{diurnal: {trough: 3x, peak: 12x, period: 4h}}]"
	task := task(t, scenario, likeAJVM)
	r, c, err := Recommend(t.Context(), task)
	if err != nil || !r.Feasible {
		t.Fatalf("it recommends %+v, %v", r, err)
	}
	// A target low enough for cold replicas to cope passes too, and costs about twice what a fixed fleet does.
	if more := r.Row(result.Winner).ReplicaHours / r.Row(result.Fixed).ReplicaHours; more > 1.4 {
		t.Errorf("a target of %v and min %d cost %.2f times what a fixed fleet does", r.Target, r.Min, more)
	}
	sim := twin.New(task.Spec, task.Profile, twin.Pessimistic).Varied(twin.Variation{Speed: 1, Start: 1, Reading: 1.09})
	for _, surge := range Surges(t.Context(), task, task.Loads[0], c) {
		record, _ := sim.Play(t.Context(), surge.Trial)
		run := sim.Scorer(spec.Load{Shape: surge.Shape, Expect: model.Hold}).Run(record)
		if run.Longest > allowance*task.Spec.SLO.MaxBreach {
			t.Fatalf("with a target of %v and min %d, a surge at %s breaches for %s", r.Target, r.Min, surge.At, run.Longest)
		}
	}
}

func TestTheNumberOfCoresChangesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := recommend(t, task(t, smallSpaces["a step to hold"], nil))
	runtime.GOMAXPROCS(7)
	if !reflect.DeepEqual(alone, recommend(t, task(t, smallSpaces["a step to hold"], nil))) {
		t.Error("the results differ")
	}
}

func TestOscillationIsRejected(t *testing.T) {
	s := searcherFor(t, task(t, strings.Replace(smallSpaces["Knative at a low rate"], "1h", "12h", 1), nil))
	if rule := s.judge(s.origin, anyCost); rule.oscillation == nil {
		t.Fatalf("the rule does not oscillate: %+v", rule)
	}
	found := s.solve(s.origin, anyCost, allSettings)
	if !found.passed() || s.settingsAt(found.point).ScaleInWindow <= s.settingsAt(s.origin).ScaleInWindow {
		t.Errorf("it found %+v", s.settingsAt(found.point))
	}
}

func TestHoldingIsPricedAgainstRecovering(t *testing.T) {
	r := recommend(t, task(t, typed+"loads: ["+shortDay+", {name: launch, step: {from: 500/s, to: 2700/s}}]", nil))
	p := r.Prices[0]
	holdingCostsMore := p.Hold.Min == 7 && p.Recover.Min <= 3 && p.Hold.MeanReplicas > p.Recover.MeanReplicas
	if r.Min != 7 || !holdingCostsMore || !strings.Contains(r.SetBy.Min, "With 6 instead") {
		t.Errorf("min is %d (%s), and the prices are %+v", r.Min, r.SetBy.Min, r.Prices)
	}
	lever := r.Levers[0]
	if r.Remarks[0].Code != result.SpikeOutrunsScaling || lever.Name != "A schedule for events" || *lever.Saving < 0.2 {
		t.Errorf("it remarks %v, and suggests %+v", r.Remarks, r.Levers)
	}
}

func TestWhenNothingHoldsItSaysWhy(t *testing.T) {
	const flat = "loads: [{step: {from: 2000/s, to: 2000/s}}]"
	for text, want := range map[string]result.Code{
		"profile: {capacity: 400/s, ceiling: 2000/s}\nloads: [" + shortDay + "]":          result.DownstreamBottleneck,
		"profile: {capacity: 400/s}\nlimits: {maxReplicas: 6}\nloads: [" + shortDay + "]": result.MaxReached,
		// Five serve it, but with all of the allowance spent.
		"profile: {capacity: 400/s}\nsurge: 0%\nlimits: {maxReplicas: 5}\n" + flat: result.MaxReached,
	} {
		r := recommend(t, task(t, text, nil))
		if r.Feasible || r.Obstacles[0].Code != want || r.Target == 0 || r.Max < r.Min {
			t.Errorf("%s: %+v with %v, want %s", text, r.Settings, r.Obstacles, want)
		}
	}
}

func TestAFlatLoadNeedsNoAutoscaler(t *testing.T) {
	r := recommend(t, task(t, typed+"loads: [{diurnal: {trough: 2900/s, peak: 3000/s, period: 1h}}]", nil))
	if len(r.Remarks) != 1 || r.Remarks[0].Code != result.FlatLoad {
		t.Errorf("it remarks %v", r.Remarks)
	}
	r = recommend(t, task(t, typed+"loads: ["+shortDay+"]", nil))
	if len(r.Remarks) > 0 {
		t.Errorf("of a day, it remarks %v", r.Remarks)
	}
}

// trace is a load of one-minute rows.
func trace(days int, rate func(day int, hour float64) float64) spec.Load {
	shape := loadgen.Recorded{Step: time.Minute}
	for minute := range days * 24 * 60 {
		shape.Rates = append(shape.Rates, units.Rate(rate(minute/1440, float64(minute%1440)/60)))
	}
	monday := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	return spec.Load{Name: "trace", Shape: shape, Expect: model.Hold, Everyday: true, Start: monday}
}

// A rush that comes at the same hour can be learnt. One that moves cannot, though
// a forecast that had seen the days it is judged on would catch it.
func TestPredictionIsJudgedOnDaysThatItHasNotSeen(t *testing.T) {
	for moves, helps := range map[float64]bool{0: true, 4: false} {
		task := task(t, typed+"autoscaler: {signal: rps, period: 30s}\nloads: ["+shortDay+"]", nil)
		task.Loads = []spec.Load{trace(4, func(day int, hour float64) float64 {
			if since := hour - 3 - moves*float64(day); since >= 0 && since < 1 {
				return 3000
			}
			return 500
		})}
		s := searcherFor(t, task)
		later, _ := s.holdOut(s.solve(s.origin, anyCost, targetAndMin))
		for _, l := range []*result.Lever{later.prediction(), later.dailySchedule()} {
			if *l.Saving > 0.3 != helps || !helps && *l.Saving > 0 {
				t.Errorf("with a rush that moves by %v h a day, %s saves %v: %s", moves, l.Name, *l.Saving, l.Detail)
			}
		}
	}
}

// Only one day in it has a jump, and that is neither the busiest nor one that sets the cost.
func TestEveryDayOfALongTraceIsHeld(t *testing.T) {
	task := task(t, typed+"autoscaler: {signal: rps, period: 30s}\nloads: ["+shortDay+"]", nil)
	task.Loads = []spec.Load{trace(15, func(day int, hour float64) float64 {
		if day == 5 && hour > 1 && hour < 2 {
			return 2000
		}
		return 300 + 2400*math.Sin(math.Pi*hour/24)*math.Sin(math.Pi*hour/24)*(1-float64(day)/100)
	})}
	s := searcherFor(t, task)
	found := s.solve(s.origin, anyCost, targetAndMin)
	run, _ := s.twin.Run(t.Context(), task.Loads[0], s.configAt(found.point), 99)
	if !found.passed() || !run.Held {
		t.Errorf("%+v: %s", s.settingsAt(found.point), run.Reason.Code)
	}
}

func BenchmarkTuneAWeek(b *testing.B) {
	for _, platform := range []string{"builtin", "hpa", "knative", "aws-ec2"} {
		b.Run(platform, func(b *testing.B) { tuneDays(b, platform, 7) })
	}
}

func BenchmarkTuneAYear(b *testing.B) { tuneDays(b, "hpa", 365) }

// tuneDays also gives its time in plays of the whole trace on one core, which does not depend on the machine.
func tuneDays(b *testing.B, platform string, days int) {
	const profile = "profile: {capacity: 400/s, saturation: 500/s, cpu: 80%, ready: 20s, useful: 30s}\n"
	task := task(b, profile+"autoscaler: {provisioning: 20s, platform: "+platform+"}", nil)
	rng := rand.New(rand.NewPCG(1, 2))
	var wander float64
	task.Loads = []spec.Load{trace(days, func(day int, hour float64) float64 {
		wander = 0.9*wander + 0.02*rng.NormFloat64()
		return (2400 - 1700*math.Cos(2*math.Pi*(hour-2)/24)) * (1 - 0.3*float64(day%7/5)) * math.Exp(wander)
	})}
	began := time.Now()
	r, config, err := Recommend(b.Context(), task)
	tuning := time.Since(began)
	if err != nil || !r.Feasible {
		b.Fatal(err, r)
	}
	began = time.Now()
	_, _ = twin.New(task.Spec, task.Profile, twin.Likely).Run(b.Context(), task.Loads[0], config, 1)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(tuning.Seconds(), "s")
	b.ReportMetric(float64(tuning)/float64(time.Since(began)), "plays")
	b.ReportMetric(float64(memory.Sys)/1e6, "MB")
	b.ReportMetric(alternative(r, result.Winner).ReplicaHours/alternative(r, result.Rule).ReplicaHours, "of-the-rule")
}

func BenchmarkTuneBesideExhaustive(b *testing.B) {
	var worst float64
	for name := range smallSpaces {
		worst = max(worst, shortOf(b, name, 40, 3))
	}
	b.ReportMetric(100*worst, "worst-%-over")
}
