package starter

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	dockerunits "github.com/docker/go-units"
)

// service is one of a compose file's. A field is any where a variable can stand
// for a number, which Compose's own types do not allow.
type service struct {
	name    string
	written map[string]any
	// env has the values that it would get, to tell things by. None is written.
	env map[string]string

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
	Links         []string                `yaml:"links"`
	Profiles      []string                `yaml:"profiles"`
	ContainerName string                  `yaml:"container_name"`
	Hostname      string                  `yaml:"hostname"`
}

type condition struct {
	Condition string `yaml:"condition"`
}

func (c condition) isJob() bool { return c.Condition == types.ServiceConditionCompletedSuccessfully }

// understood are the keys that are carried over, or that change nothing about how a replica performs.
var understood = strings.Fields(`
	image build entrypoint command environment env_file ports expose volumes healthcheck depends_on
	cpus mem_limit deploy stop_grace_period working_dir secrets configs
	profiles container_name hostname links networks restart logging labels pull_policy
	tty stdin_open develop mem_reservation init`)

// understoodInBuild are the same for its build.
var understoodInBuild = strings.Fields(`
	context dockerfile target args cache_from cache_to labels tags pull no_cache network platforms`)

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
	project
	from service
	to   program
	omissions
}

// program takes a port for the service, and finds a dependency's.
func (p project) program(s service, port int, isDependency bool) program {
	c := carrier{project: p, from: s, to: program{Env: map[text]text{}, Port: port}}
	c.command()
	c.image()
	c.environment()
	c.limits()
	c.to.Workdir = c.interpolated(get(s.written, "working_dir"))
	switch {
	case isDependency && c.isPostgres():
		c.postgres()
	case isDependency:
		c.dependencyPort()
		c.readiness()
	default:
		c.readiness()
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

func (c *carrier) command() {
	c.to.Command = c.words(c.from.Entrypoint)
	c.to.Args = c.words(c.from.Command)
	if c.from.Entrypoint != nil && len(c.to.Command) == 0 { // an empty one removes the image's
		c.to.Command, c.to.Args = c.to.Args, nil
	}
}

func (c *carrier) image() {
	written := c.from.Build
	if written == nil {
		c.to.Image = c.interpolated(c.from.Image)
		return
	}
	context := c.local(c.resolved(get(written, "context")))
	var lost []string
	for _, key := range slices.Sorted(maps.Keys(written)) {
		if !slices.Contains(understoodInBuild, key) && !strings.HasPrefix(key, "x-") {
			lost = append(lost, "build."+key)
		}
	}
	if !exists(context) {
		lost = append(lost, "a build context that is not here")
	}
	if len(lost) > 0 { // building it any other way would measure another program
		c.to.Image = c.interpolated(c.from.Image)
		if c.to.Image == "" {
			c.to.Image = c.variable(strings.ToUpper(c.from.name) + "_IMAGE")
		}
		c.leave("%s, so build the image %s yourself, with `docker compose build`", strings.Join(lost, ", "), c.to.Image)
		return
	}
	c.to.Build = &build{Context: c.relative(context), Target: c.interpolated(get(written, "target"))}
	if file := c.resolved(get(written, "dockerfile")); filepath.Clean(cmp.Or(file, "Dockerfile")) != "Dockerfile" {
		c.to.Build.Dockerfile = literal(file)
	}
	var args types.MappingWithEquals
	_ = loader.Transform(written["args"], &args) // the loader has checked them
	c.to.Build.Args = c.values(args)
}

// setting reads a number or a time at the first of these paths that has one, with
// any variable at its default.
func setting[T any](c *carrier, parse func(string) (T, error), paths ...string) (value T) {
	for _, path := range paths {
		written := get(c.from.written, strings.Split(path, ".")...)
		if written == "" {
			continue
		}
		v, err := parse(c.resolved(written))
		if err != nil {
			c.leave("%s, which is %s", path, written)
			continue
		}
		if resolved := c.resolved(written); resolved != written && resolved != "0" {
			c.leave("the variable in %s, whose present value is used", path)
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
	c.to.CPU.Request = setting(c, cores, "deploy.resources.reservations.cpus")
	c.to.CPU.Limit = setting(c, cores, "deploy.resources.limits.cpus", "cpus")
	c.to.Memory = memory(setting(c, dockerunits.RAMInBytes, "deploy.resources.limits.memory", "mem_limit"))
}
