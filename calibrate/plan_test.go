package calibrate_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

// demoProfile is what the demo measured in Docker.
func demoProfile(t *testing.T) string {
	t.Helper()
	path, err := filepath.Abs("result/testdata/version1-proved.json")
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("slo: {latency: 250ms}\nprofile: %q\n", path)
}

func makePlan(t *testing.T, text string) (*result.Plan, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := scenarios.Read(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	r, err := calibrate.Plan(t.Context(), s, calibrate.Options{Seed: 1})
	if err != nil {
		return nil, err
	}
	return r.Plan, nil
}

func planned(t *testing.T, text string) *result.Plan {
	t.Helper()
	p, err := makePlan(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func month(m *int) string {
	if m == nil {
		return "never"
	}
	return fmt.Sprint(*m)
}

// In the demo, a replica serves 80.80/s at the SLO and completes 108.63/s, and the database lets a fleet
// complete 743.57/s. So the database serves 743.57 × 80.80 ÷ 108.63 = 553.1/s at the SLO.
//
// The trace's busiest half hour has 39,197 rides, which times 15 is 326.6/s. At 8% a month that passes
// 553.1/s after ln(553.1 ÷ 326.6) ÷ ln 1.08 = 6.84 months, and a surge of 30% does after 3.43.
// Twelve months and a surge take 326.6 × 1.08¹² × 1.3 ÷ 553.1 = 1.933 times the database.
func TestPlanNamesTheMonthTheDatabaseRunsOut(t *testing.T) {
	for name, load := range map[string]func(*testing.T) string{
		"a day with the same peak": func(*testing.T) string { return "diurnal: {trough: 50/s, peak: 326.6/s}" },
		"New York's taxi rides": func(t *testing.T) string {
			file := testbed.Shared(t, "traces/nab-nyc-taxi-30min.csv")
			return fmt.Sprintf("trace: {file: %q, unit: count, scale: 15x}", file)
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := planned(t, demoProfile(t)+"plan: {growth: 8%/month, start: 2027-01}\nloads: [{"+load(t)+"}]")
			db := p.Limits[0]
			inTime := month(db.Month) == "7" && month(db.SurgeMonth) == "4"
			if db.Kind != result.Throughput || math.Abs(float64(db.Allows)-553.1) > 0.1 || !inTime || db.Factor != 1.94 {
				t.Errorf("it runs out in month %s, and of room for a surge in %s: %+v", month(db.Month), month(db.SurgeMonth), db)
			}
			checkOutlooks(t, p.Months)
		})
	}
}

// checkOutlooks wants no headroom from month 4, and no service from month 7.
func checkOutlooks(t *testing.T, months []result.Month) {
	t.Helper()
	for _, m := range months {
		want := result.Served
		if m.Month >= 7 {
			want = result.Unserved
		} else if m.Month >= 4 {
			want = result.NoHeadroom
		}
		if m.Outlook != want || m.Max > 7 || (m.Needed == 0) != (want == result.Unserved) {
			t.Errorf("want %s with at most the 7 replicas that help, got %+v", want, m)
		}
	}
}

const typedIn = "slo: {latency: 250ms}\nprofile: {capacity: 100/s, ready: 10s}\n" +
	"loads: [{diurnal: {trough: 100/s, peak: 1000/s}}]\n"

func TestPlanSumsAsByHand(t *testing.T) {
	p := planned(t, typedIn+`limits: {maxReplicas: 60}
plan:
  growth: 50%/month
  months: 5
  start: 2027-01
  price: 0.1 EUR
  events:
    - {name: launch, peak: 2x, at: 2027-02-05T18:00Z, for: 3h}
    - {name: final, peak: 5x, month: 1}
    - {name: small, peak: 10/s}
autoscaler: {signal: rps, target: 70/s, max: 20}`)
	// Without one zone of three, 15 leave 10. The classic sum is 1000 ÷ (100 × 0.65) = 15.4.
	first := p.Months[0]
	if first.Needed != 10 || first.ForZone != 15 || first.Classic != 16 || first.Implied != 10/units.Share(first.AtPeak) {
		t.Errorf("month 0 is %+v", first)
	}
	// The wave's mean is 550/s, and rounding up adds half a replica.
	if mean, want := first.ReplicaHours/730, 550/first.Target+0.5; math.Abs(mean/want-1) > 0.06 {
		t.Errorf("the mean fleet is %.2f, want %.2f", mean, want)
	}
	var hours, fixed float64
	for _, m := range p.Months[1:] {
		hours += m.ReplicaHours
		fixed += 730 * float64(m.Fixed)
	}
	total := p.Total
	summed := total.ReplicaHours == hours && total.FixedHours == fixed
	if !summed || hours >= fixed || math.Abs(total.Cost.Amount-hours/10) > 0.01 {
		t.Errorf("the total is %+v, want %v and %v hours", total, hours, fixed)
	}
	// The peaks are 5,063/s in month 4 and 7,594/s in month 5, which with a surge needs 99.
	quota := p.Limits[0]
	inTime := month(quota.Month) == "5" && month(quota.SurgeMonth) == "4"
	if !inTime || quota.More != "99 replicas" || p.Months[5].Max != 60 {
		t.Errorf("the quota is %+v", quota)
	}
	checkEvents(t, p)
}

func checkEvents(t *testing.T, p *result.Plan) {
	t.Helper()
	launch, final, small := p.Events[0], p.Events[1], p.Events[2]
	// 1,500/s × 2 × 1.3 is 39 replicas.
	const schedule = `from: "17:30", to: "21:00", min: 39, days: "fri"`
	if launch.Month != 1 || launch.Replicas != 39 || launch.Schedule.YAML() != schedule || launch.ReplicaHours != 39*3.5 {
		t.Errorf("the launch is %+v", launch)
	}
	if small.Replicas != p.Months[5].Min || month(p.Own.Month) != "2" {
		t.Errorf("the small event is %+v, and a max of 20 runs out in month %s", small, month(p.Own.Month))
	}
	unserved := final.Outlook == result.Unserved && final.Replicas == 0 && final.Schedule == nil
	if !unserved || !strings.Contains(final.Why, "98 replicas") {
		t.Errorf("the final is %+v", final)
	}
}

func TestPlanRefuses(t *testing.T) {
	const tooEarly = "plan: {start: 2027-01, events: [{name: x, peak: 2x, at: 2026-12-05T18:00Z}]}"
	for text, want := range map[string]string{
		typedIn + tooEarly: "not within the plan",
		"slo: {latency: 1s}\nprofile: {capacity: 1/s}": "needs your own traffic",
	} {
		if _, err := makePlan(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestPlanSaysThatATraceIsOld(t *testing.T) {
	const month = "plan: {months: 1, growth: 1%/month}\n"
	p, err := makePlan(t, "slo: {latency: 1s}\nprofile: {capacity: 200/s, ceiling: 9000/s}\n"+month+falling(t))
	if err != nil || !strings.Contains(p.Stale, "give --start 2020-04") {
		t.Errorf("it gives %+v, %v", p, err)
	}
}

// falling is a load of 16 weeks from 2020, that loses a fifth each month and ends at 200/s.
func falling(t *testing.T) string {
	t.Helper()
	const hours = 16 * 168
	var rows strings.Builder
	for hour := range hours {
		at := time.Date(2020, 1, 1, hour, 0, 0, 0, time.UTC)
		rate := 200 * math.Pow(0.8, float64(hour-hours)/730)
		fmt.Fprintf(&rows, "%s,%.3f\n", at.Format(time.RFC3339), rate)
	}
	path := filepath.Join(t.TempDir(), "trace.csv")
	if err := os.WriteFile(path, []byte(rows.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("loads: [{trace: {file: %q, unit: /s}}]\n", path)
}

func TestPlanStartsAFallingTraceWhereItEnded(t *testing.T) {
	p := planned(t, "slo: {latency: 1s}\nprofile: {capacity: 100/s}\nplan: {start: 2020-04, months: 1}\n"+falling(t))
	if math.Abs(float64(p.Growth.Rate)+0.2) > 0.001 || math.Abs(float64(p.Months[0].Peak)-200) > 1 {
		t.Errorf("it starts at %s, with %+v", p.Months[0].Peak, p.Growth)
	}
}
