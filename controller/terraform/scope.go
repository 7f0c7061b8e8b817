package terraform

import (
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// scope is one instance of a module, whose values are worked out as they are asked for.
type scope struct {
	module *Module
	dir    string
	// caller is nil for the root.
	caller *Block
	// blocks and set are keyed as an expression refers to them. set has the locals, and the variables from files.
	blocks map[string]*hclsyntax.Block
	set    map[string]hclsyntax.Expression
	// order lists the resources and the calls.
	order []string

	values   map[string]cty.Value
	expanded map[string]*instances
}

const moduleType = "module"

func (m *Module) newScope(dir string, files []*file, caller *Block) *scope {
	s := &scope{
		module: m, dir: dir, caller: caller,
		blocks: map[string]*hclsyntax.Block{}, set: map[string]hclsyntax.Expression{},
		values: map[string]cty.Value{}, expanded: map[string]*instances{},
	}
	for _, f := range files {
		if caller != nil {
			m.fail(f.err)
		}
		for _, b := range f.body.Blocks {
			s.add(b)
		}
	}
	return s
}

func (s *scope) add(b *hclsyntax.Block) {
	name := strings.Join(b.Labels, ".")
	file := path.Base(b.Range().Filename)
	switch {
	case b.Type == "terraform":
		s.module.addVersions(b.Body)
	case b.Type == "provider":
	case file == "override.tf" || strings.HasSuffix(file, "_override.tf"):
		s.module.fail(fmt.Errorf("%s overrides other files, which is not followed: %s", file, ShowInstead))
	case b.Type == "locals":
		for key, a := range b.Body.Attributes {
			s.set["local."+key] = a.Expr
		}
	case b.Type == "variable":
		s.blocks["var."+name] = b
	case b.Type == "output":
		s.blocks["output."+name] = b
	case b.Type == moduleType && len(b.Labels) == 1:
		s.declare("module."+name, b)
	case b.Type == "resource" && len(b.Labels) == 2:
		s.declare(name, b)
	}
}

// declare lets a named file win, since a folder may hold alternatives that are never applied together.
func (s *scope) declare(address string, b *hclsyntax.Block) {
	if s.blocks[address] == nil {
		s.order = append(s.order, address)
	} else if b.Range().Filename != s.module.names[0] {
		return
	}
	s.blocks[address] = b
}

// ShowInstead is the way in for what cannot be worked out from the files.
const ShowInstead = "give the output of `terraform show -json`, for a plan or the state"

// prefix begins the addresses in it.
func (s *scope) prefix() string {
	if s == nil || s.caller == nil {
		return ""
	}
	return s.caller.address + "."
}

func (s *scope) at(e hclsyntax.Expression) place { return place{expr: e, scope: s} }

// lookup gives the value of a reference such as var.most or aws_ecs_service.web.
func (s *scope) lookup(address string) cty.Value {
	if _, seen := s.values[address]; !seen {
		kind, _, _ := strings.Cut(address, ".")
		s.values[address] = Reference(kind, s.prefix()+address) // what a loop of references gets
		s.values[address] = s.evaluate(address)
	}
	return s.values[address]
}

// The workspace is never taken from the one last selected, which need not be production's.
const (
	workspace         = "terraform.workspace"
	workspaceVariable = "TF_WORKSPACE"
)

func (s *scope) evaluate(address string) cty.Value {
	block := s.blocks[address]
	switch {
	case address == workspace && os.Getenv(workspaceVariable) != "":
		return cty.StringVal(os.Getenv(workspaceVariable))
	case address == workspace:
		return Unknown(workspace)
	case block == nil && strings.HasPrefix(address, "local.") && s.set[address] != nil:
		return s.at(s.set[address]).evaluate()
	case block == nil:
		return s.values[address]
	case block.Type == "variable":
		return s.variable(block)
	}
	return s.expand(address).value()
}

func (s *scope) outputs() cty.Value {
	all := map[string]cty.Value{}
	for _, b := range s.blocks {
		if value := b.Body.Attributes["value"]; b.Type == "output" && value != nil && len(b.Labels) == 1 {
			all[b.Labels[0]] = s.at(value.Expr).evaluate()
		}
	}
	return cty.ObjectVal(all)
}
