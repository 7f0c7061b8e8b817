package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
)

// ReadConfig opens a manifest, a Terraform file or a Terraform folder.
func ReadConfig(path string, q controller.Query) (*spec.ConfigFile, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	folder, name := filepath.Split(path)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		folder, name = path, "."
	}
	f := &spec.ConfigFile{Path: path, Folder: os.DirFS(folder)}
	f.Source, err = platforms.Read(f.Folder, name, q)
	return f, err
}

type configFile struct {
	File    string                       `yaml:"file"`
	Name    string                       `yaml:"name"`
	Metrics map[string]controller.Metric `yaml:"metrics"`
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

func (d *decoder) configFile(f autoscalerFile, s *Scenario, a *spec.Autoscaler) {
	const path = "autoscaler.file"
	if f.File == "" {
		if f.Name != "" || len(f.Metrics) > 0 {
			d.missing(path, "the config that autoscaler.name and metrics speak of")
		}
		return
	}
	q := controller.Query{Name: f.Name, Metrics: f.Metrics}
	if s.Fleet != nil {
		q.CPURequest = s.Fleet.Service.CPURequest
	}
	file, err := ReadConfig(d.resolve(f.File), q)
	if err != nil {
		d.bad(path, "%s", d.secrets.Hide(cause(err).Error()))
		return
	}
	a.File, a.Base, a.Supply.Probe = file, file.Config, file.Probe
	if platform := file.Config.Settings().Platform; cmp.Or(f.Platform, platform) != platform {
		d.bad("autoscaler.platform", "want %s, which the file is for, or none", platform)
	}
	d.cpuRequest(file, s, a)

	var names, left []string
	for _, m := range file.Metrics {
		switch names = append(names, m.Name); {
		case m.Signal != "":
			d.watch(path, m.Signal, s.Fleet)
		case m.Custom:
			d.bad(path, "it scales on %q: say what that stands for in autoscaler.metrics, as {%q: rps}, or rpm, concurrency, backlog, metric:NAME or ignore", m.Name, m.Name)
		default:
			left = append(left, "the metric "+m.Name)
		}
		if m.Signal == model.CPU && file.NoRequest != "" {
			d.bad(path, "container %s has no CPU request, so Kubernetes cannot scale it on CPU: give it one", file.NoRequest)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Metrics)) {
		if !slices.Contains(names, name) {
			d.report(d.line(child("autoscaler.metrics", name)), "autoscaler.metrics names %.80q, but the file has %q", name, names)
		}
	}
	if len(left) == len(names) && (len(left) > 0 || len(file.Rules) == 0) && f.Target == "" {
		d.bad(path, "it scales on nothing that can be modelled (%s): give autoscaler.platform in its place", strings.Join(slices.Concat(left, file.Unmodelled), "; "))
	}
	if left = append(left, file.Unmodelled...); len(left) > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("Not modelled from %s: %s.", filepath.Base(file.Path), strings.Join(left, "; ")))
	}
}

// cpuRequest has CPU read as a percentage of production's request.
func (d *decoder) cpuRequest(file *spec.ConfigFile, s *Scenario, a *spec.Autoscaler) {
	request := file.CPURequest
	if s.CPURequest = cmp.Or(request, s.CPURequest); s.Fleet == nil || request == 0 {
		return
	}
	service := &s.Fleet.Service
	if s.Fleet.Cluster != nil { // its pods have the requests that they have
		s.CPURequest = service.CPURequest
		return
	}
	if !d.has("service.cpu") {
		service.CPULimit = file.CPULimit
	} else if service.CPULimit != file.CPULimit || service.CPURequest != request {
		a.Notes = append(a.Notes, fmt.Sprintf("CPU is a percentage of the request in %s, %s. Its replicas are not sized as service.cpu is, so their capacity may differ from that measured.",
			filepath.Base(file.Path), request))
	}
	service.CPURequest = request
}
