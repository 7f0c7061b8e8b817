package platforms

import (
	"io/fs"
	"strings"
	"testing/fstest"

	"github.com/aymanbagabas/go-udiff"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// Diff is from the originals to their patched copies, for `patch -p1` in their folder.
func Diff(fsys fs.FS, patched []model.File) (string, error) {
	var all strings.Builder
	for _, f := range patched {
		original, err := controller.ReadText(fsys, f.Name)
		if err != nil {
			return "", err
		}
		all.WriteString(udiff.Unified("a/"+f.Name, "b/"+f.Name, string(original), f.Content))
	}
	return all.String(), nil
}

// Overlay is a folder with some of its files replaced.
func Overlay(fsys fs.FS, patched []model.File) fs.FS {
	files := fstest.MapFS{}
	for _, f := range patched {
		files[f.Name] = &fstest.MapFile{Data: []byte(f.Content)}
	}
	return overlay{under: fsys, over: files}
}

type overlay struct {
	under fs.FS
	over  fstest.MapFS
}

func (o overlay) Open(name string) (fs.File, error) {
	if o.over[name] != nil {
		return o.over.Open(name)
	}
	return o.under.Open(name)
}
