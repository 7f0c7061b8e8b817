package terraform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
)

// Body is arguments and blocks to write, as names and values in turn. A value that
// is a Body is a block. One that is nil or an empty string is left out.
type Body []any

// Expr is a value that is written as it is.
type Expr string

const null = "null"

// literal is a value on one line. A block is written as an object.
func literal(v any) string {
	switch v := v.(type) {
	case nil:
		return null
	case string:
		return string(hclwrite.TokensForValue(cty.StringVal(v)).Bytes())
	case float64:
		return units.Exact(v)
	case Body:
		var items []string
		for name, value := range v.pairs {
			items = append(items, name+" = "+literal(value))
		}
		return "{ " + strings.Join(items, ", ") + " }"
	}
	return fmt.Sprint(v)
}

// pairs yields those that are not left out.
func (b Body) pairs(yield func(string, any) bool) {
	for pair := range slices.Chunk(b, 2) {
		name, value := fmt.Sprint(pair[0]), pair[1]
		_, nested := value.(Body)
		given := nested || value != nil && value != "" && value != Expr("")
		if given && !yield(name, value) {
			return
		}
	}
}

func (b Body) String() (text string) {
	for name, value := range b.pairs {
		if inner, nested := value.(Body); nested {
			text += fmt.Sprintf("\n%s {\n%s}\n", name, strings.TrimPrefix(inner.String(), "\n"))
		} else {
			text += fmt.Sprintf("%s = %s\n", name, literal(value))
		}
	}
	return text
}

// Identifier makes a name fit to be a resource's.
func Identifier(name string) string { return strings.ReplaceAll(name, "-", "_") }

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
	text := controller.Comments(comments) + b.String()
	return strings.TrimPrefix(string(hclwrite.Format([]byte(text))), "\n")
}
