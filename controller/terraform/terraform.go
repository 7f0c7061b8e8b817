// Package terraform reads, edits and writes the resources of a Terraform module.
package terraform

import (
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/setpoint/setpoint/controller"
)

// Module is a folder's resources, or one file's, and the first thing found wrong in them.
type Module struct {
	Resources []Block
	// Calls counts the module blocks, which are not followed.
	Calls int

	texts  map[string][]byte
	bodies map[string]*hclsyntax.Body
	values values
	read   map[hclsyntax.Node]bool
	err    error
}

// Load reads the resources of the named files, which are in one folder. As in
// Terraform, variables and locals come from all of that folder.
func Load(fsys fs.FS, names []string) *Module {
	m := &Module{texts: map[string][]byte{}, bodies: map[string]*hclsyntax.Body{}, read: map[hclsyntax.Node]bool{}}
	dir := path.Dir(names[0])
	var all []string
	for _, pattern := range []string{"*.tf", "terraform.tfvars", "*.auto.tfvars"} {
		found, _ := fs.Glob(fsys, path.Join(dir, pattern)) // a bad pattern finds nothing
		all = append(all, found...)
	}
	for _, name := range all {
		text, err := controller.ReadText(fsys, name)
		if err == nil {
			file, problems := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
			if err = problems; !problems.HasErrors() {
				m.add(name, text, file.Body.(*hclsyntax.Body), slices.Contains(names, name))
				continue
			}
		}
		if m.err == nil && (slices.Contains(names, name) || strings.HasSuffix(name, ".tfvars")) {
			m.err = err
		}
	}
	m.values.resolve()
	m.Resources = slices.DeleteFunc(m.Resources, func(b Block) bool {
		v, known := b.value("count")
		return known && v.Type() == cty.Number && v.AsBigFloat().Sign() == 0
	})
	return m
}

func (m *Module) add(name string, text []byte, body *hclsyntax.Body, wanted bool) {
	m.texts[name], m.bodies[name] = text, body
	for key, a := range body.Attributes {
		m.values.define("var."+key, a.Expr)
	}
	for _, b := range body.Blocks {
		switch {
		case b.Type == "variable" && len(b.Labels) == 1 && b.Body.Attributes["default"] != nil:
			m.values.define("var."+b.Labels[0], b.Body.Attributes["default"].Expr)
		case b.Type == "locals":
			for key, a := range b.Body.Attributes {
				m.values.define("local."+key, a.Expr)
			}
		case b.Type == "module" && wanted:
			m.Calls++
		case b.Type == "resource" && len(b.Labels) == 2 && wanted:
			m.Resources = append(m.Resources, Block{m, b, b.Labels[0], b.Labels[1]})
		}
	}
}

// Err is the first problem.
func (m *Module) Err() error { return m.err }

// Of lists the resources of these types.
func (m *Module) Of(types ...string) []Block {
	return slices.DeleteFunc(slices.Clone(m.Resources), func(b Block) bool { return !slices.Contains(types, b.Type) })
}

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
	for i := 0; b.Exists() && i < len(b.syntax.Body.Blocks); i++ {
		inner := b.syntax.Body.Blocks[i]
		if inner.Type == "dynamic" && slices.Equal(inner.Labels, []string{kind}) {
			b.failAt(inner.Range(), "%s is a dynamic block, which cannot be read: write it out", kind)
		} else if inner.Type == kind {
			b.module.read[inner] = true
			all = append(all, Block{b.module, inner, b.Type, b.Name})
		}
	}
	return all
}

// Block is the first nested block of a type.
func (b Block) Block(kind string) Block {
	return append(b.Blocks(kind), Block{b.module, nil, b.Type, b.Name})[0]
}

func (b Block) attribute(name string) *hclsyntax.Attribute {
	if !b.Exists() || b.syntax.Body.Attributes[name] == nil {
		return nil
	}
	a := b.syntax.Body.Attributes[name]
	b.module.read[a] = true
	return a
}

// value is null for an argument that is not given.
func (b Block) value(name string) (v cty.Value, known bool) {
	a := b.attribute(name)
	if a == nil {
		return cty.NullVal(cty.DynamicPseudoType), true
	}
	return b.module.values.of(a.Expr)
}

