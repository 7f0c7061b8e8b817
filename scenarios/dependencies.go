package scenarios

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/setpoint/setpoint/targets"
)

type dependencyFile struct {
	programFile
	Postgres *postgresFile `yaml:"postgres"`
	Redis    *redisFile    `yaml:"redis"`
}

type redisFile struct{}

type postgresFile struct {
	MaxConnections connections `yaml:"maxConnections"`
	Init           []string    `yaml:"init"`
	User           string      `yaml:"user"`
	Password       string      `yaml:"password"`
	Database       string      `yaml:"database"`
}

// The servers' documented defaults.
const (
	postgresPort        = 5432
	postgresConnections = 100
	redisPort           = 6379
)

// dependencies are in the file's order, which is the order in which they start.
func (d *decoder) dependencies(files map[string]dependencyFile, service targets.Program) []targets.Program {
	line := func(name string) int { return d.line(child("dependencies", name)) }
	inFileOrder := func(a, b string) int { return cmp.Or(cmp.Compare(line(a), line(b)), cmp.Compare(a, b)) }
	var all []targets.Program
	for _, name := range slices.SortedFunc(maps.Keys(files), inFileOrder) {
		all = append(all, d.dependency(name, files[name], service))
	}
	return all
}

var hostName = regexp.MustCompile(`^[A-Za-z][\w-]{0,62}$`)

func (d *decoder) dependency(name string, f dependencyFile, service targets.Program) targets.Program {
	path := child("dependencies", name)
	if !hostName.MatchString(name) || slices.Contains([]string{service.Name, "setup", "localhost"}, name) {
		d.report(d.line(path), "dependency %q cannot be reached by that name: "+
			"want letters, digits and hyphens, other than replica, setup and localhost", name)
	}
	p := d.program(path, name, f.programFile)
	if f.Postgres != nil || f.Redis != nil {
		d.noneOf(path, []string{"command", "port", "ready"}, "want none beside postgres or redis, which sets it")
	}
	needsImage := d.site.needsContainers(service) && !p.InContainer()
	switch {
	case f.Postgres != nil && f.Redis != nil:
		d.bad(path, "want postgres or redis, not both")
	case f.Redis != nil:
		if needsImage {
			p.Image = targets.RedisImage
		}
		d.redis(path, &p)
	case f.Postgres != nil:
		if needsImage {
			p.Image = targets.PostgresImage
		}
		p.Postgres = d.postgres(path+".postgres", *f.Postgres, fromEnvFile(p, f.programFile))
		p.Port = postgresPort
	case p.InContainer():
	case len(p.Command) == 0:
		d.missing(path+".image", "an image, a build, a command, postgres or redis")
	case needsImage:
		p.Image = service.Image
		p.Build, p.BuildOptions = service.Build, service.BuildOptions
	default:
		d.executable(path+".command", p.Command)
	}
	d.mountable(path, p)
	return p
}

// redis makes a program a server that keeps nothing, and that only this machine can reach.
func (d *decoder) redis(path string, p *targets.Program) {
	const server = "redis-server"
	flags := []string{server, "--port", "${PORT}", "--save", "", "--dbfilename", "setpoint-none.rdb"}
	p.Port = redisPort
	if p.InContainer() {
		p.Args = slices.Concat(flags, []string{"--protected-mode", "no"}, p.Args)
		return
	}
	p.Command = slices.Concat(flags, []string{"--bind", "127.0.0.1"})
	if !d.installed(server) {
		d.bad(path, "want %s on PATH, or an image for it", server)
	}
}

// fromEnvFile is the part of a program's environment that the scenario itself does not have.
func fromEnvFile(p targets.Program, f programFile) map[string]string {
	env := maps.Clone(p.Env)
	for name := range f.Env {
		delete(env, name)
	}
	return env
}

func (d *decoder) postgres(path string, f postgresFile, env map[string]string) *targets.Postgres {
	pg := &targets.Postgres{
		User:           cmp.Or(f.User, env["POSTGRES_USER"], "app"),
		Password:       cmp.Or(f.Password, env["POSTGRES_PASSWORD"], "app"),
		Database:       cmp.Or(f.Database, env["POSTGRES_DB"], env["POSTGRES_USER"], "app"),
		MaxConnections: int(cmp.Or(f.MaxConnections, postgresConnections)),
	}
	for i, name := range f.Init {
		script := d.resolve(name)
		if info, err := os.Stat(script); err != nil {
			d.bad(index(path+".init", i), "want a SQL file: %v", cause(err))
		} else if info.IsDir() {
			d.bad(index(path+".init", i), "want a SQL file, not a folder")
		}
		pg.Init = append(pg.Init, script)
	}
	return pg
}

// dependencyNamed finds one that a fault or a guardrail names. A scenario with no service need not list any.
func (d *decoder) dependencyNamed(path, name string, fleet *targets.Spec) targets.Program {
	if fleet != nil {
		for _, p := range fleet.Dependencies {
			if p.Name == name {
				return p
			}
		}
	}
	listed := !d.has("dependencies") || d.has(child("dependencies", name))
	if fleet != nil || !listed || !hostName.MatchString(name) {
		d.bad(path, "want the name of a dependency")
	}
	return targets.Program{}
}
