package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/internal/model"
)

// decoder fills the file types from YAML nodes. Unlike a library's, it expands
// variables only after parsing, so that a value can never change the file's
// structure, and it keeps every node, so that later checks can name a line.
type decoder struct {
	file, dir string
	env       Env
	// site and work hold the rules that depend on where the fleet runs, and on its kind of work.
	site site
	work workRules
	// These are how the service is spoken to. basePath is that of its URL, and descriptors are of its .proto files.
	transport   model.Transport
	basePath    string
	descriptors []byte

	nodes    map[string]*yaml.Node
	problems []problem
	secrets  Secrets
	mentions []mention
	// budget bounds the work that aliases can multiply.
	budget      int
	credentials []string
}

const maxValues = 200_000 // a stated limit

func newDecoder(file, dir string, env Env) *decoder {
	return &decoder{
		file: file, dir: dir, env: env,
		nodes: map[string]*yaml.Node{}, secrets: Secrets{}, budget: maxValues,
	}
}

func (d *decoder) document(data []byte, into *file) {
	stream := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		err := stream.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			d.syntax(err, data)
			return
		case isNull(doc.Content[0]):
		case d.has(""):
			d.report(doc.Line, "a second YAML document starts here: want one scenario in a file")
			return
		default:
			d.takeVariables(doc.Content[0])
			d.value("", doc.Content[0], reflect.ValueOf(into).Elem())
		}
	}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// follow gives the node that an alias stands for, or any other itself, while the budget lasts.
func (d *decoder) follow(n *yaml.Node) (*yaml.Node, bool) {
	d.budget--
	if d.budget == 0 {
		d.report(n.Line, "the scenario has more than %d values, with its aliases counted in full", maxValues)
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return n, d.budget > 0
}

// shorthand is a mapping that can also be written as one value.
type shorthand interface {
	// short is where that value goes.
	short() any
}

// bareKeys ask for their defaults when they are empty, as `postgres:` does. Any other empty key is left out.
var bareKeys = []reflect.Type{
	reflect.TypeFor[*postgresFile](), reflect.TypeFor[*redisFile](), reflect.TypeFor[*tlsFile](),
}

func (d *decoder) value(path string, n *yaml.Node, v reflect.Value) {
	n, ok := d.follow(n)
	if !ok {
		return
	}
	if isNull(n) {
		if slices.Contains(bareKeys, v.Type()) {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return
	}
	d.nodes[path] = n
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	short, hasShort := v.Addr().Interface().(shorthand)
	switch {
	case isScalar(v.Type()) && (n.Kind == yaml.ScalarNode || v.Kind() != reflect.Slice):
		d.scalar(path, n, v)
	case hasShort && n.Kind == yaml.ScalarNode:
		d.value(path, n, reflect.ValueOf(short.short()).Elem())
	case v.Kind() == reflect.Slice:
		d.list(path, n, v)
	case n.Kind != yaml.MappingNode && v.Kind() == reflect.Map:
		d.bad(path, "want a mapping, such as {NAME: value}")
	case n.Kind != yaml.MappingNode:
		d.bad(path, "want a mapping with the keys %s", strings.Join(keysOf(v.Type()), ", "))
	default:
		d.mapping(path, n, v)
	}
}

// list takes a lone item as a list of one.
func (d *decoder) list(path string, n *yaml.Node, v reflect.Value) {
	items := n.Content
	if n.Kind != yaml.SequenceNode {
		items = []*yaml.Node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if isNull(item) && v.Type() != reflect.TypeFor[argv]() {
			d.report(item.Line, "%s has an empty item: fill it in or remove it", path)
		}
		if isNull(item) {
			item = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: item.Value, Line: item.Line}
		}
		d.value(index(path, i), item, v.Index(i))
	}
}

func index(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

func child(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

func (d *decoder) mapping(path string, n *yaml.Node, v reflect.Value) {
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for _, p := range d.pairs(path, n) {
		key := p.key.Value
		if v.Kind() == reflect.Map {
			item := reflect.New(v.Type().Elem()).Elem()
			d.value(child(path, key), p.value, item)
			v.SetMapIndex(reflect.ValueOf(key), item)
		} else if field, ok := fieldFor(v.Type(), key); ok {
			d.value(child(path, key), p.value, v.FieldByIndex(field.Index))
		} else if path != "" || !strings.HasPrefix(key, "x-") { // x- keys hold anchors, as in Compose
			d.unknownKey(path, p.key, keysOf(v.Type()))
		}
	}
}

type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's own entries, then those it merges with << and lacks.
func (d *decoder) pairs(path string, n *yaml.Node) (pairs []pair) {
	seen := map[string]int{}
	var merged []*yaml.Node
	for kv := range slices.Chunk(n.Content, 2) {
		key, value := kv[0], kv[1]
		first, repeated := seen[key.Value]
		switch {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case repeated:
			d.report(key.Line, "%s is given twice, here and on line %d: want it once",
				child(path, key.Value), first)
		default:
			seen[key.Value] = key.Line
			pairs = append(pairs, pair{key: key, value: value})
		}
	}
	for _, source := range merged {
		for _, p := range d.mergedPairs(path, source) {
			if _, have := seen[p.key.Value]; !have {
				seen[p.key.Value] = p.key.Line
				pairs = append(pairs, p)
			}
		}
	}
	return pairs
}

// mergedPairs lists the entries of what one << points at.
func (d *decoder) mergedPairs(path string, source *yaml.Node) []pair {
	source, ok := d.follow(source)
	if !ok {
		return nil
	}
	if source.Kind != yaml.MappingNode {
		d.report(source.Line, "<< merges a value that is not a mapping")
		return nil
	}
	return d.pairs(path, source)
}

func fieldFor(t reflect.Type, key string) (reflect.StructField, bool) {
	for _, f := range reflect.VisibleFields(t) {
		if key != "" && f.Tag.Get("yaml") == key {
			return f, true
		}
	}
	return reflect.StructField{}, false
}

func keysOf(t reflect.Type) (keys []string) {
	for _, f := range reflect.VisibleFields(t) {
		if key := f.Tag.Get("yaml"); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func (d *decoder) unknownKey(path string, key *yaml.Node, allowed []string) {
	typed := fmt.Sprintf("%.80s", key.Value)
	var where, hint string
	if path != "" {
		where = " in " + path
	}
	if name, ok := closest(typed, allowed); ok {
		hint = fmt.Sprintf(" (did you mean %q?)", name)
	}
	d.report(key.Line, "unknown key %q%s%s: want one of %s", typed, where, hint, strings.Join(allowed, ", "))
}

// closest is the name that a word is most likely a slip for.
func closest(typed string, names []string) (best string, ok bool) {
	const maxEdits = 2 // assumed: any more makes it another word
	fewest := maxEdits + 1
	for _, name := range names {
		edits := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name))
		if edits < fewest {
			best, fewest = name, edits
		}
	}
	return best, fewest <= maxEdits
}
