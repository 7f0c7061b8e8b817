package terraform

import (
	"bytes"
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
	// opened has the braces that were on one line, and no longer are.
	opened map[hclsyntax.Node]bool
	err    error
}

type edit struct {
	at   hcl.Range
	text string
}

// Edit starts from the module that a block is in.
func Edit(b Block) *Editor { return &Editor{module: b.module, opened: map[hclsyntax.Node]bool{}} }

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

// uses counts the references to an address in all of the module's files, other than in a variable's own validation.
func (m *Module) uses(address string) (count int) {
	for _, body := range m.bodies {
		count += usesIn(body, address)
		for _, b := range body.Blocks {
			if b.Type == "variable" && slices.Equal(b.Labels, []string{strings.TrimPrefix(address, "var.")}) {
				count -= usesIn(b, address)
			}
		}
	}
	return count
}

func usesIn(node hclsyntax.Node, address string) (count int) {
	_ = hclsyntax.VisitAll(node, func(n hclsyntax.Node) hcl.Diagnostics {
		if other, ok := n.(*hclsyntax.ScopeTraversalExpr); ok && addressOf(other.Traversal) == address {
			count++
		}
		return nil
	})
	return count
}

// Add puts more at the end of a block. One that is all on a line can hold only one argument, so it is opened up.
func (e *Editor) Add(b Block, more Body) {
	e.insert(b.syntax, b.syntax.OpenBraceRange, b.syntax.CloseBraceRange, strings.TrimSuffix(more.File(), "\n"))
}

// insert adds lines before the second of two braces.
func (e *Editor) insert(in hclsyntax.Node, open, closing hcl.Range, lines string) {
	text := e.module.texts[open.Filename]
	line := text[bytes.LastIndexByte(text[:open.Start.Byte], '\n')+1:]
	indent := string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
	if open.Start.Line == closing.Start.Line && !e.opened[in] {
		e.opened[in] = true
		inner := text[open.End.Byte:closing.Start.Byte]
		first := open.End.Byte + len(inner) - len(bytes.TrimLeft(inner, " "))
		last := max(first, open.End.Byte+len(bytes.TrimRight(inner, " ")))
		if first < last {
			e.replace(open.Filename, open.End.Byte, first, "\n  "+indent)
			first = last
		} else {
			first = open.End.Byte
		}
		e.replace(open.Filename, first, closing.Start.Byte, "\n"+indent)
	}
	lines = strings.ReplaceAll(lines, "\n", "\n  "+indent)
	lines = strings.ReplaceAll("  "+lines, "  "+indent+"\n", "\n")
	e.replace(open.Filename, closing.Start.Byte, closing.Start.Byte, lines+"\n"+indent)
}

func (e *Editor) replace(file string, from, to int, text string) {
	at := hcl.Range{Filename: file, Start: hcl.Pos{Byte: from}, End: hcl.Pos{Byte: to}}
	e.edits = append(e.edits, edit{at: at, text: text})
}

// Remove takes out the lines of an argument.
func (e *Editor) Remove(b Block, name string) {
	at := b.attribute(name).SrcRange
	text := e.module.texts[at.Filename]
	from := bytes.LastIndexByte(text[:at.Start.Byte], '\n') + 1
	rest, _, _ := bytes.Cut(text[at.End.Byte:], []byte("\n"))
	if len(bytes.TrimSpace(text[from:at.Start.Byte])) > 0 { // the block is all on this line
		e.edits = append(e.edits, edit{at: at})
		return
	}
	e.replace(at.Filename, from, min(len(text), at.End.Byte+len(rest)+1), "")
}

// Include adds an item to a list, which may be missing, unless it has that already.
func (e *Editor) Include(b Block, name string, item Expr) {
	a := b.attribute(name)
	if a == nil {
		e.Add(b, Body{name, "[" + item + "]"})
		return
	}
	list, written := e.module.origin(a.Expr).(*hclsyntax.TupleConsExpr)
	switch {
	case strings.Contains(b.Source(name)+e.module.source(e.module.origin(a.Expr)), string(item)):
	case !written:
		e.edits = append(e.edits, edit{at: a.Expr.Range(), text: fmt.Sprintf("setunion(%s, [%s])", b.Source(name), item)})
	case len(list.Exprs) == 0:
		e.edits = append(e.edits, edit{at: list.Range(), text: "[" + string(item) + "]"})
	default:
		last := list.Exprs[len(list.Exprs)-1].Range()
		e.replace(last.Filename, last.End.Byte, last.End.Byte, ", "+string(item))
	}
}

// Ignore has Terraform leave an argument of a resource to something else.
func (e *Editor) Ignore(b Block, name string) {
	if lifecycle := b.Block("lifecycle"); lifecycle.Exists() {
		e.Include(lifecycle, "ignore_changes", Expr(name))
	} else {
		e.Add(b, Body{"lifecycle", Body{"ignore_changes", Expr("[" + name + "]")}})
	}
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
	return files, e.err
}
