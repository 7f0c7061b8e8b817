// Package manifest reads, edits and writes Kubernetes objects in YAML or JSON.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
)

// File is a parsed file, and the first thing found wrong in it.
type File struct {
	Name    string
	Objects []Node

	text []byte
	docs []*yaml.Node
	read map[*yaml.Node]bool
	err  error
}

// Parse takes the objects out of every document and List.
func Parse(name string, text []byte) *File {
	f := &File{Name: name, text: text, read: map[*yaml.Node]bool{}}
	for stream := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		if err := stream.Decode(&doc); err != nil {
			if !errors.Is(err, io.EOF) {
				f.err = fmt.Errorf("%s is not YAML or JSON: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
			}
			return f
		}
		root := Node{f, doc.Content[0], []step{{index: len(f.docs)}}}
		switch f.docs = append(f.docs, root.y); {
		case root.y.Kind != yaml.MappingNode:
		case strings.HasSuffix(root.Kind(), "List"):
			f.Objects = append(f.Objects, root.Get("items").Items()...)
		default:
			f.Objects = append(f.Objects, root)
		}
	}
}

var template = regexp.MustCompile(`(?m)^[^#"'\n]*\{\{`)

// Err is the first problem.
func (f *File) Err() error {
	if f.err != nil && f.IsTemplate() {
		return fmt.Errorf("%s is a Helm template: render it first, with `helm template`, or use `kubectl get -o yaml`", f.Name)
	}
	return f.err
}

// IsTemplate reports whether the file has Helm's braces outside quotes and comments.
func (f *File) IsTemplate() bool { return template.Match(f.text) }

// Node is a place in a file, which may have no value.
type Node struct {
	file *File
	y    *yaml.Node
	path []step
}

// step is a key, or else an index.
type step struct {
	key   string
	index int
}

// Exists reports whether it has a value other than null.
func (n Node) Exists() bool { return n.y != nil && n.y.ShortTag() != "!!null" }

// Get goes down through mappings.
func (n Node) Get(keys ...string) Node {
	for _, key := range keys {
		if n.Exists() && n.y.Kind != yaml.MappingNode {
			n.Fail("want a mapping")
		}
		n.path, n.y = append(slices.Clip(n.path), step{key: key}), n.file.lookup(n.y, key, 0)
	}
	return n
}

func (f *File) lookup(mapping *yaml.Node, key string, depth int) (found *yaml.Node) {
	if mapping == nil || mapping.Kind != yaml.MappingNode || depth > 3 {
		return nil
	}
	for kv := range slices.Chunk(mapping.Content, 2) {
		value := resolved(kv[1])
		if kv[0].Value == key {
			f.read[kv[0]] = true
			return value
		}
		if kv[0].ShortTag() == "!!merge" && found == nil {
			f.read[kv[0]], found = value.Kind == yaml.MappingNode, f.lookup(value, key, depth+1)
		}
	}
	return found
}

func resolved(y *yaml.Node) *yaml.Node {
	if y.Kind == yaml.AliasNode {
		return y.Alias
	}
	return y
}

// Items lists a sequence.
func (n Node) Items() (items []Node) {
	if n.Exists() && n.y.Kind != yaml.SequenceNode {
		n.Fail("want a list")
	} else if n.Exists() {
		for i := range n.y.Content {
			items = append(items, n.Item(i))
		}
	}
	return items
}

// Item may be the one after the last, to set it.
func (n Node) Item(i int) Node {
	item := Node{file: n.file, path: append(slices.Clip(n.path), step{index: i})}
	if n.y != nil && n.y.Kind == yaml.SequenceNode && i < len(n.y.Content) {
		item.y = resolved(n.y.Content[i])
	}
	return item
}

// Unread names the keys of a mapping that nobody has asked for, other than these.
func (n Node) Unread(harmless ...string) (names []string) {
	for i := 0; n.Exists() && n.y.Kind == yaml.MappingNode && i < len(n.y.Content); i += 2 {
		if key := n.y.Content[i]; !n.file.read[key] && !slices.Contains(harmless, key.Value) {
			names = append(names, n.Get(key.Value).String())
		}
	}
	return names
}

