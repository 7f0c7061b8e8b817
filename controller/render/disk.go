package render

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/setpoint/setpoint/controller"
)

// onDisk gives a program a folder's changes without touching it. It makes a tree that has the changed
// files, and links to all else around them, so that paths such as ../base lead where they did.
func onDisk(f controller.Folder) (dir string, remove func(), err error) {
	if len(f.Changed) == 0 {
		return f.Dir, func() {}, nil
	}
	root, err := os.MkdirTemp("", "setpoint-render-")
	if err != nil {
		return "", nil, err
	}
	remove = func() { _ = os.RemoveAll(root) }
	folders := []string{f.Dir}
	err = os.MkdirAll(filepath.Join(root, f.Dir), 0o700)
	for name, content := range f.Changed {
		path := filepath.Join(f.Dir, name)
		folders = append(folders, filepath.Dir(path))
		err = errors.Join(err, os.MkdirAll(filepath.Join(root, filepath.Dir(path)), 0o700))
		err = errors.Join(err, os.WriteFile(filepath.Join(root, path), []byte(content), 0o600))
	}
	if err != nil {
		remove()
		return "", nil, err
	}
	// The links come last, so that nothing is written through one.
	linked := map[string]bool{}
	for _, folder := range folders {
		for ; !linked[folder]; folder = filepath.Dir(folder) {
			linked[folder] = true
			link(folder, filepath.Join(root, folder))
		}
	}
	return filepath.Join(root, f.Dir), remove, nil
}

// link adds what a copy of a folder lacks.
func link(original, partial string) {
	entries, _ := os.ReadDir(original) // the program reports what it then misses
	for _, e := range entries {
		_ = os.Symlink(filepath.Join(original, e.Name()), filepath.Join(partial, e.Name()))
	}
}
