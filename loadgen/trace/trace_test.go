package trace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen/trace"
)

type options = trace.Options

var (
	start     = time.Date(2026, time.March, 17, 15, 0, 0, 0, time.UTC)
	counts    = options{Unit: trace.Count}
	perSecond = options{Unit: trace.PerSecond}
	requests  = options{Unit: trace.Request}
	berlin, _ = trace.ParseZone("Europe/Berlin")
)

func parse(text string, o options) (*trace.Trace, error) {
	return trace.Parse(strings.NewReader(text), o)
}

// minutes is a table with a row for each minute from the start. A row of _ is left out.
func minutes(header string, rows ...string) string {
	text := header + "\n"
	for i, row := range rows {
		if row != "_" {
			text += start.Add(time.Duration(i)*time.Minute).Format(time.DateTime) + "," + row + "\n"
		}
	}
	return text
}

func column(values string) string { return minutes("time,value", strings.Fields(values)...) }

// at is a table with a row for each of some seconds after the start.
func at(header, rest string, seconds ...float64) string {
	text := header + "\n"
	for _, s := range seconds {
		text += start.Add(units.Seconds(s).Duration()).Format(time.RFC3339Nano) + rest + "\n"
	}
	return text
}

func matrix(series ...string) string {
	return `{"status":"success","data":{"resultType":"matrix","result":[` + strings.Join(series, ",") + `]}}`
}

func differs(got *trace.Trace, want []float64) string {
	var rates []float64
	for _, r := range got.Rates {
		rates = append(rates, float64(r))
	}
	return cmp.Diff(want, rates, cmpopts.EquateApprox(1e-9, 0))
}