// String is its path within its object.
func (n Node) String() (path string) {
	for _, s := range n.path[1:] {
		if s.key == "" {
			path += fmt.Sprintf("[%d]", s.index)
		} else {
			path += "." + s.key
		}
	}
	return strings.TrimPrefix(path, ".")
}

var placeholder = regexp.MustCompile(`^\$[{(]?\w`)

// Fail records what is wrong with the value, or with its absence.
func (n Node) Fail(format string, args ...any) {
	want := fmt.Sprintf(format, args...)
	switch f := n.file; {
	case f.err != nil:
	case !n.Exists():
		f.err = fmt.Errorf("%s: %s is missing: %s", f.Name, n, want)
	case placeholder.MatchString(n.y.Value):
		f.err = fmt.Errorf("%s:%d: %s is the variable %.40q: fill it in first, with envsubst or the like", f.Name, n.y.Line, n, n.y.Value)
	case n.y.Kind == yaml.ScalarNode:
		f.err = fmt.Errorf("%s:%d: %s is %.40q: %s", f.Name, n.y.Line, n, n.y.Value, want)
	default:
		f.err = fmt.Errorf("%s:%d: %s: %s", f.Name, n.y.Line, n, want)
	}
}

// Text is empty for no value.
func (n Node) Text() string {
	if !n.Exists() {
		return ""
	}
	if n.y.Kind != yaml.ScalarNode {
		n.Fail("want a single value")
	}
	return n.y.Value
}

// Strings reads a mapping of single values.
func (n Node) Strings() map[string]string {
	all := map[string]string{}
	for i := 0; n.Exists() && n.y.Kind == yaml.MappingNode && i < len(n.y.Content); i += 2 {
		all[n.y.Content[i].Value] = resolved(n.y.Content[i+1]).Value
	}
	return all
}

// Required as a fallback makes a missing value a problem.
const Required = math.MinInt32

// Number reads a number, quoted or not.
func (n Node) Number(fallback, least, most float64) float64 {
	if !n.Exists() && fallback != Required {
		return fallback
	}
	v, err := strconv.ParseFloat(strings.TrimSpace(n.Text()), 64)
	if err != nil || !(least <= v && v <= most) {
		n.Fail("want a number from %v to %.0f", least, most)
		return least
	}
	return v
}

// Int reads a whole number.
func (n Node) Int(fallback, least, most int) int {
	v := n.Number(float64(fallback), float64(least), float64(most))
	if v != math.Trunc(v) {
		n.Fail("want a whole number")
	}
	return int(v)
}

// Seconds reads a whole number of them.
func (n Node) Seconds(fallback time.Duration, least, most int) time.Duration {
	return time.Duration(n.Int(int(fallback/time.Second), least, most)) * time.Second
}

// Milli reads a quantity such as 500m or 1k, in thousandths.
func (n Node) Milli(least int64) int64 {
	text := strings.TrimSpace(n.Text())
	if len(text) < 30 && !hugeExponent.MatchString(text) {
		if q, err := resource.ParseQuantity(text); err == nil && q.AsApproximateFloat64() < 1e15 && q.MilliValue() >= least {
			return q.MilliValue()
		}
	}
	n.Fail("want a positive quantity, such as 10 or 500m")
	return 1
}

// The parser would work such a number out in full.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

// OneOf reads a choice. The first is the default.
func OneOf[T ~string](n Node, choices ...T) T {
	if text := T(n.Text()); slices.Contains(choices, text) {
		return text
	}
	if n.Exists() {
		n.Fail("want one of %s", choices)
	}
	return choices[0]
}

// Kind is an object's.
func (n Node) Kind() string { return n.Get("kind").Text() }

// Names are the ways to pick an object.
func (n Node) Names() []string {
	name := n.Get("metadata", "name").Text()
	return []string{name, n.Get("metadata", "namespace").Text() + "/" + name, n.Kind() + "/" + name}
}
