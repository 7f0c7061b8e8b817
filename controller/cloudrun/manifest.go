package cloudrun

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
)

func findInManifest(f *manifest.File) []controller.Candidate {
	return f.Candidates(func(o manifest.Node) bool { return manifest.ServedBy(o) == model.CloudRun }, readManifest)
}

func readManifest(o manifest.Node, _ controller.Query) *controller.Source {
	s := &controller.Source{Workload: controller.Workload{Name: o.Names()[0], Namespace: o.Namespace()}}
	manifest.ReadPod(s, o.Get("spec", "template", "spec"), nil)
	s.CPURequest, s.CPULimit = cmp.Or(s.CPURequest, 1), cmp.Or(s.CPULimit, 1)
	s.Probe.Period = 0 // its default of four minutes is a limit, and not a wait
	manifest.CheckTraffic(s, o)
	c := manifestFields(o, nil).read(s)
	s.Patch = func(tuned controller.Config, _ controller.Workload) (controller.Patched, error) {
		e := manifest.Edit(o)
		manifestFields(o, e).write(c, tuned.(*Config))
		e.NewRevision(o)
		return e.Done()
	}
	return s
}

func manifestFields(o manifest.Node, e *manifest.Editor) fields {
	at := func(n manifest.Node) field {
		return field{
			text: n.Text(),
			fail: func(want string) { n.Fail("%s", want) },
			set:  func(value string) { e.Set(n, value) },
		}
	}
	template := o.Get("spec", "template")
	ofRevision := func(key string) field { return at(manifest.Annotation(template.Get("metadata"), key)) }
	ofService := func(key string) field { return at(manifest.Annotation(o.Get("metadata"), key)) }
	limit := template.Get("spec", "containerConcurrency")
	concurrency := at(limit)
	concurrency.set = func(value string) { e.Set(limit, manifest.FromJSON(value)) }
	return fields{
		min: ofRevision(minKey), max: ofRevision(maxKey), cpu: ofRevision(cpuKey), busy: ofRevision(busyKey),
		serviceMin: ofService(serviceMinKey), serviceMax: ofService(serviceMaxKey), mode: ofService(modeKey),
		concurrency: concurrency, usualConcurrency: defaultConcurrency,
	}
}

// Export implements controller.Config.
func (c *Config) Export(w controller.Workload) []model.File {
	annotations := map[string]string{
		minKey: strconv.Itoa(c.Min), maxKey: strconv.Itoa(cmp.Or(c.Max, defaultMax)),
		cpuKey: shareText(c.CPU), busyKey: shareText(c.Busy),
	}
	container := manifest.Map{"image", cmp.Or(w.Image, w.Name), "ports", []manifest.Map{{"containerPort", w.Port}}}
	if w.CPURequest > 0 {
		limits := manifest.Map{"cpu", fmt.Sprintf("%.0fm", 1000*float64(w.CPURequest))}
		container = append(container, "resources", manifest.Map{"limits", limits})
	}
	service := manifest.Map{
		"apiVersion", "serving.knative.dev/v1",
		"kind", "Service",
		"metadata", manifest.Metadata(w),
		"spec", manifest.Map{"template", manifest.Map{
			"metadata", manifest.Map{"annotations", annotations},
			"spec", manifest.Map{"containerConcurrency", c.Concurrency, "containers", []manifest.Map{container}},
		}},
	}
	comment := "A new Cloud Run service. For one that exists, copy the annotations and containerConcurrency into its YAML."
	return []model.File{{Name: "service.yaml", Content: manifest.YAML(service, comment)}}
}
