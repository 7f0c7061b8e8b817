// Package terraform reads, edits and writes the resources of a Terraform module.
package terraform

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/setpoint/setpoint/controller"
)

// Module is a folder's resources, or one file's, and the first thing found wrong in them.
type Module struct {
	Resources []Block
	// Calls counts the module blocks, which are not followed.
	Calls int

	// Unread names the files of variables beside it that are not read.
	Unread []string

	texts  map[string][]byte
	bodies map[string]*hclsyntax.Body
	values values
	read   map[hclsyntax.Node]bool
	// versions has what is asked of each provider's, by its name.
	versions map[string]string
	err      error
}

// Load reads the resources of the named files, which are in one folder. As in
// Terraform, variables and locals come from all of that folder.
func Load(fsys fs.FS, names []string) *Module {
	m := &Module{
		texts:    map[string][]byte{},
		bodies:   map[string]*hclsyntax.Body{},
		read:     map[hclsyntax.Node]bool{},
		versions: map[string]string{},
	}
	dir := path.Dir(names[0])
	loaded := matching(fsys, dir, "*.tf", "terraform.tfvars", "*.auto.tfvars") // a later one's variables win
	for _, name := range matching(fsys, dir, "*.tfvars", "*.tfvars.json") {
		if !slices.Contains(loaded, name) {
			m.Unread = append(m.Unread, name)
		}
	}
	for _, name := range loaded {
		wanted := slices.Contains(names, name)
		err := m.parse(fsys, name, wanted)
		if m.err == nil && (wanted || strings.HasSuffix(name, ".tfvars")) {
			m.err = err
		}
	}
	m.values.resolve()
	m.Resources = slices.DeleteFunc(m.Resources, Block.countIsZero)
	return m
}

func matching(fsys fs.FS, dir string, patterns ...string) (all []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(fsys, path.Join(dir, pattern)) // a bad pattern finds nothing
		all = append(all, found...)
	}
	return all
}

func (m *Module) parse(fsys fs.FS, name string, wanted bool) error {
	text, err := controller.ReadText(fsys, name)
	if err != nil {
		return err
	}
	file, problems := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	if problems.HasErrors() {
		return problems
	}
	body := file.Body.(*hclsyntax.Body)
	m.texts[name] = text
	m.bodies[name] = body
	m.add(body, wanted)
	return nil
}

// add takes a file's variables and locals, and if it is wanted, its resources.
func (m *Module) add(body *hclsyntax.Body, wanted bool) {
	for key, a := range body.Attributes {
		m.values.define("var."+key, a.Expr)
	}
	for _, b := range body.Blocks {
		switch {
		case b.Type == "variable" && len(b.Labels) == 1 && b.Body.Attributes["default"] != nil:
			m.values.define("var."+b.Labels[0], b.Body.Attributes["default"].Expr)
		case b.Type == "terraform":
			m.addVersions(b.Body)
		case b.Type == "locals":
			for key, a := range b.Body.Attributes {
				m.values.define("local."+key, a.Expr)
			}
		case b.Type == "module" && wanted:
			m.Calls++
		case b.Type == "resource" && len(b.Labels) == 2 && wanted:
			m.Resources = append(m.Resources, Block{module: m, syntax: b, Type: b.Labels[0], Name: b.Labels[1]})
		}
	}
}

// Err is the first problem.
func (m *Module) Err() error { return m.err }

// Of lists the resources of these types.
func (m *Module) Of(types ...string) []Block {
	return slices.DeleteFunc(slices.Clone(m.Resources), func(b Block) bool { return !slices.Contains(types, b.Type) })
}
