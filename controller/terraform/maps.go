package terraform

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Entry is a value in an argument that is a map, as text. It is empty if there is none.
func (b Block) Entry(name, key string) string {
	all, _ := b.value(name) // other entries may be unknown
	if !all.IsKnown() {
		b.typed(name, cty.Map(cty.String)) // says what it depends on
	}
	if !all.IsKnown() || all.IsNull() || !all.Type().IsObjectType() && !all.Type().IsMapType() {
		return ""
	}
	v, has := all.AsValueMap()[key]
	if !has || v.IsNull() {
		return ""
	}
	v, err := convert.Convert(v, cty.String)
	if err != nil || !v.IsKnown() {
		b.Fail(name, "%s has no value here: give it one in terraform.tfvars, or write the value in", key)
		return ""
	}
	return v.AsString()
}

// SetEntry changes or adds one. The argument must be there.
func (e *Editor) SetEntry(b Block, name, key, value string) {
	written := e.module.origin(b.attribute(name).Expr)
	object, ok := written.(*hclsyntax.ObjectConsExpr)
	if !ok {
		e.err = fmt.Errorf("%s in %s is not written out as a map", name, b.Address())
		return
	}
	for _, item := range object.Items {
		if own, known := e.module.values.of(item.KeyExpr); known && own.RawEquals(cty.StringVal(key)) {
			e.edits = append(e.edits, edit{at: e.module.origin(item.ValueExpr).Range(), text: literal(value)})
			return
		}
	}
	closing := object.SrcRange
	closing.Start = hcl.Pos{Line: closing.End.Line, Byte: closing.End.Byte - 1}
	e.insert(object, object.OpenRange, closing, literal(key)+" = "+literal(value))
}
