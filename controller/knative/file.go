package knative

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

const prefix = "autoscaling.knative.dev/"

// Find lists a file's Knative Services.
func Find(f *manifest.File) (all []controller.Candidate) {
	for _, o := range f.Objects {
		if o.Kind() == "Service" && strings.HasPrefix(o.Get("apiVersion").Text(), "serving.knative.dev/") {
			all = append(all, controller.Candidate{Names: o.Names(), Read: func(q controller.Query) *controller.Source { return read(o, q) }})
		}
	}
	return all
}

// annotations finds each under the spelling that the file has.
type annotations struct{ manifest.Node }

func (a annotations) at(name string) manifest.Node {
	for key := range a.Strings() {
		if strings.EqualFold(strings.ReplaceAll(key, "-", ""), strings.ReplaceAll(prefix+name, "-", "")) {
			return a.Get(key)
		}
	}
	return a.Get(prefix + name)
}

func (a annotations) time(name string, fallback, least time.Duration) time.Duration {
	at := a.at(name)
	d, err := time.ParseDuration(cmp.Or(at.Text(), fallback.String()))
	if err != nil || d < least || d > time.Hour {
		at.Fail("want a time from %s to 1h", least)
	}
	return d
}

func read(o manifest.Node, q controller.Query) *controller.Source {
	const most = 1_000_000
	c, template := Default(), o.Get("spec", "template")
	a := annotations{template.Get("metadata", "annotations")}
	if class := a.at("class"); strings.HasPrefix(class.Text(), "hpa.") {
		class.Fail("this Service is scaled by an HPA: give that HPA instead, from `kubectl get hpa -o yaml`")
	}
	c.Signal, c.Target = manifest.OneOf(a.at("metric"), model.Concurrency, model.RPS), 200
	if c.Hard = float64(template.Get("spec", "containerConcurrency").Int(0, 0, most)); c.Signal == model.Concurrency {
		c.Target = cmp.Or(c.Hard, 100)
	}
	c.Target = a.at("target").Number(c.Target, 0.01, 1e9)
	c.Utilization = a.at("target-utilization-percentage").Number(70, 1, 100)
	c.Min = a.at("min-scale").Int(0, 0, most)
	if c.Max = a.at("max-scale").Int(0, 0, most); c.Max > 0 && c.Max < c.Min {
		a.at("max-scale").Fail("want at least min-scale")
	}
	c.Activation = a.at("activation-scale").Int(0, 1, most)
	c.Window = a.time("window", c.Window, 6*time.Second)
	c.PanicWindow = a.at("panic-window-percentage").Number(c.PanicWindow, 1, 100)
	c.PanicAt = a.at("panic-threshold-percentage").Number(c.PanicAt, 110, 1000)
	c.Delay, c.Retention = a.time("scale-down-delay", 0, 0), a.time("scale-to-zero-pod-retention-period", 0, 0)
	a.at("target-burst-capacity") // it does not bear on the count

	s := &controller.Source{Config: c, Workload: controller.Workload{Name: o.Names()[0], Namespace: o.Get("metadata", "namespace").Text()}}
	manifest.ReadPod(s, template.Get("spec"), "")
	q.Metrics, s.Probe.Period = nil, 0 // its own proxy probes all the time
	s.List(q, string(c.Signal), controller.Is(c.Signal), c.Target)
	s.Metrics[0].Effective = c.aim() / c.Target
	if algorithm := a.at("metric-aggregation-algorithm"); cmp.Or(algorithm.Text(), "linear") != "linear" {
		s.Unmodelled = append(s.Unmodelled, algorithm.String())
	}
	if c.Hard > 0 {
		s.Unmodelled = append(s.Unmodelled, "the queueing that containerConcurrency causes")
	}
	s.Unmodelled = append(s.Unmodelled, slices.DeleteFunc(a.Unread(), func(name string) bool { return !strings.Contains(name, prefix) })...)
	s.Patch = func(tuned controller.Config) ([]model.File, error) {
		e, was, now := manifest.Edit(o), c.values(), tuned.(*Config).values()
		for _, name := range slices.Sorted(maps.Keys(now)) {
			// Another metric has another default target.
			if was[name] != now[name] || name == "target" && was["metric"] != now["metric"] {
				e.Set(a.at(name), now[name])
			}
		}
		return e.Done()
	}
	return s
}

func (c *Config) values() map[string]string {
	seconds := func(d time.Duration) string { return fmt.Sprintf("%ds", controller.Whole(d)) }
	all := map[string]string{
		"metric": string(c.Signal), "target": units.Exact(c.Target), "target-utilization-percentage": units.Exact(c.Utilization),
		"min-scale": strconv.Itoa(c.Min), "max-scale": strconv.Itoa(c.Max), "window": seconds(c.Window), "scale-down-delay": seconds(c.Delay),
		"panic-window-percentage": units.Exact(c.PanicWindow), "panic-threshold-percentage": units.Exact(c.PanicAt),
	}
	if c.Activation > 1 {
		all["activation-scale"] = strconv.Itoa(c.Activation)
	}
	if c.Retention > 0 {
		all["scale-to-zero-pod-retention-period"] = seconds(c.Retention)
	}
	return all
}

// Export implements controller.Config.
func (c *Config) Export(w controller.Workload) []model.File {
	values := map[string]string{}
	for name, v := range c.values() {
		values[prefix+name] = v
	}
	comments := []string{"Knative drains a pod itself, for up to timeoutSeconds, and allows no preStop hook."}
	if w.Image == "" {
		comments = append(comments, "Put in your image.")
	}
	w.HasStartup, w.HasReadiness = false, false // this is a whole Service, not a patch
	container := slices.Concat(
		manifest.Map{"image", cmp.Or(w.Image, w.Name), "ports", []manifest.Map{{"containerPort", w.Port}}, "resources", manifest.Resources(w)},
		manifest.Probes(w))
	return []model.File{{Name: "service.yaml", Content: manifest.YAML(manifest.Map{
		"apiVersion", "serving.knative.dev/v1", "kind", "Service", "metadata", manifest.Metadata(w),
		"spec", manifest.Map{"template", manifest.Map{
			"metadata", manifest.Map{"annotations", values},
			"spec", manifest.Map{"containerConcurrency", int(c.Hard), "timeoutSeconds", max(300, controller.Whole(w.Drain)), "containers", []manifest.Map{container}},
		}},
	}, comments...)}}
}
