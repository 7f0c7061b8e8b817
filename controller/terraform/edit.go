package terraform

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/setpoint/setpoint/internal/model"
)

// Editor changes values in a copy of a module's text, and nothing around them.
type Editor struct {
	module *Module
	edits  []edit
}

type edit struct {
	at   hcl.Range
	text string
}

// Edit starts from the module that a block is in.
func Edit(b Block) *Editor { return &Editor{module: b.module} }

// Change sets an argument if it differs from what it was.
func (e *Editor) Change(b Block, name string, was, now any) {
	if was == now {
		return
	}
	if a := b.attribute(name); a != nil {
		e.edits = append(e.edits, edit{at: e.module.origin(a.Expr).Range(), text: literal(now)})
	} else {
		e.Add(b, Body{name, now})
	}
}

// origin follows a variable or a local that only this expression uses to where it is set.
func (m *Module) origin(e hclsyntax.Expression) hclsyntax.Expression {
	reference, ok := e.(*hclsyntax.ScopeTraversalExpr)
	if !ok || len(reference.Traversal) != 2 {
		return e
	}
	name := addressOf(reference.Traversal)
	definition := m.values.defined[name]
	if definition == nil || m.uses(name) > 1 {
		return e
	}
	return m.origin(definition)
}

// uses counts the references to an address in all of the module's files.
func (m *Module) uses(address string) (count int) {
	for _, body := range m.bodies {
		_ = hclsyntax.VisitAll(body, func(n hclsyntax.Node) hcl.Diagnostics {
			if other, ok := n.(*hclsyntax.ScopeTraversalExpr); ok && addressOf(other.Traversal) == address {
				count++
			}
			return nil
		})
	}
	return count
}

// Add puts more at the end of a block.
func (e *Editor) Add(b Block, more Body) {
	end := b.syntax.CloseBraceRange
	indent := strings.Repeat(" ", end.Start.Column-1)
	text := strings.ReplaceAll(strings.TrimSuffix(more.File(), "\n"), "\n", "\n  "+indent)
	end.End = end.Start
	e.edits = append(e.edits, edit{at: end, text: "  " + text + "\n" + indent})
}

// Append puts more at the end of the file that a block is in.
func (e *Editor) Append(b Block, more Body) {
	if len(more) > 0 {
		name := b.syntax.Range().Filename
		end := hcl.Pos{Byte: len(e.module.texts[name])}
		at := hcl.Range{Filename: name, Start: end, End: end}
		e.edits = append(e.edits, edit{at: at, text: "\n" + more.File()})
	}
}

// Done gives the files that changed.
func (e *Editor) Done() (files []model.File, err error) {
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Compare(a.at.Start.Byte, b.at.Start.Byte) })
	texts := map[string]string{}
	for _, edit := range slices.Backward(e.edits) {
		name := edit.at.Filename
		text := cmp.Or(texts[name], string(e.module.texts[name]))
		if strings.Contains(text, "\r\n") {
			edit.text = strings.ReplaceAll(edit.text, "\n", "\r\n")
		}
		texts[name] = text[:edit.at.Start.Byte] + edit.text + text[edit.at.End.Byte:]
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if _, problems := hclsyntax.ParseConfig([]byte(texts[name]), name, hcl.InitialPos); problems.HasErrors() {
			return nil, fmt.Errorf("%s is written in a way that cannot be edited", path.Base(name))
		}
		files = append(files, model.File{Name: name, Content: texts[name]})
	}
	return files, nil
}
