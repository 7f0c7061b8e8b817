package terraform

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Block is one instance of a resource, or a block in one. It may be absent.
type Block struct {
	module *Module
	// Type and Name are the resource's.
	Type, Name string
	address    string
	names      []string
	// trail leads from the resource to the block.
	trail []step
	*body
}

type step struct {
	kind  string
	index int
}

// body is written as a block, or else is an object, as it is in JSON and in a module's inputs.
type body struct {
	syntax *hclsyntax.Block
	object cty.Value
	// in has what the syntax can refer to, or where the object is written.
	in place
	// guess says why the block may not really be there.
	guess  string
	read   map[string]bool
	nested map[string][]Block
}

func newBody(syntax *hclsyntax.Block, in place, object cty.Value) *body {
	return &body{syntax: syntax, in: in, object: object, read: map[string]bool{}, nested: map[string][]Block{}}
}

// Exists reports whether the block is there.
func (b Block) Exists() bool { return b.body != nil }

// Address is the resource's, with its modules and its key.
func (b Block) Address() string { return b.address }

// Names are the ways to pick the resource: its key, its own name, those of its modules, and its address.
func (b Block) Names() []string { return append(slices.Clip(b.names), b.address) }

// Blocks lists the nested blocks of a type.
func (b Block) Blocks(kind string) []Block {
	if !b.Exists() {
		return nil
	}
	b.read[kind] = true
	all := b.expand(kind)
	if i := slices.IndexFunc(all, func(inner Block) bool { return inner.guess != "" }); i >= 0 {
		b.failAt(all[i].where(), "%s %s", b.Spelled(kind), b.module.dependsOn(all[i].guess))
		return nil
	}
	return all
}

func (m *Module) dependsOn(cause string) string {
	if cause == workspace {
		return "depends on the workspace: name it in the environment, as " + workspaceVariable
	}
	problem := "depends on " + cause + ", which has no value here: name a file that sets it with --var-file " +
		"(autoscaler.varFiles in a scenario)"
	if m.fsys != nil {
		problem += ", or " + ShowInstead
	}
	return problem
}

// Declares reports whether it has a nested block of a type, or may have.
func (b Block) Declares(kind string) bool { return b.Exists() && len(b.expand(kind)) > 0 }

// Block is the first nested block of a type.
func (b Block) Block(kind string) Block {
	if all := b.Blocks(kind); len(all) > 0 {
		return all[0]
	}
	b.body = nil
	return b
}

func (b Block) expand(kind string) []Block {
	if all, done := b.nested[kind]; done {
		return all
	}
	var all []Block
	for i, body := range slices.Concat(b.writtenBlocks(kind), b.objects(kind)) {
		inner := b
		inner.trail = append(slices.Clip(b.trail), step{kind: kind, index: i})
		inner.body = body
		all = append(all, inner)
	}
	b.nested[kind] = all
	return all
}

func (b Block) writtenBlocks(kind string) (all []*body) {
	if b.syntax == nil {
		return nil
	}
	for _, inner := range b.syntax.Body.Blocks {
		switch {
		case kindOf(inner) != kind:
		case inner.Type == kind:
			all = append(all, newBody(inner, b.in, cty.NilVal))
		default:
			all = append(all, b.dynamicBlocks(inner)...)
		}
	}
	return all
}

func kindOf(b *hclsyntax.Block) string {
	if b.Type == "dynamic" && len(b.Labels) == 1 {
		return b.Labels[0]
	}
	return b.Type
}

func (b Block) dynamicBlocks(dynamic *hclsyntax.Block) (all []*body) {
	over := dynamic.Body.Attributes["for_each"]
	if over == nil || len(dynamic.Body.Blocks) != 1 {
		return nil
	}
	iterator := kindOf(dynamic)
	if named := dynamic.Body.Attributes["iterator"]; named != nil {
		iterator = hcl.ExprAsKeyword(named.Expr)
	}
	p := b.in.with(over.Expr)
	elements, cause := elementsOf(p, p.evaluate())
	for _, element := range elements {
		content := newBody(dynamic.Body.Blocks[0], b.in.binding(iterator, element), cty.NilVal)
		content.guess = cause
		all = append(all, content)
	}
	return all
}

