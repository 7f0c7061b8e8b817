// Package scenarios turns a scenario file into a fleet, traffic, loads and a
// controller's config, or into errors that say where the file is wrong.
package scenarios

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// Scenario is a checked scenario file with its defaults filled in.
type Scenario struct {
	spec.Spec
	// Fleet is nil in a scenario that has only a profile.
	Fleet *targets.Spec
	// Known is the profile that the file gives or points at, if any.
	Known *result.Result
	// Production rescales the profile.
	Production *model.Observation
	// Secrets are the values that came from the environment.
	Secrets Secrets
	// Notes are what to beware of in the traces, each after its load's name.
	Notes []string

	dir string
}

// file is a scenario as it is written.
type file struct {
	Name         label                     `yaml:"name"`
	Service      *serviceFile              `yaml:"service"`
	Dependencies map[string]dependencyFile `yaml:"dependencies"`
	Setup        argv                      `yaml:"setup"`
	Queue        *queueFile                `yaml:"queue"`
	Requests     []requestFile             `yaml:"requests"`
	SLO          sloFile                   `yaml:"slo"`
	Arrivals     loadgen.Arrivals          `yaml:"arrivals"`
	Balance      model.Balance             `yaml:"balance"`
	Timeout      time.Duration             `yaml:"timeout"`
	Surge        *units.Share              `yaml:"surge"`
	Loads        []loadFile                `yaml:"loads"`
	Autoscaler   autoscalerFile            `yaml:"autoscaler"`
	Limits       limitsFile                `yaml:"limits"`
	Profile      *profileFile              `yaml:"profile"`
	Production   *productionFile           `yaml:"production"`
	Expect       expectFile                `yaml:"expect"`
	Plan         planFile                  `yaml:"plan"`
}

type expectFile struct {
	Capacity  units.Rate    `yaml:"capacity"`
	Reaction  time.Duration `yaml:"reaction"`
	Reversals *count        `yaml:"reversals"`
}

type sloFile struct {
	Latency    time.Duration  `yaml:"latency"`
	Wait       time.Duration  `yaml:"wait"`
	Percentile percentile     `yaml:"percentile"`
	Errors     *units.Share   `yaml:"errors"`
	MaxBreach  *time.Duration `yaml:"maxBreach"`
}

type limitsFile struct {
	MinReplicas  *count   `yaml:"minReplicas"`
	MaxReplicas  replicas `yaml:"maxReplicas"`
	LiveReplicas replicas `yaml:"liveReplicas"`
}

// Env looks up a variable, as os.LookupEnv does.
type Env func(name string) (string, bool)

// Read opens a scenario file.
func Read(path string, env Env) (*Scenario, error) {
	data, err := readFile(path, maxFile)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, env)
}

// Parse reads a scenario as if it were the file at path.
func Parse(path string, data []byte, env Env) (*Scenario, error) {
	return parseWith(path, data, env, func(*file) {})
}

// parseWith changes the file once it has been decoded.
func parseWith(path string, data []byte, env Env, change func(*file)) (*Scenario, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	d := newDecoder(path, dir, env)
	var f file
	if d.document(data, &f); d.err() != nil {
		return nil, d.err()
	}
	change(&f)
	s := d.scenario(f)
	if d.err() != nil {
		return nil, d.err()
	}
	return s, nil
}

