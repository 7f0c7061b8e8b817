package terraform

import (
	"embed"
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// published has what some public modules make of their inputs, as far as that bears on scaling.
//
//go:embed published
var published embed.FS

// publishedSources match those modules in a registry or in git.
var publishedSources = map[string]*regexp.Regexp{
	"published/ecs-service.tf": publishedSource("ecs", "//modules/service/?"),
	"published/ecs.tf":         publishedSource("ecs", ""),
	"published/autoscaling.tf": publishedSource("autoscaling", ""),
}

func publishedSource(name, folder string) *regexp.Regexp {
	return regexp.MustCompile(
		`terraform-aws-modules/(` + name + `/aws|terraform-aws-` + name + `(\.git)?)` + folder + `(\?|$)`)
}

// workingFolder is the one that `terraform init` makes.
const workingFolder = ".terraform"

func (m *Module) findInstalled(root string) {
	var manifest struct{ Modules []struct{ Key, Dir string } }
	text, _ := fs.ReadFile(m.fsys, path.Join(root, workingFolder, "modules", "modules.json"))
	_ = json.Unmarshal(text, &manifest) // without it, those calls are not followed
	m.installed = map[string]string{}
	for _, module := range manifest.Modules {
		m.installed[module.Key] = path.Join(root, module.Dir)
	}
}

// follow finds the module that a call is of, and is nil if that is not here.
func (s *scope) follow(call Block) *scope {
	m := s.module
	source := call.Label("source")
	for name, matches := range publishedSources {
		if matches.MatchString(source) {
			return m.newScope("", []*file{m.openPublished(name)}, &call)
		}
	}
	dir, installed := m.installed[s.key()+call.Name]
	local := strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
	if local {
		dir = path.Join(s.dir, source)
	}
	if !local && !installed || s.isInside(dir) {
		return nil
	}
	files := m.folder(dir)
	if len(files) == 0 {
		return nil
	}
	return m.newScope(dir, files, &call)
}

func (m *Module) openPublished(name string) *file {
	key := "(" + name + ")"
	if m.files[key] == nil {
		text, _ := published.ReadFile(name) // it is built in
		m.files[key] = parse(key, text)
		m.files[key].foreign = true
	}
	return m.files[key]
}

// key begins those of its calls in the list of installed modules.
func (s *scope) key() string {
	if s.caller == nil {
		return ""
	}
	return s.caller.in.scope.key() + s.caller.Name + "."
}

// isInside reports whether it or one of its callers is a folder's module.
func (s *scope) isInside(dir string) bool {
	return s.dir == dir || s.caller != nil && s.caller.in.scope.isInside(dir)
}
