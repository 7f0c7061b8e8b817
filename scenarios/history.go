package scenarios

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/history/prometheus"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen/trace"
)

// History is where production's comes from.
type History struct {
	// Name is that of its file, or its server's address.
	Name string
	// Recorded is a file's. Without it, Server has to be asked.
	Recorded *history.History
	Server   *prometheus.Source
}

type historyFile struct {
	File    string          `yaml:"file"`
	Unit    trace.Unit      `yaml:"unit"`
	Column  string          `yaml:"column"`
	Time    string          `yaml:"time"`
	Dates   trace.DateOrder `yaml:"dates"`
	Decimal trace.Decimal   `yaml:"decimal"`
	Zone    zone            `yaml:"zone"`
	Gaps    trace.Fill      `yaml:"gaps"`
	Step    traceStep       `yaml:"step"`

	Prometheus string            `yaml:"prometheus"`
	Namespace  string            `yaml:"namespace"`
	Deployment string            `yaml:"deployment"`
	Since      time.Duration     `yaml:"since"`
	Until      time.Time         `yaml:"until"`
	Labels     map[string]string `yaml:"labels"`
	Queries    queriesFile       `yaml:"queries"`
	Headers    map[string]string `yaml:"headers"`
	TLS        *tlsFile          `yaml:"tls"`
}

func (f *historyFile) short() any { return &f.File }

type queriesFile struct {
	Rate     string `yaml:"rate"`
	Replicas string `yaml:"replicas"`
	Ready    string `yaml:"ready"`
	CPU      string `yaml:"cpu"`
	Latency  string `yaml:"latency"`
	Errors   string `yaml:"errors"`
	Request  string `yaml:"request"`
	Target   string `yaml:"target"`
	Min      string `yaml:"min"`
	Max      string `yaml:"max"`
}

func (d *decoder) history(f *historyFile, s *Scenario) *History {
	if f == nil {
		return nil
	}
	d.require("history", productionHistory)
	switch {
	case f.File != "":
		d.noneOf("history", []string{
			"prometheus", "namespace", "deployment", "since", "until", "labels", "queries", "headers", "tls",
		}, "want none beside history.file")
		return &History{Name: filepath.Base(d.secrets.Hide(f.File)), Recorded: d.recorded(*f, s)}
	case f.Prometheus != "":
		d.noneOf("history", []string{"unit", "column", "time", "dates", "decimal", "zone", "gaps"},
			"want it only beside history.file")
		return d.historyServer(*f, s)
	}
	d.missing("history.file", "a CSV of a time, a rate and replicas, or else history.prometheus with a URL")
	return nil
}

func (d *decoder) recorded(f historyFile, s *Scenario) *history.History {
	at := "history.file"
	if !d.has(at) {
		at = "history"
	}
	in, err := os.Open(d.resolve(f.File))
	if err != nil {
		d.unreadable(at, err)
		return nil
	}
	defer func() { _ = in.Close() }()
	h, err := history.Parse(in, history.Options{SLO: s.SLO, Request: s.CPURequest, Options: trace.Options{
		Unit: f.Unit, Column: f.Column, Time: f.Time, Dates: f.Dates, Decimal: f.Decimal,
		Zone: f.Zone.Location, Step: time.Duration(f.Step), Fill: f.Gaps,
	}})
	if err != nil {
		d.unreadable(at, err)
	}
	return h
}

// UsualHistory is assumed: two of each day of the week, and within what Prometheus keeps by default.
const UsualHistory = 14 * 24 * time.Hour

func (d *decoder) historyServer(f historyFile, s *Scenario) *History {
	address, err := prometheus.ParseURL(f.Prometheus)
	if err != nil {
		// The value is not quoted, since it may have a password.
		d.report(d.line("history.prometheus"), "history.prometheus is not a URL: %v", err)
		return nil
	}
	source := prometheus.Source{Request: s.CPURequest}.Watching(s.Autoscaler.File)
	source.URL = address
	for _, name := range slices.Sorted(maps.Keys(f.Headers)) {
		if err := source.SetHeader(name, f.Headers[name]); err != nil {
			d.report(d.line(child("history.headers", name)), "history.headers has a bad one: %v", err)
		}
	}
	if f.TLS != nil {
		source.TLS = d.tls("history.tls", *f.TLS)
	}
	source.Namespace = cmp.Or(f.Namespace, source.Namespace)
	source.Deployment = cmp.Or(f.Deployment, source.Deployment)
	source.Labels, source.Until, source.Step = f.Labels, f.Until, time.Duration(f.Step)
	source.Since = cmp.Or(f.Since, UsualHistory)
	q := f.Queries
	source.Queries = map[history.Column]string{
		history.Rate: q.Rate, history.Replicas: q.Replicas, history.Ready: q.Ready, history.CPU: q.CPU,
		history.Latency: q.Latency, history.Errors: q.Errors, history.Request: q.Request,
		history.Target: q.Target, history.Min: q.Min, history.Max: q.Max,
	}
	switch {
	case source.Deployment == "" && (q.Rate == "" || q.Replicas == ""):
		d.missing("history.deployment", "the name of the Deployment, or autoscaler.file with its HPA")
	case source.Since < history.Shortest || source.Since > history.Longest:
		d.bad("history.since", "want 5m to 92d")
	case source.Step > 0 && source.Since/source.Step > prometheus.MostRows:
		d.bad("history.step", "want at least %s, for at most 200,000 rows", units.InSeconds(source.Since/prometheus.MostRows))
	}
	if err := prometheus.CheckLabels(f.Labels); err != nil {
		d.bad("history.labels", "%v", err)
	}
	return &History{Name: d.secrets.Hide(source.Address()), Server: &source}
}
