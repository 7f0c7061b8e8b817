package platforms

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
)

// Read finds the autoscaler in a manifest, a Terraform file or a Terraform folder.
func Read(fsys fs.FS, name string, q controller.Query) (*controller.Source, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	open := openManifest
	if info.IsDir() || path.Ext(name) == ".tf" {
		open = openTerraform
	}
	file, err := open(fsys, name, q)
	if err != nil {
		return nil, err
	}
	picked, err := controller.Choose(file.candidates, q.Name)
	if err != nil {
		return nil, errors.Join(file.problem(), err)
	}
	source := picked.Read(q)
	for _, rival := range picked.Rivals(file.candidates) {
		source.Has(model.TwoAutoscalers, rival)
	}
	for _, unread := range file.unread {
		source.Has(model.UnreadVariables, unread)
	}
	return source, file.problem()
}

// opened is a manifest or a Terraform module that has an autoscaler.
type opened struct {
	candidates []controller.Candidate
	// problem is the first thing found wrong so far. Reading a candidate may find one.
	problem func() error
	// unread are files that may set its values.
	unread []string
}

func openManifest(fsys fs.FS, name string, q controller.Query) (opened, error) {
	text, err := controller.ReadText(fsys, name)
	if err != nil {
		return opened{}, err
	}
	f := manifest.Parse(name, text)
	f.Platform = q.Platform
	var found []controller.Candidate
	var wanted []string
	for _, p := range table {
		if p.InManifest != nil {
			found = append(found, p.InManifest(f)...)
			wanted = append(wanted, p.Object)
		}
	}
	if len(found) > 0 || f.Err() != nil {
		return opened{candidates: found, problem: f.Err}, f.Err()
	}
	return opened{}, fmt.Errorf("%s has %.200s: want %s, or Terraform in a .tf file",
		name, kindsIn(f), strings.Join(wanted, ", "))
}

// kindsIn says what a manifest has.
func kindsIn(f *manifest.File) string {
	var kinds []string
	for _, o := range f.Objects {
		if kind := o.Kind(); kind != "" && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return cmp.Or(strings.Join(kinds, ", "), "no Kubernetes object")
}

func openTerraform(fsys fs.FS, name string, _ controller.Query) (opened, error) {
	names := terraformFiles(fsys, name)
	if len(names) == 0 {
		return opened{}, errors.New("the folder has no .tf file: for Kubernetes, name the file")
	}
	m := terraform.Load(fsys, names)
	var found []controller.Candidate
	var wanted []string
	for _, p := range table {
		if p.InTerraform != nil {
			found = append(found, p.InTerraform(m)...)
			wanted = append(wanted, p.Resource)
		}
	}
	if len(found) > 0 || m.Err() != nil {
		return opened{candidates: found, problem: m.Err, unread: m.Unread}, m.Err()
	}
	if m.Calls > 0 {
		return opened{}, errors.New("it has no scaling policy of its own, and modules are not followed: " +
			"give the module's folder, with its inputs in terraform.tfvars")
	}
	last := len(wanted) - 1
	return opened{}, fmt.Errorf("it has no scaling policy: want an %s or %s whose count is not 0",
		strings.Join(wanted[:last], ", "), wanted[last])
}

// terraformFiles lists those in a folder, or else gives the one that is named.
func terraformFiles(fsys fs.FS, name string) (names []string) {
	entries, err := fs.ReadDir(fsys, name)
	if err != nil {
		return []string{name}
	}
	for _, e := range entries {
		if path.Ext(e.Name()) == ".tf" {
			names = append(names, path.Join(name, e.Name()))
		}
	}
	return names
}
