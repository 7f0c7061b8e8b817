package scenarios

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
	"github.com/setpoint/setpoint/targets/process"
)

// programFile holds the keys that the service and its dependencies share.
type programFile struct {
	Image        string            `yaml:"image"`
	Build        string            `yaml:"build"`
	Command      argv              `yaml:"command"`
	Args         argv              `yaml:"args"`
	Env          map[string]string `yaml:"env"`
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

	Kubernetes *clusterFile `yaml:"kubernetes"`
}

type dependencyFile struct {
	programFile
	Postgres *postgresFile `yaml:"postgres"`
	Redis    *redisFile    `yaml:"redis"`
}

type cpuFile struct {
	Request units.Cores `yaml:"request"`
	Limit   units.Cores `yaml:"limit"`
}

func (c *cpuFile) short() any { return &c.Limit }

type redisFile struct{}

type postgresFile struct {
	MaxConnections connections `yaml:"maxConnections"`
	Init           []string    `yaml:"init"`
	User           string      `yaml:"user"`
	Password       string      `yaml:"password"`
	Database       string      `yaml:"database"`
}

func (d *decoder) fleet(f file) *targets.Spec {
	spec := &targets.Spec{
		Service:     d.program("service", "replica", f.Service.programFile),
		Setup:       f.Setup,
		MetricsPath: d.urlPath("service.metrics", cmp.Or(f.Service.Metrics, "/metrics")),
		PreStop:     f.Service.PreStop,
		Grace:       d.span("service.grace", f.Service.Grace, targets.UsualGrace).Round(time.Second),
		Workers:     d.has("slo.wait"),
	}
	if f.Service.Kubernetes != nil {
		spec.Cluster = d.cluster(*f.Service.Kubernetes, &spec.Service)
	} else if service := spec.Service; !service.InContainer() {
		if len(service.Command) == 0 {
			d.missing("service.image", "an image, a build or a command")
		}
		d.executable("service.command", service.Command)
		d.executable("setup", spec.Setup)
	}
	d.mountable("service", spec.Service)
	inFileOrder := func(a, b string) int {
		return cmp.Or(cmp.Compare(d.line(child("dependencies", a)), d.line(child("dependencies", b))), cmp.Compare(a, b))
	}
	for _, name := range slices.SortedFunc(maps.Keys(f.Dependencies), inFileOrder) {
		spec.Dependencies = append(spec.Dependencies, d.dependency(name, f.Dependencies[name], spec.Service))
	}
	for _, m := range d.mentions {
		if _, ok := f.Dependencies[m.dependency]; !ok {
			d.bad(m.path, "there is no dependency named %s", m.dependency)
		}
	}
	return spec
}

func (d *decoder) program(path, name string, f programFile) targets.Program {
	patience := time.Minute
	if d.has(clusterPath) { // a pod may have to wait for a node, and for its image
		patience = 5 * time.Minute
	}
	p := targets.Program{
		Name: name, Image: f.Image, Command: f.Command, Args: f.Args, Env: f.Env, Port: int(f.Port), Dir: d.dir,
		Volumes:      d.volumes(path+".volumes", f.Volumes),
		ReadyTimeout: cmp.Or(f.ReadyTimeout, patience),
		CPURequest:   cmp.Or(f.CPU.Request, f.CPU.Limit), CPULimit: f.CPU.Limit, Memory: f.Memory,
	}
	if f.Ready != "" {
		p.Ready = d.urlPath(path+".ready", f.Ready)
	}
	if f.Build != "" {
		p.Build = d.resolve(f.Build)
		dockerfile := p.Build
		if info, err := os.Stat(dockerfile); err == nil && info.IsDir() {
			dockerfile = filepath.Join(dockerfile, "Dockerfile")
		}
		if _, err := os.Stat(dockerfile); err != nil {
			d.bad(path+".build", "want a Dockerfile or a folder that has one: %v", cause(err))
		}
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

var hostName = regexp.MustCompile(`^[A-Za-z][\w-]{0,62}$`)

func (d *decoder) dependency(name string, f dependencyFile, service targets.Program) targets.Program {
	path := child("dependencies", name)
	if !hostName.MatchString(name) || slices.Contains([]string{service.Name, "setup", "localhost"}, name) {
		d.report(d.line(path), "dependency %q cannot be reached by that name: want letters, digits and hyphens, other than replica, setup and localhost", name)
	}
	p := d.program(path, name, f.programFile)
	if f.Postgres != nil || f.Redis != nil {
		for _, key := range []string{"command", "port", "ready"} {
			if d.has(child(path, key)) {
				d.bad(child(path, key), "want none beside postgres or redis, which sets it")
			}
		}
	}
	switch {
	case f.Postgres != nil && f.Redis != nil:
		d.bad(path, "want postgres or redis, not both")
	case f.Redis != nil:
		d.redis(path, &p, service)
	case f.Postgres != nil:
		p.Postgres, p.Port = d.postgres(path+".postgres", *f.Postgres), 5432
		if d.contained(service) && !p.InContainer() {
			p.Image = targets.PostgresImage
		}
	case p.InContainer():
	case len(p.Command) == 0:
		d.missing(path+".image", "an image, a build, a command, postgres or redis")
	case d.contained(service):
		p.Image, p.Build = service.Image, service.Build
	default:
		d.executable(path+".command", p.Command)
	}
	d.mountable(path, p)
	return p
}

// redis makes a program a server that keeps nothing, and that only this machine can reach.
func (d *decoder) redis(path string, p *targets.Program, service targets.Program) {
	const server = "redis-server"
	flags := []string{server, "--port", "${PORT}", "--save", "", "--dbfilename", "setpoint-none.rdb"}
	if p.Port = 6379; d.contained(service) && !p.InContainer() {
		p.Image = targets.RedisImage
	}
	if p.InContainer() {
		p.Args = slices.Concat(flags, []string{"--protected-mode", "no"}, p.Args)
		return
	}
	if p.Command = slices.Concat(flags, []string{"--bind", "127.0.0.1"}); d.absent(server) {
		d.bad(path, "want %s on PATH, or an image for it", server)
	}
}

func (d *decoder) contained(service targets.Program) bool {
	return service.InContainer() || d.has(clusterPath)
}

func (d *decoder) absent(program string) bool {
	_, err := process.Find(program, d.dir)
	return err != nil
}

func (d *decoder) postgres(path string, f postgresFile) *targets.Postgres {
	pg := &targets.Postgres{
		User: cmp.Or(f.User, "app"), Password: cmp.Or(f.Password, "app"), Database: cmp.Or(f.Database, "app"),
		MaxConnections: int(cmp.Or(f.MaxConnections, 100)),
	}
	for i, name := range f.Init {
		if info, err := os.Stat(d.resolve(name)); err != nil {
			d.bad(index(path+".init", i), "want a SQL file: %v", cause(err))
		} else if info.IsDir() {
			d.bad(index(path+".init", i), "want a SQL file, not a folder")
		}
		pg.Init = append(pg.Init, d.resolve(name))
	}
	return pg
}

func (d *decoder) executable(path string, command []string) {
	if len(command) == 0 {
		return
	}
	if d.has(index(path, 0)) {
		path = index(path, 0)
	}
	if d.absent(command[0]) {
		d.bad(path, "want a program on PATH, or the path of an executable file relative to the scenario")
	}
}