// objects are the blocks that an argument holds, as one object or as a list of them.
func (b Block) objects(kind string) (all []*body) {
	p, _ := b.placeOf(kind)
	v := b.evaluate(kind)
	if isObject(v) && v.IsKnown() && !v.IsNull() {
		return []*body{newBody(nil, p, v)}
	}
	elements, cause := elementsOf(p, v)
	for _, element := range elements {
		object := newBody(nil, element.from, element.value)
		object.guess = cause
		all = append(all, object)
	}
	return all
}

func isObject(v cty.Value) bool { return v.Type().IsObjectType() || v.Type().IsMapType() }

// keys are the names of its arguments and the types of its blocks.
func (b Block) keys() []string {
	all := map[string]bool{}
	if b.syntax == nil {
		elements, _ := elementsOf(b.in, b.object)
		for _, element := range elements {
			all[Text(element.key)] = true
		}
		return slices.Sorted(maps.Keys(all))
	}
	for name := range b.syntax.Body.Attributes {
		all[name] = true
	}
	for _, inner := range b.syntax.Body.Blocks {
		all[kindOf(inner)] = true
	}
	return slices.Sorted(maps.Keys(all))
}

// alwaysHarmless are what any resource may have, and have no bearing on scaling.
var alwaysHarmless = []string{
	"name", "count", "for_each", "depends_on", "lifecycle", "provider", "region", "tags", "timeouts", "description",
	"id", "arn", "alarm_arns",
}

// Unread names what nobody has asked for, other than these.
func (b Block) Unread(harmless ...string) (names []string) {
	if !b.Exists() {
		return nil
	}
	harmless = slices.Concat(harmless, alwaysHarmless)
	for _, key := range b.keys() {
		given := !b.evaluate(key).IsNull() || len(b.writtenBlocks(key)) > 0
		if given && !b.read[key] && !slices.Contains(harmless, key) {
			names = append(names, fmt.Sprintf("%s in %s", b.Spelled(key), b.address))
		}
	}
	if b.guess != "" {
		names = append(names, b.guess)
	}
	return names
}

// Spelled is the name of an argument in the user's file.
func (b Block) Spelled(name string) string { return b.module.spell([]string{name}) }

// Fail records what is wrong with an argument, or with its absence.
func (b Block) Fail(name, format string, args ...any) {
	want := fmt.Sprintf(format, args...)
	if !b.Exists() {
		b.module.fail(fmt.Errorf("%s lacks the block that has %s", b.address, b.Spelled(name)))
		return
	}
	v := b.evaluate(name)
	switch shown := Text(v); {
	case v.IsNull():
		b.failAt(b.where(), "%s is missing: %s", b.Spelled(name), want)
	case shown == "":
		b.failAt(b.whereIs(name), "%s: %s", b.Spelled(name), want)
	default:
		b.failAt(b.whereIs(name), "%s is %.60s: %s", b.Spelled(name), shown, want)
	}
}

func (b Block) failAt(where, format string, args ...any) {
	b.module.fail(fmt.Errorf("%s: in %s, %s", where, b.address, fmt.Sprintf(format, args...)))
}

// where is the file and the line of the block, or of the call by which the user's files lead to it.
func (b Block) where() string {
	if b.syntax != nil {
		return b.in.where(b.syntax.Range())
	}
	if b.in.expr != nil {
		return b.in.where(b.in.expr.Range())
	}
	return b.module.names[0]
}

func (b Block) whereIs(name string) string {
	if p, _ := b.placeOf(name); p.expr != nil {
		return p.where(p.expr.Range())
	}
	return b.where()
}

func (p place) where(at hcl.Range) string {
	if p.scope.module.files[at.Filename].foreign && p.scope.caller != nil {
		return p.scope.caller.where()
	}
	return fmt.Sprintf("%s:%d", at.Filename, at.Start.Line)
}