// Every file here is 1,200, 6,190.5 and 600 requests in three minutes.
func TestSpellingsOfOneTrace(t *testing.T) {
	clean := column("1200 6190.5 600")
	times := func(layout string) string {
		text := "time;value\n"
		for i, v := range []string{"1200", "6190.5", "600"} {
			text += start.Add(time.Duration(i)*time.Minute).Format(layout) + ";" + v + "\n"
		}
		return text
	}
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	utf16, _ := encoder.String(strings.ReplaceAll(clean, ",", "\t"))
	const a, b, c = `"2026-03-17T15:00:00Z"`, `"2026-03-17T15:01:00Z"`, `"2026-03-17T16:02:00+01:00"`
	const query = "sum:hits{*} by {region}.as_count(),"
	for name, file := range map[string]struct {
		text string
		options
	}{
		"clean":              {clean, counts},
		"per minute":         {clean, options{Unit: trace.PerMinute}},
		"BOM and CRLF":       {"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), counts},
		"CR":                 {strings.ReplaceAll(clean, "\n", "\r"), counts},
		"UTF-16 with tabs":   {utf16, counts},
		"sep line":           {"sep=|\n" + strings.ReplaceAll(clean, ",", "|"), counts},
		"title and details":  {"Shop, March\n\nExported,2026-04-01 09:00\n2026-04-01\n" + clean, counts},
		"blank rows, totals": {strings.ReplaceAll(clean, "\n", "\n,\n \n") + "Total,7990.5\n,7990.5\n", counts},
		"no header":          {strings.TrimPrefix(clean, "time,value\n"), counts},
		"two exports":        {column("1200 6190.5") + column("_ 6190.5 600"), counts},
		"unsorted, reversed": {"n,t\n600,1773759720\n1200,1773759600\n6190.5,1773759660\n", counts},
		"milliseconds":       {"Time,n\n1773759600000,1200\n1773759660000,6.1905e3\n1773759720000,600\n", counts},
		"serial dates":       {"Zeit;n\n46098,625;1.200\n46098,62569;6.190,5\n46098,62639;600\n", counts},
		"date, then time": {
			"Date,Time,n\n17/3/2026,15:00,1200\n17/3/2026,15:01,6190.5\n17/3/2026,15:02,600\n",
			counts,
		},
		"start and end": {
			minutes("start,end,n", "2026-03-17 15:01,1200", "2026-03-17 15:02,6190.5", "2026-03-17 15:03,600"),
			counts,
		},
		"day first":        {times("02/01/2006 15:04"), counts},
		"month first":      {times("1/2/06 3:04 PM"), counts},
		"month's name":     {times("Jan 2, 2006 @ 15:04:05.000"), counts},
		"access log time":  {times("[02/Jan/2006:15:04:05 -0700]"), counts},
		"zone given":       {strings.ReplaceAll(clean, " 15:", " 16:"), options{Unit: trace.Count, Zone: berlin}},
		"thousands":        {minutes("time,n", `"1,200"`, `"6,190.5"`, "600"), counts},
		"spaced thousands": {minutes("time,n", "1 200", "\"6\u00a0190,5\"", "600"), counts},
		"remarks":          {minutes("time,n,remark", "1200", "6190.5,sale", "600"), counts},
		"chosen column": {
			minutes("time,Errors,Hits", "1,1200", "2,6190.5", "x,600"),
			options{Unit: trace.Count, Column: "hits"},
		},
		"scaled":  {column("480 2476.2 240"), options{Unit: trace.Count, Scale: 2.5}},
		"counter": {column("5000 6200 12390.5 12990.5"), options{Unit: trace.Counter}},

		"unit in the values":  {text: minutes("Time,web,cpu", "20 req/s,5%", "0.103175K req/s,9%", "10 req/s,4%")},
		"multipliers":         {text: minutes("Time,web", "1.2K req/min", "6.1905 K req/min", "600 req/min")},
		"unit in the header":  {text: minutes("time,Requests per minute", "1200", "6190.5", "600")},
		"row of units":        {text: minutes("time,load\nUTC,req/s", "20", "103.175", "10")},
		"query as the header": {text: minutes("Time,sum(increase(http_total[5m]))", "6000", "30952.5", "3000")},
		"CloudWatch console": {text: minutes(
			"Id,m1\nStatusCode,Complete\nMessages,\nFull label,RequestCount Sum 60\nLabel,RequestCount",
			"1200", "6190.5", "600")},
		"Datadog groups": {
			"query,group,time,value\n" +
				query + "eu," + a + ",1000\n" + query + "us," + a + ",200\n" +
				query + "eu," + b + ",6000\n" + query + "us," + b + ",190.5\n" +
				query + "eu," + c + ",500\n" + query + "us," + c + ",100\n",
			options{Sum: true},
		},
		"one of a long table": {
			minutes("time,status,n", "200,1200", "200,6190.5", "200,600") + minutes("time,status,n", "500,1", "500,2"),
			options{Unit: trace.Count, Column: "200"},
		},
		"Prometheus by label": {
			matrix(`{"metric":{"job":"a"},"values":[[1773759600,"20"],[1773759660,"103.175"],[1773759720,"10"]]}`,
				`{"metric":{"job":"b"},"values":[[1773759600,"+Inf"]]}`),
			options{Unit: trace.PerSecond, Column: `job="a"`},
		},
		"Prometheus counter": {text: matrix(`{"metric":{"__name__":"http_total"},
			"values":[[1773759600,"0"],[1773759660,"1200"],[1773759720,"7390.5"],[1773759780,"7990.5"]]}`)},
		"CloudWatch statistics": {text: `{"Label":"RequestCount","Datapoints":[
			{"Timestamp":` + b + `,"Sum":6190.5,"Maximum":1,"Unit":"Count"},
			{"Timestamp":` + c + `,"Sum":600,"Unit":"Count"},
			{"Timestamp":` + a + `,"Sum":1200,"Unit":"Count"}]}`},
		"CloudWatch pages": {`{"MetricDataResults":[
				{"Id":"m","Timestamps":[` + c + `,` + b + `],"Values":[600,6190.5],"StatusCode":"PartialData"}]}
			{"MetricDataResults":[
				{"Id":"m","Timestamps":[` + a + `],"Values":[1200],"StatusCode":"Complete"}]}`, counts},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := parse(file.text, file.options)
			if err != nil {
				t.Fatal(err)
			}
			diff := differs(got, []float64{20, 103.175, 10})
			if diff != "" || got.Step != time.Minute || !got.Start.Equal(start) {
				t.Errorf("steps of %v from %v (-want +got):\n%s", got.Step, got.Start, diff)
			}
		})
	}
}

// The clocks of Berlin go back at 03:00.
const autumn = "time,n\n2026-10-25 01:00,1\n2026-10-25 02:00,2\n2026-10-25 02:00,3\n2026-10-25 03:00,4\n"

