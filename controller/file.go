package controller

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/textfile"
	"github.com/setpoint/setpoint/internal/units"
)

// File is the user's own autoscaler config, which may be a folder.
type File struct {
	*Source
	Path string
	// Rewrite changes a copy of it as Patch says.
	Rewrite func(Config, Workload) (Rewritten, error)
}

// Rewritten is a config as it is read once a diff has been applied.
type Rewritten struct {
	File
	// Patched has its files named as the diff names them.
	Patched
	Diff string
	// Above is the folder to apply the diff in, as a path from the config's own. It is empty for that itself.
	Above string
	// Shared is set if it changes a file beside the variables of one environment.
	Shared bool
}

// Folder is a config's folder, with some files replaced or added. A name may lead out of it, as modules
// and overlays do.
type Folder struct {
	Dir     string
	Changed map[string]string
}

// With replaces more files.
func (f Folder) With(files ...model.File) Folder {
	f.Changed = maps.Collect(maps.All(f.Changed))
	for _, file := range files {
		f.Changed[file.Name] = file.Content
	}
	return f
}

// Open implements fs.FS.
func (f Folder) Open(name string) (fs.File, error) {
	if content, changed := f.Changed[name]; changed {
		return fstest.MapFS{path.Base(name): {Data: []byte(content)}}.Open(path.Base(name))
	}
	return os.Open(filepath.Join(f.Dir, name))
}

// MaxFile is a limit on how much is read of a config.
const MaxFile units.Bytes = 8 << 20

// ReadText reads a config file as UTF-8.
func ReadText(fsys fs.FS, name string) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(textfile.Decode(f), int64(MaxFile)+1))
	if units.Bytes(len(data)) > MaxFile {
		return nil, fmt.Errorf("%s is larger than the limit of %s", name, MaxFile)
	}
	return data, err
}

// FilesIn lists those of a folder whose names end in one of some suffixes.
func FilesIn(fsys fs.FS, dir string, suffixes ...string) (names []string) {
	entries, _ := fs.ReadDir(fsys, dir) // one that is not there has none
	for _, e := range entries {
		if slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(e.Name(), suffix) }) {
			names = append(names, path.Join(dir, e.Name()))
		}
	}
	return names
}
