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
		name, value := pair[0], pair[1]
		if inner, nested := value.(Body); nested {
			text += fmt.Sprintf("\n%s {\n%s}\n", name, strings.TrimPrefix(inner.String(), "\n"))
		} else if value != nil && value != "" && value != Expr("") {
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
