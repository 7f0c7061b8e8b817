package history_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

var slo = model.SLO{Latency: 0.25, Percentile: 95, Errors: 0.01}

// table has a dozen rows a minute apart, each with the same cells after its time.
func table(header, cells string) string {
	text := header + "\n"
	for minute := range 12 {
		text += fmt.Sprintf("2026-03-02 08:%02d:00%s\n", minute, cells)
	}
	return text
}

func parse(text string) (*history.History, error) {
	return history.Parse(strings.NewReader(text), history.Options{SLO: slo, Request: 0.5})
}

func TestColumnsAreKnownByTheirNames(t *testing.T) {
	unknown := history.Unknown
	plain := history.Row{
		Rate: 80, Replicas: 4, Ready: unknown, CPU: unknown, Latency: units.Seconds(unknown), Errors: units.Share(unknown),
	}
	for _, c := range []struct {
		header, cells string
		want          func(*history.Row)
	}{
		{"", "", func(*history.Row) {}},
		{"ready_replicas,cpu_percent_of_request", "3,62.5", func(r *history.Row) { r.Ready, r.CPU = 3, 62.5 }},
		{"availableReplicas,CPU", "3,62%", func(r *history.Row) { r.Ready, r.CPU = 3, 62 }},
		{"CPUUtilization", "62", func(r *history.Row) { r.CPU = 62 }},
		{"cpu_cores_total", "1", func(r *history.Row) { r.CPU = 50 }},
		{"cpu millicores per pod,cpu_request_cores", "100,0.25", func(r *history.Row) { r.CPU, r.Request = 40, 0.25 }},
		{"p50 (ms),p95 (ms),p99 (ms)", "10,20,30", func(r *history.Row) { r.Latency = 0.02 }},
		{"mean_latency_seconds", "0.01", func(*history.Row) {}},
		{"Latency,Errors", "20 ms,2%", func(r *history.Row) { r.Latency, r.Errors = 0.02, 0.02 }},
		{"errors_per_second", "8", func(r *history.Row) { r.Errors = 0.1 }},
		{"minReplicas,maxReplicas,target", "2,9,70", func(r *history.Row) { r.Min, r.Max, r.Target = 2, 9, 70 }},
		{"lag_seconds,memory_percent,requests_per_replica", "1,2,20", func(*history.Row) {}},
	} {
		h, err := parse(table("time,requests_per_second,replicas,"+c.header, ",80,4,"+c.cells))
		if err != nil {
			t.Errorf("%s: %v", c.header, err)
			continue
		}
		want := plain
		c.want(&want)
		same := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 || math.IsNaN(a) && math.IsNaN(b) }
		got := h.Rows[0]
		if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.IgnoreFields(want, "Latency", "Errors")); diff != "" ||
			!same(float64(got.Latency), float64(want.Latency)) || !same(float64(got.Errors), float64(want.Errors)) {
			t.Errorf("%s gave %+v, want %+v", c.header, got, want)
		}
	}
}

func TestWhatIsAmbiguousIsAsked(t *testing.T) {
	const usual = "time,requests_per_second,replicas"
	for text, want := range map[string]string{
		table("time,requests_per_second", ",80"):                 "no column of replicas",
		table("time,web,replicas", ",80,4"):                      "choose it with `column: NAME`",
		table("time,requests,replicas", ",80,4"):                 "counts or rates",
		table("time,rps,pods,instances", ",80,4,5"):              `both "pods" and "instances"`,
		table(usual+",cpu", ",80,4,0.6"):                         `what unit "cpu" is in`,
		table(usual+",cpu_utilization", ",80,4,0.6"):             "cpu_percent_of_request",
		table(usual+",cpu_cores", ",80,4,0.6"):                   "cpu_cores_total",
		table(usual+",latency", ",80,4,120"):                     "latency_ms",
		table(usual+",error_share", ",80,4,3"):                   "more than all of the requests",
		table(usual, ",80,0"):                                    "zero throughout",
		table(usual, ",80,-4"):                                   "negative",
		table(usual, ",80,40000"):                                "limit of 10,000",
		usual + "\n2026-03-02 08:00,1,1\n2026-03-02 08:01,1,1\n": "want at least 10",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.90s\ngave %v, want %q", text, err, want)
		}
	}
}

func TestAGapHasNoRows(t *testing.T) {
	text := table("time,requests_per_second,replicas,max_replicas", ",80,4,")
	text += "2026-03-02 08:12:00,,5,\n2026-03-02 08:20:00,40,2,9\n2026-03-02 08:21:00,40,2,\n"
	h, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if len(h.Rows) != 14 || h.Rows[12].T != 20*time.Minute || h.Traffic.Duration() != 22*time.Minute {
		t.Errorf("it has %+v over %s", h.Rows, h.Traffic.Duration())
	}
	if h.Rows[0].Max != 9 || h.Last().Max != 9 {
		t.Errorf("max goes from %d to %d, and was recorded as 9", h.Rows[0].Max, h.Last().Max)
	}
}
