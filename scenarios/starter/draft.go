package starter

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
)

// draft is a scenario being put together.
type draft struct {
	to            string
	name, subject string

	// isSample is set if the service is only Setpoint's own, for want of another.
	isSample     bool
	service      program
	dependencies []dependency
	setup        []text
	// requests are lines of YAML, and load is one. They are empty where the source has none.
	requests []string
	load     *load
	// queue is set for a worker.
	queue *queue
	// envFile has the variables that the scenario's values use.
	envFile text

	platform   string
	autoscaler *autoscaler

	// notes go into the file. traceNotes are on its load, and every command repeats them.
	notes, traceNotes []string
	// required are the variables that have no default.
	required map[string]bool
	// port is the one that the user has asked for, if any.
	port int
	// variables are those of a compose project's .env. They decide ports and paths, and are never written.
	variables map[string]string
}

type program struct {
	URL          text          `yaml:"url,omitempty"`
	Replicas     int           `yaml:"replicas,omitempty"`
	Image        text          `yaml:"image,omitempty"`
	Build        *build        `yaml:"build,omitempty,flow"`
	Postgres     *postgres     `yaml:"postgres,omitempty,flow"`
	Redis        *struct{}     `yaml:"redis,omitempty,flow"`
	Command      []text        `yaml:"command,omitempty,flow"`
	Args         []text        `yaml:"args,omitempty,flow"`
	Port         int           `yaml:"port,omitempty"`
	Ready        text          `yaml:"ready,omitempty"`
	ReadyTimeout time.Duration `yaml:"readyTimeout,omitempty"`
	CPU          cpu           `yaml:"cpu,omitempty,flow"`
	Memory       string        `yaml:"memory,omitempty"`
	PreStop      time.Duration `yaml:"preStop,omitempty"`
	Grace        time.Duration `yaml:"grace,omitempty"`
	Workdir      text          `yaml:"workdir,omitempty"`
	Volumes      []text        `yaml:"volumes,omitempty"`
	EnvFile      []text        `yaml:"envFile,omitempty,flow"`
	Env          map[text]text `yaml:"env,omitempty"`
}

type dependency struct {
	name string
	program
}

type postgres struct {
	User     text   `yaml:"user,omitempty"`
	Password text   `yaml:"password,omitempty"`
	Database text   `yaml:"database,omitempty"`
	Init     []text `yaml:"init,omitempty"`
}

type autoscaler struct {
	File   text   `yaml:"file"`
	Values []text `yaml:"values,omitempty,flow"`
	Name   text   `yaml:"name"`
}

type build struct {
	Context    text          `yaml:"context"`
	Dockerfile text          `yaml:"dockerfile,omitempty"`
	Target     text          `yaml:"target,omitempty"`
	Args       map[text]text `yaml:"args,omitempty"`
}

// MarshalYAML writes a context alone as one value.
func (b build) MarshalYAML() (any, error) {
	if b.Dockerfile+b.Target == "" && len(b.Args) == 0 {
		return b.Context, nil
	}
	type plain build
	return plain(b), nil
}

// readyMargin is added to the time that a source allows for starting. It is assumed.
const readyMargin = time.Minute

type cpu struct{ Request, Limit string }

// MarshalYAML writes a limit alone as one value.
func (c cpu) MarshalYAML() (any, error) {
	if c.Request == "" || c.Request == c.Limit {
		return c.Limit, nil
	}
	both := map[string]string{"request": c.Request}
	if c.Limit != "" {
		both["limit"] = c.Limit
	}
	return both, nil
}

func millicores(n int64) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%dm", n)
}

func memory(bytes int64) string {
	switch {
	case bytes == 0:
		return ""
	case bytes%(1<<20) == 0:
		return fmt.Sprintf("%dMi", bytes>>20)
	}
	return fmt.Sprint(bytes)
}

// oneLine is safe in a YAML comment and on a terminal.
func oneLine(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
}

func (d *draft) note(format string, args ...any) {
	if note := oneLine(fmt.Sprintf(format, args...)); !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

// omissions list what a source has and its scenario will not.
type omissions struct{ left []string }

func (o *omissions) leave(format string, args ...any) {
	o.left = append(o.left, fmt.Sprintf(format, args...))
}

func (d *draft) leftOut(owner string, what []string) {
	if len(what) > 0 {
		d.note("Not carried over from %s: %s.", owner, strings.Join(what, "; "))
	}
}

// relative spells an absolute path as the scenario will see it.
func (d *draft) relative(path string) text {
	path, _ = filepath.Abs(path)                     // the scenario's own was made absolute
	rel, _ := filepath.Rel(filepath.Dir(d.to), path) // both are absolute
	return literal(rel)
}
