package render

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/controller/manifest"
)

// path leads into plain data. Each step is a key or an index.
type path []any

func (p path) String() (text string) {
	for _, step := range p {
		if i, isIndex := step.(int); isIndex {
			text += fmt.Sprintf("[%d]", i)
		} else {
			text += fmt.Sprint(".", step)
		}
	}
	return strings.TrimPrefix(text, ".")
}

func (p path) then(steps ...any) path { return slices.Concat(p, steps) }

// key is its last.
func (p path) key() string {
	for _, step := range slices.Backward(p) {
		if key, isKey := step.(string); isKey {
			return key
		}
	}
	return ""
}

func isIndex(step any) bool {
	_, is := step.(int)
	return is
}

func (p path) overlaps(other path) bool {
	n := min(len(p), len(other))
	return slices.Equal(p[:n], other[:n])
}

// in is nil where there is no value.
func (p path) in(data any) any {
	for _, step := range p {
		data = children(data)[step]
	}
	return data
}

func (p path) from(n manifest.Node) manifest.Node {
	for _, step := range p {
		if i, isIndex := step.(int); isIndex {
			n = n.Item(i)
		} else {
			n = n.Get(fmt.Sprint(step))
		}
	}
	return n
}

// children are by key or by index, and are nil for a single value.
func children(data any) map[any]any {
	all := map[any]any{}
	switch data := data.(type) {
	case map[string]any:
		for key, v := range data {
			all[key] = v
		}
	case []any:
		for i, v := range data {
			all[i] = v
		}
	default:
		return nil
	}
	return all
}

func inOrder(steps ...map[any]any) []any {
	all := map[any]any{}
	for _, more := range steps {
		maps.Copy(all, more)
	}
	padded := func(step any) string { return fmt.Sprintf("%9v", step) }
	return slices.SortedFunc(maps.Keys(all), func(a, b any) int { return strings.Compare(padded(a), padded(b)) })
}

// walk yields every place in some data, the outer ones first.
func walk(data any) iter.Seq2[path, any] {
	var visit func(at path, v any, yield func(path, any) bool) bool
	visit = func(at path, v any, yield func(path, any) bool) bool {
		inner := children(v)
		for _, step := range inOrder(inner) {
			if next := at.then(step); !yield(next, inner[step]) || !visit(next, inner[step], yield) {
				return false
			}
		}
		return true
	}
	return func(yield func(path, any) bool) { visit(nil, data, yield) }
}

// same takes a number for the same in quotes, as a template may write either.
func same(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) }
