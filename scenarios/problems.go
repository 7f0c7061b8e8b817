package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// problem is one thing wrong in a scenario. It quotes the file as written, so
// it never shows a value from the environment.
type problem struct {
	line int
	text string
}

func (d *decoder) report(line int, format string, args ...any) {
	p := problem{line: max(line, 1), text: fmt.Sprintf(format, args...)}
	if len(d.problems) < maxProblems && !slices.Contains(d.problems, p) {
		d.problems = append(d.problems, p)
	}
}

const maxProblems = 20 // a stated limit

func (d *decoder) err() error {
	slices.SortStableFunc(d.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, p := range d.problems {
		errs = append(errs, fmt.Errorf("%s:%d: %s", d.file, p.line, p.text))
	}
	return errors.Join(errs...)
}

// has reports whether the file gives a value at a path such as loads[0].step.at.
func (d *decoder) has(path string) bool { return d.nodes[path] != nil }

// urlWithSecrets has a user or a query, where a password or a token may be.
var urlWithSecrets = regexp.MustCompile(`://([^/]*@|.*\?)`)

// written is the value at a path as the file has it.
func (d *decoder) written(path string) string {
	switch n := d.nodes[path]; {
	case n == nil:
		return "not set"
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case urlWithSecrets.MatchString(n.Value):
		return "a URL"
	default:
		return fmt.Sprintf("%.80q", n.Value)
	}
}

// line is that of the value at a path, or of the nearest one that holds it.
func (d *decoder) line(path string) int {
	for path != "" && !d.has(path) {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	if !d.has(path) {
		return 1
	}
	return d.nodes[path].Line
}

// bad reports a value, and what is allowed instead.
func (d *decoder) bad(path, format string, args ...any) {
	want := fmt.Sprintf(format, args...)
	d.report(d.line(path), "%s is %s: %s", cmp.Or(path, "the scenario"), d.written(path), want)
}

func (d *decoder) missing(path, want string) {
	d.report(d.line(path), "%s is missing: want %s", path, want)
}

// unreadable reports what is wrong with the file that a path names, without any secret that the error quotes.
func (d *decoder) unreadable(path string, err error) {
	d.bad(path, "%s", d.secrets.Hide(cause(err).Error()))
}

// noneOf reports each of these keys that is given under a path.
func (d *decoder) noneOf(path string, keys []string, why string) {
	for _, key := range keys {
		if at := child(path, key); d.has(at) {
			d.bad(at, "%s", why)
		}
	}
}

// span checks a time that must be at least a second when it is given.
func (d *decoder) span(path string, given, fallback time.Duration) time.Duration {
	if !d.has(path) {
		return fallback
	}
	if given < time.Second {
		d.bad(path, "want at least 1s")
	}
	return given
}
