package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/internal/units"
)

// problem is one thing wrong in a scenario. It quotes the file as written, so
// it never shows a value from the environment.
type problem struct {
	line int
	text string
}

func (d *decoder) report(line int, format string, args ...any) {
	p := problem{max(line, 1), fmt.Sprintf(format, args...)}
	if len(d.problems) < maxProblems && !slices.Contains(d.problems, p) {
		d.problems = append(d.problems, p)
	}
}

const maxProblems = 20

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

// written is the value at a path as the file has it.
func (d *decoder) written(path string) string {
	switch n := d.nodes[path]; {
	case n == nil:
		return "not set"
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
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
	d.report(d.line(path), "%s is %s: %s", cmp.Or(path, "the scenario"), d.written(path), fmt.Sprintf(format, args...))
}

func (d *decoder) missing(path, want string) {
	d.report(d.line(path), "%s is missing: want %s", path, want)
}

// resolve makes a path in the file relative to the file.
func (d *decoder) resolve(name string) string { return relativeTo(d.dir, name) }

func relativeTo(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// cause strips the file's name, which may have come from the environment.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// The most that is read of a scenario, and of a body or a targets file.
const (
	maxFile units.Bytes = 1 << 20
	maxBody units.Bytes = 16 << 20
)

func readFile(path string, limit units.Bytes) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if units.Bytes(len(data)) > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("it is larger than the limit of %s", limit)}
	}
	return data, err
}
