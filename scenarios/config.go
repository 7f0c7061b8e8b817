package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/targets"
)

type configFile struct {
	File     string                       `yaml:"file"`
	Name     string                       `yaml:"name"`
	Metrics  map[string]controller.Metric `yaml:"metrics"`
	Values   []string                     `yaml:"values"`
	VarFiles []string                     `yaml:"varFiles"`
}

// parseMetric reads what a platform's metric stands for.
func parseMetric(text string) (controller.Metric, error) {
	switch text {
	case "ignore":
		return controller.Metric{}, nil
	case "rpm":
		return controller.Metric{Signal: model.RPS, Scale: 60}, nil
	}
	signal, err := parseSignal(text)
	if err != nil {
		return controller.Metric{}, fmt.Errorf("%w; or rpm for requests a minute, or ignore", err)
	}
	return controller.Is(signal), nil
}

const configPath = "autoscaler.file"

// configFile reads the user's own config, if the scenario names one, as the autoscaler's base.
func (d *decoder) configFile(f autoscalerFile, s *Scenario, a *spec.Autoscaler) {
	if f.File == "" {
		if f.Name != "" || len(f.Metrics)+len(f.Values)+len(f.VarFiles) > 0 {
			d.missing(configPath, "the config that autoscaler.name, metrics, values and varFiles speak of")
		}
		return
	}
	q := controller.Query{Name: f.Name, Metrics: f.Metrics, Platform: f.Platform}
	q.Values = d.existing("autoscaler.values", f.Values)
	q.VarFiles = d.existing("autoscaler.varFiles", f.VarFiles)
	if s.Fleet != nil {
		q.CPURequest = s.Fleet.Service.CPURequest
	}
	config, err := platforms.Open(d.resolve(f.File), q)
	if err != nil {
		d.unreadable(configPath, err)
		return
	}
	a.File = config
	a.Notes = append(a.Notes, config.Notes...)
	a.Base = config.Config
	a.Supply.Probe = config.Probe
	if platform := config.Config.Settings().Platform; f.Platform != "" && f.Platform != platform {
		d.bad("autoscaler.platform", "want %s, which the file is for, or none", platform)
	}

	// CPU is read as a percentage of production's request.
	s.CPURequest = cmp.Or(config.CPURequest, s.CPURequest)
	if s.Fleet != nil && config.CPURequest != 0 {
		d.site.adoptCPURequest(config, s, a)
	}

	s.Placement.Partitions = config.Partitions
	d.adoptMemoryRequest(config, s, a)
	d.refuseProblems(config)
	ignored := d.watchMetrics(config, s.Fleet)
	d.checkMetricNames(f.Metrics, config)
	unmodelled := slices.Concat(ignored, config.Unmodelled)
	list := strings.Join(unmodelled, "; ")
	allIgnored := len(ignored) > 0 && len(ignored) == len(config.Metrics)
	hasNothing := len(config.Metrics) == 0 && len(config.Rules) == 0
	if (allIgnored || hasNothing) && f.Target == "" {
		d.bad(configPath,
			"it scales on nothing that can be modelled (%s): give autoscaler.platform in its place", list)
	}
	if len(unmodelled) > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("Not modelled from %s: %s.", filepath.Base(config.Path), list))
	}
}

func (d *decoder) adoptMemoryRequest(config *controller.File, s *Scenario, a *spec.Autoscaler) {
	onMemory := slices.Contains(config.Config.Settings().Signals(), model.Memory)
	if assumed := s.Placement.MemoryRequest; onMemory && config.MemoryRequest == 0 && assumed > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("Memory is taken as a percentage of service.memory, %s, "+
			"since %s does not give the request.", assumed, filepath.Base(config.Path)))
	}
	s.Placement.MemoryRequest = cmp.Or(config.MemoryRequest, s.Placement.MemoryRequest)
}

// refuseProblems is for those under which a config would not do what is simulated.
func (d *decoder) refuseProblems(config *controller.File) {
	for _, p := range config.Problems {
		noCPURequest := p.Code == model.NoRequest && p.Signal == model.CPU
		if slices.Contains(fatalProblems, p.Code) || noCPURequest {
			d.bad(configPath, "%s: %s", p.Code, text.ConfigFinding(p, 0))
		}
	}
}

// fatalProblems leave nothing that could be simulated truly.
var fatalProblems = []model.ReasonCode{
	model.TwoAutoscalers, model.NotABacklog, model.ScalingOff, model.ScalesOnSidecar,
}

func hasProblemWith(config *controller.File, metric string) bool {
	return slices.ContainsFunc(config.Problems, func(p model.Reason) bool {
		return p.Code == model.NotABacklog && p.Name == metric
	})
}

// watchMetrics watches the config's metrics that stand for a signal, and lists those that are left out.
func (d *decoder) watchMetrics(config *controller.File, fleet *targets.Spec) (ignored []string) {
	for _, m := range config.Metrics {
		switch {
		case m.Signal != "":
			d.watch(configPath, m.Signal, fleet)
		case m.Custom && hasProblemWith(config, m.Name):
		case m.Custom:
			d.bad(configPath, "it scales on %q: say what that stands for in autoscaler.metrics, as {%q: rps}, "+
				"or rpm, concurrency, backlog, metric:NAME or ignore", m.Name, m.Name)
		default:
			ignored = append(ignored, "the metric "+m.Name)
		}
	}
	return ignored
}

// checkMetricNames checks that the config has each metric that the scenario explains.
func (d *decoder) checkMetricNames(explained map[string]controller.Metric, config *controller.File) {
	var names []string
	for _, m := range config.Metrics {
		names = append(names, m.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(explained)) {
		if !slices.Contains(names, name) {
			d.report(d.line(child("autoscaler.metrics", name)),
				"autoscaler.metrics names %.80q, but the file has %q", name, names)
		}
	}
}
