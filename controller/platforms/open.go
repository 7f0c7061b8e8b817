package platforms

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/render"
	"github.com/setpoint/setpoint/internal/model"
)

// Open reads the user's config from a file or a folder of any kind. The query's files are named as the path is.
func Open(path string, q controller.Query) (*controller.File, error) {
	path, err := Resolve(render.FolderOf(path))
	if err != nil {
		return nil, err
	}
	c := config{folder: controller.Folder{Dir: path}, name: ".", query: q}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		c.folder.Dir, c.name = filepath.Dir(path), filepath.Base(path)
	}
	c.query.Values, err = NamedFrom(c.folder.Dir, q.Values)
	if err != nil {
		return nil, err
	}
	c.query.VarFiles, err = NamedFrom(c.folder.Dir, q.VarFiles)
	if err != nil {
		return nil, err
	}
	return c.open()
}

// OpenIn reads one file of a folder.
func OpenIn(folder controller.Folder, name string, q controller.Query) (*controller.File, error) {
	return config{folder: folder, name: name, query: q}.open()
}

// Resolve makes a path absolute. A folder's has no link in it, so that .. means what it does to a program there.
func Resolve(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if info.IsDir() {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// NamedFrom gives the paths of some files from a folder.
func NamedFrom(dir string, paths []string) (names []string, err error) {
	for _, path := range paths {
		abs, err := Resolve(path)
		if err != nil {
			return nil, err
		}
		name, _ := filepath.Rel(dir, abs) // both are absolute
		names = append(names, filepath.ToSlash(name))
	}
	return names, nil
}

// config is the user's files, with the changes that have been made to them so far.
type config struct {
	folder controller.Folder
	name   string
	query  controller.Query
}

func (c config) open() (*controller.File, error) {
	source, err := c.read()
	if err != nil {
		return nil, err
	}
	rewrite := func(tuned controller.Config, w controller.Workload) (controller.Rewritten, error) {
		patched, err := source.Patch(tuned, w)
		if err != nil {
			return controller.Rewritten{}, err
		}
		return c.rewritten(patched)
	}
	return &controller.File{Source: source, Path: filepath.Join(c.folder.Dir, c.name), Rewrite: rewrite}, nil
}

func (c config) read() (*controller.Source, error) {
	isTerraform := len(controller.FilesIn(c.folder, ".", ".tf")) > 0
	switch {
	case c.name == "." && (!isTerraform || render.IsChart(c.folder) || render.IsOverlay(c.folder)):
		return c.rendered()
	case len(c.query.Values) > 0:
		return nil, errors.New("--values (autoscaler.values) is for a Helm chart: give the folder that has Chart.yaml")
	}
	if err := render.CheckWhole(c.folder, c.name); err != nil {
		return nil, err
	}
	source, err := Read(c.folder, c.name, c.query)
	if errors.Is(err, errNoAutoscaler) && render.IsChart(c.folder) {
		return nil, fmt.Errorf("%s is part of a Helm chart: give its folder, and any values with --values", c.name)
	}
	return source, err
}

func (c config) rendered() (*controller.Source, error) {
	r, err := render.Folder(c.folder, c.query.Values)
	if err != nil {
		return nil, err
	}
	if len(c.query.VarFiles) > 0 {
		return nil, errVarFiles
	}
	source, err := inManifest(r.File, c.query)
	if errors.Is(err, errNoAutoscaler) && render.IsChart(c.folder) {
		return nil, fmt.Errorf("the chart makes no autoscaler with these values: %s", render.ValuesHint(r.Unused))
	}
	if err != nil {
		return nil, err
	}
	if len(r.Unused) > 0 {
		source.Has(model.UnreadValues, strings.Join(r.Unused, ", "))
	}
	patchRendered := source.Patch
	source.Patch = func(tuned controller.Config, w controller.Workload) (controller.Patched, error) {
		patched, err := patchRendered(tuned, w)
		if err != nil || len(patched.Files) == 0 {
			return patched, err
		}
		return r.Carry(patched.Files[0].Content)
	}
	return source, nil
}

// rewritten reads the config again as it is with a change.
func (c config) rewritten(patched controller.Patched) (r controller.Rewritten, err error) {
	r.Above = above(patched.Files)
	top := filepath.Join(c.folder.Dir, r.Above)
	r.ByHand, r.Copies = patched.ByHand, patched.Copies
	for _, f := range patched.Files {
		name, _ := filepath.Rel(top, filepath.Join(c.folder.Dir, f.Name)) // both are absolute
		diff, err := Diff(c.folder, f, filepath.ToSlash(name))
		if err != nil {
			return r, err
		}
		r.Diff += diff
		r.Shared = r.Shared || len(c.query.VarFiles) > 0 && !slices.Contains(c.query.VarFiles, f.Name)
		r.Files = append(r.Files, model.File{Name: filepath.ToSlash(name), Content: f.Content})
	}
	c.folder = c.folder.With(patched.Files...)
	file, err := c.open()
	if err != nil {
		return r, err
	}
	r.File = *file
	return r, nil
}

// above leads up to the folder that has all the files, since patch refuses a name with .. in it.
func above(files []model.File) (up string) {
	for _, f := range files {
		for strings.HasPrefix(f.Name, up+"../") {
			up += "../"
		}
	}
	return up
}
