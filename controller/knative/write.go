package knative

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// values are its annotations, without their prefix.
func (c *Config) values() map[string]string {
	seconds := func(d time.Duration) string { return fmt.Sprintf("%ds", controller.Whole(d)) }
	all := map[string]string{
		"metric":                        string(c.Signal),
		"target":                        units.Exact(c.Target),
		"target-utilization-percentage": units.Exact(c.Utilization),
		"min-scale":                     strconv.Itoa(c.Min),
		"max-scale":                     strconv.Itoa(c.Max),
		"window":                        seconds(c.Window),
		"scale-down-delay":              seconds(c.Delay),
		"panic-window-percentage":       units.Exact(c.PanicWindow),
		"panic-threshold-percentage":    units.Exact(c.PanicAt),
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
	container := manifest.Map{
		"image", cmp.Or(w.Image, w.Name),
		"ports", []manifest.Map{{"containerPort", w.Port}},
		"resources", manifest.Resources(w),
	}
	if w.ReadyPath != "" {
		container = append(container, "readinessProbe", manifest.Map{"httpGet", manifest.Map{"path", w.ReadyPath}})
	}
	template := manifest.Map{
		"metadata", manifest.Map{"annotations", values},
		"spec", manifest.Map{
			"containerConcurrency", int(c.Hard),
			"timeoutSeconds", max(defaultTimeout, controller.Whole(w.Drain)),
			"containers", []manifest.Map{container},
		},
	}
	service := manifest.Map{
		"apiVersion", "serving.knative.dev/v1",
		"kind", "Service",
		"metadata", manifest.Metadata(w),
		"spec", manifest.Map{"template", template},
	}
	return []model.File{{Name: "service.yaml", Content: manifest.YAML(service, comments...)}}
}

func (c *Config) patch(e *manifest.Editor, a annotations, tuned *Config) {
	was, now := c.values(), tuned.values()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		// Another metric has another default target.
		if was[name] != now[name] || name == "target" && c.Signal != tuned.Signal {
			e.Set(a.at(name), now[name])
		}
	}
	if c.Activation > 1 && tuned.Activation == 0 {
		e.Remove(a.at("activation-scale"))
	}
}
