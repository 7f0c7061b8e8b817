package kube

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	apps "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/textfile"
	"github.com/setpoint/setpoint/internal/units"
)

// readTemplate copies the Deployment that the scenario names, if it names one.
func (b *Backend) readTemplate(ctx context.Context) (t template, err error) {
	var d *apps.Deployment
	switch {
	case b.cluster.Deployment != "":
		d, err = read[apps.Deployment](ctx, b.request("GET", deployments, b.cluster.Deployment))
	case b.cluster.Manifest != "":
		d, err = deploymentIn(b.cluster.Manifest)
	default:
		return t.bare(b.cluster.User), nil
	}
	if err != nil {
		return t, model.NewInputError("the Deployment cannot be copied: %w", err)
	}
	return copyOf(d, b.cluster.Container)
}

// deploymentIn reads the one Deployment in a file.
func deploymentIn(path string) (*apps.Deployment, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	objects, err := parseObjects(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	found := slices.DeleteFunc(objects, func(o unstructured.Unstructured) bool { return o.GetKind() != "Deployment" })
	if len(found) != 1 {
		return nil, fmt.Errorf("%s has %s: want one", path, units.Count(len(found), "Deployment"))
	}
	d := new(apps.Deployment)
	return d, runtime.DefaultUnstructuredConverter.FromUnstructured(found[0].Object, d)
}

// parseObjects reads the documents of a manifest, with a list's items in place of the list.
func parseObjects(data []byte) (all []unstructured.Unstructured, err error) {
	const lookAhead = 4096 // bytes in which JSON is told from YAML; a limit
	// YAML refuses a byte that is not UTF-8, even in a comment, so such bytes are replaced.
	text := unicode.UTF8.NewDecoder().Reader(textfile.Decode(bytes.NewReader(data)))
	documents := yaml.NewYAMLOrJSONDecoder(text, lookAhead)
	for {
		var object unstructured.Unstructured
		err := documents.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return nil, err
		}
		if list, err := object.ToList(); err == nil && object.IsList() {
			all = append(all, list.Items...)
		} else {
			all = append(all, object)
		}
	}
}

// copyOf finds the service's container in a Deployment, and refuses one whose copy would disturb the original.
func copyOf(d *apps.Deployment, container string) (template, error) {
	t := template{PodTemplateSpec: d.Spec.Template}
	var names []string
	for _, c := range t.Spec.Containers {
		names = append(names, c.Name)
	}
	if container != "" || len(names) != 1 {
		t.main = slices.Index(names, cmp.Or(container, t.Annotations[mainAnnotation], d.Name))
	}
	if t.main < 0 {
		return t, model.NewInputError("which container of %s is the service is unknown: "+
			"want service.kubernetes.container, one of %s", d.Name, names)
	}
	for _, v := range t.Spec.Volumes {
		if claim := v.PersistentVolumeClaim; claim != nil && !claim.ReadOnly {
			return t, model.NewInputError("a copy of %s would write to its claim %s: "+
				"give a manifest that has an emptyDir in its place", d.Name, claim.ClaimName)
		}
	}
	if t.Spec.HostNetwork {
		return t, model.NewInputError("a copy of %s would take its ports on the nodes, since it has hostNetwork",
			d.Name)
	}
	return t, nil
}
