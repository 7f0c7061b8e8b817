// Package scenarios turns a scenario file into a fleet, traffic, loads and a
// controller's config, or into errors that say where the file is wrong.
package scenarios

import (
	"cmp"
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
	// Unseen has what was typed in of a service that already runs, to go with what is measured.
	Unseen model.Profile
	// Production rescales the profile.
	Production *model.Observation
	History    *History
	// Secrets are the values that came from the environment.
	Secrets Secrets
	// Notes are what to beware of in the traces, each after its load's name.
	Notes []string

	dir string
	// credentials are the values from the environment that have no bearing on a profile.
	credentials []string
}

// Remote is nil unless the service already runs.
func (s *Scenario) Remote() *targets.Remote {
	if s.Fleet == nil {
		return nil
	}
	return s.Fleet.Remote
}

// file is a scenario as it is written.
type file struct {
	Name         label                     `yaml:"name"`
	EnvFile      []string                  `yaml:"envFile"`
	Service      *serviceFile              `yaml:"service"`
	Dependencies map[string]dependencyFile `yaml:"dependencies"`
	Setup        argv                      `yaml:"setup"`
	Queue        *queueFile                `yaml:"queue"`
	Requests     []requestFile             `yaml:"requests"`
	Login        *loginFile                `yaml:"login"`
	Connections  *clientsFile              `yaml:"connections"`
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
	History      *historyFile              `yaml:"history"`
	Expect       expectFile                `yaml:"expect"`
	Plan         planFile                  `yaml:"plan"`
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
	d.document(data, &f)
	if d.err() != nil {
		return nil, d.err()
	}
	change(&f)
	s := d.scenario(f)
	if d.err() != nil {
		return nil, d.err()
	}
	return s, nil
}

const (
	defaultSurge = 0.3 // assumed
	maxSurge     = 10  // a stated limit: 1000%
)

// scenario checks each section in turn. Problems on one line are shown in this order.
func (d *decoder) scenario(f file) *Scenario {
	d.site = d.siteOf(f)
	s := &Scenario{Secrets: d.secrets, dir: d.dir}
	s.Name = cmp.Or(string(f.Name), strings.TrimSuffix(filepath.Base(d.file), filepath.Ext(d.file)))
	s.SLO = d.slo(f.SLO)
	d.work = rulesFor(s.SLO)
	s.Limits = d.limits(f.Limits)
	s.Expect = d.expect(f.Expect)
	s.Plan = d.plan(f.Plan)

	d.oneKindOfWork(f)
	s.Queue = d.queue(f)
	d.readTransport(f)
	s.Clients = d.clients(f.Connections)
	s.Traffic = d.traffic(f, s.SLO.Latency.Duration())
	s.Balance = cmp.Or(f.Balance, model.Random)
	s.Surge = valueOr(f.Surge, defaultSurge)
	if s.Surge > maxSurge {
		d.bad("surge", "want 0%% to 1000%%")
	}

	s.HasService = f.Service != nil
	if s.HasService {
		s.Fleet = d.fleet(f)
		s.Fleet.Workers = s.SLO.Queue
		s.Fleet.Drain = s.Traffic.Timeout
		s.CPURequest = s.Fleet.Service.CPURequest
		s.Placement.MemoryRequest = s.Fleet.Service.Memory
	} else if f.Profile == nil && f.History == nil {
		d.missing("service", "an image, a build or a command to run, or a url, unless the scenario has a profile or history")
	}
	s.credentials = d.credentials
	s.OwnLoads, s.Notes = d.loads(f.Loads, s)
	s.Autoscaler = d.autoscaler(f.Autoscaler, s)
	s.Checks = d.healthChecks(f, s)
	if s.HasService {
		s.Fleet.Checks = s.Checks
	}
	d.site.finish(f, s)

	if s.Remote() == nil {
		d.noneOf("", []string{"limits.maxRate", "service.replicas"}, "want it only beside service.url")
	}
	if s.Remote() != nil && f.Profile != nil && f.Profile.Path == "" && !d.has("profile.capacity") {
		s.Unseen = d.unseen(*f.Profile)
	} else if f.Profile != nil {
		s.Known = d.profile(*f.Profile, s)
	}
	s.History = d.history(f.History, s)
	s.Production = d.production(f, s)
	return s
}

func valueOr[T any](v *T, fallback T) T {
	if v == nil {
		return fallback
	}
	return *v
}
