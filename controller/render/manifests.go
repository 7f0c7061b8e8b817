package render

import (
	"slices"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
)

// joinManifests reads the files of a folder together, as `kubectl apply -f` does.
func joinManifests(f controller.Folder) (*Rendered, error) {
	var files []model.File
	var joined strings.Builder
	for _, name := range controller.FilesIn(f, ".", ".yaml", ".yml", ".json") {
		text, err := controller.ReadText(f, name)
		if err != nil {
			return nil, err
		}
		own := manifest.Parse(name, text)
		if own.Err() != nil && strings.Contains(string(text), "apiVersion") {
			return nil, own.Err()
		}
		if slices.ContainsFunc(own.Objects, func(o manifest.Node) bool { return o.Kind() != "" }) {
			files = append(files, model.File{Name: name, Content: string(text)})
			joined.WriteString(divider(name) + string(text))
		}
	}
	if len(files) == 0 {
		return nil, ErrNoManifests
	}
	carry := func(wanted string) (done controller.Patched, _ error) {
		for _, file := range slices.Backward(files) {
			var content string
			wanted, content, _ = strings.Cut(wanted, divider(file.Name))
			if content != file.Content {
				done.Files = slices.Insert(done.Files, 0, model.File{Name: file.Name, Content: content})
			}
		}
		return done, nil
	}
	return &Rendered{File: parse(f, []byte(joined.String())), Carry: carry}, nil
}

func divider(name string) string { return "\n---\n# Source: ./" + name + "\n" }
