// Package terraform reads, edits and writes the resources of a Terraform configuration.
package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/setpoint/setpoint/controller"
)

// Module is a folder's resources, or one file's, with those of the modules that it calls.
type Module struct {
	// Resources has one for each instance that count and for_each make.
	Resources []Block
	// Unfollowed are the calls of modules whose files are not here.
	Unfollowed []Block
	// Unused names the files nearby that set its variables and are not read.
	Unused []string

	inputs
	files map[string]*file
	// installed has the folders that `terraform init` has downloaded modules to, by the names of the calls.
	installed map[string]string
	// defaults are the root's variables whose defaults a number was read from.
	defaults map[string]bool
	// versions has what is asked of each provider's, by its name.
	versions  map[string]string
	instances int
	// spell names an argument as its own format does.
	spell func(path []string) string
	err   error
}

// inputs are what a module is loaded from, and again after each edit.
type inputs struct {
	fsys            fs.FS
	names, varFiles []string
}

type file struct {
	name string
	text []byte
	body *hclsyntax.Body
	err  error
	// foreign is set for one that the team does not keep, and so cannot edit.
	foreign bool
}

// Load reads the resources of the named files, which are in one folder. As in Terraform, variables
// and locals come from all of that folder, and a later file of variables wins.
func Load(fsys fs.FS, names, varFiles []string) *Module {
	return load(inputs{fsys: fsys, names: names, varFiles: varFiles}, map[string]*file{})
}

func newModule() *Module {
	spell := func(path []string) string { return strings.Join(path, ".") }
	return &Module{defaults: map[string]bool{}, versions: map[string]string{}, spell: spell}
}

// load parses only the files that it is not given.
func load(in inputs, parsed map[string]*file) *Module {
	m := newModule()
	m.inputs = in
	m.files = parsed
	if len(in.names) == 0 {
		m.fail(errors.New("the folder has no .tf file"))
		return m
	}
	dir := path.Dir(in.names[0])
	m.findInstalled(dir)
	for _, name := range in.names {
		m.fail(m.open(name).err)
	}
	root := m.newScope(dir, m.folder(dir), nil)
	root.takeVariables()
	m.gather(root)
	return m
}

// gather adds the resources of a module and of those that it calls.
func (m *Module) gather(s *scope) {
	for _, address := range s.order {
		if s.caller == nil && !slices.Contains(m.names, s.blocks[address].Range().Filename) {
			continue
		}
		for _, i := range s.expand(address).all {
			switch {
			case i.called != nil:
				m.gather(i.called)
			case i.Type == moduleType:
				m.Unfollowed = append(m.Unfollowed, i.Block)
			default:
				m.Resources = append(m.Resources, i.Block)
			}
		}
	}
}

func (m *Module) folder(dir string) (all []*file) {
	for _, name := range controller.FilesIn(m.fsys, dir, ".tf") {
		all = append(all, m.open(name))
	}
	return all
}

func (m *Module) open(name string) *file {
	if m.files[name] == nil {
		text, err := controller.ReadText(m.fsys, name)
		f := parse(name, text)
		f.err = cmp.Or(err, f.err)
		f.foreign = slices.Contains(strings.Split(name, "/"), workingFolder)
		m.files[name] = f
	}
	return m.files[name]
}

func parse(name string, text []byte) *file {
	f := &file{name: name, text: text, body: &hclsyntax.Body{}}
	if path.Ext(name) == ".json" {
		f.body.Attributes, f.err = jsonAttributes(name, text)
		return f
	}
	parsed, problems := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	if problems.HasErrors() {
		f.err = problems
	} else {
		f.body = parsed.Body.(*hclsyntax.Body)
	}
	return f
}

// jsonAttributes reads a file of variables. An object in JSON is one in Terraform's own syntax too.
func jsonAttributes(name string, text []byte) (hclsyntax.Attributes, error) {
	parsed, problems := hclsyntax.ParseExpression(text, name, hcl.InitialPos)
	object, isObject := parsed.(*hclsyntax.ObjectConsExpr)
	if problems.HasErrors() || !isObject {
		return nil, fmt.Errorf("%s is not an object in JSON", name)
	}
	all := hclsyntax.Attributes{}
	for _, item := range object.Items {
		key, _ := item.KeyExpr.Value(nil)
		all[Text(key)] = &hclsyntax.Attribute{Expr: item.ValueExpr}
	}
	return all, nil
}

func (m *Module) fail(err error) { m.err = cmp.Or(m.err, err) }

// Err is the first problem.
func (m *Module) Err() error { return m.err }

// Of lists the resources of these types.
func (m *Module) Of(types ...string) []Block {
	return slices.DeleteFunc(slices.Clone(m.Resources), func(b Block) bool { return !slices.Contains(types, b.Type) })
}

// Defaults lists the variables that gave a number by their defaults, which a deploy may override.
func (m *Module) Defaults() []string { return slices.Sorted(maps.Keys(m.defaults)) }
