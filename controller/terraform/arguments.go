package terraform

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// placeOf finds an argument. One of an object has a place even if it is not there.
func (b Block) placeOf(name string) (p place, written bool) {
	switch {
	case !b.Exists():
		return place{}, false
	case b.syntax == nil:
		return b.in.under(cty.StringVal(name)), true
	case b.syntax.Body.Attributes[name] == nil:
		return place{}, false
	}
	return b.in.with(b.syntax.Body.Attributes[name].Expr), true
}

// evaluate is null for an argument that is not given.
func (b Block) evaluate(name string) cty.Value {
	p, written := b.placeOf(name)
	switch {
	case !written:
		return cty.NullVal(cty.DynamicPseudoType)
	case b.syntax == nil:
		return entry(b.object, name)
	}
	return p.evaluate()
}

// entry is null for a key that is not there.
func entry(object cty.Value, key string) cty.Value {
	v, problems := hcl.Index(object, cty.StringVal(key), nil)
	if problems.HasErrors() {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return v
}

// value also counts the argument as read.
func (b Block) value(name string) cty.Value {
	if b.Exists() {
		b.read[name] = true
	}
	return b.evaluate(name)
}

// Has reports whether an argument is given, and is not null.
func (b Block) Has(name string) bool { return !b.value(name).IsNull() }

func (b Block) typed(name string, v cty.Value, as cty.Type) cty.Value {
	if !v.IsWhollyKnown() {
		b.failAt(b.whereIs(name), "%s %s", b.Spelled(name), b.module.dependsOn(Cause(v)))
		return cty.NullVal(as)
	}
	v, marks := v.UnmarkDeep()
	for mark := range marks {
		if input, ok := mark.(defaulted); ok && as == cty.Number {
			b.module.defaults[string(input)] = true
		}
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
	if v := b.typed(name, b.value(name), cty.Number); !v.IsNull() {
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
func (b Block) Text(name string) string { return Text(b.typed(name, b.value(name), cty.String)) }

// Entry is a value in an argument that is a map, as text. It is empty if there is none.
func (b Block) Entry(name, key string) string {
	return Text(b.typed(name, entry(b.value(name), key), cty.String))
}

// Label is an argument that is only a name, and is empty if it cannot be worked out.
func (b Block) Label(name string) string { return Text(b.value(name)) }

// Labels is the same for a list.
func (b Block) Labels(name string) (all []string) {
	elements, _ := elementsOf(place{}, b.value(name))
	for _, element := range elements {
		all = append(all, Text(element.value))
	}
	return all
}

// Bool is false for an argument that is not given.
func (b Block) Bool(name string) bool {
	v := b.typed(name, b.value(name), cty.Bool)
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
	if !b.Has(name) {
		return ""
	}
	for _, m := range mentionsOf(b.value(name)) {
		if slices.Contains(types, m.kind) {
			return m.address
		}
	}
	parts := append(b.Refers(name), b.in.scope.prefix(), b.Source(name))
	for _, element := range b.in.bound {
		if perInstance.MatchString(b.Source(name)) {
			parts = append(parts, Text(element.key))
		}
	}
	return cmp.Or(b.Label(name), strings.Join(parts, " "))
}

// Source is an argument's expression as it is written, and is empty in an object.
func (b Block) Source(name string) string {
	p, written := b.placeOf(name)
	if !written || b.syntax == nil {
		return ""
	}
	b.read[name] = true
	return b.module.source(p.expr.Range())
}

func (m *Module) source(at hcl.Range) string { return string(at.SliceBytes(m.files[at.Filename].text)) }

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

// Refers lists the addresses of all that an argument depends on and that has no value here, such as resources.
func (b Block) Refers(name string) (addresses []string) {
	for _, m := range mentionsOf(b.value(name)) {
		addresses = append(addresses, m.address)
	}
	return addresses
}
