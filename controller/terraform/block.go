package terraform

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Block is a resource, or a block in one. It may be absent.
type Block struct {
	module *Module
	syntax *hclsyntax.Block
	// Type and Name are the resource's.
	Type, Name string
}

// Exists reports whether the block is there.
func (b Block) Exists() bool { return b.syntax != nil }

// Address is the resource's.
func (b Block) Address() string { return b.Type + "." + b.Name }

// Blocks lists the nested blocks of a type.
func (b Block) Blocks(kind string) (all []Block) {
	if !b.Exists() {
		return nil
	}
	for _, inner := range b.syntax.Body.Blocks {
		if inner.Type == "dynamic" && slices.Equal(inner.Labels, []string{kind}) {
			b.failAt(inner.Range(), "%s is a dynamic block, which cannot be read: write it out", kind)
		} else if inner.Type == kind {
			b.module.read[inner] = true
			all = append(all, b.nested(inner))
		}
	}
	return all
}

// Declares reports whether it has a nested block of a type, be that written out or dynamic.
func (b Block) Declares(kind string) bool {
	return b.Exists() && slices.ContainsFunc(b.syntax.Body.Blocks, func(inner *hclsyntax.Block) bool {
		return inner.Type == kind || inner.Type == "dynamic" && slices.Contains(inner.Labels, kind)
	})
}

// Block is the first nested block of a type.
func (b Block) Block(kind string) Block {
	if all := b.Blocks(kind); len(all) > 0 {
		return all[0]
	}
	return b.nested(nil)
}

func (b Block) nested(syntax *hclsyntax.Block) Block {
	b.syntax = syntax
	return b
}

func (b Block) countIsZero() bool {
	v, known := b.value("count")
	return known && v.Type() == cty.Number && v.AsBigFloat().Sign() == 0
}

// alwaysHarmless are what any resource may have, and have no bearing on scaling.
var alwaysHarmless = []string{
	"name", "count", "for_each", "depends_on", "lifecycle", "provider", "region", "tags", "timeouts", "description",
}

// Unread names what nobody has asked for, other than these.
func (b Block) Unread(harmless ...string) (names []string) {
	if !b.Exists() {
		return nil
	}
	harmless = slices.Concat(harmless, alwaysHarmless)
	note := func(n hclsyntax.Node, name string) {
		if !b.module.read[n] && !slices.Contains(harmless, name) {
			names = append(names, fmt.Sprintf("%s in %s", name, b.Address()))
		}
	}
	for name, a := range b.syntax.Body.Attributes {
		note(a, name)
	}
	for _, inner := range b.syntax.Body.Blocks {
		note(inner, inner.Type)
	}
	slices.Sort(names)
	return names
}

// Fail records what is wrong with an argument, or with its absence.
func (b Block) Fail(name, format string, args ...any) {
	want := fmt.Sprintf(format, args...)
	if a := b.attribute(name); a != nil {
		b.failAt(a.SrcRange, "%s is %.60s: %s", name, b.Source(name), want)
	} else if b.Exists() {
		b.failAt(b.syntax.Range(), "%s is missing: %s", name, want)
	} else if b.module.err == nil {
		b.module.err = fmt.Errorf("%s lacks the block that has %s", b.Address(), name)
	}
}

func (b Block) failAt(at hcl.Range, format string, args ...any) {
	if b.module.err == nil {
		problem := fmt.Sprintf(format, args...)
		b.module.err = fmt.Errorf("%s:%d: in %s, %s", at.Filename, at.Start.Line, b.Address(), problem)
	}
}
