// Package platforms wires up the models: by name, and from a user's files.
package platforms

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/aws"
	"github.com/setpoint/setpoint/controller/builtin"
	"github.com/setpoint/setpoint/controller/gcp"
	"github.com/setpoint/setpoint/controller/hpa"
	"github.com/setpoint/setpoint/controller/keda"
	"github.com/setpoint/setpoint/controller/knative"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
)

// All lists them.
func All() []model.Platform {
	return []model.Platform{model.Builtin, model.HPA, model.KEDA, model.Knative, model.EC2, model.ECS, model.GCP}
}

// Default is a platform's own defaults, with no target and no max.
func Default(p model.Platform) controller.Config {
	switch p {
	case model.HPA:
		return hpa.Default()
	case model.KEDA:
		return keda.Default()
	case model.Knative:
		return knative.Default()
	case model.EC2, model.ECS:
		return aws.Default(p)
	case model.GCP:
		return gcp.Default()
	}
	return builtin.Default(builtin.DefaultPeriod)
}

// Target is the one that a platform takes when it is given none, if it does.
func Target(p model.Platform) (model.Target, bool) {
	t, has := map[model.Platform]model.Target{
		model.HPA: {Signal: model.CPU, Value: 80}, model.Knative: {Signal: model.Concurrency, Value: 70}, model.GCP: {Signal: model.CPU, Value: 60},
	}[p]
	return t, has
}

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
	found, problem, err := open(fsys, name)
	if err != nil {
		return nil, err
	}
	picked, err := controller.Choose(found, q.Name)
	if err != nil {
		return nil, errors.Join(problem(), err)
	}
	return picked.Read(q), problem()
}

func openManifest(fsys fs.FS, name string) ([]controller.Candidate, func() error, error) {
	text, err := controller.ReadText(fsys, name)
	if err != nil {
		return nil, nil, err
	}
	f := manifest.Parse(name, text)
	found := slices.Concat(hpa.Find(f), keda.Find(f), knative.Find(f))
	if len(found) > 0 || f.Err() != nil {
		return found, f.Err, f.Err()
	}
	var kinds []string
	for _, o := range f.Objects {
		if !slices.Contains(kinds, o.Kind()) && o.Kind() != "" {
			kinds = append(kinds, o.Kind())
		}
	}
	if len(kinds) == 0 {
		kinds = []string{"no Kubernetes object"}
	}
	return nil, nil, fmt.Errorf("%s has %.200s: want a HorizontalPodAutoscaler, a KEDA ScaledObject, a Knative Service, or Terraform in a .tf file", name, strings.Join(kinds, ", "))
}

func openTerraform(fsys fs.FS, name string) ([]controller.Candidate, func() error, error) {
	names := []string{name}
	if entries, err := fs.ReadDir(fsys, name); err == nil {
		names = nil
		for _, e := range entries {
			if path.Ext(e.Name()) == ".tf" {
				names = append(names, path.Join(name, e.Name()))
			}
		}
	}
	if len(names) == 0 {
		return nil, nil, errors.New("the folder has no .tf file: for Kubernetes, name the file")
	}
	m := terraform.Load(fsys, names)
	found := append(aws.Find(m), gcp.Find(m)...)
	switch {
	case len(found) > 0 || m.Err() != nil:
		return found, m.Err, m.Err()
	case m.Calls > 0:
		return nil, nil, errors.New("it has no scaling policy of its own, and modules are not followed: give the module's folder, with its inputs in terraform.tfvars")
	}
	return nil, nil, errors.New("it has no scaling policy: want an aws_autoscaling_policy, aws_appautoscaling_policy or google_compute_autoscaler whose count is not 0")
}

// Diff is from the originals to their patched copies, for `patch -p1` in their folder.
func Diff(fsys fs.FS, patched []model.File) (string, error) {
	var all strings.Builder
	for _, f := range patched {
		original, err := controller.ReadText(fsys, f.Name)
		if err != nil {
			return "", err
		}
		_, unified, _ := strings.Cut(string(diff.Diff("a/"+f.Name, original, "b/"+f.Name, []byte(f.Content))), "\n")
		all.WriteString(unified)
	}
	return all.String(), nil
}
