package platforms

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/cloudformation"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
)

// Read finds the autoscaler in a manifest, a CloudFormation template, or a Terraform file, folder, plan or state.
func Read(fsys fs.FS, name string, q controller.Query) (*controller.Source, error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return inTerraform(terraform.Load(fsys, controller.FilesIn(fsys, name, ".tf"), q.VarFiles), q)
	case path.Ext(name) == ".tf":
		return inTerraform(terraform.Load(fsys, []string{name}, q.VarFiles), q)
	case strings.HasSuffix(name, ".tf.json"):
		return nil, errors.New("files in .tf.json are not read: " + terraform.ShowInstead)
	}
	text, err := controller.ReadText(fsys, name)
	if err != nil {
		return nil, err
	}
	var m *terraform.Module
	switch {
	case terraform.IsShown(text):
		m, err = terraform.LoadShown(name, text)
	case cloudformation.IsTemplate(text):
		m, err = cloudformation.Load(fsys, name, text, q.VarFiles)
	case len(q.VarFiles) > 0:
		err = errVarFiles
	default:
		return inManifest(manifest.Parse(name, text), q)
	}
	if err != nil {
		return nil, err
	}
	return inTerraform(m, q)
}

var errVarFiles = errors.New("--var-file (autoscaler.varFiles) is for Terraform or CloudFormation, and this is neither")

// pick reads the candidate that is asked for. problem is the first thing found wrong, which reading may find.
func pick(found []controller.Candidate, problem func() error, q controller.Query) (*controller.Source, error) {
	picked, err := controller.Choose(found, q.Name)
	if err != nil {
		return nil, errors.Join(problem(), err)
	}
	source := picked.Read(q)
	for _, rival := range picked.Rivals(found) {
		source.Has(model.TwoAutoscalers, rival)
	}
	return source, problem()
}

// errNoAutoscaler is wrapped by the error for a manifest that has none.
var errNoAutoscaler = errors.New("has no autoscaler")

func inManifest(f *manifest.File, q controller.Query) (*controller.Source, error) {
	f.Platform = q.Platform
	var found []controller.Candidate
	var wanted []string
	for _, p := range table {
		if p.InManifest != nil {
			found = append(found, p.InManifest(f)...)
			wanted = append(wanted, p.Object)
		}
	}
	switch {
	case f.Err() != nil:
		return nil, f.Err()
	case len(found) == 0:
		return nil, fmt.Errorf("%s %w. It has %.200s: want %s, Terraform or CloudFormation",
			f.Name, errNoAutoscaler, kindsIn(f), strings.Join(wanted, ", "))
	}
	return pick(found, f.Err, q)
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

func inTerraform(m *terraform.Module, q controller.Query) (*controller.Source, error) {
	var found []controller.Candidate
	for _, p := range table {
		if p.InTerraform != nil {
			found = append(found, p.InTerraform(m)...)
		}
	}
	var source *controller.Source
	err := m.Err()
	switch {
	case err != nil:
	case len(found) == 0:
		err = noPolicy(m)
	default:
		source, err = pick(found, m.Err, q)
	}
	unused := strings.Join(m.Unused, ", ")
	switch {
	case err != nil && unused != "":
		return nil, fmt.Errorf("%w\nthe variables in %s are not read unless --var-file names one", err, unused)
	case err != nil:
		return nil, err
	case unused != "":
		source.Has(model.UnreadVariables, unused)
	}
	source.Notes = guesses(m, source)
	return source, nil
}

func noPolicy(m *terraform.Module) error {
	if len(m.Unfollowed) > 0 {
		return fmt.Errorf("it has no scaling policy, unless one is in a module that is not here (%.300s): "+
			"run `terraform init`, or %s", unfollowed(m), terraform.ShowInstead)
	}
	var wanted []string
	for _, p := range table {
		if p.InTerraform != nil {
			wanted = append(wanted, p.Resource)
		}
	}
	last := len(wanted) - 1
	return fmt.Errorf("it has no scaling policy: want an %s or %s whose count is not 0, or the like in CloudFormation",
		strings.Join(wanted[:last], ", "), wanted[last])
}

func unfollowed(m *terraform.Module) string {
	var addresses []string
	for _, call := range m.Unfollowed {
		addresses = append(addresses, call.Address())
	}
	return strings.Join(addresses, ", ")
}

var mayScale = regexp.MustCompile(`(?i)scal`)

// guesses are what a deploy may do otherwise than the files alone show.
func guesses(m *terraform.Module, s *controller.Source) (notes []string) {
	if defaults := m.Defaults(); len(defaults) > 0 {
		notes = append(notes, fmt.Sprintf("These take their defaults: %s. If a deploy or a calling module sets them, "+
			"give --var-file (autoscaler.varFiles) or the caller's folder.", strings.Join(defaults, ", ")))
	}
	for _, call := range m.Unfollowed {
		if s.Unbounded || mayScale.MatchString(call.Name+call.Label("source")) {
			notes = append(notes, fmt.Sprintf("%s is not here, so any scaling in it is not read: "+
				"run `terraform init`, or %s.", call.Address(), terraform.ShowInstead))
		}
	}
	return notes
}
