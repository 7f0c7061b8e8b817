package terraform

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// Editor changes values in a copy of a module's text, and nothing around them. What it cannot change without
// changing another resource too, or in the team's own files, it leaves to be done by hand.
type Editor struct {
	original, module *Module
	byHand           []model.Edit
}

// Edit starts from the module that a block is in.
func Edit(b Block) *Editor { return &Editor{original: b.module, module: b.module} }

// current is a block of the original as it is after the edits so far.
func (m *Module) current(b Block) Block {
	i := slices.IndexFunc(m.Resources, func(other Block) bool { return other.address == b.address })
	if i < 0 || !b.Exists() {
		return Block{}
	}
	found := m.Resources[i]
	for _, s := range b.trail {
		all := found.expand(s.kind)
		if s.index >= len(all) {
			return Block{}
		}
		found = all[s.index]
	}
	return found
}

// Change sets an argument if it differs from what it was.
func (e *Editor) Change(b Block, name string, was, now any) {
	if was != now {
		e.set(b, literal(now), name)
	}
}

// SetEntry changes or adds a value in an argument that is a map. The argument must be there.
func (e *Editor) SetEntry(b Block, name, key, value string) { e.set(b, literal(value), name, key) }

// set makes the change as near as it can to where the value is first set.
func (e *Editor) set(original Block, value, name string, keys ...string) {
	b := e.module.current(original)
	p, written := b.placeOf(name)
	if !written && e.insert(b, Body{name, Expr(value)}) {
		return
	}
	for _, key := range keys {
		p = p.under(cty.StringVal(key))
	}
	wanted := leaves{}
	if parsed, problems := hclsyntax.ParseExpression([]byte(value), "", hcl.InitialPos); !problems.HasErrors() {
		v, _ := parsed.Value(nil)
		wanted.add("", v)
	}
	for _, s := range p.splices(value, 0) {
		next := e.module.spliced(s)
		if next == nil || !maps.Equal(next.current(b).leavesAt(name, keys), wanted) {
			continue
		}
		if next.leaves().differences(e.module.leaves()) <= max(1, len(wanted)) {
			e.module = next
			return
		}
	}
	e.leave(original, value, append([]string{name}, keys...)...)
}

func (b Block) leavesAt(name string, keys []string) leaves {
	v := b.evaluate(name)
	for _, key := range keys {
		v = entry(v, key)
	}
	all := leaves{}
	all.add("", v)
	return all
}

func (e *Editor) leave(b Block, value string, keys ...string) {
	var path []string
	for _, s := range b.trail {
		path = append(path, s.kind)
	}
	if value == null {
		value = ""
	}
	setting := b.module.spell(append(path, keys...)) + " of " + b.address
	e.byHand = append(e.byHand, model.Edit{Where: b.whereIs(keys[0]), Setting: setting, Value: value})
}

// ownsText reports whether a block is written out for its resource alone.
func (e *Editor) ownsText(b Block) bool {
	if !b.Exists() || b.syntax == nil {
		return false
	}
	written := b.syntax.Range()
	return !slices.ContainsFunc(e.module.Resources, func(other Block) bool {
		return other.address != b.address && other.syntax.Range().Overlaps(written)
	})
}

// apply reports whether the edit could be made.
func (e *Editor) apply(s splice) bool {
	next := e.module.spliced(s)
	if next != nil {
		e.module = next
	}
	return next != nil
}

func (e *Editor) insert(b Block, more Body) bool {
	lines := strings.TrimSuffix(more.File(), "\n")
	return e.ownsText(b) && e.apply(e.module.insertion(b.syntax.OpenBraceRange, b.syntax.CloseBraceRange, lines))
}

// Add puts more at the end of a block.
func (e *Editor) Add(b Block, more Body) {
	if e.insert(e.module.current(b), more) {
		return
	}
	for name, value := range more.pairs {
		e.set(b, literal(value), name)
	}
}

// Remove takes out the lines of an argument.
func (e *Editor) Remove(original Block, name string) {
	if b := e.module.current(original); !e.ownsText(b) || !e.apply(e.module.removal(b.syntax.Body.Attributes[name])) {
		e.set(original, null, name)
	}
}

func (m *Module) removal(a *hclsyntax.Attribute) splice {
	at := a.SrcRange
	text := m.files[at.Filename].text
	from := bytes.LastIndexByte(text[:at.Start.Byte], '\n') + 1
	rest, _, _ := bytes.Cut(text[at.End.Byte:], []byte("\n"))
	if len(bytes.TrimSpace(text[from:at.Start.Byte])) > 0 { // the block is all on this line
		return splice{at: at}
	}
	return splice{at: between(at.Filename, from, min(len(text), at.End.Byte+len(rest)+1))}
}

// Include adds a string to a list, which may be missing, unless it has that already.
func (e *Editor) Include(b Block, name, item string) {
	listed := b.Labels(name)
	if slices.Contains(listed, item) || e.extend(e.module.current(b), name, literal(item)) {
		return
	}
	var items []string
	for _, text := range append(listed, item) {
		items = append(items, literal(text))
	}
	if slices.Contains(listed, "") { // it cannot be worked out
		e.leave(b, "a list that includes "+literal(item), name)
		return
	}
	e.set(b, "["+strings.Join(items, ", ")+"]", name)
}

// extend adds an item to a list in the block's own text.
func (e *Editor) extend(b Block, name, item string) bool {
	p, written := b.placeOf(name)
	list, isList := p.expr.(*hclsyntax.TupleConsExpr)
	switch {
	case !e.ownsText(b):
		return false
	case !written:
		return e.insert(b, Body{name, Expr("[" + item + "]")})
	case !isList:
		return e.apply(splice{at: p.expr.Range(), text: fmt.Sprintf("setunion(%s, [%s])", b.Source(name), item)})
	case len(list.Exprs) == 0:
		return e.apply(splice{at: list.Range(), text: "[" + item + "]"})
	}
	last := list.Exprs[len(list.Exprs)-1].Range()
	return e.apply(splice{at: between(last.Filename, last.End.Byte, last.End.Byte), text: ", " + item})
}

// Ignore has Terraform leave an argument of a resource to something else, where that touches no other resource.
func (e *Editor) Ignore(original Block, name string) {
	b := e.module.current(original)
	if lifecycle := b.Block("lifecycle"); lifecycle.Exists() {
		e.extend(lifecycle, "ignore_changes", name)
	} else {
		e.insert(b, Body{"lifecycle", Body{"ignore_changes", Expr("[" + name + "]")}})
	}
}

// perInstance is in an expression that means nothing outside its own block.
var perInstance = regexp.MustCompile(`\b(each|count)\.`)

// Append puts more at the end of the file that a block is in.
func (e *Editor) Append(original Block, more Body) {
	b := e.module.current(original)
	text := more.File()
	fits := e.ownsText(b) && !perInstance.MatchString(text)
	if len(more) == 0 || fits && e.apply(e.module.appendage(b.syntax.Range().Filename, "\n"+text)) {
		return
	}
	for name, value := range more.pairs {
		e.byHand = append(e.byHand, model.Edit{Where: original.where(), Setting: "a new " + name, Value: literal(value)})
	}
}

// Done gives the files that changed.
func (e *Editor) Done() controller.Patched {
	done := controller.Patched{ByHand: e.byHand}
	for _, name := range slices.Sorted(maps.Keys(e.module.files)) {
		was, now := e.original.files[name], e.module.files[name]
		if was != nil && was != now {
			done.Files = append(done.Files, model.File{Name: name, Content: string(now.text)})
		}
	}
	return done
}