func (d *decoder) scenario(f file) *Scenario {
	s := &Scenario{Secrets: d.secrets, dir: d.dir}
	s.Spec = spec.Spec{
		Name:    cmp.Or(string(f.Name), strings.TrimSuffix(filepath.Base(d.file), filepath.Ext(d.file))),
		SLO:     d.slo(f.SLO),
		Balance: cmp.Or(f.Balance, model.Random),
		Surge:   valueOr(f.Surge, 0.3),
		Limits:  d.limits(f.Limits),
		Expect:  model.Expected{Capacity: f.Expect.Capacity, Reaction: units.InSeconds(d.span("expect.reaction", f.Expect.Reaction, 0)), Reversals: (*int)(f.Expect.Reversals)},
		Plan:    d.plan(f.Plan),

		HasService: f.Service != nil,
	}
	latency := s.SLO.Latency.Duration()
	s.Traffic = loadgen.Traffic{Arrivals: cmp.Or(f.Arrivals, loadgen.Poisson), Latency: latency, Timeout: cmp.Or(f.Timeout, 10*latency)}
	if d.forWorkers(f); f.Queue != nil {
		s.Queue = d.queue(f)
	}
	if f.Queue != nil && f.Queue.Producer == "" {
		s.Traffic.Mix = d.jobs(f.Queue.Jobs)
	} else {
		s.Traffic.Mix = d.requests("requests", f.Requests)
	}
	if d.has("timeout") && f.Timeout <= f.SLO.Latency {
		d.bad("timeout", "want more than slo.latency (%s)", d.written("slo.latency"))
	}
	if s.Surge > 10 {
		d.bad("surge", "want 0%% to 1000%%")
	}
	if f.Service == nil && f.Profile == nil {
		d.missing("service", "an image, a build or a command to run, unless the scenario has a profile")
	}
	if f.Service != nil {
		s.Fleet = d.fleet(f)
		s.Fleet.Drain, s.CPURequest = s.Traffic.Timeout, s.Fleet.Service.CPURequest
	}
	s.OwnLoads, s.Notes = d.loads(f.Loads, s)
	s.Autoscaler = d.autoscaler(f.Autoscaler, s)
	s.Checks = d.healthChecks(f, s)
	if s.Fleet != nil {
		s.Fleet.Checks = s.Checks
	}
	if s.Fleet != nil && s.Fleet.Cluster != nil {
		d.onCluster(f, s)
	}
	if f.Profile != nil {
		s.Known = d.profile(*f.Profile, s)
	}
	s.Production = d.production(f, s)
	return s
}

func (d *decoder) slo(f sloFile) model.SLO {
	switch {
	case d.has("slo.wait"):
		if f.Wait < time.Second || f.Wait > 6*time.Hour {
			d.bad("slo.wait", "want 1s to 6h")
		}
	case !d.has("slo.latency") && d.has("queue"):
		d.missing("slo.wait", "the longest that a job may wait to be taken, such as 30s")
	case !d.has("slo.latency"):
		d.missing("slo.latency", "the slowest good answer, such as 250ms")
	case f.Latency < time.Millisecond || f.Latency > 5*time.Minute:
		d.bad("slo.latency", "want 1ms to 5m")
	}
	slo := model.SLO{
		Latency:    units.InSeconds(cmp.Or(f.Wait, f.Latency)),
		Queue:      d.has("slo.wait"),
		Percentile: float64(cmp.Or(f.Percentile, 95)),
		Errors:     valueOr(f.Errors, 0.01),
		MaxBreach:  units.InSeconds(valueOr(f.MaxBreach, 30*time.Second)),
	}
	if slo.Errors > 0.5 {
		d.bad("slo.errors", "want 0%% to 50%%")
	}
	return slo
}

func (d *decoder) limits(f limitsFile) spec.Limits {
	l := spec.Limits{MinReplicas: int(valueOr(f.MinReplicas, 2)), MaxReplicas: int(f.MaxReplicas), LiveReplicas: int(f.LiveReplicas)}
	if d.has("slo.wait") { // the queue covers for a worker that is missing
		l.MinReplicas = int(valueOr(f.MinReplicas, 0))
	} else if l.MinReplicas == 0 {
		d.bad("limits.minReplicas", "want at least 1, unless the service is workers behind a queue")
	}
	if l.MaxReplicas > 0 && l.MinReplicas > l.MaxReplicas {
		if d.has("limits.minReplicas") {
			d.bad("limits.minReplicas", "want at most limits.maxReplicas (%s)", d.written("limits.maxReplicas"))
		}
		l.MinReplicas = l.MaxReplicas
	}
	return l
}

// Fingerprint changes with anything that a measured profile depends on, and not
// with the folder that the scenario is in.
func (s *Scenario) Fingerprint() string {
	if s.Fleet == nil {
		return ""
	}
	service := s.Fleet.Service
	service.CPURequest = 0 // it changes nothing here
	parts := []any{service, s.Fleet.Dependencies, s.Fleet.Setup, s.Traffic, s.SLO.Percentile, s.SLO.Errors}
	if s.Queue != nil {
		parts = append(parts, s.Queue)
	}
	if s.Fleet.Cluster != nil {
		parts = append(parts, s.Fleet.Cluster)
	}
	data, _ := json.Marshal(parts) // plain data always encodes
	dir, _ := json.Marshal(s.dir)
	hash := sha256.Sum256(bytes.ReplaceAll(data, bytes.TrimSuffix(dir, []byte(`"`)), []byte(`"`)))
	return hex.EncodeToString(hash[:6])
}

func valueOr[T any](v *T, fallback T) T {
	if v == nil {
		return fallback
	}
	return *v
}
