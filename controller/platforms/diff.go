package platforms

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// Diff is from a file, if there is one, to its patched copy. It is for `patch -p1` where the file has that name.
func Diff(fsys fs.FS, patched model.File, name string) (string, error) {
	if strings.Contains(name, " ") { // patch ends a name at a space, unless a tab does
		name += "\t"
	}
	original, err := controller.ReadText(fsys, patched.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return udiff.Unified("/dev/null", "b/"+name, "", patched.Content), nil
	}
	return udiff.Unified("a/"+name, "b/"+name, string(original), patched.Content), err
}
