package terraform

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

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
		cause := b.module.values.unknown(b.attribute(name).Expr, 0)
		b.Fail(name, "it depends on %s, which has no value here: "+
			"give it one in terraform.tfvars, or write the value in", cause)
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

// Limits on what is read: Most on counts and seconds, and the others on targets and thresholds.
const (
	Most     = 1_000_000
	Largest  = 1e12
	smallest = 1e-9
)

// Positive reads a number above zero, which must be given.
func (b Block) Positive(name string) float64 { return b.Number(name, Required, smallest, Largest) }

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

// Link is what an argument points at, for matching resources with each other: the address
// of the resource of one of these types that it refers to, or else its value or its text.
func (b Block) Link(name string, types ...string) string {
	if b.attribute(name) == nil {
		return ""
	}
	for _, address := range b.Refers(name) {
		if kind, _, named := strings.Cut(address, "."); named && slices.Contains(types, kind) {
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
	return b.module.source(a.Expr)
}

func (m *Module) source(e hclsyntax.Expression) string {
	return string(e.Range().SliceBytes(m.texts[e.Range().Filename]))
}

// Enforces reports whether each apply sets an argument of a resource back to what is written.
func (b Block) Enforces(name string) bool {
	ignored := b.Block("lifecycle").Source("ignore_changes")
	return b.Has(name) && ignored != "all" && !strings.Contains(ignored, name)
}

// Count is a small whole number that nothing rests on, and is zero if it cannot be worked out.
func (b Block) Count(name string) int {
	n, _ := strconv.Atoi(b.Label(name))
	return n
}

// Refers lists the addresses that an argument mentions, itself or through locals.
func (b Block) Refers(name string) []string {
	if a := b.attribute(name); a != nil {
		return b.module.values.mentions(a.Expr, 0)
	}
	return nil
}
