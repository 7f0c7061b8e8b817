// Package targets runs a fleet: replicas that start, turn ready, drain and
// stop, with their dependencies and what they all use.
package targets

import (
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Spec is everything that a fleet runs.
type Spec struct {
	Service Program
	// Dependencies start once, in this order.
	Dependencies []Program
	// Setup runs once, as the service would but with this command.
	Setup []string
	// MetricsPath is scraped on every replica for Selectors, if there are any.
	MetricsPath string
	Selectors   []Selector
	// Drain is the longest that a leaving replica's requests are waited for.
	Drain time.Duration
	// PreStop and Grace are how production stops a replica: it takes it out of the
	// balancer, waits, sends SIGTERM, waits, and kills it.
	PreStop, Grace time.Duration
	// Workers fetch their own work. They need no port, and may be busy whenever they are stopped.
	Workers bool
	// Checks are made of the replicas while a load is played.
	Checks model.HealthChecks
	// Cluster is nil for a fleet on this machine.
	Cluster *Cluster
	// Remote is set for a service that already runs.
	Remote *Remote
}

// Remote is some replicas behind one address, which nothing here starts or stops.
type Remote struct {
	// Addr is a host and a port.
	Addr     string
	Replicas int
	// MaxRate is the most that they may be sent between them. It is zero for no limit.
	MaxRate units.Rate `json:"-"`
	// OnThisMachine is set if the address is one of its own.
	OnThisMachine bool `json:"-"`
}

// Setup is the name of the program that runs Spec.Setup.
const Setup = "setup"

// UsualGrace is Kubernetes's documented default.
const UsualGrace = 30 * time.Second

// Program is a service or a dependency. With an Image or a Build it runs in a
// container, and otherwise as a local process.
type Program struct {
	Name         string
	Image, Build string
	// Command replaces an image's entry point, and Args its arguments.
	Command, Args []string
	Env           map[string]string
	// Volumes are mounted in a container.
	Volumes []Volume `json:",omitempty"`
	// BuildOptions are nil for the Dockerfile that Build is or has, as it is.
	BuildOptions *BuildOptions `json:",omitempty"`
	// Workdir replaces an image's working directory.
	Workdir string `json:",omitempty"`
	// Dir is the working directory of a local process.
	Dir string
	// Port is where a container listens. A local process is given a free one.
	Port int
	// Transport is how it is spoken to there.
	Transport model.Transport `json:"-"`
	// Ready is the path that answers 2xx or 3xx once the program can serve, or a model.GRPCCheck.
	Ready        string
	ReadyTimeout time.Duration

	CPURequest, CPULimit units.Cores
	Memory               units.Bytes

	// LimitLater lets a back end leave CPULimit off until LimitCPU is called.
	LimitLater bool `json:"-"`
	// Emulated is set by a back end that would have to emulate its image, and is the image's architecture.
	Emulated string `json:"-"`

	Postgres *Postgres
}

// BuildOptions are those of `docker build`, for which a program's Build is the context.
type BuildOptions struct {
	Dockerfile, Target string
	Args               map[string]string
}

// Volume is a file or a folder of this machine, and its place in a container.
type Volume struct {
	Source, Target string
	ReadOnly       bool
}

// Postgres makes a dependency a PostgreSQL server.
type Postgres struct {
	User, Password, Database string
	MaxConnections           int
	// Init lists the SQL files that psql runs on the new database.
	Init []string
}

// InitName is what the ith of Init is called among the files that PostgreSQL's image runs. They run in
// the order of their names, and an image's own, such as PostGIS's 10_postgis.sh, must come first.
func InitName(i int) string { return fmt.Sprintf("zz-setpoint-%03d.sql", i) }

// InitDir is where that image looks for them.
const InitDir = "/docker-entrypoint-initdb.d/"

// These, as a program's Image, leave the choice of image to the back end.
const (
	PostgresImage = "(postgres)"
	RedisImage    = "(redis)"
)

// StockImages are the public ones for those.
var StockImages = map[string]string{PostgresImage: "postgres:17", RedisImage: "redis:7"}

// InContainer reports whether the program has an image, or one is built for it.
func (p Program) InContainer() bool { return p.Image != "" || p.Build != "" }

// WithPort gives the program its port, in ${PORT} and in its environment.
func (p Program) WithPort(port int) Program {
	text := strconv.Itoa(port)
	p = p.rewritten(strings.NewReplacer("${PORT}", text).Replace)
	if _, set := p.Env["PORT"]; !set {
		p.Env["PORT"] = text
	}
	return p
}

// WithPostgres gives the settings of a PostgreSQL dependency in the form that its image takes them.
func (p Program) WithPostgres() Program {
	if pg := p.Postgres; pg != nil {
		p.Env = maps.Collect(maps.All(p.Env))
		p.Env["POSTGRES_USER"] = pg.User
		p.Env["POSTGRES_PASSWORD"] = pg.Password
		p.Env["POSTGRES_DB"] = pg.Database
		p.Args = append([]string{"postgres", "-c", "max_connections=" + strconv.Itoa(pg.MaxConnections)}, p.Args...)
	}
	return p
}

// pointedAt is the program with a dependency's address in it. Local processes have no names
// to resolve, so for them the name is also replaced where it is a URL's host.
func (p Program) pointedAt(name, addr string) Program {
	host, port, _ := net.SplitHostPort(addr)
	p = p.rewritten(strings.NewReplacer("${"+name+".host}", host, "${"+name+".port}", port).Replace)
	if host == name {
		return p
	}
	quoted := regexp.QuoteMeta(name)
	inURL := regexp.MustCompile(`(://(?:[^/\s]*@)?)` + quoted + `(?::\d+)?([/?\s]|$)`)
	withPort := regexp.MustCompile(`(^|=)` + quoted + `:\d+($)`)
	return p.rewritten(func(s string) string {
		to := "${1}" + addr + "${2}"
		return withPort.ReplaceAllString(inURL.ReplaceAllString(s, to), to)
	})
}

// mentions reports whether a dependency's name is in the program's settings.
func (p Program) mentions(name string) bool {
	word := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`)
	settings := slices.Concat(p.Command, p.Args, slices.Collect(maps.Values(p.Env)))
	return slices.ContainsFunc(settings, word.MatchString)
}

// rewritten is a copy with a change made to each word of its command and each value in its environment.
func (p Program) rewritten(change func(string) string) Program {
	all := func(in []string) (out []string) {
		for _, s := range in {
			out = append(out, change(s))
		}
		return out
	}
	env := map[string]string{}
	for k, v := range p.Env {
		env[k] = change(v)
	}
	p.Command = all(p.Command)
	p.Args = all(p.Args)
	p.Env = env
	return p
}
