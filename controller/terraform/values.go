package terraform

import (
	"maps"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// values are a module's variables and locals.
type values struct {
	// defined is keyed as var.name or local.name.
	defined map[string]hclsyntax.Expression
	context hcl.EvalContext
}

// Limits on a chain of locals, which may be a loop: for its value, and for what it mentions.
const (
	deepest        = 8
	deepestMention = 2
)

// functions are those of Terraform's that can be worked out here.
var functions = map[string]function.Function{
	"abs":      stdlib.AbsoluteFunc,
	"ceil":     stdlib.CeilFunc,
	"coalesce": stdlib.CoalesceFunc,
	"contains": stdlib.ContainsFunc,
	"element":  stdlib.ElementFunc,
	"floor":    stdlib.FloorFunc,
	"length":   stdlib.LengthFunc,
	"lookup":   stdlib.LookupFunc,
	"lower":    stdlib.LowerFunc,
	"max":      stdlib.MaxFunc,
	"merge":    stdlib.MergeFunc,
	"min":      stdlib.MinFunc,
	"tonumber": stdlib.MakeToFunc(cty.Number),
	"tostring": stdlib.MakeToFunc(cty.String),
	"try":      tryfunc.TryFunc,
	"upper":    stdlib.UpperFunc,
}

func (v *values) define(name string, e hclsyntax.Expression) {
	if v.defined == nil {
		v.defined = map[string]hclsyntax.Expression{}
	}
	v.defined[name] = e
}

func (v *values) resolve() {
	v.context.Functions = functions
	// What has no value is unknown, not an error, or try would take its fallback.
	known := map[string]map[string]cty.Value{"var": {}, "local": {}}
	for range deepest {
		for name, e := range v.defined {
			kind, key, _ := strings.Cut(name, ".")
			known[kind][key], _ = v.of(e)
		}
		v.context.Variables = map[string]cty.Value{
			"var":   cty.ObjectVal(maps.Clone(known["var"])),
			"local": cty.ObjectVal(maps.Clone(known["local"])),
		}
	}
}

func (v *values) of(e hclsyntax.Expression) (cty.Value, bool) {
	context := v.context.NewChild()
	context.Variables = map[string]cty.Value{}
	for _, t := range e.Variables() {
		root, name := t.RootName(), addressOf(t)
		if v.defined[name] == nil || v.context.Variables == nil {
			_, key, _ := strings.Cut(name, ".")
			context.Variables[root] = withUnknown(context, root, key)
		}
	}
	value, problems := e.Value(context)
	if problems.HasErrors() {
		return cty.DynamicVal, false
	}
	return value, value.IsWhollyKnown()
}

// withUnknown is a root such as var, with one more key whose value is unknown.
func withUnknown(context *hcl.EvalContext, root, key string) cty.Value {
	if root != "var" && root != "local" {
		return cty.DynamicVal
	}
	keys := map[string]cty.Value{key: cty.DynamicVal}
	for _, c := range []*hcl.EvalContext{context.Parent(), context} {
		if object, ok := c.Variables[root]; ok {
			maps.Copy(keys, object.AsValueMap())
		}
	}
	return cty.ObjectVal(keys)
}

// addressOf is the first two parts of a reference.
func addressOf(t hcl.Traversal) string {
	if len(t) > 1 {
		if attribute, ok := t[1].(hcl.TraverseAttr); ok {
			return t.RootName() + "." + attribute.Name
		}
	}
	return t.RootName()
}

// unknown names the first thing that keeps an expression from having a value.
func (v *values) unknown(e hclsyntax.Expression, depth int) string {
	for _, t := range e.Variables() {
		name := addressOf(t)
		if v.defined[name] == nil || depth == deepest {
			return name
		}
		if _, known := v.of(v.defined[name]); !known {
			return v.unknown(v.defined[name], depth+1)
		}
	}
	return "a function or an index that cannot be worked out"
}

func (v *values) mentions(e hclsyntax.Expression, depth int) (all []string) {
	for _, t := range e.Variables() {
		name := addressOf(t)
		all = append(all, name)
		if v.defined[name] != nil && depth < deepestMention {
			all = append(all, v.mentions(v.defined[name], depth+1)...)
		}
	}
	return all
}
