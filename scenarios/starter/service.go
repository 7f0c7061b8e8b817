package starter

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/types"
	dockerunits "github.com/docker/go-units"
)

// service is one of a compose file's. A field is any where a variable can stand
// for a number, which Compose's own types do not allow.
type service struct {
	name    string
	written map[string]any

	Image         string                  `yaml:"image"`
	Build         map[string]any          `yaml:"build"`
	Entrypoint    any                     `yaml:"entrypoint"`
	Command       any                     `yaml:"command"`
	Environment   types.MappingWithEquals `yaml:"environment"`
	EnvFiles      []map[string]any        `yaml:"env_file"`
	Ports         []any                   `yaml:"ports"`
	Expose        []any                   `yaml:"expose"`
	Volumes       []any                   `yaml:"volumes"`
	Healthcheck   map[string]any          `yaml:"healthcheck"`
	DependsOn     map[string]condition    `yaml:"depends_on"`
	Profiles      []string                `yaml:"profiles"`
	ContainerName string                  `yaml:"container_name"`
	Hostname      string                  `yaml:"hostname"`
}

type condition struct {
	Condition string `yaml:"condition"`
}

func (c condition) isJob() bool { return c.Condition == types.ServiceConditionCompletedSuccessfully }

// understood are the keys that are carried over, or that change nothing about how a replica performs.
var understood = strings.Fields(`image build entrypoint command environment env_file ports expose volumes healthcheck depends_on
	cpus mem_limit deploy stop_grace_period
	profiles container_name hostname links networks restart logging labels pull_policy tty stdin_open develop mem_reservation`)

// get goes down through mappings, and is empty where there is no value.
func get(v any, keys ...string) string {
	for _, key := range keys {
		mapping, _ := v.(map[string]any)
		v = mapping[key]
	}
	if v == nil {
		return ""
	}
	return fmt.Sprint(v)
}

// carrier turns one service into a program, and keeps count of what it leaves.
type carrier struct {
	*draft
	from service
	to   program
	left []string
}

func (c *carrier) leave(format string, args ...any) {
	c.left = append(c.left, fmt.Sprintf(format, args...))
}

func (p project) program(s service, isDependency bool) program {
	c := carrier{draft: p.draft, from: s, to: program{Command: p.words(s.Entrypoint), Args: p.words(s.Command), Env: map[text]text{}}}
	if s.Entrypoint != nil && len(c.to.Command) == 0 { // an empty one removes the image's
		c.to.Command, c.to.Args = c.to.Args, nil
	}
	c.image()
	c.environment()
	c.limits()
	if !isDependency || !c.postgres() {
		c.listening()
	}
	if !isDependency {
		c.to.Grace = c.duration("stop_grace_period")
	}
	c.volumes()
	for _, key := range slices.Sorted(maps.Keys(s.written)) {
		if !slices.Contains(understood, key) && !strings.HasPrefix(key, "x-") {
			c.leave("%s", key)
		}
	}
	p.leftOut(s.name, c.left)
	return c.to
}

func (c *carrier) image() {
	build := c.from.Build
	if build == nil {
		c.to.Image = c.interpolated(c.from.Image)
		return
	}
	context := atDefaults(get(build, "context"))
	file := atDefaults(cmp.Or(get(build, "dockerfile"), "Dockerfile"))
	if !filepath.IsAbs(file) {
		file = filepath.Join(context, file)
	}
	var lost []string
	for _, key := range slices.Sorted(maps.Keys(build)) {
		if !slices.Contains([]string{"context", "dockerfile", "cache_from", "cache_to", "labels", "tags", "pull"}, key) {
			lost = append(lost, "build."+key)
		}
	}
	if filepath.Dir(file) != filepath.Clean(context) {
		lost = append(lost, "a build context other than the Dockerfile's folder")
	}
	// Building it any other way would measure another program.
	if len(lost) > 0 {
		c.to.Image = c.interpolated(c.from.Image)
		if c.to.Image == "" {
			c.to.Image = c.variable(strings.ToUpper(c.from.name) + "_IMAGE")
		}
		c.leave("%s, so build the image %s yourself, with `docker compose build`", strings.Join(lost, ", "), c.to.Image)
	} else if c.to.Build = c.relative(file); filepath.Base(file) == "Dockerfile" {
		c.to.Build = c.relative(context)
	}
}

func (c *carrier) environment() {
	names := types.MappingWithEquals{}
	for _, file := range c.from.EnvFiles {
		path := atDefaults(get(file, "path"))
		// Only its names are kept. Its errors quote values, so they are not shown.
		values, err := dotenv.ReadFile(path, func(string) (string, bool) { return "unknown", true })
		if err != nil {
			c.leave("the env_file %s, which cannot be read", c.relative(path))
		}
		for name := range values {
			names[name] = nil
		}
	}
	maps.Copy(names, c.from.Environment)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if value := names[name]; value != nil {
			c.to.Env[text(name)] = c.interpolated(*value)
		} else {
			c.to.Env[text(name)] = c.variable(name)
		}
	}
}

