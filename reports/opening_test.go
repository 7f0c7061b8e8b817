package reports

import (
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// changed is a result whose advice is cheaper than today's settings: 3 replicas for 4, over a day.
func changed() *result.Result {
	today := model.Settings{Platform: model.HPA, Signal: model.CPU, Target: 45, Min: 2, Max: 12}
	yours := withTimeline(passed("day", result.Simulated))
	yours.Config = result.Current
	r := tuned(yours, withTimeline(passed("day", result.Simulated)), withTimeline(passed("day", result.Live)))
	r.Conditions = &result.Conditions{Surge: 0.3, Current: &result.Autoscaler{Settings: today}}
	rec := r.Recommendation
	rule := model.Settings{Platform: model.HPA, Signal: model.CPU, Target: 53, Min: 2, Max: 8}
	rec.Hours = 24
	rec.Saving = &result.Saving{ReplicaHours: 24, Share: 0.25}
	rec.Search = &result.Search{Settings: 100, Seeds: 4}
	rec.Arithmetic = []result.Step{{Name: "Target", Value: "53%"}}
	rec.Alternatives = []result.Alternative{
		{Kind: result.Winner, Settings: &rec.Settings, Verdict: result.Passed, ReplicaHours: 72, Spike: 1.35},
		{Kind: result.Own, Settings: &today, Verdict: result.Passed, ReplicaHours: 96, Spike: 1.8},
		{Kind: result.Rule, Settings: &rule, Verdict: result.Passed, ReplicaHours: 80, Spike: 1.5},
	}
	return r
}

// firstScreens are what comes before the first section, in the terminal, on the page and in Markdown.
func firstScreens(t *testing.T, r *result.Result) map[string]string {
	t.Helper()
	dir := t.TempDir()
	page, _ := written(t, dir, r)
	_, body, _ := strings.Cut(page, "<body>")
	markdown := fileText(t, dir, ReportMarkdown)
	screens := map[string]string{"the terminal": Summary(r), "the page": pageText(body), "the Markdown": markdown}
	for name, all := range screens {
		screens[name], _, _ = strings.Cut(all, "Why these values")
		omits(t, name, all, "twin", "breach", " 0% more", " 0% less")
	}
	return screens
}

func TestTheFirstScreenAnswersANewcomer(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*result.Result)
		says   []string
	}{
		"confirmed": {
			change: func(r *result.Result) { r.Price = &model.Money{Amount: 0.5, Currency: "USD"} },
			says: []string{
				"Recommended: change your settings (confirmed by a live check)",
				"Raise the CPU target from 45% to 60% and lower max replicas from 12 to 7.",
				"It saves 25% against today: an average of 3 replicas in place of 4, a difference of 365 USD a month.",
				"(95% of requests answered within 250 ms) through a sudden rise in traffic of up to 35%",
				"Today's settings keep it through 80%, so you give up some margin.",
				"A larger rise in traffic could miss the SLO",
				"It is confirmed.",
			},
		},
		"unconfirmed": {
			change: func(r *result.Result) { r.Runs[2].Verdict, r.Runs[2].Why = result.Inconclusive, "the machine was busy" },
			says: []string{
				"Unconfirmed: do not apply these settings yet",
				"Nothing yet. The advice would be to raise the CPU target",
				"In the simulation it saves 25%", "--price",
				`The live check of "day" was inconclusive: the machine was busy.`,
				"It is not confirmed.",
			},
		},
		"keep": {
			change: func(r *result.Result) { r.Recommendation.Keep, r.Runs = true, r.Runs[1:2] },
			says: []string{
				"Keep your settings (simulated, not checked live)",
				"Nothing. Your settings are a CPU target of 60% and 2 to 7 replicas.",
				"You run an average of 3 replicas.", "It was not tried live.",
			},
		},
		"dearer, since today's fail": {
			change: func(r *result.Result) {
				own := &r.Recommendation.Alternatives[1]
				own.Verdict, own.ReplicaHours, own.Spike = result.Failed, 60, 1.05
				r.Recommendation.Saving = &result.Saving{ReplicaHours: -12, Share: -0.2}
				r.Findings = []result.Finding{
					{Code: result.MaxReached, Config: result.Current}, {Code: result.ScaleInDropsWork},
				}
			},
			says: []string{
				"It costs 20% more than today", "Today's settings keep it through only 5%, and so fail the test",
				"The findings below show that removing a replica loses work.",
			},
		},
		"too small a difference to give": {
			change: func(r *result.Result) { r.Recommendation.Saving.Share = units.Share(-0.001) },
			says:   []string{"It costs the same as today"},
		},
	} {
		r := changed()
		c.change(r)
		for medium, screen := range firstScreens(t, r) {
			reads(t, name+": "+medium, screen, c.says...)
		}
	}
}

func TestThePictureHasBothSettingsOnOneLoad(t *testing.T) {
	d := drawResult(t, changed())
	contains(t, "the plot", d.plots["change.svg"], `of the load "day"`, "Today", "Recommended")
	reads(t, "the summary", d.summary, "Traffic ▄▄", "Today ▆▆", "Recommended ▆▆")
}

func TestTheArithmeticLeadsToTheAdvice(t *testing.T) {
	reads(t, "the page", drawResult(t, changed()).page,
		"The sum ends at a CPU target of 53% and 2 to 8 replicas.",
		"The advice is a CPU target of 60% and 2 to 7 replicas, which passes too and costs 10% less.")
}

func TestNoMoreIsLostThanWasHeld(t *testing.T) {
	r := changed()
	r.Profile.Drain = &model.Drain{InFlight: 33, Lost: 35}
	drawResult(t, r).bothRead(t, "loses 35 of 35")
}
