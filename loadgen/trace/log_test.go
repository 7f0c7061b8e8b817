package trace_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen/trace"
)

func logLine(at time.Time, upstream string) string {
	return fmt.Sprintf("192.0.2.1 - - [%s] \"GET /items/7 HTTP/1.1\" 200 512 \"-\" \"Mozilla/5.0 (X11; Linux x86_64)\" "+
		"412 0.004 [%s] [] 192.0.2.9:80 512 0.004 200 5f0c\n", at.Format("02/Jan/2006:15:04:05 -0700"), upstream)
}

// anHour has two requests a second, and a burst of 200 a second for five.
func anHour() (lines []string) {
	for second := range 3600 {
		n := 2
		if second >= 1000 && second < 1005 {
			n = 200
		}
		lines = append(lines, slices.Repeat([]string{logLine(start.Add(time.Duration(second)*time.Second), "web")}, n)...)
	}
	return lines
}

func TestALogKeepsItsBurstsHoweverItIsStored(t *testing.T) {
	lines := anHour()
	plain := strings.Join(lines, "")
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(w, plain) // a buffer takes all
	_ = w.Close()
	slices.Reverse(lines)
	for name, text := range map[string]string{
		"plain": plain, "gzipped": zipped.String(), "newest first": strings.Join(lines, ""),
		"from Windows": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
	} {
		got, err := parse(text, options{})
		if err != nil {
			t.Fatal(name, err)
		}
		peak, when := got.Peak()
		if peak != 200 || when != start.Add(1000*time.Second) || got.Rates[0] != 2 || got.Mean != 8190./3600 {
			t.Errorf("%s: the peak is %s at %s, and the mean %s", name, peak, when, got.Mean)
		}
	}
	if _, err := parse(zipped.String()[:zipped.Len()-100], options{}); err == nil {
		t.Error("a gzip that is cut short was read")
	}
}

func TestALogOfSeveralServicesSaysSo(t *testing.T) {
	var text string
	for i := range 30 {
		text += logLine(start.Add(time.Duration(i/3)*time.Second), []string{"web", "api", "api"}[i%3])
	}
	all, err := parse(text, options{})
	if err != nil || all.Mean != 3 || !strings.Contains(all.Notes[0], `"api", "web"`) {
		t.Fatalf("%+v, %v", all, err)
	}
	if one, err := parse(text, options{Column: "api"}); err != nil || one.Mean != 2 || len(one.Notes) > 0 {
		t.Errorf("%+v, %v", one, err)
	}
}

func TestElapsedTimes(t *testing.T) {
	var day strings.Builder
	for i := range 288 {
		fmt.Fprintf(&day, "%d,7\n", 300*i)
	}
	for text, want := range map[string]time.Duration{
		"elapsed_seconds,rps\n0,5\n30,9\n60,7\n":      30 * time.Second,
		"secs;rps\ns;\n0;4,5\n30;9,5\n60;7\n":         30 * time.Second,
		"seconds,rps\n600,5\n900,9\n\"1,200\",7\n":    5 * time.Minute,
		"rps,minute\n5,1\n9,2\n7,3\n":                 time.Minute,
		"time (ms),rps\n0,5\n2000,9\n4000,7\n":        2 * time.Second,
		"t,rps\n00:00:00,5\n00:05:00,9\n00:10:00,7\n": 5 * time.Minute,
		"seconds,rps\n" + day.String():                5 * time.Minute, // its later rows look like serial dates
	} {
		if got, err := parse(text, options{}); err != nil || got.Step != want || got.Mean != 7 || !got.Undated {
			t.Errorf("%.40q: %+v, %v", text, got, err)
		}
	}
}

func TestCountsAreWhole(t *testing.T) {
	got, err := parse(minutes("time,requests", `"61,230"`, `"120,000"`), counts)
	if err != nil || got.Rates[1] != 2000 || !strings.Contains(got.Notes[0], "--decimal comma") {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestRowsKeepTheirTimesWhenTheirStepIsNotRound(t *testing.T) {
	for _, gaps := range [][2][]int{{{15, 16}, {15, 16}}, {{15}, {16, 17}}} {
		text, at, peakAt := "time,rps\n", start, start
		for i := range 1000 {
			rate := 10
			if i == 600 {
				rate, peakAt = 99, at
			}
			text += fmt.Sprintf("%s,%d\n", at.Format(time.DateTime), rate)
			half := gaps[i/500]
			at = at.Add(time.Duration(half[i%len(half)]) * time.Second)
		}
		got, err := parse(text, options{})
		if err != nil {
			t.Fatal(err)
		}
		_, when := got.Peak()
		if when.Sub(peakAt).Abs() > 8*time.Second || got.End().Sub(at).Abs() > 8*time.Second || got.Gaps.Count > 0 {
			t.Errorf("%v: the peak is at %s and the end at %s, want %s and %s", gaps, when, got.End(), peakAt, at)
		}
	}
}

// BenchmarkLog streams 2 GB.
func BenchmarkLog(b *testing.B) {
	hour := []byte(strings.Join(anHour(), ""))
	hours := 2 << 30 / len(hour)
	stream := func() io.Reader {
		var all []io.Reader
		for range hours {
			all = append(all, bytes.NewReader(hour))
		}
		return io.MultiReader(all...)
	}
	for b.Loop() {
		began := time.Now()
		got, err := trace.Parse(stream(), options{})
		if err != nil {
			b.Fatal(err)
		}
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(math.Round(float64(units.Per(got.Values, time.Since(began)))), "lines/s")
		b.ReportMetric(float64(memory.HeapSys>>20), "MiB")
		if share := float64(memory.HeapSys) / float64(hours*len(hour)); share > 0.1 {
			b.Errorf("it took memory for %.0f%% of the log, want under a tenth", 100*share)
		}
	}
}
