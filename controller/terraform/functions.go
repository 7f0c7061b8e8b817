package terraform

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions are those of Terraform's that can be worked out here.
var functions = map[string]function.Function{
	"abs":        stdlib.AbsoluteFunc,
	"can":        tryfunc.CanFunc,
	"ceil":       stdlib.CeilFunc,
	"coalesce":   variadic(coalesce),
	"compact":    stdlib.CompactFunc,
	"concat":     stdlib.ConcatFunc,
	"contains":   stdlib.ContainsFunc,
	"distinct":   stdlib.DistinctFunc,
	"element":    stdlib.ElementFunc,
	"flatten":    stdlib.FlattenFunc,
	"floor":      stdlib.FloorFunc,
	"format":     stdlib.FormatFunc,
	"join":       stdlib.JoinFunc,
	"jsondecode": stdlib.JSONDecodeFunc,
	"keys":       stdlib.KeysFunc,
	"length":     variadic(length),
	"lookup":     variadic(lookup),
	"lower":      stdlib.LowerFunc,
	"max":        stdlib.MaxFunc,
	"merge":      stdlib.MergeFunc,
	"min":        stdlib.MinFunc,
	"range":      stdlib.RangeFunc,
	"split":      stdlib.SplitFunc,
	"tobool":     stdlib.MakeToFunc(cty.Bool),
	"tolist":     stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
	"tomap":      stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	"tonumber":   stdlib.MakeToFunc(cty.Number),
	"toset":      stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
	"tostring":   stdlib.MakeToFunc(cty.String),
	"try":        withParameter(customdecode.ExpressionClosureType, try),
	"upper":      stdlib.UpperFunc,
	"values":     stdlib.ValuesFunc,
	"zipmap":     stdlib.ZipmapFunc,
}

// functionsIn has those that an expression calls. Any other gives an unknown value and not an error,
// or try would take its fallback.
func functionsIn(e hclsyntax.Expression) map[string]function.Function {
	called := map[string]function.Function{}
	_ = hclsyntax.VisitAll(e, func(n hclsyntax.Node) hcl.Diagnostics {
		call, isCall := n.(*hclsyntax.FunctionCallExpr)
		if !isCall {
			return nil
		}
		f, known := functions[call.Name]
		if !known {
			f = variadic(func(args []cty.Value) (cty.Value, error) {
				_, marks := cty.TupleVal(args).UnmarkDeep()
				return Unknown(call.Name + "()").WithMarks(marks), nil
			})
		}
		called[call.Name] = f
		return nil
	})
	return called
}

func variadic(call func([]cty.Value) (cty.Value, error)) function.Function {
	return withParameter(cty.DynamicPseudoType, call)
}

func withParameter(kind cty.Type, call func([]cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{
			Type: kind, AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true,
		},
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	})
}

var errNoValue = errors.New("no argument gives a value")

// try and lookup keep the known parts of a value, where the library's would make all of it unknown.
func try(args []cty.Value) (cty.Value, error) {
	for _, arg := range args {
		if v, problems := customdecode.ExpressionClosureFromVal(arg).Value(); !problems.HasErrors() {
			return v, nil
		}
	}
	return cty.NilVal, errNoValue
}

func lookup(args []cty.Value) (cty.Value, error) {
	if len(args) < 2 {
		return cty.NilVal, errNoValue
	}
	v, problems := hcl.Index(args[0], args[1], nil)
	switch {
	case !problems.HasErrors():
		return v, nil
	case len(args) > 2:
		return args[2], nil
	}
	return cty.NilVal, errNoValue
}

// coalesce also passes over an empty string, as Terraform's does.
func coalesce(args []cty.Value) (cty.Value, error) {
	for _, arg := range args {
		if v, _ := arg.Unmark(); !v.IsNull() && !v.RawEquals(cty.StringVal("")) {
			return arg, nil
		}
	}
	return cty.NilVal, errNoValue
}

// length also takes an object or a string, as Terraform's does.
func length(args []cty.Value) (cty.Value, error) {
	if len(args) != 1 || args[0].IsNull() {
		return cty.NilVal, errNoValue
	}
	v, marks := args[0].Unmark()
	switch {
	case !v.IsKnown():
		return cty.UnknownVal(cty.Number).WithMarks(marks), nil
	case v.Type() == cty.String:
		return stdlib.Strlen(args[0])
	case !v.CanIterateElements():
		return cty.NilVal, errNoValue
	}
	return cty.NumberIntVal(int64(v.LengthInt())).WithMarks(marks), nil
}
