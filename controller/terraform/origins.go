package terraform

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// deepest is a limit on a chain of references, which may be a loop.
const deepest = 30

// splices lists the edits that might give a place a value, from where that is first set to the place itself.
// Some may change more than that, or nothing, so each is tried.
func (p place) splices(value string, depth int) (all []splice) {
	if p.expr == nil || depth > deepest {
		return nil
	}
	for _, origin := range p.origins() {
		all = append(all, origin.splices(value, depth+1)...)
	}
	if reference, ok := p.expr.(*hclsyntax.ScopeTraversalExpr); ok && reference.Traversal.RootName() == "var" {
		keys := keysOf(reference.Traversal)
		if declared := p.scope.blocks["var."+secondName(reference.Traversal)]; declared != nil {
			all = append(all, p.scope.variableSplices(declared, slices.Concat(keys[1:], p.path), value, depth+1)...)
		}
	}
	return append(all, p.ownSplice(value)...)
}

// ownSplice replaces the expression, or adds the key that it lacks.
func (p place) ownSplice(value string) []splice {
	_, isLiteral := p.expr.(*hclsyntax.LiteralValueExpr)
	object, isObject := p.expr.(*hclsyntax.ObjectConsExpr)
	switch {
	case len(p.path) == 0 || isLiteral:
		return []splice{{at: p.expr.Range(), text: nestedIn(p.path, value)}}
	case isObject && len(p.origins()) == 0:
		closing := object.SrcRange
		closing.Start = hcl.Pos{Line: closing.End.Line, Byte: closing.End.Byte - 1}
		line := keyText(p.path[0]) + " = " + nestedIn(p.path[1:], value)
		return []splice{p.scope.module.insertion(object.OpenRange, closing, line)}
	}
	return nil
}

func nestedIn(path []cty.Value, value string) string {
	for _, key := range slices.Backward(path) {
		value = "{ " + keyText(key) + " = " + value + " }"
	}
	return value
}

func keyText(key cty.Value) string {
	if hclsyntax.ValidIdentifier(Text(key)) {
		return Text(key)
	}
	return literal(Text(key))
}

// origins are the places that its value is taken from as it is.
func (p place) origins() []place {
	switch e := p.expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return []place{p.with(e.Expression)}
	case *hclsyntax.TemplateWrapExpr:
		return []place{p.with(e.Wrapped)}
	case *hclsyntax.ConditionalExpr:
		return []place{p.with(e.TrueResult), p.with(e.FalseResult)}
	case *hclsyntax.ForExpr:
		return []place{p.with(e.CollExpr)}
	case *hclsyntax.RelativeTraversalExpr:
		return []place{p.within(e.Source, keysOf(e.Traversal)...)}
	case *hclsyntax.IndexExpr:
		return []place{p.within(e.Collection, p.with(e.Key).evaluate())}
	case *hclsyntax.FunctionCallExpr:
		return p.arguments(e)
	case *hclsyntax.ScopeTraversalExpr:
		return p.referent(e.Traversal)
	}
	return p.item()
}

// within is the same place, as a part of the collection that it is taken from.
func (p place) within(collection hclsyntax.Expression, keys ...cty.Value) place {
	p.path = slices.Concat(keys, p.path)
	return p.with(collection)
}

// arguments leaves out those that a function such as max passed over.
func (p place) arguments(call *hclsyntax.FunctionCallExpr) (all []place) {
	args := call.Args
	if call.Name == "lookup" && len(args) >= 2 {
		all = []place{p.within(args[0], p.with(args[1]).evaluate())}
		args = args[2:]
	}
	result := Text(p.evaluate())
	for _, arg := range args {
		if own := Text(p.with(arg).evaluate()); own == "" || own == result {
			all = append(all, p.with(arg))
		}
	}
	if call.Name == "merge" { // the first is what others share, and the last overrides it
		slices.Reverse(all)
	}
	return all
}

// referent follows a local, or an element of a for_each.
func (p place) referent(t hcl.Traversal) []place {
	name := secondName(t)
	if name == "" {
		return nil
	}
	rest := slices.Concat(keysOf(t)[1:], p.path)
	if b, isBound := p.bound[t.RootName()]; isBound && name == "value" {
		return []place{b.from.under(rest...)}
	}
	if t.RootName() == "local" {
		return []place{p.scope.at(p.scope.set["local."+name]).under(rest...)}
	}
	return nil
}

// item takes a step of the path into an object or a list that is written out.
func (p place) item() []place {
	if len(p.path) == 0 {
		return nil
	}
	key := Text(p.path[0])
	p.path = p.path[1:]
	switch e := p.expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			if Text(p.with(item.KeyExpr).evaluate()) == key {
				return []place{p.with(item.ValueExpr)}
			}
		}
	case *hclsyntax.TupleConsExpr:
		for i, item := range e.Exprs {
			if literal(i) == key {
				return []place{p.with(item)}
			}
		}
	}
	return nil
}

// variableSplices leaves a default alone where the call or a file of variables can override it,
// since other environments may rest on it.
func (s *scope) variableSplices(declared *hclsyntax.Block, path []cty.Value, value string, depth int) (all []splice) {
	if p, isSet := s.given(declared); isSet {
		return p.under(path...).splices(value, depth)
	}
	fallback := declared.Body.Attributes["default"]
	if fallback == nil {
		return nil
	}
	inDefault := s.at(fallback.Expr).under(path...).splices(value, depth)
	if s.caller == nil && len(s.module.varFiles) == 0 {
		return inDefault
	}
	for _, edit := range inDefault {
		whole := edit.within(fallback.Expr.Range(), s.module.source(fallback.Expr.Range()))
		all = append(all, s.assignments(declared.Labels[0], whole, depth)...)
	}
	return all
}

// assignments set a variable that takes its default.
func (s *scope) assignments(name, value string, depth int) []splice {
	m := s.module
	line := strings.TrimSpace(string(hclwrite.Format([]byte(name + " = " + value))))
	if s.caller == nil {
		return []splice{m.appendage(m.varFiles[len(m.varFiles)-1], line+"\n")}
	}
	if p, written := s.caller.placeOf(name); written {
		return p.splices(strings.TrimPrefix(line, name+" = "), depth)
	}
	return []splice{m.insertion(s.caller.syntax.OpenBraceRange, s.caller.syntax.CloseBraceRange, line)}
}
