package reports

import (
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

var january = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)

// withPlan is a result whose plan has a month for each outlook, and no price.
func withPlan(outlooks ...result.Outlook) *result.Result {
	r := tuned()
	r.Profile.Ceiling = &model.Ceiling{Source: model.Measured, RPS: 600}
	r.Plan = &result.Plan{
		Growth: result.Growth{Source: model.Assumed, Rate: 0.08},
		Zones:  3,
		Safety: 0.6,
		Surge:  0.3,
		Total:  result.Spend{ReplicaHours: 6000, FixedHours: 8000},
	}
	for i, outlook := range outlooks {
		m := result.Month{
			Month:   i,
			Date:    january.AddDate(0, i, 0),
			Peak:    units.Rate(300 + 100*i),
			Outlook: outlook,
			Signal:  model.CPU,
			Target:  60,
			Min:     2,
			Max:     7,
			AtPeak:  6,
			Classic: 5,
			Implied: 0.5,
			Spend:   result.Spend{ReplicaHours: 3000},
		}
		if outlook != result.Unserved {
			m.Needed = 4 + i
			m.ForZone = 6 + i
		}
		if outlook != result.Served {
			m.Why = "the database allows 450/s"
		}
		r.Plan.Months = append(r.Plan.Months, m)
	}
	return r
}

// drawnPlan is a plan as its readers get it.
type drawnPlan struct{ summary, html, markdown, csv, plot string }

func drawPlan(t *testing.T, r *result.Result) drawnPlan {
	t.Helper()
	dir := t.TempDir()
	_, plots := written(t, dir, r)
	return drawnPlan{
		summary:  PlanSummary(r),
		html:     fileText(t, dir, PlanPage),
		markdown: fileText(t, dir, "plan.md"),
		csv:      fileText(t, dir, "plan.csv"),
		plot:     plots["plan.svg"],
	}
}

// bothRead checks for phrases in the terminal and on the page.
func (d drawnPlan) bothRead(t *testing.T, wants ...string) {
	t.Helper()
	reads(t, "the summary", d.summary, wants...)
	reads(t, "the page", pageText(d.html), wants...)
}

func TestAPlanLeadsWithItsWorstOutlook(t *testing.T) {
	for name, c := range map[string]struct {
		outlooks []result.Outlook
		limits   []result.PlanLimit
		events   []result.Event
		verdict  result.Verdict
		headline string
	}{
		"served": {
			outlooks: []result.Outlook{result.Served, result.Served},
			verdict:  result.Passed,
			headline: "Demand can be served through February 2027 (month 1)",
		},
		"no headroom": {
			outlooks: []result.Outlook{result.Served, result.NoHeadroom, result.NoHeadroom},
			verdict:  result.Inconclusive,
			headline: "The peak can be served through March 2027 (month 2), but with no room for a sudden rise",
		},
		"unserved": {
			outlooks: []result.Outlook{result.NoHeadroom, result.Unserved},
			verdict:  result.Failed,
			headline: "Demand cannot be served in February 2027 (month 1)",
		},
		"the tightest limit of the month": {
			outlooks: []result.Outlook{result.Served, result.Unserved},
			limits: []result.PlanLimit{
				{Kind: result.Quota, Allows: 390, Month: new(1)},
				{Kind: result.Connections, Allows: 350, Month: new(1)},
				{Kind: result.Throughput, Allows: 5000},
			},
			verdict:  result.Failed,
			headline: "The database runs out of connections in February 2027 (month 1), and demand then cannot",
		},
		"unserved for a while": {
			outlooks: []result.Outlook{result.Unserved, result.Served},
			verdict:  result.Failed,
			headline: "Demand cannot be served in January 2027 (month 0), nor until it has fallen",
		},
		"the first unserved event": {
			outlooks: []result.Outlook{result.Served, result.Served, result.Served},
			events: []result.Event{
				{Name: "fair", Month: 2, Outlook: result.Unserved},
				{Name: "sale", Month: 1, Outlook: result.Unserved},
			},
			verdict:  result.Failed,
			headline: "Everyday demand can be served through March 2027 (month 2). The event sale cannot be served",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := withPlan(c.outlooks...)
			r.Plan.Limits = c.limits
			r.Plan.Events = c.events
			d := drawPlan(t, r)
			d.bothRead(t, c.headline)
			contains(t, "the Markdown", d.markdown, " · "+c.headline)
			contains(t, "the page", d.html, `class="answer `+string(c.verdict)+`"`)
		})
	}
}

func TestAPlanWithNoCeilingIsNotGreen(t *testing.T) {
	r := withPlan(result.Served, result.Served)
	r.Profile.Ceiling = nil
	d := drawPlan(t, r)
	d.bothRead(t, "through February 2027 (month 1), but the database's limit was not measured")
	contains(t, "the page", d.html, `class="answer inconclusive"`)
}

