package starter

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
)

func nameOf(object manifest.Node) string { return object.Names()[0] }

var (
	workloadKinds = []string{"Deployment", "StatefulSet", "Rollout"}
	// otherAppsKinds are the rest of apps/v1.
	otherAppsKinds = []string{"DaemonSet", "ReplicaSet", "ControllerRevision"}
)

func (d *draft) deployment(f *manifest.File, o Options) error {
	pods, err := podsOf(f)
	if err != nil {
		return err
	}
	if len(pods) == 0 {
		return cmp.Or(f.Err(), fmt.Errorf("%s has no Deployment", f.Name))
	}
	all := slices.Sorted(maps.Keys(pods))
	likely := narrow(all, func(name string) bool {
		return !supporting.MatchString(mainContainer(name, pods[name]).Get("image").Text())
	})
	likely = narrow(likely, func(name string) bool { return !isWorker(name, "") })
	likely = narrow(likely, func(name string) bool { return autoscalerOf(f, name) != "" })
	d.name, err = pick(f.Name, o.Service, all, likely)
	if err != nil {
		return cmp.Or(f.Err(), err)
	}
	d.subject = "the workload " + d.name + " in " + filepath.Base(f.Name)
	d.platform = "hpa"

	c := container{draft: d, Node: mainContainer(d.name, pods[d.name]), file: f}
	if err := c.carry(pods[d.name]); err != nil {
		return cmp.Or(f.Err(), err)
	}
	for _, name := range all {
		if name != d.name {
			c.leave("the workload %s", name)
		}
	}
	d.leftOut(filepath.Base(f.Name), c.left)
	d.note("A manifest does not say what the service calls. Add its database and the like under dependencies, " +
		"and check that env points at those and not at production.")

	if name := autoscalerOf(f, d.name); name != "" {
		d.autoscaler = &autoscaler{File: d.relative(o.From), Name: literal(name)}
		for _, values := range o.Values {
			d.autoscaler.Values = append(d.autoscaler.Values, d.relative(values))
		}
	} else if f.Rendered {
		d.note("It has no autoscaler for %s. If your values turn one on, give them with --values.", d.name)
	}
	return f.Err()
}

// podsOf has each workload's pod spec, by the workload's name.
func podsOf(f *manifest.File) (map[string]manifest.Node, error) {
	pods := map[string]manifest.Node{}
	for _, o := range f.Objects {
		if !slices.Contains(workloadKinds, o.Kind()) {
			// Past a mistyped kind, its database would be taken for the service.
			if o.Get("apiVersion").Text() == "apps/v1" && !slices.Contains(otherAppsKinds, o.Kind()) {
				o.Get("kind").Fail("want one such as Deployment")
			}
			continue
		}
		if _, twice := pods[nameOf(o)]; twice {
			return nil, fmt.Errorf("%s has two workloads named %s: want a file with only the one to calibrate",
				f.Name, nameOf(o))
		}
		pods[nameOf(o)] = o.Get("spec", "template", "spec")
	}
	return pods, nil
}

// autoscalerOf names a workload's, and is empty if it has none.
func autoscalerOf(f *manifest.File, workload string) (name string) {
	for _, o := range f.Objects {
		isAutoscaler := o.Kind() == "HorizontalPodAutoscaler" || o.Kind() == "ScaledObject"
		if isAutoscaler && o.Get("spec", "scaleTargetRef", "name").Text() == workload {
			name = o.Names()[2]
		}
	}
	return name
}

// mainContainer is the one that an autoscaler's config takes for the service.
func mainContainer(workload string, pod manifest.Node) manifest.Node {
	source := controller.Source{Workload: controller.Workload{Name: workload}}
	manifest.ReadPod(&source, pod, nil)
	containers := pod.Get("containers")
	i := slices.IndexFunc(containers.Items(), func(c manifest.Node) bool {
		return c.Get("name").Text() == source.Workload.Container
	})
	return containers.Item(max(0, i))
}
