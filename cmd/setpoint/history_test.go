package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/testbed/production"
)

var recordedFrom = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// inProduction puts the services' histories in a real server, and their manifests in a folder.
func inProduction(
	t testing.TB, server production.Server, length time.Duration, services []production.Service,
) (url, manifests string) {
	t.Helper()
	manifests = t.TempDir()
	for _, s := range services {
		writeFile(t, filepath.Join(manifests, s.Name+".yaml"), s.Manifest(s.Target(length)))
	}
	return server(t, func(w io.Writer) {
		for _, s := range services {
			production.Scrape{Start: recordedFrom, Every: time.Minute}.Write(w, s, s.Run(length))
		}
	}), manifests
}

func writeFile(t testing.TB, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// printed runs the program, which must end well, and decodes its JSON.
func printed[T any](t testing.TB, args ...string) (out T, said string) {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := run(t.Context(), append(args, "--json"), &stdout, &stderr); code != fine {
		t.Fatalf("it exits with %d:\n%s", code, &stderr)
	}
	if err := json.Unmarshal([]byte(stdout.String()), &out); err != nil {
		t.Fatal(err)
	}
	return out, stderr.String()
}

func named(name string, period time.Duration, change func(*production.Service)) production.Service {
	s := production.Shop(period)
	s.Name = name
	change(&s)
	return s
}

// fourKinds are in the order in which a survey is to rank them.
func fourKinds(suffix string, period, length time.Duration) []production.Service {
	return []production.Service{
		named("slow"+suffix, period, func(s *production.Service) { s.Limit, s.Max = 70, 12 }),
		named("full"+suffix, period, func(s *production.Service) { s.Max = 12 }),
		named("lavish"+suffix, period, func(s *production.Service) { s.Target = production.Until(length/3, 110, 40) }),
		named("fine"+suffix, period, func(*production.Service) {}),
	}
}

func TestHistoryFromPrometheus(t *testing.T) {
	const length = 9 * time.Hour
	url, manifests := inProduction(t, production.Prometheus, length, fourKinds("", 3*time.Hour, length))
	until := recordedFrom.Add(length).Format(time.RFC3339)
	t.Setenv("PROMETHEUS_TOKEN", "s3cr3t")
	dir := t.TempDir()

	t.Run("a backtest can be repeated offline", func(t *testing.T) {
		scenario := "slo: {latency: 250ms}\nautoscaler: {file: " + manifests + "/fine.yaml}\nhistory: "
		writeFile(t, dir+"/online.yaml", scenario+fmt.Sprintf(
			`{prometheus: "%s", until: %s, headers: {Authorization: "Bearer ${PROMETHEUS_TOKEN}"}}`, url, until))
		writeFile(t, dir+"/offline.yaml", scenario+"{file: out/history.csv}")
		online, _ := printed[result.Result](t, "backtest", dir+"/online.yaml", "-o", dir+"/out")
		offline, _ := printed[result.Result](t, "backtest", dir+"/offline.yaml", "-o", dir+"/out")
		if b := online.Backtest; !result.SameStored(b, offline.Backtest) || b.MeanReplicaError > 0.5 {
			t.Errorf("its error was %v, and is now %v", b.MeanReplicaError, offline.Backtest.MeanReplicaError)
		}
		if _, err := os.Stat(dir + "/out/history.csv"); err != nil {
			t.Error("the second run took away the history that it read")
		}
	})

	t.Run("a survey goes on past a service that fails", func(t *testing.T) {
		writeFile(t, manifests+"/absent.yaml", named("absent", time.Hour, func(*production.Service) {}).Manifest(50))
		s, said := printed[result.Survey](t, "survey", manifests, "--prometheus", url, "--until", until,
			"--header", "Authorization: Bearer s3cr3t", "-o", dir+"/survey")
		t.Log(said)
		var names []string
		for _, v := range s.Services {
			names = append(names, strings.TrimPrefix(v.Name, "shop/"))
			_, noDiff := os.Stat(v.Diff)
			if unchanged := v.Name == "shop/fine" || v.Error != ""; unchanged != (noDiff != nil) {
				t.Errorf("%s has the diff %q, and the error %q", v.Name, v.Diff, v.Error)
			}
		}
		if queries := s.Services[0].History.Queries; !strings.Contains(queries["rate"], "nginx") {
			t.Errorf("it does not say which requests it took: %q", queries)
		}
		if !slices.Equal(names, []string{"slow", "full", "lavish", "fine", "absent"}) {
			t.Errorf("the order is %q", names)
		}
	})

	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "s3cr3t") {
			t.Errorf("%s has the token", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// BenchmarkSurvey has the server on the same cores, as a user would not.
func BenchmarkSurvey(b *testing.B) {
	const day, length = 24 * time.Hour, 14 * 24 * time.Hour
	var services []production.Service
	for i := range 25 {
		services = append(services, fourKinds(fmt.Sprint("-", i), day+time.Duration(i)*time.Minute, length)...)
	}
	url, manifests := inProduction(b, production.VictoriaMetrics, length, services)
	until := recordedFrom.Add(length).Format(time.RFC3339)
	dir := b.TempDir()
	began := time.Now()
	s, _ := printed[result.Survey](b, "survey", manifests, "--prometheus", url, "--until", until, "-o", dir)
	all := time.Since(began)
	var risks time.Duration
	for _, v := range s.Services {
		// A backtest's result is set aside when tuning replaces it.
		backtested, err := result.Read(filepath.Join(v.Folder, previousFile.Main))
		if err != nil || v.Error != "" {
			b.Fatal(err, v.Error)
		}
		risks = max(risks, backtested.Created.Sub(began))
	}
	self, _ := procfs.Self()
	status, _ := self.NewStatus()
	b.ReportMetric(risks.Minutes(), "min-to-risks")
	b.ReportMetric(all.Minutes(), "min-to-diffs")
	b.ReportMetric(float64(status.VmHWM)/1e6, "MB")
	if risks > 5*time.Minute || all > 20*time.Minute || status.VmHWM > 1e9 {
		b.Error("the goals are 5 minutes, 20 minutes and 1 GB")
	}
}