func TestAPlanGoesMonthByMonth(t *testing.T) {
	r := withPlan(result.Served, result.NoHeadroom, result.Unserved, result.Unserved, result.Served)
	r.Plan.Months[4].Extrapolated = true
	r.Plan.Own = &result.OwnMax{Max: 4, Allows: 360, Month: new(1)}
	r.Plan.Notes = []string{"The ceiling is that of test data."}
	r.Modelled = []string{"nodes are free"}
	r.Machine = &result.Machine{CPU: "Xeon"}
	d := drawPlan(t, r)
	d.bothRead(t,
		"With an assumed growth of 8% a month, the peak goes from 300/s to 700/s.",
		"your fleet of at most 4 serves 360/s, which the peak passes in February 2027 (month 1)",
		"Over 4 months that comes to 6,000 replica-hours", "each month's peak would cost 33% more.", "--price",
		"Both stop growing at the limit",
		"0 · Jan 2027 served 300/s 4 60% 2 7 3,000",
		"2 · Mar 2027 cannot be served 500/s – 60% 2 7 3,000",
		"served, extrapolated",
		"From February 2027 (month 1), no headroom: the database allows 450/s.",
		"From May 2027 (month 4) it is served again.",
		"Saved by autoscaling 2,000",
		"0 · Jan 2027 6 6 enough 1 · Feb 2027 6 7 1 short 2 · Mar 2027 6 – beyond the limits",
		"0 · Jan 2027 5 6 0.50 1 · Feb 2027 5 6 0.50 3 · Apr 2027 5 cannot be served – 4 · May 2027",
		"The ceiling is that of test data.",
		"The simulation assumes that nodes are free.")
	omits(t, "the summary", d.summary, "Cost", "Events", "Replica size", "From April")
	contains(t, "the Markdown", d.markdown,
		"## Month by month (simulated)",
		"One replica serves 100/s, measured on Xeon, and the plan takes the low end, 90/s.")
	contains(t, "the CSV", d.csv, "month,shop,2,2027-03-01,cannot-be-served,500,,2,7,3000,,,cpu,60,,,,,,6,,5,0.5\n")
	contains(t, "the plot", d.plot, "months from January 2027", "cannot be served", "with a sudden rise")
}

func TestAPlanOnATrendGivesIntervals(t *testing.T) {
	r := withPlan(result.Served, result.Unserved)
	r.Plan.Growth = result.Growth{Source: model.Measured, From: "traffic.csv", Rate: 0.08, Low: 0.05, High: 0.11}
	r.Plan.Limits = []result.PlanLimit{
		{Of: "cache", What: "400/s", Allows: 350, Month: new(1), Earliest: new(1), Factor: 1.5, More: "600/s"},
		{Kind: result.Quota, What: "50 replicas", Allows: 4500},
	}
	d := drawPlan(t, r)
	d.bothRead(t,
		"Throughput of cache runs out in February 2027",
		"the trend of traffic.csv, 8% a month (90% interval 5% to 11%)",
		"1 · Feb 2027 × 1.5 Quota 4,500/s after the plan after the plan enough",
		"Throughput of cache: 400/s. To last the plan it takes 600/s.",
		"it is reached from 1 · Feb 2027 to after the plan.")
	contains(t, "the plot", d.plot, "90% interval", "Throughput of cache")
	omits(t, "the plot", d.plot, "Quota")
}

func TestAPricedPlanSchedulesItsEvents(t *testing.T) {
	r := withPlan(result.Served, result.Served)
	p := r.Plan
	p.Price = &model.Money{Amount: 0.5, Currency: "USD"}
	p.Total.Cost = p.Price.For(6000)
	from := january.Add(9 * 24 * time.Hour)
	p.Events = []result.Event{
		{
			Name:         "=sale",
			Peak:         800,
			Outlook:      result.Served,
			Replicas:     12,
			From:         from,
			To:           from.Add(4 * time.Hour),
			Schedule:     &model.Schedule{To: 240, Min: 12},
			ReplicaHours: 48,
			Cost:         p.Price.For(48),
		},
		{Name: "launch", Month: 1, Outlook: result.NoHeadroom, Why: "it is tight", Replicas: 5, Lead: 60, For: 600},
		{Name: "fair", Month: 1, Outlook: result.Unserved, Why: "the quota is too low"},
	}
	d := drawPlan(t, r)
	d.bothRead(t,
		"comes to 3,000 USD",
		"Saved by autoscaling 2,000 1,000 USD",
		"=sale served 0 · Jan 2027 800/s 12 48 24.00 USD",
		"set min to 12, and max to no less, from Sun 10 Jan 2027 00:00 to Sun 10 Jan 2027 04:00 UTC.",
		`under autoscaler.schedules: {from: "00:00", to: "04:00", min: 12}.`,
		"from 60 s before it starts until it ends, 10 min later. But it is tight.",
		"fair: no schedule will do, since the quota is too low.")
	contains(t, "the CSV", d.csv,
		"event,'=sale,0,2027-01-10,served,800,12,12,12,48,24,USD,,,,,,,,,,,\n",
		"event,launch,1,2027-02-01,no-headroom,,5,5,7,",
		"event,fair,1,2027-02-01,cannot-be-served,,,,,")
}

func TestAPlanNamesTheCheapestSize(t *testing.T) {
	r := withPlan(result.Served, result.Served)
	capacity := r.Profile.Capacity
	cheapest := result.Size{CPU: 0.5, Capacity: capacity, Cheapest: true, Memory: 64 << 20, Rate: 60, Busy: 0.55}
	r.Plan.Sizes = []result.Size{
		{CPU: 0.1, Why: "it misses the SLO"},
		cheapest,
		{CPU: 1, Capacity: capacity, CoreHours: 900, Tied: true},
	}
	const advice = "Request 500m of CPU and 64 MiB of memory, and aim at 60/s a replica, which is 55% of that CPU."
	drawPlan(t, r).bothRead(t,
		"500m 100/s (90/s to 110/s) 200/s",
		"900 unknown",
		"500m serves the SLO most cheaply. "+advice,
		"100m is left out: it misses the SLO.",
		"1 CPU could be as cheap")

	r.Plan.Sizes = []result.Size{cheapest}
	d := drawPlan(t, r)
	contains(t, "the Markdown", d.markdown, "Only one size was measured.", advice)
	omits(t, "the Markdown", d.markdown, "most cheaply")
}
