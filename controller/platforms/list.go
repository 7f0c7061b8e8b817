package platforms

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/hpa"
	"github.com/setpoint/setpoint/controller/render"
)

// Listed is an HPA that Open finds by a path and a name, or else a folder that could not be read.
type Listed struct {
	Path, Name string
	Err        error
}

// ListHPAs finds those of a folder and of the folders under it. A chart is rendered with its own values.
func ListHPAs(root string) (all []Listed, err error) {
	if root, err = Resolve(root); err != nil {
		return nil, err
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			all = append(all, Listed{Path: path, Err: err})
			return nil
		case !entry.IsDir():
			return nil
		case path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		folder := controller.Folder{Dir: path}
		all = append(all, hpasIn(folder)...)
		if render.IsChart(folder) {
			return fs.SkipDir
		}
		return nil
	})
	return all, err
}

func hpasIn(folder controller.Folder) (all []Listed) {
	r, err := render.Folder(folder, nil)
	if errors.Is(err, render.ErrNoManifests) {
		return nil
	}
	if err != nil {
		return []Listed{{Path: folder.Dir, Err: err}}
	}
	found := hpa.Row().InManifest(r.File)
	for _, c := range found {
		all = append(all, Listed{Path: folder.Dir, Name: c.UniqueName(found)})
	}
	return all
}
