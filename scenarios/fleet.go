package scenarios

import (
	"cmp"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
	"github.com/setpoint/setpoint/targets/process"
)

// programFile holds the keys that the service and its dependencies share.
type programFile struct {
	Image        string            `yaml:"image"`
	Build        buildFile         `yaml:"build"`
	Command      argv              `yaml:"command"`
	Args         argv              `yaml:"args"`
	Env          map[string]string `yaml:"env"`
	EnvFile      []string          `yaml:"envFile"`
	Workdir      string            `yaml:"workdir"`
	Volumes      []string          `yaml:"volumes"`
	Port         port              `yaml:"port"`
	Ready        string            `yaml:"ready"`
	ReadyTimeout time.Duration     `yaml:"readyTimeout"`
	CPU          cpuFile           `yaml:"cpu"`
	Memory       units.Bytes       `yaml:"memory"`
}

type serviceFile struct {
	programFile
	Metrics string        `yaml:"metrics"`
	PreStop time.Duration `yaml:"preStop"`
	Grace   time.Duration `yaml:"grace"`
	Probes  probesFile    `yaml:"probes"`

	Protocol  protocol `yaml:"protocol"`
	TLS       *tlsFile `yaml:"tls"`
	Proto     []string `yaml:"proto"`
	ProtoPath []string `yaml:"protoPath"`

	URL        string       `yaml:"url"`
	Replicas   replicas     `yaml:"replicas"`
	Kubernetes *clusterFile `yaml:"kubernetes"`
}

type cpuFile struct {
	Request units.Cores `yaml:"request"`
	Limit   units.Cores `yaml:"limit"`
}

func (c *cpuFile) short() any { return &c.Limit }

// defaultMetricsPath is Prometheus's own default.
const defaultMetricsPath = "/metrics"

func (d *decoder) fleet(f file) *targets.Spec {
	fleet := &targets.Spec{
		Service:     d.program("service", "replica", f.Service.programFile),
		Setup:       f.Setup,
		MetricsPath: d.urlPath("service.metrics", cmp.Or(f.Service.Metrics, defaultMetricsPath)),
		PreStop:     f.Service.PreStop,
		Grace:       d.span("service.grace", f.Service.Grace, targets.UsualGrace).Round(time.Second),
	}
	fleet.Service.Transport = d.transport
	if d.transport.Protocol == model.GRPC && f.Service.Ready == "" {
		fleet.Service.Ready = model.GRPCCheck("")
	}
	d.site.placeService(fleet)
	d.mountable("service", fleet.Service)
	fleet.Dependencies = d.dependencies(f.Dependencies, fleet.Service)
	for _, m := range d.mentions {
		if _, ok := f.Dependencies[m.dependency]; !ok {
			d.bad(m.path, "there is no dependency named %s", m.dependency)
		}
	}
	return fleet
}

func (d *decoder) program(path, name string, f programFile) targets.Program {
	p := targets.Program{
		Name:         name,
		Image:        f.Image,
		Command:      f.Command,
		Args:         f.Args,
		Env:          d.environment(path, f),
		Workdir:      f.Workdir,
		Port:         int(f.Port),
		Dir:          d.dir,
		Volumes:      d.volumes(path+".volumes", f.Volumes),
		ReadyTimeout: cmp.Or(f.ReadyTimeout, d.site.readyTimeout()),
		CPURequest:   cmp.Or(f.CPU.Request, f.CPU.Limit),
		CPULimit:     f.CPU.Limit,
		Memory:       f.Memory,
	}
	if f.Ready != "" {
		p.Ready = d.healthPath(path+".ready", f.Ready)
	}
	if d.has(path+".build") || f.Build.Context != "" {
		p.Build, p.BuildOptions = d.build(path+".build", f.Build)
		if f.Image != "" {
			d.bad(path+".build", "want image or build, not both")
		}
	}
	if p.CPULimit > 0 && p.CPURequest > p.CPULimit {
		d.bad(path+".cpu.request", "want at most the limit (%s)", d.written(path+".cpu.limit"))
	}
	if len(f.Command) > 0 && strings.HasPrefix(f.Command[0], "-") {
		d.bad(path+".command", "want the program first; for arguments to an image's own entry point, use args")
	}
	return p
}

func (d *decoder) executable(path string, command []string) {
	if len(command) == 0 {
		return
	}
	if d.has(index(path, 0)) {
		path = index(path, 0)
	}
	if !d.installed(command[0]) {
		d.bad(path, "want a program on PATH, or the path of an executable file relative to the scenario")
	}
}

func (d *decoder) installed(program string) bool {
	_, err := process.Find(program, d.dir)
	return err == nil
}