// Has reports whether an argument is given, and is not null.
func (b Block) Has(name string) bool {
	v, known := b.value(name)
	return !known || !v.IsNull()
}

func (b Block) typed(name string, as cty.Type) cty.Value {
	v, known := b.value(name)
	if !known {
		b.Fail(name, "it depends on %s, which has no value here: give it one in terraform.tfvars, or write the value in", b.module.values.unknown(b.attribute(name).Expr, 0))
		return cty.NullVal(as)
	}
	v, err := convert.Convert(v, as)
	if err != nil {
		b.Fail(name, "want a %s", as.FriendlyName())
		return cty.NullVal(as)
	}
	return v
}

// Required as a fallback makes a missing argument a problem.
const Required = math.MinInt32

// Number reads a number, quoted or not.
func (b Block) Number(name string, fallback, least, most float64) float64 {
	if !b.Has(name) && fallback != Required {
		return fallback
	}
	if v := b.typed(name, cty.Number); !v.IsNull() {
		if f, _ := v.AsBigFloat().Float64(); least <= f && f <= most {
			return f
		}
	}
	b.Fail(name, "want a number from %v to %.0f", least, most)
	return max(least, 1)
}

// Most bounds every count and every number of seconds that is read.
const Most = 1_000_000

// Int reads a whole number.
func (b Block) Int(name string, fallback, least int) int {
	return int(b.Number(name, float64(fallback), float64(least), Most))
}

// Seconds reads a whole number of them.
func (b Block) Seconds(name string, fallback time.Duration) time.Duration {
	if !b.Has(name) {
		return fallback
	}
	return time.Duration(b.Int(name, 0, 0)) * time.Second
}

// Text is empty for an argument that is not given.
func (b Block) Text(name string) string {
	if v := b.typed(name, cty.String); !v.IsNull() {
		return v.AsString()
	}
	return ""
}

// Label is an argument that is only a name, and is empty if it cannot be worked out.
func (b Block) Label(name string) string {
	if _, known := b.value(name); !known {
		return ""
	}
	return b.Text(name)
}

// Bool is false for an argument that is not given.
func (b Block) Bool(name string) bool {
	v := b.typed(name, cty.Bool)
	return !v.IsNull() && v.True()
}

// OneOf reads a choice. The first is the default.
func OneOf[T ~string](b Block, name string, choices ...T) T {
	if text := T(b.Text(name)); slices.Contains(choices, text) {
		return text
	}
	if b.Has(name) {
		b.Fail(name, "want one of %s", choices)
	}
	return choices[0]
}

// Link is what an argument points at, for matching resources with each other: the
// address of the resource that it refers to, or else its value or its text.
func (b Block) Link(name string) string {
	a := b.attribute(name)
	if a == nil {
		return ""
	}
	for _, address := range b.Refers(name) {
		if strings.HasPrefix(address, "aws_autoscaling_group.") || strings.HasPrefix(address, "aws_appautoscaling_target.") {
			return address
		}
	}
	if label := b.Label(name); label != "" {
		return label
	}
	return b.Source(name)
}

// Source is an argument's expression as it is written.
func (b Block) Source(name string) string {
	a := b.attribute(name)
	if a == nil {
		return ""
	}
	return string(a.Expr.Range().SliceBytes(b.module.texts[a.SrcRange.Filename]))
}

// Refers lists the addresses that an argument mentions, itself or through locals.
func (b Block) Refers(name string) []string {
	if a := b.attribute(name); a != nil {
		return b.module.values.mentions(a.Expr, 0)
	}
	return nil
}

// Unread names what nobody has asked for, other than these.
func (b Block) Unread(harmless ...string) (names []string) {
	if !b.Exists() {
		return nil
	}
	harmless = append(harmless, "name", "count", "for_each", "depends_on", "lifecycle", "provider", "region", "tags", "timeouts", "description")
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
		b.module.err = fmt.Errorf("%s:%d: in %s, %s", at.Filename, at.Start.Line, b.Address(), fmt.Sprintf(format, args...))
	}
}
