package terraform

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

func (m *Module) addVersions(settings *hclsyntax.Body) {
	for _, b := range settings.Blocks {
		if b.Type != "required_providers" {
			continue
		}
		for name, a := range b.Body.Attributes {
			v, _ := a.Expr.Value(nil) // one that has no value asks for nothing
			if v.Type().IsObjectType() && v.Type().HasAttribute("version") {
				v = v.GetAttr("version")
			}
			if v.IsKnown() && !v.IsNull() && v.Type() == cty.String {
				m.versions[name] = v.AsString()
			}
		}
	}
}

// lowerBound is a constraint other than one with < or !=.
var lowerBound = regexp.MustCompile(`(?:^|,)\s*(?:>=?|~>|=)?\s*v?(\d+)(?:\.(\d+))?`)

// Requires reports whether the module is sure to have at least a version of a provider.
func (m *Module) Requires(provider string, major, minor int) bool {
	for _, found := range lowerBound.FindAllStringSubmatch(m.versions[provider], -1) {
		ownMajor, _ := strconv.Atoi(found[1])
		ownMinor, _ := strconv.Atoi(found[2]) // none is zero
		if slices.Compare([]int{ownMajor, ownMinor}, []int{major, minor}) >= 0 {
			return true
		}
	}
	return false
}
