package terraform

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/setpoint/setpoint/controller"
)

// takeVariables reads the root's files of them, in Terraform's order.
func (s *scope) takeVariables() {
	m := s.module
	nearby := controller.FilesIn(m.fsys, s.dir, ".tfvars", ".tfvars.json")
	usual := slices.DeleteFunc(slices.Clone(nearby), func(name string) bool {
		return !strings.HasPrefix(path.Base(name), "terraform.tfvars")
	})
	read := slices.Concat(usual, controller.FilesIn(m.fsys, s.dir, ".auto.tfvars", ".auto.tfvars.json"), m.varFiles)
	for _, name := range read {
		f := m.open(name)
		m.fail(f.err)
		for key, a := range f.body.Attributes {
			s.set["var."+key] = a.Expr
		}
	}
	if len(m.varFiles) > 0 { // the rest are for other environments
		return
	}
	const levels = 2 // assumed: as deep as env/prod/terraform.tfvars
	for _, name := range append(nearby, varFilesUnder(m.fsys, s.dir, levels)...) {
		if !slices.Contains(read, name) && s.declaresAny(m.open(name)) {
			m.Unused = append(m.Unused, name)
		}
	}
}

// varFilesUnder leaves out the folders that are modules themselves.
func varFilesUnder(fsys fs.FS, dir string, levels int) (names []string) {
	entries, _ := fs.ReadDir(fsys, dir) // one that cannot be read has none
	for _, e := range entries {
		inner := path.Join(dir, e.Name())
		if levels > 0 && e.IsDir() && e.Name()[0] != '.' && len(controller.FilesIn(fsys, inner, ".tf")) == 0 {
			names = append(names, controller.FilesIn(fsys, inner, ".tfvars", ".tfvars.json")...)
			names = append(names, varFilesUnder(fsys, inner, levels-1)...)
		}
	}
	return names
}

func (s *scope) declaresAny(f *file) bool {
	for key := range f.body.Attributes {
		if s.blocks["var."+key] != nil {
			return true
		}
	}
	return false
}

// given finds where a variable is set, unless it takes its default.
func (s *scope) given(declared *hclsyntax.Block) (place, bool) {
	name := strings.Join(declared.Labels, ".")
	if s.caller == nil {
		return s.at(s.set["var."+name]), s.set["var."+name] != nil
	}
	p, isSet := s.caller.placeOf(name)
	nullable := declared.Body.Attributes["nullable"]
	refusesNull := nullable != nil && Text(s.at(nullable.Expr).evaluate()) == "false"
	return p, isSet && (!refusesNull || !p.evaluate().IsNull())
}

func (s *scope) variable(declared *hclsyntax.Block) cty.Value {
	address := "var." + strings.Join(declared.Labels, ".")
	if p, isSet := s.given(declared); isSet {
		return asDeclared(p.evaluate(), declared)
	}
	fallback := declared.Body.Attributes["default"]
	if fallback == nil {
		return Unknown(s.prefix() + address)
	}
	v := asDeclared(s.at(fallback.Expr).evaluate(), declared)
	if s.caller == nil {
		return Default(address, v)
	}
	return v
}

// asDeclared gives a value its variable's type, and the defaults of its optional attributes.
func asDeclared(v cty.Value, declared *hclsyntax.Block) cty.Value {
	written := declared.Body.Attributes["type"]
	if written == nil {
		return v
	}
	wanted, defaults, problems := typeexpr.TypeConstraintWithDefaults(written.Expr)
	if problems.HasErrors() {
		return v
	}
	if defaults != nil && !v.IsNull() {
		v = defaults.Apply(v)
	}
	if converted, err := convert.Convert(v, wanted); err == nil {
		return converted
	}
	return v
}
