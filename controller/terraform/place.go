package terraform

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// place is an expression with all that it can refer to, or a part of its value. One from JSON has no expression.
type place struct {
	expr  hclsyntax.Expression
	scope *scope
	// bound has each, count and the iterators of dynamic blocks.
	bound map[string]binding
	// path leads into the value.
	path []cty.Value
}

// binding is one element of a collection, and where that is written.
type binding struct {
	key, value cty.Value
	from       place
}

func (p place) binding(name string, b binding) place {
	p.bound = maps.Collect(maps.All(p.bound))
	p.bound[name] = b
	return p
}

// with is another expression beside this one, with the same path into it.
func (p place) with(e hclsyntax.Expression) place {
	p.expr = e
	return p
}

func (p place) under(keys ...cty.Value) place {
	p.path = slices.Concat(p.path, keys)
	return p
}

// evaluate gives the whole expression's value. What cannot be worked out is unknown, and is marked with the cause.
func (p place) evaluate() cty.Value {
	context := p.context()
	v, _ := p.expr.Value(context) // the parts that have no error keep their values
	if v.IsKnown() || len(mentionsOf(v)) > 0 {
		return v
	}
	for _, t := range p.expr.Variables() {
		part, _ := t.TraverseAbs(context)
		_, marks := part.UnmarkDeep()
		v = v.WithMarks(marks)
	}
	return v
}

func (p place) context() *hcl.EvalContext {
	roots := map[string]map[string]cty.Value{}
	for _, t := range p.expr.Variables() {
		root, name := t.RootName(), secondName(t)
		if roots[root] == nil {
			roots[root] = map[string]cty.Value{}
		}
		if b, isBound := p.bound[root]; isBound {
			roots[root] = map[string]cty.Value{"key": b.key, "index": b.key, "value": b.value}
		} else {
			roots[root][name] = p.scope.lookup(root + "." + name)
		}
	}
	context := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: functionsIn(p.expr)}
	for root, values := range roots {
		context.Variables[root] = cty.ObjectVal(values)
	}
	return context
}

func secondName(t hcl.Traversal) string {
	if keys := keysOf(t); len(keys) > 0 {
		return Text(keys[0])
	}
	return ""
}

// keysOf are the steps of a reference, other than its root.
func keysOf(t hcl.Traversal) (keys []cty.Value) {
	for _, step := range t {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			keys = append(keys, cty.StringVal(step.Name))
		case hcl.TraverseIndex:
			keys = append(keys, step.Key)
		}
	}
	return keys
}

// Text is empty for all but a known string, number or bool.
func Text(v cty.Value) string {
	v, _ = v.Unmark()
	if !v.IsKnown() || v.IsNull() {
		return ""
	}
	text, err := convert.Convert(v, cty.String)
	if err != nil {
		return ""
	}
	return text.AsString()
}

// A value is marked with what it came from: a mention of something that has no value here, or a default.
type (
	mention   struct{ kind, address string }
	defaulted string
)

// Reference is a value that a resource of some type will have.
func Reference(kind, address string) cty.Value {
	return cty.DynamicVal.Mark(mention{kind: kind, address: address})
}

// Unknown is a value that cannot be worked out without something.
func Unknown(cause string) cty.Value { return Reference("", cause) }

// Default is a value that an input has unless a deploy sets it.
func Default(input string, v cty.Value) cty.Value { return v.Mark(defaulted(input)) }

func mentionsOf(v cty.Value) (all []mention) {
	_, marks := v.UnmarkDeep()
	for mark := range marks {
		if m, ok := mark.(mention); ok {
			all = append(all, m)
		}
	}
	slices.SortFunc(all, func(a, b mention) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.address, b.address))
	})
	return all
}

// Cause names something that keeps a value from being known.
func Cause(v cty.Value) string {
	if all := mentionsOf(v); len(all) > 0 {
		return all[0].address
	}
	return "an index or a key that is not there"
}
