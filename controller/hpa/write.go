package hpa

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
)

// Export implements controller.Config.
func (c *Config) Export(w controller.Workload) []model.File {
	var metrics []manifest.Map
	var comments []string
	for _, m := range slices.Concat(c.Metrics, c.Others) {
		metrics = append(metrics, m.entry(false))
		if m.Source != Resource && m.Signal != "" {
			comment := fmt.Sprintf("%s must be served by a metrics adapter, and stands for %s.", m.Name, m.Signal)
			comments = append(comments, comment)
		}
	}
	object := manifest.Map{
		"apiVersion", "autoscaling/v2",
		"kind", "HorizontalPodAutoscaler",
		"metadata", append(manifest.Metadata(w), c.Annotations()...),
		"spec", manifest.Map{
			"scaleTargetRef", manifest.Target(w),
			"minReplicas", c.Min,
			"maxReplicas", c.Max,
			"metrics", metrics,
			"behavior", c.Behavior.Entry(),
		},
	}
	content := manifest.YAML(object, comments...)
	return []model.File{{Name: "hpa.yaml", Content: content}, manifest.DeploymentPatch(w, c.Grace)}
}

// Annotations say what the custom metrics stand for, so that the object can be read back.
func (c *Config) Annotations() manifest.Map { return manifest.Signals(c.customMetrics()) }

func (c *Config) customMetrics() map[string]controller.Metric {
	metrics := map[string]controller.Metric{}
	for _, m := range c.Metrics {
		if m.Source != Resource {
			metrics[m.Name] = m.Metric
		}
	}
	return metrics
}

// PatchAnnotation gives the user's object that annotation if a custom metric has been added to it.
func (c *Config) PatchAnnotation(e *manifest.Editor, object manifest.Node, tuned *Config) {
	if now := tuned.customMetrics(); len(now) > len(c.customMetrics()) {
		e.SetSignals(object, now)
	}
}

// target is a number where it is whole, as people write it.
func (m Metric) target() any {
	switch {
	case m.Type == Utilization:
		return m.Target
	case m.Target%Milli == 0:
		return fmt.Sprint(m.Target / Milli)
	}
	return resource.NewMilliQuantity(m.Target, resource.DecimalSI).String()
}

func (m Metric) entry(old bool) manifest.Map {
	series := manifest.Map{"name", m.Name, "selector", manifest.FromJSON(m.Selector)}
	body := manifest.Map{"metric", series, "describedObject", manifest.FromJSON(m.Described)}
	switch {
	case m.Source == Resource:
		body = manifest.Map{"name", m.Name, "container", m.Container}
	case old:
		body = manifest.Map{"metricName", m.Name}
	}
	if old {
		body = append(body, oldTargetKeys[m.Type], m.target())
	} else {
		body = append(body, "target", manifest.Map{"type", m.Type, targetKeys[m.Type], m.target()})
	}
	source := m.Source
	if m.Container != "" {
		source = containerResource
	}
	return manifest.Map{"type", source, source.key(), body}
}

// Entry is the behavior as it is written, or nil.
func (b *Behavior) Entry() any {
	if b == nil {
		return nil
	}
	return manifest.Map{"scaleUp", b.Up.entry(), "scaleDown", b.Down.entry()}
}

func (r Rules) entry() any {
	var out manifest.Map
	if r.Window != nil {
		out = append(out, "stabilizationWindowSeconds", controller.Whole(*r.Window))
	}
	if r.Tolerance != nil {
		out = append(out, "tolerance", fmt.Sprintf("%.0fm", Milli*(*r.Tolerance)))
	}
	if r.Select != "" {
		out = append(out, "selectPolicy", r.Select)
	}
	var policies []manifest.Map
	for _, p := range r.Policies {
		policies = append(policies, p.entry())
	}
	if policies != nil {
		out = append(out, "policies", policies)
	}
	if out == nil {
		return nil
	}
	return out
}

func (p Policy) entry() manifest.Map {
	kind := "Pods"
	if p.Percent {
		kind = "Percent"
	}
	return manifest.Map{"type", kind, "value", p.Value, "periodSeconds", controller.Whole(p.Period)}
}

func (c *Config) patch(e *manifest.Editor, spec manifest.Node, places []written, tuned *Config) error {
	e.Change(spec.Get("minReplicas"), c.Min, tuned.Min)
	e.Change(spec.Get("maxReplicas"), c.Max, tuned.Max)
	next := len(spec.Get("metrics").Items())
	for i, m := range tuned.Metrics {
		added := i >= len(places)
		changed := added || m != c.Metrics[i]
		switch {
		case c.cpuOnly && (added || m.Source != Resource):
			if changed {
				return errors.New("autoscaling/v1 has no field for any metric but CPU")
			}
		case added || !c.cpuOnly && !places[i].target.Exists():
			// The default metric is written out too, once it differs or has company.
			if changed || len(tuned.Metrics) > 1 {
				e.Set(spec.Get("metrics").Item(next), m.entry(c.old))
				next++
			}
		case m.Type != c.Metrics[i].Type && c.old:
			return fmt.Errorf("%s needs a target for each pod, in place of one for the whole fleet", m.Name)
		case m.Type != c.Metrics[i].Type:
			e.Set(places[i].kind, string(m.Type))
			e.Set(places[i].target, m.target())
			e.Rename(places[i].target, targetKeys[m.Type])
		default:
			e.Change(places[i].target, c.Metrics[i].target(), m.target())
		}
	}
	c.PatchBehavior(e, spec.Get("behavior"), tuned)
	return nil
}

// PatchBehavior writes the values of a behavior that With changes.
func (c *Config) PatchBehavior(e *manifest.Editor, behavior manifest.Node, tuned *Config) {
	was, now := c.Settings(), tuned.Settings()
	down := behavior.Get("scaleDown")
	e.Change(down.Get("stabilizationWindowSeconds"), int(was.ScaleInWindow), int(now.ScaleInWindow))
	e.Change(behavior.Get("scaleUp").Get("policies").Item(0).Get("value"), was.ScaleOutStep, now.ScaleOutStep)
	policy := down.Get("policies").Item(0)
	if was.ScaleInStep == 0 && now.ScaleInStep > 0 {
		e.Set(policy, tuned.Behavior.Down.Policies[0].entry())
	} else {
		e.Change(policy.Get("value"), was.ScaleInStep, now.ScaleInStep)
	}
}
