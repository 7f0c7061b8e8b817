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
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Body is arguments and blocks to write, as names and values in turn. A value that
// is a Body is a block. One that is nil or an empty string is left out.
type Body []any

// Expr is a value that is written as it is.
type Expr string

func literal(v any) string {
	switch v := v.(type) {
	case string:
		return string(hclwrite.TokensForValue(cty.StringVal(v)).Bytes())
	case float64:
		return units.Exact(v)
	}
	return fmt.Sprint(v)
}

func (b Body) String() (text string) {
	for pair := range slices.Chunk(b, 2) {
		if inner, nested := pair[1].(Body); nested {
			text += fmt.Sprintf("\n%s {\n%s}\n", pair[0], strings.TrimPrefix(inner.String(), "\n"))
		} else if pair[1] != nil && pair[1] != "" && pair[1] != Expr("") {
			text += fmt.Sprintf("%s = %s\n", pair[0], literal(pair[1]))
		}
	}
	return text
}

// Resource is the name and value of one in a Body.
func Resource(kind, name string, body Body) Body {
	return Body{fmt.Sprintf("resource %q %q", kind, name), body}
}

// Variable is the name and value of one in a Body.
func Variable(name, kind, description string) Body {
	return Body{fmt.Sprintf("variable %q", name), Body{"type", Expr(kind), "description", description}}
}

// File writes a body as `terraform fmt` would.
func (b Body) File(comments ...string) string {
	var text string
	for _, c := range comments {
		text += "# " + strings.Join(strings.Fields(c), " ") + "\n"
	}
	return strings.TrimPrefix(string(hclwrite.Format([]byte(text+b.String()))), "\n")
}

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
		e.edits = append(e.edits, edit{e.module.origin(a.Expr).Range(), literal(now)})
	} else {
		e.Add(b, Body{name, now})
	}
}

// origin follows a variable or a local that only this expression uses to where it is set.
func (m *Module) origin(e hclsyntax.Expression) hclsyntax.Expression {
	reference, ok := e.(*hclsyntax.ScopeTraversalExpr)
	if !ok || len(reference.Traversal) != 2 || m.values.defined[addressOf(reference.Traversal)] == nil {
		return e
	}
	name, uses := addressOf(reference.Traversal), 0
	for _, body := range m.bodies {
		_ = hclsyntax.VisitAll(body, func(n hclsyntax.Node) hcl.Diagnostics {
			if other, ok := n.(*hclsyntax.ScopeTraversalExpr); ok && addressOf(other.Traversal) == name {
				uses++
			}
			return nil
		})
	}
	if uses > 1 {
		return e
	}
	return m.origin(m.values.defined[name])
}

// Add puts more at the end of a block.
func (e *Editor) Add(b Block, more Body) {
	end := b.syntax.CloseBraceRange
	indent := strings.Repeat(" ", end.Start.Column-1)
	text := strings.ReplaceAll(strings.TrimSuffix(more.File(), "\n"), "\n", "\n  "+indent)
	end.End = end.Start
	e.edits = append(e.edits, edit{end, "  " + text + "\n" + indent})
}

// Append puts more at the end of the file that a block is in.
func (e *Editor) Append(b Block, more Body) {
	if len(more) > 0 {
		name := b.syntax.Range().Filename
		end := hcl.Pos{Byte: len(e.module.texts[name])}
		e.edits = append(e.edits, edit{hcl.Range{Filename: name, Start: end, End: end}, "\n" + more.File()})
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
