// Package render turns a Helm chart, a Kustomize overlay or a folder of manifests into one manifest,
// and carries a change in that back to the files that a team edits.
package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
)

// Rendered is a folder as a cluster would be sent it.
type Rendered struct {
	*manifest.File
	// Unused names a chart's files of values that were not asked for.
	Unused []string
	// Carry finds the change to the folder that has it render as another text.
	Carry func(wanted string) (controller.Patched, error)
}

// ErrNoManifests is for a folder that has nothing to render.
var ErrNoManifests = errors.New("the folder has no Chart.yaml, kustomization.yaml, Kubernetes manifest or .tf file")

// Folder renders one of any of the three kinds. The files of values are named from it.
func Folder(f controller.Folder, values []string) (*Rendered, error) {
	switch {
	case IsChart(f):
		return renderChart(f, values)
	case len(values) > 0:
		return nil, errors.New("--values (autoscaler.values) is for a Helm chart, and the folder has no Chart.yaml")
	case IsOverlay(f):
		return renderWith(overlay{}, f)
	}
	return joinManifests(f)
}

// FolderOf is a path's folder if that is what the path stands for, as it is with Chart.yaml.
func FolderOf(path string) string {
	if name := filepath.Base(path); name == chartFile || strings.HasPrefix(strings.ToLower(name), "kustomization") {
		return filepath.Dir(path)
	}
	return path
}

func has(fsys fs.FS, name string) bool {
	info, err := fs.Stat(fsys, name)
	return err == nil && !info.IsDir()
}

func parse(f controller.Folder, text []byte) *manifest.File {
	file := manifest.Parse(filepath.Base(f.Dir), text)
	file.Rendered = true
	return file
}

func read(f fs.FS, name string) *manifest.File {
	text, _ := controller.ReadText(f, name) // the renderer reports one that cannot be read
	return manifest.Parse(name, text)
}

// run gives the output of a program in the folder, as it is with its changes.
func run(f controller.Folder, program string, args ...string) ([]byte, error) {
	const timeout = 2 * time.Minute // a stated limit
	dir, remove, err := onDisk(f)
	if err != nil {
		return nil, err
	}
	defer remove()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		said := strings.Join(strings.Fields(complaint.String()), " ")
		return nil, fmt.Errorf("%s could not render it (%w): %.600s", program, err, said)
	}
	return out, nil
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
