package render

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing/fstest"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
)

// template is the one that made an object.
type template struct {
	name, text string
	// In a subchart, under is where the parent has its values, and defaults are its own.
	under    path
	defaults any
}

func templateOf(f controller.Folder, object manifest.Node) (t template) {
	var files fs.FS = f
	_, rest, _ := strings.Cut(object.Source(), "/") // Helm begins it with the chart's name
	for strings.HasPrefix(rest, "charts/") {
		var alias, folder string
		alias, rest, _ = strings.Cut(strings.TrimPrefix(rest, "charts/"), "/")
		files, folder = subchart(files, alias)
		t.name += folder + "/"
		t.under = t.under.then(alias)
		t.defaults = firstData(files, defaultValues)
	}
	text, _ := controller.ReadText(files, rest) // without it, only the files of values give keys to try
	t.name += rest
	t.text = string(text)
	return t
}

// subchart finds one by the name that its parent calls it, in a folder or packed.
func subchart(parent fs.FS, alias string) (files fs.FS, folder string) {
	name := alias
	for _, dependency := range children(path{"dependencies"}.in(firstData(parent, chartFile))) {
		if (path{"alias"}).in(dependency) == alias {
			name = fmt.Sprint(path{"name"}.in(dependency))
		}
	}
	for _, folder := range controller.FilesIn(parent, "charts", "") {
		files, _ = fs.Sub(parent, folder) // the name is valid
		if strings.HasSuffix(folder, ".tgz") && strings.HasPrefix(folder, "charts/"+name) {
			files = unpack(parent, folder)
		}
		if (path{"name"}).in(firstData(files, chartFile)) == name {
			return files, folder
		}
	}
	return fstest.MapFS{}, "charts/" + alias
}

// unpack gives as much of an archive as can be read, which Helm has just read whole.
func unpack(fsys fs.FS, name string) fs.FS {
	files := fstest.MapFS{}
	packed, err := fsys.Open(name)
	if err != nil {
		return files
	}
	defer func() { _ = packed.Close() }()
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return files
	}
	archive := tar.NewReader(unzipped)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		_, inner, _ := strings.Cut(header.Name, "/")
		data, _ := io.ReadAll(io.LimitReader(archive, int64(controller.MaxFile)))
		files[inner] = &fstest.MapFile{Data: data}
	}
	return files
}