const autumnLog = "time\n2026-10-25 02:01:07\n2026-10-25 02:30:01\n2026-10-25 02:59:00\n" +
	"2026-10-25 02:00:10\n2026-10-25 02:40:00\n"

func TestRatesAndNotes(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		options
		rates []float64
		mean  float64
		note  string
	}{
		"missing rows": {
			column("10 10 _ _ 40 40"), perSecond,
			[]float64{10, 10, 20, 30, 40, 40}, 25, "Bridged with straight lines: 1 gap, 2 min in all",
		},
		"missing cells": {
			column("60 60 NaN 180 null 60 60"), counts,
			[]float64{1, 1, 2, 3, 2, 1, 1}, 1.4, "2 gaps",
		},
		"missing ends": {
			column("undefined 1 2 n/a"), perSecond,
			[]float64{1, 2}, 1.5, "start or end",
		},
		"zero is a value": {
			column("6 0 6"), perSecond,
			[]float64{6, 0, 6}, 4, "",
		},
		"gaps as zero": {
			column("60 _ 120 _ 120"), options{Unit: trace.Count, Step: time.Minute, Fill: trace.Zero},
			[]float64{1, 0, 2, 0, 2}, 1, "Read as no traffic",
		},
		"long gap": {
			at("t,n", ",1", 0, 3600, 7200, 18000), perSecond,
			[]float64{1, 1, 1, 1, 1, 1}, 1, "invented",
		},
		"coarse": {
			at("t,n", ",600", 0, 300), counts,
			[]float64{2, 2}, 2, "5 min are too coarse",
		},
		"jitter": {
			at("t,n", ",60", 0, 61, 120, 179.5, 241), counts,
			[]float64{1, 1, 1, 1, 1}, 1, "",
		},
		"crowded rates": {
			column("1 2 3 4") + "2026-03-17 15:03:10,9\n", perSecond,
			[]float64{1, 2, 3, 9}, 3.75, "highest in each step",
		},
		"reset": {
			column("6000 6060 6180 30 270 510"), options{Unit: trace.Counter},
			[]float64{1, 2, 3, 4, 4}, 2.75, "reset",
		},
		"dropout": {
			column("6000 6060 6120 0 6240 6300"), options{Unit: trace.Counter},
			[]float64{1, 1, 1, 1, 1}, 1, "2 min in all",
		},
		"ramp": {
			column("0 1 2 3 4 5 6 7 8 9 10"), perSecond,
			[]float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, 5, "raw counter",
		},
		"decimal comma": {
			column(`"1,234" "2,5"`), perSecond,
			[]float64{1.234, 2.5}, 1.867, "",
		},
		"decimal given": {
			column(`"1,234" "2,000"`), options{Unit: trace.PerSecond, Decimal: trace.Point},
			[]float64{1234, 2000}, 1617, "",
		},
		"padded thousand": {
			column(`"1,200" 950`), perSecond,
			[]float64{1200, 950}, 1075, "",
		},
		"three decimals": {
			column("1.234 2.000"), perSecond,
			[]float64{1.234, 2}, 1.617, "",
		},
		"repeated hour": {
			autumn, options{Unit: trace.PerSecond, Zone: berlin},
			[]float64{1, 2, 3, 4}, 2.5, "too coarse",
		},
		"replicas": {
			minutes("time,a,b", "1,", "1,", "1,5", ",5", "1,5"), options{Unit: trace.PerSecond, Sum: true},
			[]float64{1, 1, 6, 6, 6}, 4, "start late",
		},
		"handover": {
			minutes("time,a,b", "5,", ",5", ",5"), options{Unit: trace.PerSecond, Sum: true},
			[]float64{5, 5, 5}, 5, "start late",
		},
		"ragged ends": {
			minutes("time,a,b", "1,", "1,5", ",5"), options{Unit: trace.PerSecond, Sum: true},
			[]float64{6, 6, 6}, 6, "start or end",
		},
		"values like dates": {
			"updates,time\n45000,1773759600\n46200,1773759660\n", counts,
			[]float64{750, 770}, 760, "",
		},
		"average of hosts": {
			text:  minutes("time,avg(hits) per second", "1", "3"),
			rates: []float64{1, 3}, mean: 2, note: "not a sum",
		},
		"foreign name": {
			minutes("time,latency", "1", "3"), perSecond,
			[]float64{1, 3}, 2, "may not be traffic",
		},
		"partial": {
			`{"MetricDataResults":[{"Timestamps":[1773759600,1773759660],"Values":[60,60],"StatusCode":"PartialData"}]}`,
			counts, []float64{1, 1}, 1, "PartialData",
		},

		"requests": {
			at("t,ms", ",7", 0, 0, 1, 9, 29), options{Unit: trace.Request, Step: 10 * time.Second},
			[]float64{.4, 0, .1}, 5. / 30, "",
		},
		"only times": {
			text:  at("t", "", 0, 0, 0, 1, 3, 4, 4),
			rates: []float64{3, 1, 0, 1, 2}, mean: 1.4,
		},
		"a log's partial ends": {
			at("t", "", 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20), options{Unit: trace.Request, Step: 10 * time.Second},
			[]float64{1, 1, 1}, 1, "",
		},
		"times to the minute": {
			at("t", "", 0, 0, 0, 60, 60, 60), requests,
			[]float64{.05, .05}, .05, "",
		},
		"burst": {
			at("t", "", append(make([]float64, 29), 59)...), options{Unit: trace.Request, Step: 30 * time.Second},
			[]float64{29. / 30, 1. / 30}, .5, "busiest second had 29",
		},
		"a log's repeated hour": {
			autumnLog, options{Unit: trace.Request, Zone: berlin, Step: time.Hour},
			[]float64{3. / 3600, 2. / 2401}, 5. / 5934, "too coarse",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := parse(c.text, c.options)
			if err != nil {
				t.Fatal(err)
			}
			diff := differs(got, c.rates)
			if diff != "" || units.Round(float64(got.Mean), 9) != units.Round(c.mean, 9) {
				t.Errorf("the mean is %v, want %v; rates (-want +got):\n%s", float64(got.Mean), c.mean, diff)
			}
			notes := strings.Join(got.Notes, " ")
			if !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("the notes are %q, want %q", notes, c.note)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	const rising = "0 1 2 3 4 5 6 7 8 9 10"
	statistics := func(fields string) string {
		return `{"Label":"M","Datapoints":[` +
			`{"Timestamp":1773759600,` + fields + `},{"Timestamp":1773759660,` + fields + `}]}`
	}
	for _, c := range []struct {
		text string
		options
		want string
	}{
		{column("5 3"), options{}, "counts or rates: set `unit: count` (--unit count)"},
		{column(rising), options{}, "`unit: counter` (--unit counter)"},
		{minutes("time,http_total", strings.Fields(rising)...), counts, "the file shows counter"},
		{column("9 3 8 2 7 1"), options{Unit: trace.Counter}, "the values fall 3 times"},
		{column("5req/s 3req/s"), counts, "says count, but the file shows /s"},
		{minutes("time,rpm", "5 req/s", "3 req/s"), options{}, "but /min by the name"},
		{minutes("time,sum(rate(a[1m])) * 60", "5", "3"), options{}, "counts or rates"},
		{column("5req/s 3req/min"), options{}, "want one unit"},
		{column("5% 3%"), counts, "not traffic"},
		{column("5ms 3ms"), counts, "not traffic"},
		{minutes("time,CPUUtilization", "5", "3"), counts, "not traffic"},
		{statistics(`"Sum":5,"Unit":"Percent"`), counts, "not traffic"},
		{statistics(`"Average":1,"Unit":"Count"`), counts, "--statistics Sum"},
		{statistics(`"Sum":5,"Unit":"Count"`), perSecond, "the file shows count"},
		{minutes("Full label,RequestCount Average 60\nLabel,n", "1", "1"), counts, "--statistics Sum"},
		{`{"MetricDataResults":[{"Id":"m","StatusCode":"Forbidden"}]}`, counts, "Forbidden"},
		{matrix(), counts, "matched nothing"},
		{`{"data":{"resultType":"vector","result":[]}}`, counts, "use query_range"},
		{`{"status":"error","error":"too many points"}`, counts, "too many points"},
		{`{"data":{"resultType":"matrix","res`, counts, "cut short"},
		{"// saved\n" + matrix(), counts, "JSON is broken"},
		{column("1 2") + column("1 2"), options{Unit: trace.Count, Sum: true}, "is repeated"},
		{`[{"a":1}]`, counts, "unknown layout"},

		{minutes("time,a,b", "1,2", "1,2"), counts, `"a", "b": choose one with ` + "`column: NAME` (--column NAME)"},
		{minutes("time,a,b", "1,2", "1,2"), options{Column: "c"}, `want one of "a", "b"`},
		{minutes("time,a,Total", "1,2", "1,2"), options{Sum: true}, "count twice"},
		{at("time,host,n", ",a,1", 0, 60) + at("time,host,n", ",b,1", 30, 90), counts, `"a", "b": choose one`},
		{at("sent,answered", ",2026-03-17T16:00:00Z", 0, 1, 5), requests, "`time: NAME`"},
		{"t,n\n05/03/2026 10:00,1\n05/03/2026 10:01,1\n", counts, "`dates: day-first` (--dates day-first)"},
		{"t,n\n13/03/2026,1\n14/03/2026,1\n", options{Dates: trace.MonthFirst}, "can only be day-first"},
		{"t,n\n13/03/2026,1\n03/14/2026,1\n", counts, "but line 2 is day-first"},
		{column(`"1,234" "2,345"`), perSecond, "`decimal: point` (--decimal point) to read 1234"},
		{column("1.234 950"), perSecond, "could group thousands"},
		{column(`"1,5" 2.5`), counts, "line 2 has a decimal comma"},
		{column("950 1,234"), counts, "line 3 has 3 cells"},
		{column(`1 "2 3 4`), counts, "line 3: a quote is not closed"},
		{column("1 about2 3"), counts, `line 3: "about2" is not a number`},
		{column("1 -2 3"), counts, "(line 3) is negative"},
		{column("1 2") + "soon,3\n" + column("_ _ 3"), counts, `line 4: "soon" is not a time`},
		{"t,n\n2026-13-45 10:00,1\n2026-03-17 10:01,1\n2026-03-17 10:02,1\n", counts, "line 2"},
		{"t,n\n1.77376E+12,1\n1.77377E+12,1\n", counts, "no row has a date"},

		{autumn, counts, "`zone: Europe/Berlin`"},
		{autumnLog, requests, "go back an hour"},
		{"t,n\n2026-03-29 01:30,1\n2026-03-29 02:30,1\n", options{Unit: trace.Count, Zone: berlin}, "does not exist"},
		{column("1 2") + column("3"), counts, "is repeated"},
		{at("t,tokens", ",7", 0, .3, .35, 2, 9.1), counts, "`unit: request` (--unit request)"},
		{at("t,status", ",200", 0, 0, 0, 1, 1, 1, 2, 2, 2), counts, "`unit: request`"},
		{at("t", "", 0, 60, 120), counts, "no column of numbers"},
		{column("5 3 4"), requests, "one row every 60 s"},
		{at("t", "", 0, 0, 60, 180), options{Unit: trace.Request, Step: time.Second}, "rounded to 60 s"},
		{at("t,n", ",1", 0, 300, 600, 900, 960, 1020, 1080, 1140), counts, "mix resolutions"},
		{at("t,n", ",1", 0, 300, 600, 900, 960, 1020), counts, "`step: 60s` (--step 60s)"},
		{column("5 - - 5 - - 5"), counts, "a count could cover either"},
		{column("5 3"), options{Unit: trace.Count, Step: time.Hour}, "only 60 s after"},
		{column("5 3 4") + "2026-03-20 15:00:00,1\n", counts, "most of it is missing"},
		{
			column("5 3 4") + "1970-01-01 00:00:00,1\n", options{Unit: trace.Count, Fill: trace.Bridge},
			"1970-01-01 00:00:00 (line 5)",
		},
		{at("t", "", 0, 1, 7, 1e6), requests, "which is most of it"},

		{"", counts, "empty"},
		{"PK\x03\x04\x00", counts, "not text"},
		{"time,value\n", counts, "no row has a date"},
		{column("5"), counts, "too short"},
		{column("0 0 0"), counts, "every value is zero"},
		{column("1e300 1"), counts, "past the limit"},
		{strings.Repeat("1773759600,1\n", 2_001_000), counts, "limit of 2,000,000 rows"},
	} {
		if _, err := parse(c.text, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.150q\ngot %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestLargeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.csv")
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, 1<<30); err != nil {
		t.Fatal(err)
	}
	if _, err := trace.Read(path, counts); err == nil || !strings.Contains(err.Error(), "limit of 128 MiB") {
		t.Error(err)
	}
}

func TestSpellingNeverChangesTheRates(t *testing.T) {
	testbed.Property(t, func(t *rapid.T) {
		pick := func(label string, from ...string) string { return rapid.SampledFrom(from).Draw(t, label) }
		step := rapid.SampledFrom([]time.Duration{10 * time.Second, time.Minute, time.Hour}).Draw(t, "step")
		layout := pick("layout", time.RFC3339, time.DateTime,
			"02.01.2006 15:04:05", "1/2/2006 3:04:05 PM", "2 Jan 2006 15:04:05")
		separator := pick("separator", ",", ";", "\t", "|")
		mark := pick("mark", ".", ",")
		end := pick("end", "\n", "\r\n", "\n\n")
		var want []float64
		var rows []string
		for i, cents := range rapid.SliceOfN(rapid.IntRange(1, 1e8), 2, 40).Draw(t, "values") {
			want = append(want, float64(cents)/100/step.Seconds())
			when := start.Add(time.Duration(i) * step).Format(layout)
			rows = append(rows, fmt.Sprintf(`%s%s"%d%s%02d"`, when, separator, cents/100, mark, cents%100))
		}
		top := pick("top", "", "\ufeff", "March\n")
		text := top + "time" + separator + "n" + end + strings.Join(rapid.Permutation(rows).Draw(t, "rows"), end)
		got, err := parse(text, counts)
		if err != nil {
			t.Fatal(err)
		}
		if diff := differs(got, want); diff != "" || got.Step != step || !got.Start.Equal(start) {
			t.Fatalf("steps of %v from %v (-want +got):\n%s", got.Step, got.Start, diff)
		}
	})
}

// Whatever is done to a file, it is refused or gives rates that can be played.
func TestDamageNeverCrashes(t *testing.T) {
	files := []string{
		minutes("Date,host,n", "a,1", "b,2", "a,3", "b,4"), autumn, autumnLog,
		"d;t;n\n17.3.26;15:00;1,5\n17.3.26;15:01;2K\n",
		matrix(`{"metric":{"a":"b"},"values":[[1773759600,"2"],[1773759660,"3"],[1773759720,"1"]]}`),
	}
	someUnits := []trace.Unit{"", trace.Count, trace.PerSecond, trace.Counter, trace.Request}
	testbed.Property(t, func(t *rapid.T) {
		text := rapid.SampledFrom(files).Draw(t, "file")
		for range rapid.IntRange(0, 3).Draw(t, "edits") {
			from := rapid.IntRange(0, len(text)).Draw(t, "from")
			to := min(len(text), from+rapid.IntRange(0, 20).Draw(t, "length"))
			text = text[:from] + rapid.StringMatching(`[0-9,;"\n:-]{0,3}`).Draw(t, "new") + text[to:]
		}
		got, err := parse(text, options{
			Unit: rapid.SampledFrom(someUnits).Draw(t, "unit"),
			Step: rapid.SampledFrom([]time.Duration{0, time.Minute, time.Hour}).Draw(t, "step"),
			Zone: rapid.SampledFrom([]*time.Location{nil, berlin}).Draw(t, "zone"),
			Sum:  rapid.Bool().Draw(t, "sum"),
		})
		if err != nil {
			return
		}
		for _, r := range append(got.Rates, got.Mean) {
			if !(r >= 0) || got.Step < time.Second {
				t.Fatalf("a rate of %v in steps of %v", r, got.Step)
			}
		}
	})
}

func BenchmarkYearOfMinutes(b *testing.B) {
	const rows = 365 * 24 * 60
	var text strings.Builder
	text.WriteString("time,value\n")
	for i := range rows {
		fmt.Fprintf(&text, "%s,%d\n", start.Add(time.Duration(i)*time.Minute).Format(time.DateTime), 600+i*7919%600)
	}
	for b.Loop() {
		if got, err := parse(text.String(), counts); err != nil || len(got.Rates) != rows {
			b.Fatal(err)
		}
	}
}