// setting reads a number or a time at the first of these paths that has one, with
// any variable at its default.
func setting[T any](c *carrier, parse func(string) (T, error), paths ...string) (value T) {
	for _, path := range paths {
		written := get(c.from.written, strings.Split(path, ".")...)
		if written == "" {
			continue
		}
		v, err := parse(atDefaults(written))
		if err != nil {
			c.leave("%s, which is %s", path, written)
			continue
		}
		if atDefaults(written) != written {
			c.leave("the variable in %s, whose default is used", path)
		}
		return v
	}
	return value
}

func (c *carrier) duration(path string) time.Duration { return setting(c, time.ParseDuration, path) }

func (c *carrier) limits() {
	cores := func(written string) (string, error) {
		v, err := strconv.ParseFloat(written, 64)
		return millicores(int64(math.Round(1000 * v))), err
	}
	c.to.CPU = cpu{setting(c, cores, "deploy.resources.reservations.cpus"), setting(c, cores, "deploy.resources.limits.cpus", "cpus")}
	c.to.Memory = memory(setting(c, dockerunits.RAMInBytes, "deploy.resources.limits.memory", "mem_limit"))
}

// ports are the container's own, for TCP.
func (s service) ports() (ports []int) {
	for _, p := range slices.Concat(s.Ports, s.Expose) {
		written := atDefaults(cmp.Or(get(p, "target"), get(p)))
		port, err := strconv.Atoi(strings.TrimSuffix(written[strings.LastIndex(written, ":")+1:], "/tcp"))
		if err == nil && get(p, "protocol") != "udp" && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// ownURL finds the port and the path in a health check's command.
var ownURL = regexp.MustCompile(`(?:http://|\s)(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::(\d+|\$+\{[^}]*\}|\$+\w+))?(/[^\s'"|;)>]*)?`)

func (c *carrier) listening() {
	ports := c.from.ports()
	if len(ports) > 0 {
		c.to.Port = ports[0]
	}
	check := get(c.from.Healthcheck, "test")
	if words, ok := c.from.Healthcheck["test"].([]any); ok {
		check = fmt.Sprintln(words...)
	}
	switch m := ownURL.FindStringSubmatch(check); {
	case check == "" || strings.HasPrefix(check, "NONE") || get(c.from.Healthcheck, "disable") == "true":
	case m == nil || m[2] == "" && !strings.Contains(check, "http://") && !strings.Contains(check, "curl") && !strings.Contains(check, "wget"):
		c.leave("its healthcheck, which is no plain HTTP request, so it is ready once it answers")
	default:
		port, err := strconv.Atoi(atDefaults(cmp.Or(m[1], "80")))
		if err != nil {
			port = c.to.Port
		}
		if len(ports) > 0 && !slices.Contains(ports, port) {
			c.leave("its healthcheck, which is on another port, so it is ready once it answers")
			break
		}
		c.to.Port, c.to.Ready = port, c.interpolated(cmp.Or(m[2], "/"))
	}
	if len(ports) > 1 {
		c.leave("its ports other than %d", c.to.Port)
	}
	if start := c.duration("healthcheck.start_period"); start > 0 {
		c.to.ReadyTimeout = start + time.Minute
	}
}

// postgresImage matches those that take the official image's variables and arguments.
var postgresImage = regexp.MustCompile(`(^|/)(postgres|setpoint-postgres|postgis|pgvector|timescaledb)([:@]|$)`)

// postgres makes a dependency one whose connections are watched, if it can be.
func (c *carrier) postgres() bool {
	p := &c.to
	if len(p.Command) > 0 || !postgresImage.MatchString(string(p.Image)) || p.Env["PGPORT"] != "" {
		return false
	}
	if len(p.Args) > 0 && p.Args[0] == "postgres" {
		p.Args = p.Args[1:]
	} else if len(p.Args) > 0 && !strings.HasPrefix(string(p.Args[0]), "-") {
		return false
	}
	take := func(name text) text {
		defer delete(p.Env, name)
		if p.Env[name+"_FILE"] != "" { // the file is not mounted
			delete(p.Env, name+"_FILE")
			return c.variable(string(name))
		}
		return p.Env[name]
	}
	user := cmp.Or(take("POSTGRES_USER"), "postgres")
	p.Postgres = &postgres{User: user, Password: take("POSTGRES_PASSWORD"), Database: cmp.Or(take("POSTGRES_DB"), user)}
	return true
}

// volumes carries over only the SQL that PostgreSQL starts with.
func (c *carrier) volumes() {
	scripts := map[string]string{} // by their names in the container, which set the order
	for _, v := range c.from.Volumes {
		source, target := get(v, "source"), cmp.Or(get(v, "target"), get(v))
		if c.to.Postgres == nil || !strings.HasPrefix(target, "/docker-entrypoint-initdb.d") || !exists(source) {
			c.leave("the volume at %s", target)
			continue
		}
		entries, err := os.ReadDir(source)
		if err != nil { // it is one file
			scripts[filepath.Base(target)] = source
		}
		for _, e := range entries {
			scripts[e.Name()] = filepath.Join(source, e.Name())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		if filepath.Ext(name) == ".sql" {
			c.to.Postgres.Init = append(c.to.Postgres.Init, c.relative(scripts[name]))
		} else {
			c.leave("the init file %s, which is not SQL", name)
		}
	}
}
