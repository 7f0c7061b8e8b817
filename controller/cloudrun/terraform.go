package cloudrun

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The types of resource that are a service.
const (
	v1Type = "google_cloud_run_service"
	v2Type = "google_cloud_run_v2_service"
)

func findInTerraform(m *terraform.Module) (all []controller.Candidate) {
	for _, b := range m.Of(v1Type, v2Type) {
		all = append(all, controller.Candidate{
			Names: append(b.Names(), b.Label("name")),
			Read:  func(controller.Query) *controller.Source { return readTerraform(b) },
		})
	}
	return all
}

func readTerraform(service terraform.Block) *controller.Source {
	s := &controller.Source{}
	s.CPURequest = cpuLimit(service)
	s.CPULimit = s.CPURequest
	named, key, route := revisionName(service)
	for _, traffic := range service.Blocks("traffic") {
		if to := traffic.Label(route); to != "" && to != named.Label(key) && traffic.Count("percent") > 0 {
			s.Has(model.OldRevision, to)
		}
	}
	c := new(resourceEditor).fields(service).read(s)
	s.Patch = func(tuned controller.Config, _ controller.Workload) (controller.Patched, error) {
		e := &resourceEditor{Editor: terraform.Edit(service)}
		e.fields(service).write(c, tuned.(*Config))
		e.finish(service)
		return e.Done(), nil
	}
	return s
}

// cpuLimit is that of all the containers. Each has one CPU unless it says otherwise.
func cpuLimit(service terraform.Block) (total units.Cores) {
	template := service.Block("template")
	for _, c := range append(template.Blocks("containers"), template.Block("spec").Blocks("containers")...) {
		resources := c.Block("resources")
		limit, err := resource.ParseQuantity(cmp.Or(resources.Entry("limits", "cpu"), "1"))
		if err != nil {
			resources.Fail("limits", "want a cpu such as 1 or 500m")
		}
		total += units.Cores(limit.MilliValue()) / 1000
	}
	return cmp.Or(total, 1)
}

// resourceEditor gathers the values for a block or a map that is missing, so that it is added only once.
type resourceEditor struct {
	*terraform.Editor
	scaling, annotations terraform.Body
	changed              bool
}

func (e *resourceEditor) fields(service terraform.Block) fields {
	template := service.Block("template")
	if !template.Exists() {
		service.Fail("template", "want one")
	}
	if service.Type == v1Type {
		revision, whole := template.Block("metadata"), service.Block("metadata")
		return fields{
			min: e.annotation(revision, minKey), max: e.annotation(revision, maxKey),
			cpu: e.annotation(revision, cpuKey), busy: e.annotation(revision, busyKey),
			serviceMin: e.annotation(whole, serviceMinKey), serviceMax: e.annotation(whole, serviceMaxKey),
			mode:        e.annotation(whole, modeKey),
			concurrency: e.argument(template.Block("spec"), "container_concurrency"), usualConcurrency: defaultConcurrency,
		}
	}
	revision, whole := template.Block("scaling"), service.Block("scaling")
	f := fields{
		min: e.argument(revision, "min_instance_count"), max: e.argument(revision, "max_instance_count"),
		cpu: e.argument(revision, "cpu_utilization"), busy: e.argument(revision, "concurrency_utilization"),
		serviceMin: e.argument(whole, "min_instance_count"), serviceMax: e.argument(whole, "max_instance_count"),
		mode:             e.argument(whole, "scaling_mode"),
		concurrency:      e.argument(template, "max_instance_request_concurrency"),
		usualConcurrency: min(mostConcurrency, defaultConcurrency*units.Ceil(float64(cpuLimit(service)))),
	}
	// Most releases of the provider refuse these two, so they are changed only in a file that has one.
	if f.cpu.text+f.busy.text == "" {
		f.cpu.set, f.busy.set = nil, nil
	}
	return f
}

// argument is a number in a block. The only one that can be missing is the template's scaling.
func (e *resourceEditor) argument(b terraform.Block, name string) field {
	return field{
		text: b.Text(name),
		fail: func(want string) { b.Fail(name, "%s", want) },
		set: func(value string) {
			e.changed = true
			if b.Exists() {
				e.Change(b, name, nil, terraform.Expr(value))
			} else {
				e.scaling = append(e.scaling, name, terraform.Expr(value))
			}
		},
	}
}

func (e *resourceEditor) annotation(metadata terraform.Block, key string) field {
	return field{
		text: metadata.Entry("annotations", key),
		fail: func(want string) { metadata.Fail("annotations", "for %s, %s", key, want) },
		set: func(value string) {
			e.changed = true
			if metadata.Has("annotations") {
				e.SetEntry(metadata, "annotations", key, value)
			} else {
				e.annotations = append(e.annotations, strconv.Quote(key), value)
			}
		},
	}
}

// revisionName says where the template has its name, and which argument of a traffic block has one.
func revisionName(service terraform.Block) (named terraform.Block, key, route string) {
	template := service.Block("template")
	if service.Type == v1Type {
		return template.Block("metadata"), "name", "revision_name"
	}
	return template, "revision", "revision"
}

// finish adds what was gathered, and renames a revision that has changed, as Google demands.
func (e *resourceEditor) finish(service terraform.Block) {
	template := service.Block("template")
	metadata := template.Block("metadata")
	annotations := terraform.Body{"annotations", terraform.Expr("{\n" + e.annotations.String() + "}")}
	switch {
	case e.scaling != nil:
		e.Add(template, terraform.Body{"scaling", e.scaling})
	case e.annotations != nil && metadata.Exists():
		e.Add(metadata, annotations)
	case e.annotations != nil:
		e.Add(template, terraform.Body{"metadata", annotations})
	}
	named, key, route := revisionName(service)
	name := named.Label(key)
	if !e.changed || named.Source(key) != strconv.Quote(name) { // one that is worked out is new for each deploy
		return
	}
	next := manifest.NextRevision(name, fmt.Sprint(e.Done().Files))
	e.Change(named, key, name, next)
	for _, traffic := range slices.DeleteFunc(service.Blocks("traffic"), func(b terraform.Block) bool {
		return b.Label(route) != name
	}) {
		e.Change(traffic, route, name, next)
	}
}
