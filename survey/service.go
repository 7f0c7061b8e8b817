package survey

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/history/prometheus"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
)

// service is one HPA, and what has been found of it.
type service struct {
	result.Surveyed
	config platforms.Listed
	source prometheus.Source
	read   history.Provenance
}

// The files that let a service's survey be repeated offline.
const (
	ScenarioFile = "scenario.yaml"
	HistoryFile  = "history.csv"
)

var unsafeInName = regexp.MustCompile(`[^\w.-]+|^\.`)

// open reports false for an HPA of another namespace than the one that is asked for.
func (s *Survey) open(l platforms.Listed) (_ *service, wanted bool) {
	v := &service{config: l}
	v.Name = cmp.Or(l.Name, filepath.Base(l.Path))
	if l.Err != nil {
		v.Error = text.Shareable(l.Err)
		return v, true
	}
	file, err := platforms.Open(l.Path, controller.Query{Name: l.Name})
	if err != nil {
		v.Error = text.Shareable(err)
		return v, true
	}
	v.source = s.Source.Watching(file)
	namespace, name := v.source.Namespace, file.Workload.Autoscaler
	v.Name = path.Join(namespace, name)
	v.Folder = filepath.Join(s.Dir, "services", unsafeInName.ReplaceAllString(namespace, "_"),
		unsafeInName.ReplaceAllString(name, "_"))
	v.Current = new(file.Config.Settings())
	if kind := file.Workload.Kind; kind != "" && kind != "Deployment" {
		v.Error = text.NotADeployment(kind)
	}
	return v, s.Source.Namespace == "" || namespace == s.Source.Namespace
}

// longestLatency is the stated limit on an SLO's.
const longestLatency = 5 * time.Minute

func (s *Survey) backtest(ctx context.Context, v *service) error {
	slo := model.SLO{Percentile: 95}
	reading, err := prometheus.Read(ctx, v.source, slo)
	if err != nil {
		return err
	}
	v.read = reading.Provenance
	latency := cmp.Or(s.Latency, usualLatency(reading))
	slo.Latency = units.InSeconds(latency)
	if err := s.Write(v.Folder, HistoryFile, reading.CSV(slo)); err != nil {
		return err
	}
	if err := s.Write(v.Folder, ScenarioFile, v.scenario(latency)); err != nil {
		return err
	}
	r, err := s.run(ctx, v, calibrate.Backtest, calibrate.Options{})
	if r == nil || r.History == nil {
		return err
	}
	// What production shows stands even where nothing can be fitted.
	v.History = r.History
	if h := r.History; h.CPU > 0 {
		v.Unused = r.Profile.CPURequest * units.Cores(h.MeanReplicas*float64(max(0, 1-h.CPU)))
	}
	v.Risks = slices.DeleteFunc(r.Findings, func(f result.Finding) bool { return !slices.Contains(risks, f.Code) })
	if r.Backtest != nil {
		v.BacktestError = new(r.Backtest.ReplicaSecondsError)
	}
	return err
}

// usualLatency stands in for an SLO that was not given.
func usualLatency(reading *prometheus.Reading) time.Duration {
	// Both are assumed: a service is in trouble at a multiple of its median, and one with no latency needs no SLO.
	const multiple, unrecorded = 3, time.Second
	known := slices.DeleteFunc(slices.Clone(reading.Values[history.Latency]), func(v float64) bool { return !(v > 0) })
	if len(known) == 0 {
		return unrecorded
	}
	slices.Sort(known)
	limit := units.Seconds(units.Round(multiple*known[len(known)/2], 2))
	return min(max(time.Millisecond, limit.Duration()), longestLatency)
}

func (v *service) scenario(latency time.Duration) []byte {
	config := v.config.Path
	if folder, err := platforms.Resolve(v.Folder); err == nil {
		config, _ = filepath.Rel(folder, config) // both are absolute
	}
	type section = map[string]string
	written, _ := yaml.Marshal(map[string]any{ // plain data always encodes
		"name":       v.Name,
		"slo":        section{"latency": latency.String()},
		"autoscaler": section{"file": config, "name": v.config.Name},
		"history":    section{"file": HistoryFile, "gaps": "bridge", "decimal": "point"},
	})
	return bytes.ReplaceAll(written, []byte("$"), []byte("$$"))
}

type stage func(context.Context, *scenarios.Scenario, calibrate.Options) (*result.Result, error)

// run does a stage on a service's scenario, as a user would, and saves its result.
func (s *Survey) run(ctx context.Context, v *service, do stage, o calibrate.Options) (*result.Result, error) {
	scenario, err := scenarios.Read(filepath.Join(v.Folder, ScenarioFile), os.LookupEnv)
	if err != nil {
		return nil, err
	}
	scenario.History.Recorded.From(v.read)
	o.Seed = 1
	r, err := do(ctx, scenario, o)
	if err != nil {
		return r, err
	}
	return r, s.Save(v.Folder, r)
}

func (s *Survey) tune(ctx context.Context, v *service) error {
	backtested, err := result.Read(v.Folder)
	if err != nil {
		return err
	}
	r, err := s.run(ctx, v, calibrate.Tune, calibrate.Options{Backtested: backtested})
	if err != nil {
		return err
	}
	rec := r.Recommendation
	if !rec.Feasible {
		return errors.New(rec.Obstacles[0].Message)
	}
	v.Recommended, v.Saving = new(rec.Settings), rec.Saving
	if rec.Diff != "" {
		v.Diff = filepath.Join(v.Folder, reports.ConfigDir, "tuned.diff")
	}
	return nil
}
