package reports

import (
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// tuned is a small result with a recommendation, and no timelines to draw.
func tuned(runs ...result.Run) *result.Result {
	settings := model.Settings{Platform: model.HPA, Signal: model.CPU, Target: 60, Min: 2, Max: 7}
	return &result.Result{
		Name:           "shop",
		SLO:            model.SLO{Latency: 0.25, Percentile: 95, Errors: 0.01, MaxBreach: 30},
		Profile:        model.Profile{Capacity: &model.Capacity{Source: model.Measured, RPS: 100, Low: 90, High: 110}},
		Recommendation: &result.Recommendation{Feasible: true, Settings: settings},
		Judged:         result.Recommended,
		Runs:           runs,
	}
}

// passed is a run of the recommendation that held.
func passed(load string, mode result.Mode) result.Run {
	return result.Run{
		Load:           load,
		Mode:           mode,
		Config:         result.Recommended,
		Settings:       tuned().Recommendation.Settings,
		Expect:         model.Hold,
		Verdict:        result.Passed,
		Duration:       60,
		Requests:       6000,
		ReplicaSeconds: 180,
	}
}

// withTimeline gives a run two ticks, and a prediction of them if it is live.
func withTimeline(run result.Run) result.Run {
	run.Timeline = []result.Tick{
		{T: 0, Offered: 100, Served: 100, Needed: 2, Desired: 2, Ready: 2},
		{T: 30, Offered: 200, Served: 150, Needed: 3, Desired: 4, Ready: 3, Latency: 0.4, Backlog: new(40)},
	}
	if run.Mode == result.Live {
		run.Prediction = &result.Prediction{
			Errors: []result.Error{
				{Figure: result.ReplicaSeconds, Live: 180, Twin: 175, Low: 170, High: 185, Allowed: 9},
			},
			Timeline: []result.Predicted{
				{T: 0, Served: 100, Ready: 2, Fewest: 2, Most: 2},
				{T: 30, Served: 160, Ready: 3, Fewest: 2, Most: 4, Latency: 0.3},
			},
		}
	}
	return run
}

// drawn is a result as its readers get it.
type drawn struct {
	summary, html, page string
	plots               map[string]string
}

func drawResult(t *testing.T, r *result.Result) drawn {
	t.Helper()
	html, plots := written(t, t.TempDir(), r)
	return drawn{summary: Summary(r), html: html, page: pageText(html), plots: plots}
}

// bothRead checks for phrases in the terminal and on the page.
func (d drawn) bothRead(t *testing.T, wants ...string) {
	t.Helper()
	reads(t, "the summary", d.summary, wants...)
	reads(t, "the page", d.page, wants...)
}

func (d drawn) hasVerdict(t *testing.T, v result.Verdict) {
	t.Helper()
	contains(t, "the page", d.html, `class="answer `+string(v)+`"`)
}

func TestAConfirmedResultShowsThePrediction(t *testing.T) {
	d := drawResult(t, tuned(withTimeline(passed("step", result.Live)), passed("step", result.Simulated)))
	d.hasVerdict(t, result.Passed)
	d.bothRead(t,
		"Recommended: use these settings (confirmed by a live check)", "Use a CPU target of 60% and 2 to 7 replicas.",
		"they passed as its simulation had predicted.",
		"step passed simulated hold 0% 0 s – 3 step passed live hold 0% 0 s – 3 predicted – – 2.92")
	reads(t, "the page", d.page, "replica-seconds as predicted 180 175 170 to 185 ± 9")
	contains(t, "the plot", d.plots["load-2-step.svg"], "Requests a second", "predicted range")
}

func TestWhatWasNotTriedLiveSaysSo(t *testing.T) {
	d := drawResult(t, tuned())
	d.hasVerdict(t, "")
	d.bothRead(t, "(calculated, not checked live)")
	drawResult(t, tuned(passed("day", result.Simulated))).bothRead(t, "(simulated, not checked live)")
}

func TestAFailedResultNamesTheLoadAndWhy(t *testing.T) {
	spike := passed("spike", result.Live)
	spike.Verdict = result.Failed
	spike.Why = "a breach of 45 s outlasted the 30 s allowed"
	spike.Bad = 0.2
	spike.Failures = []result.Failure{{Cause: "timeout", Count: 12}}
	d := drawResult(t, tuned(passed("step", result.Live), spike))
	d.hasVerdict(t, result.Failed)
	d.bothRead(t,
		"Do not apply these settings", "a CPU target of 60%",
		`The live check of "spike" failed: a breach of 45 s outlasted`)
	reads(t, "the page", d.page, "Late or failed 20% of 6,000 requests; timeout: 12")
}

func TestAnInconclusiveResultShowsWhereTheTwinMissed(t *testing.T) {
	run := withTimeline(passed("step", result.Live))
	run.Verdict = result.Inconclusive
	run.Why = "the twin missed it"
	run.Prediction.Errors[0].Live = 250
	run.Prediction.Parted = new(units.Seconds(30))
	d := drawResult(t, tuned(run))
	d.hasVerdict(t, result.Inconclusive)
	d.bothRead(t, "Unconfirmed: do not apply these settings yet", `"step" was inconclusive: the twin missed it.`)
	reads(t, "the page", d.page, "missed 250 175 170 to 185 ± 9")
	contains(t, "the plot", d.plots["load-1-step.svg"], "prediction goes wrong")
}

func TestAPartialResultRecommendsNothing(t *testing.T) {
	r := tuned(passed("step", result.Live))
	r.Partial = true
	r.Stopped = "it was interrupted"
	d := drawResult(t, r)
	d.hasVerdict(t, result.Inconclusive)
	reads(t, "the page", d.page, "Partial result: the run did not finish", "for this reason: it was interrupted")
	omits(t, "the summary", d.summary, "Recommended:", "it was interrupted")
}

func TestAnInfeasibleResultGivesTheLeastBadAndTheFindings(t *testing.T) {
	r := tuned()
	r.Recommendation.Feasible = false
	r.Findings = []result.Finding{{Code: result.MaxReached, Message: "The peak needs 9 replicas."}}
	d := drawResult(t, r)
	d.hasVerdict(t, result.Failed)
	d.bothRead(t, "No settings can meet your SLO", "The least bad settings are a CPU target of 60%",
		"The peak needs 9 replicas.")
	reads(t, "the summary", d.summary, "! max-reached:")
}

func TestAFailedExpectationFailsTheAnswer(t *testing.T) {
	r := tuned(passed("step", result.Simulated))
	r.Expectations = []result.Expectation{
		{Figure: result.Capacity, Limit: 300, Verdict: result.Failed, Why: "it is at most 110/s"},
	}
	d := drawResult(t, r)
	d.hasVerdict(t, result.Failed)
	d.bothRead(t, "expects capacity at least 300/s, and that is not met: it is at most 110/s.")
}

func TestYourSettingsAreToldApartFromTheRecommended(t *testing.T) {
	yours := passed("step", result.Simulated)
	yours.Config = result.Current
	yours.Settings = model.Settings{Platform: model.Builtin, Signal: model.RPS, Min: 1, Warmup: 5}
	r := tuned(passed("step", result.Simulated), yours)
	r.Judged = result.Current
	r.Recommendation.Diff = "-min: 1\n"
	d := drawResult(t, r)
	d.bothRead(t, "Your settings pass", "step (today)", "step (recommended)",
		"scaling in steps on request rate, at least 1 replica, and a warm-up of 5 s")
	reads(t, "the summary", d.summary, "Recommended earlier")
	omits(t, "the summary", d.summary, "-min: 1")
}

func TestStandInsAndReplaysAreOwnedUpTo(t *testing.T) {
	surge := passed("day", result.Live)
	surge.Moment = &result.Moment{Kind: result.AtSurge, At: 3600}
	surge.StandIns = 2
	surge.MostDesired = 40
	surge.Simulated = 3
	surge.Untried = []string{"db"}
	surge.Earlier = []result.Attempt{{Why: "the generator was late"}}
	week := passed("week", result.Live)
	week.Rehearsal = &result.Rehearsal{Speed: 10, Shortened: 1, Size: 1, TrueDuration: 600}
	drawResult(t, tuned(passed("day", result.Simulated), surge, week)).bothRead(t,
		"the hardest minutes of your loads against the real service (the live check), and simulated the rest.",
		`It played a scaled-down copy of "week".`,
		"In the live check, 2 real replicas stood in for a fleet of up to 40.",
		`The dependency "db" got only their share of the load.`,
		"60 s of the load was played, from 60 min in", "3 added replicas were simulated",
		"it was played again, because the generator was late",
		"week passed live, scaled hold",
		"10 min played in 60 s, controller clock 10× faster")
}

func TestWorkersAreToldOfInJobs(t *testing.T) {
	jobs := result.Jobs{MostBacklog: 1200, LongestWait: 12, Swings: 1}
	simulated := passed("day", result.Simulated)
	simulated.Jobs = new(jobs)
	uncounted := passed("spike", result.Live)
	uncounted.Jobs = new(jobs)
	counted := withTimeline(passed("step", result.Live))
	counted.Jobs = new(jobs)
	counted.Jobs.Account = &model.Account{Enqueued: 6000, Lost: 1, Repeated: 2}
	r := tuned(counted, uncounted, simulated)
	r.SLO = model.SLO{Latency: 30, Percentile: 95, Queue: true}
	r.Profile.Saturation = 120
	r.Recommendation.Burst = &result.Burst{Jobs: 1000, On: 5, Drain: 90}
	r.Recommendation.Elsewhere = []result.Elsewhere{
		{Settings: model.Settings{Platform: model.KEDA, Signal: model.Backlog, Target: 8, Max: 9}, File: "keda.yaml"},
		{Settings: model.Settings{Platform: model.ECS}, Obstacle: "it reacts too slowly"},
	}
	d := drawResult(t, r)
	d.bothRead(t,
		"p95 wait within 30 s",
		"It completes no more than this, at any wait.",
		"90 s If 1,000 jobs come at once, the last waits this long. That is on top of a steady 5/s.",
		"8 jobs That is the target for 0 to 9 replicas, as in config/keda.yaml. It was not tried live.",
		"none passes it reacts too slowly",
		"1 lost and 2 done twice of 6,000 jobs")
	reads(t, "the summary", d.summary,
		"day: the backlog reached 1,200 and the longest wait 12 s; 6,000 jobs", "unknown if any job was lost or done twice")
	reads(t, "the page", d.page, "Lost or repeated 3", "Lost or repeated unknown", "Swings 1",
		"Bad jobs were late or failed.")
	contains(t, "the plot", d.plots["load-1-step.svg"], "Jobs a second", "Jobs waiting", "p95 wait")
}

func TestFaultsAndRetriesAreShownWithTheirRun(t *testing.T) {
	run := withTimeline(passed("outage", result.Simulated))
	run.Timeline[1].Usage = map[model.Signal]float64{model.CPU: 95, "db.cpu": 100}
	run.Faults = []model.Fault{{Kind: model.Pause, Dependency: "db", At: 20, For: 10}}
	run.Breaches = []result.Breach{{Start: 20, End: 35}}
	run.Retry = model.Retry{Times: 2}
	run.Retried = 1500
	run.MostUnready = 2
	run.Crashes = 1
	run.Dropped = 4
	run.Standby = 60
	run.Reaction = new(units.Seconds(25))
	run.ReactionParts = &result.Parts{Detecting: 15, Booting: 8, Warming: 2}
	run.Settling = new(units.Seconds(40))
	d := drawResult(t, tuned(run))
	reads(t, "the summary", d.summary,
		"outage: a failed readiness check took out up to 2 replicas",
		"6,000 were sent and 1,500 more were retries, up to 2 times with no budget",
		"db paused for 10 s at 20 s")
	reads(t, "the page", d.page,
		"Fault at 20 s db paused for 10 s", "Retried 1,500", "Unready 2", "Crashes 1", "Dropped 4", "Warm pool 60",
		"Reaction 25 s 15 s to notice, 0 s to provision (assumed), 8 s to boot and 2 s to warm up", "Settling 40 s")
	contains(t, "the plot", d.plots["load-1-outage.svg"], "fault", "SLO missed", "with retries", "db.cpu")
}

func TestTheClustersHPAStandsBesideItsModel(t *testing.T) {
	step := passed("step", result.Live)
	step.Real = true
	step.Decisions = []result.Decision{{T: 15, From: 2, To: 4, Reason: "real"}}
	step.Modelled = []result.Decision{{T: 10, From: 2, To: 3, Reason: "early"}, {T: 15, From: 3, To: 4, Reason: "late"}}
	busy := passed("busy", result.Live)
	busy.Real = true
	for i := range 7 {
		busy.Decisions = append(busy.Decisions, result.Decision{T: units.Seconds(i), From: i, To: i + 1})
	}
	d := drawResult(t, tuned(step, busy))
	reads(t, "the summary", d.summary,
		"the cluster's HPA asked for 4 at 15 s; the simulated one asked for 3 at 10 s, 4 at 15 s",
		"6 at 5 s, and so on; the simulated one asked for no change")
	reads(t, "the page", d.page, "10 s 2 → 3 early 15 s 2 → 4 real 15 s 3 → 4 late")
	contains(t, "the page", d.html, `"The cluster">2 → 4<`, `"The simulation">2 → 3<`)
}

func TestARecommendationComesWithItsAlternativesAndItsDiff(t *testing.T) {
	r := tuned()
	rec := r.Recommendation
	rec.Alternatives = []result.Alternative{
		{Kind: result.Winner, Settings: &rec.Settings, Verdict: result.Passed, ReplicaHours: 102, Spike: 1.4},
		{Kind: result.Fixed, Settings: &model.Settings{Min: 7, Max: 7}, Verdict: result.Failed, ReplicaHours: 168},
		{Kind: result.Ideal, ReplicaHours: 73},
	}
	rec.Frontier = []result.Alternative{{ReplicaHours: 95, Spike: 1.2}, {ReplicaHours: 120, Spike: 1.8}}
	rec.Levers = []result.Lever{
		{Name: "A faster start", Saving: new(units.Share(0.123))},
		{Name: "A schedule", Saving: new(units.Share(0))},
		{Name: "A warm pool"},
	}
	rec.Diff = " spec:\n-  min: 1\n+  min: 2\n"
	rec.Caveats = []string{"The loads are defaults."}
	r.Modelled = []string{"nodes are free", "images are cached"}
	r.Assumptions = []result.Assumption{{Key: "syncPeriod", Value: "15 s"}}
	d := drawResult(t, r)
	d.bothRead(t,
		"Recommended passed 60% 2 to 7 102 40% 0 s 0 Fixed fleet failed – 7 168 none 0 s 0 Perfect scaling – – – 73",
		"A faster start saves 12%",
		"- min: 1 + min: 2",
		"The loads are defaults.",
		"The simulation assumes that nodes are free; that images are cached.",
		"syncPeriod 15 s")
	reads(t, "the page", d.page, "A schedule saves nothing", "A warm pool was not judged")
	omits(t, "the summary", d.summary, "A schedule", "A warm pool")
	contains(t, "the page", d.html, `<span class="failed">-  min: 1`)
	contains(t, "the plot", d.plots["headroom.svg"], "other targets", "Recommended", "Perfect scaling")
}

func TestAProfileAloneIsReported(t *testing.T) {
	r := tuned()
	r.Recommendation = nil
	p := &r.Profile
	p.AtCapacity = &model.Point{Rate: 90, Throttled: 0.25}
	p.Warmup = &model.Warmup{Ready: 4, Useful: 6, Started: 3, Speeds: []model.Speed{{Until: 2, Served: 150}}}
	p.Warmup.Steps = model.Steps{Scheduled: 1, Pull: 2}
	p.Overload = &model.Stress{Speed: 0.6, Recovery: 7}
	p.Drain = &model.Drain{InFlight: 10, Lost: 3, Needed: 2, Exit: 30, Killed: true, Repeated: 1}
	p.Scaling = &model.Scaling{
		Fleets: []model.Fleet{{Replicas: 1, Saturation: 120}, {Replicas: 4, Saturation: 470}},
		Law:    &model.Law{Single: 120, Contention: 0.01},
		End:    model.EndHost,
	}
	d := drawResult(t, r)
	d.bothRead(t,
		"One replica can serve 100/s", "Plan on 90/s a replica",
		"from 90/s to 110/s, with 90% confidence",
		"CPU unknown Its CPU limit holds it up in 25% of",
		"ready after 4 s", "scheduled after 1 s and started after 3 s, and its image took 2 s to pull",
		"150 requests A new replica needs these to reach full speed, which takes 2 s",
		"60% With a long queue it slows to this share of its speed. It recovered in 7 s.",
		"at least 470/s No shared limit was reached with 4 replicas, and this machine can run no more",
		"loses 3 of 10", "needs 3 s to finish. It ignores SIGTERM, and is killed after 30 s.", "1 job done twice")
	reads(t, "the page", d.page, "These fleets do not support a peak")

	r.Profile = model.Profile{Saturation: 120}
	drawResult(t, r).bothRead(t, "One replica completes at most 120/s")
}
