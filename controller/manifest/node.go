package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Node is a place in a file, which may have no value.
type Node struct {
	file  *File
	value *yaml.Node
	// path starts with the index of a document.
	path []step
}

// step is a key, or else an index.
type step struct {
	key   string
	index int
}

// Exists reports whether it has a value other than null.
func (n Node) Exists() bool { return n.value != nil && n.value.ShortTag() != "!!null" }

// Get goes down through mappings.
func (n Node) Get(keys ...string) Node {
	for _, key := range keys {
		if n.Exists() && n.value.Kind != yaml.MappingNode {
			n.Fail("want a mapping")
		}
		n.path = append(slices.Clip(n.path), step{key: key})
		n.value = n.file.lookup(n.value, key, 0)
	}
	return n
}

// deepestMerge is a limit on a chain of merge keys, which may be a loop.
const deepestMerge = 3

func (f *File) lookup(mapping *yaml.Node, name string, depth int) (merged *yaml.Node) {
	if depth > deepestMerge {
		return nil
	}
	for key, value := range entries(mapping) {
		value = resolved(value)
		if key.Value == name {
			f.read[key] = true
			return value
		}
		if key.ShortTag() == "!!merge" && merged == nil {
			merged = f.lookup(value, name, depth+1)
			f.read[key] = value.Kind == yaml.MappingNode
		}
	}
	return merged
}

// entries yields the keys and values of a mapping, and nothing for anything else.
func entries(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if node == nil || node.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Items lists a sequence.
func (n Node) Items() (items []Node) {
	if !n.Exists() {
		return nil
	}
	if n.value.Kind != yaml.SequenceNode {
		n.Fail("want a list")
		return nil
	}
	for i := range n.value.Content {
		items = append(items, n.Item(i))
	}
	return items
}

// Item may be the one after the last, to set it.
func (n Node) Item(i int) Node {
	item := Node{file: n.file, path: append(slices.Clip(n.path), step{index: i})}
	if n.value != nil && n.value.Kind == yaml.SequenceNode && i < len(n.value.Content) {
		item.value = resolved(n.value.Content[i])
	}
	return item
}

// Unread names the keys of a mapping that nobody has asked for, other than these.
func (n Node) Unread(harmless ...string) (names []string) {
	if !n.Exists() {
		return nil
	}
	for key := range entries(n.value) {
		if !n.file.read[key] && !slices.Contains(harmless, key.Value) {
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
	if n.file.err == nil {
		n.file.err = n.problem(fmt.Sprintf(format, args...))
	}
}

func (n Node) problem(want string) error {
	if !n.Exists() {
		return fmt.Errorf("%s: %s is missing: %s", n.file.Name, n, want)
	}
	place := fmt.Sprintf("%s:%d: %s", n.file.Name, n.value.Line, n)
	if n.file.Rendered {
		place = fmt.Sprintf("%s: %s", cmp.Or(n.Source(), n.file.Name), n)
	}
	text := n.value.Value
	switch {
	case placeholder.MatchString(text):
		return fmt.Errorf("%s is the variable %.40q: fill it in first, with envsubst or the like", place, text)
	case n.value.Kind == yaml.ScalarNode:
		return fmt.Errorf("%s is %.40q: %s", place, text, want)
	}
	return fmt.Errorf("%s: %s", place, want)
}

var sourceComment = regexp.MustCompile(`(?m)^# Source: (.*\S)`)

// Source is the file that a value was rendered from, if a comment above it says so as Helm's do.
func (n Node) Source() string {
	lines := bytes.SplitAfterN(n.file.text, []byte("\n"), n.value.Line+1)
	for _, line := range slices.Backward(lines[:min(len(lines), n.value.Line)]) {
		if found := sourceComment.FindSubmatch(line); found != nil {
			return string(found[1])
		}
	}
	return ""
}

// Kind is an object's.
func (n Node) Kind() string { return n.Get("kind").Text() }

// Namespace is an object's, if it names one.
func (n Node) Namespace() string { return n.Get("metadata", "namespace").Text() }

// Siblings are all the objects of its file.
func (n Node) Siblings() []Node { return n.file.Objects }

// Names are the ways to pick an object.
func (n Node) Names() []string {
	name := n.Get("metadata", "name").Text()
	return []string{name, n.Namespace() + "/" + name, n.Kind() + "/" + name}
}
