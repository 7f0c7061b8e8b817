package render

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	slashed "path"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
)

// overlay is any folder with a kustomization.
type overlay struct{}

// kustomization is the name of the one in a folder, and is empty if it has none.
func kustomization(fsys fs.FS, dir string) string {
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		if has(fsys, slashed.Join(dir, name)) {
			return slashed.Join(dir, name)
		}
	}
	return ""
}

// IsOverlay reports whether a folder is Kustomize's.
func IsOverlay(f fs.FS) bool { return kustomization(f, ".") != "" }

// CheckWhole refuses a file that a kustomization beside it or above it lists as a patch, or goes on to patch.
func CheckWhole(f controller.Folder, name string) error {
	for dir, listedAs := range map[string]string{".": name, "..": slashed.Join(slashed.Base(f.Dir), name)} {
		var listed, patches bool
		for at, v := range walk(firstData(f, kustomization(f, dir))) {
			patches = patches || strings.HasPrefix(at.String(), "patches") && len(at) > 1
			listed = listed || slashed.Clean(fmt.Sprint(v)) == listedAs
		}
		if listed && patches {
			return fmt.Errorf("%s is a patch, or is patched, so it is not the whole config: "+
				"give the folder that has its kustomization, %s", name, slashed.Join(f.Dir, dir))
		}
	}
	return nil
}

func (overlay) render(f controller.Folder) ([]byte, error) {
	// The changed copy of a folder has links, which the restriction would refuse.
	args := []string{"--enable-helm", "--load-restrictor=LoadRestrictionsNone", "."}
	switch {
	case installed("kustomize"):
		return run(f, "kustomize", append([]string{"build"}, args...)...)
	case installed("kubectl"):
		return run(f, "kubectl", append([]string{"kustomize"}, args...)...)
	}
	return nil, errors.New("it is a Kustomize folder, and neither kustomize nor kubectl is on PATH: install one with " +
		"your package manager, as in `brew install kustomize` or `conda install -c conda-forge kustomize`")
}

func (overlay) where(f controller.Folder, _ change) string { return kustomization(f, ".") }

// attempts tries the overlay's own files before it adds a patch. A base is left alone, since others share it.
func (overlay) attempts(f controller.Folder, c change) iter.Seq[controller.Patched] {
	var all [][]model.File
	for _, v := range walk(firstData(f, kustomization(f, "."))) {
		if name := slashed.Clean(fmt.Sprint(v)); fs.ValidPath(name) && has(f, name) {
			for _, doc := range read(f, name).Documents() {
				all = append(all, editsOf(doc, c)...)
			}
		}
	}
	var edits []controller.Patched
	for _, files := range append(all, addPatch(f, c)) {
		edits = append(edits, controller.Patched{Files: files})
	}
	return slices.Values(edits)
}

// editsOf a document are for one that is the object or a patch like it, or is a list of operations.
func editsOf(doc manifest.Node, c change) (all [][]model.File) {
	data := doc.Data()
	sameKind := path{"kind"}.in(data) == c.object.Kind()
	switch {
	case sameKind && c.now == nil:
		e := manifest.Edit(doc)
		e.Remove(c.at.from(doc))
		return [][]model.File{filesOf(e)}
	case sameKind:
		return [][]model.File{set(doc, c.at, c.now)}
	}
	for at, v := range walk(data) {
		if isIndex(at[0]) && c.was != nil && c.now != nil && same(v, c.was) {
			all = append(all, set(doc, at, c.now))
		}
	}
	if operations, isList := data.([]any); isList {
		all = append(all, set(doc, path{len(operations)}, operation(c)))
	}
	return all
}

// addPatch adds an operation to Setpoint's own patch for an object, which it lists if that is new.
func addPatch(f controller.Folder, c change) []model.File {
	name := "setpoint-" + strings.ToLower(c.object.Kind()) + ".yaml"
	earlier, err := controller.ReadText(f, name)
	patch := model.File{Name: name, Content: string(earlier) + manifest.YAML([]manifest.Map{operation(c)})}
	if err == nil {
		return []model.File{patch}
	}
	doc := read(f, kustomization(f, ".")).Documents()[0]
	// Patches come before the overlay's own change of names.
	target := strings.TrimPrefix(c.object.Names()[0], doc.Get("namePrefix").Text())
	target = strings.TrimSuffix(target, doc.Get("nameSuffix").Text())
	entry := manifest.Map{"path", name, "target", manifest.Map{"kind", c.object.Kind(), "name", target}}
	return append(set(doc, path{"patches", len(doc.Get("patches").Items())}, entry), patch)
}

var inPointer = strings.NewReplacer("~", "~0", "/", "~1")

func operation(c change) manifest.Map {
	var pointer string
	for _, step := range c.at {
		pointer += "/" + inPointer.Replace(fmt.Sprint(step))
	}
	switch {
	case c.now == nil:
		return manifest.Map{"op", "remove", "path", pointer}
	case c.was == nil:
		return manifest.Map{"op", "add", "path", pointer, "value", c.now}
	}
	return manifest.Map{"op", "replace", "path", pointer, "value", c.now}
}
