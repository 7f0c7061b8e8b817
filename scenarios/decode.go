package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// decoder fills the file types from YAML nodes. Unlike a library's, it expands
// variables only after parsing, so that a value can never change the file's
// structure, and it keeps every node, so that later checks can name a line.
type decoder struct {
	file, dir string
	env       Env

	nodes    map[string]*yaml.Node
	problems []problem
	secrets  Secrets
	mentions []mention
	// budget bounds the work that aliases can multiply.
	budget int
}

const maxValues = 200_000

func newDecoder(file, dir string, env Env) *decoder {
	return &decoder{file: file, dir: dir, env: env, nodes: map[string]*yaml.Node{}, secrets: Secrets{}, budget: maxValues}
}

func (d *decoder) document(data []byte, into *file) {
	stream := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		switch err := stream.Decode(&doc); {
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
			d.value("", doc.Content[0], reflect.ValueOf(into).Elem())
		}
	}
}

var (
	syntaxError    = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?`)
	bareVariable   = regexp.MustCompile(`[\[{,][^"'\[\]{}]*\$\{`)
	tabbedIndent   = regexp.MustCompile(`^ *\t`)
	syntaxExplains = map[*regexp.Regexp]string{
		bareVariable: `inside [ ] or { }, put quotes around a value that has a variable, as in "${PORT}"`,
		tabbedIndent: "indent with spaces, not tabs",
	}
)

func (d *decoder) syntax(err error, data []byte) {
	m := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(m[1])
	text := strings.TrimPrefix(err.Error(), m[0])
	if strings.Contains(text, "UTF-8") {
		text += ": save the file as UTF-8"
	}
	// The parser can name the line before the one at fault.
	lines := strings.Split(string(data), "\n")
	for i := max(line, 1); i <= min(line+1, len(lines)); i++ {
		for pattern, advice := range syntaxExplains {
			if pattern.MatchString(lines[i-1]) {
				d.report(i, "this is not YAML: %s", advice)
				return
			}
		}
	}
	d.report(line, "this is not YAML: %s", text)
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func (d *decoder) follow(n *yaml.Node) (*yaml.Node, bool) {
	if d.budget--; d.budget == 0 {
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

func (d *decoder) value(path string, n *yaml.Node, v reflect.Value) {
	n, ok := d.follow(n)
	if !ok {
		return
	}
	if isNull(n) {
		// A bare `postgres:` or `redis:` asks for the defaults. Any other empty key is left out.
		if v.Type() == reflect.TypeFor[*postgresFile]() || v.Type() == reflect.TypeFor[*redisFile]() {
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
		switch first, repeated := seen[key.Value]; {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case repeated:
			d.report(key.Line, "%s is given twice, here and on line %d: want it once", child(path, key.Value), first)
		default:
			seen[key.Value] = key.Line
			pairs = append(pairs, pair{key, value})
		}
	}
	for _, source := range merged {
		source, ok := d.follow(source)
		if ok && source.Kind != yaml.MappingNode {
			d.report(source.Line, "<< merges a value that is not a mapping")
		} else if ok {
			for _, p := range d.pairs(path, source) {
				if _, have := seen[p.key.Value]; !have {
					seen[p.key.Value] = p.key.Line
					pairs = append(pairs, p)
				}
			}
		}
	}
	return pairs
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
	where, hint, best := "", "", 3
	if path != "" {
		where = " in " + path
	}
	typed := fmt.Sprintf("%.80s", key.Value)
	for _, name := range allowed {
		if distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name)); distance < best {
			hint, best = fmt.Sprintf(" (did you mean %q?)", name), distance
		}
	}
	d.report(key.Line, "unknown key %q%s%s: want one of %s", typed, where, hint, strings.Join(allowed, ", "))
}
