package scenarios_test

import (
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

var exports = map[string]string{
	"march.csv": "time;hits;errors\n02/03/2026 09:00;3.000;1\n02/03/2026 09:05;6.000;2\n",
	"rates.csv": "time,web\n2026-03-02 08:00,4 req/s\n2026-03-02 08:01,6 req/s\n",
	"named.csv": "time\t" + token + "\tother\n2026-03-02 08:00\t1\t2\n2026-03-02 08:01\t1\t2\n",
}

func TestTraceLoads(t *testing.T) {
	s := must(t, minimal+`loads:
  - name: march
    trace: {file: march.csv, unit: count, column: hits, scale: 2.5x, dates: day-first, decimal: comma,
            zone: Europe/Berlin, step: 5m, gaps: bridge, time: time}
  - {trace: rates.csv, start: 2026-06-01, expect: recover}
`, exports)
	same(t, "loads", s.Loads(100), []spec.Load{
		{
			Name: "march", Shape: loadgen.Recorded{Step: 5 * time.Minute, Rates: []units.Rate{25, 50}},
			Expect: model.Hold, Everyday: true,
			Start: time.Date(2026, time.March, 2, 8, 0, 0, 0, time.UTC),
			Until: time.Date(2026, time.March, 2, 8, 10, 0, 0, time.UTC),
		},
		{
			Name: "trace", Shape: loadgen.Recorded{Step: time.Minute, Rates: []units.Rate{4, 6}},
			Expect: model.Recover, Everyday: true,
			Start: time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC),
			Until: time.Date(2026, time.March, 2, 8, 2, 0, 0, time.UTC),
		},
	})
	if len(s.Notes) != 1 || !strings.HasPrefix(s.Notes[0], "march: Steps of 5 min are too coarse") {
		t.Errorf("the notes are %q", s.Notes)
	}
}

func TestTraceMistakes(t *testing.T) {
	for _, c := range []struct{ load, want string }{
		{"{unit: count}", "s.yaml:3: loads[0].trace.file is missing"},
		{"gone.csv", `loads[0].trace is "gone.csv": no such file`},
		{
			"{file: rates.csv, unit: count}",
			`loads[0].trace.file is "rates.csv": ` + "`unit` (--unit) says count, but the file shows /s",
		},
		{"{file: rates.csv, unit: weekly}", "want count or /s or /min"},
		{"{file: rates.csv, scale: 0}", "want a number above 0"},
		{"{file: rates.csv, zone: Local}", "want a time zone"},
		{"{file: rates.csv, step: 60}", "want a duration"},
		{`{file: "${TOKEN}"}`, "no such file"},

		{`{file: named.csv, column: "${TOKEN}"}`, `the values of "${TOKEN}" are counts or rates`},
	} {
		_, err := read(t, minimal+"loads: [{trace: "+c.load+"}]", exports)
		if !says(err, c.want) || says(err, "s3cr3t") {
			t.Errorf("%s\ngot %v\nwant %s", c.load, err, c.want)
		}
	}
}
