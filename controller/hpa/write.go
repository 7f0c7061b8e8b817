package hpa

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
)

// Export implements controller.Config.
func (c *Config) Export(w controller.Workload) []model.File {
	var metrics []manifest.Map
	var comments []string
	for _, m := range c.Metrics {
		if metrics = append(metrics, m.entry(w.Name, false)); m.Source != Resource {
			comments = append(comments, fmt.Sprintf("%s must be served by a metrics adapter, and stands for %s.", m.Name, m.Signal))
		}
	}
	return []model.File{{Name: "hpa.yaml", Content: manifest.YAML(manifest.Map{
		"apiVersion", "autoscaling/v2", "kind", "HorizontalPodAutoscaler", "metadata", append(manifest.Metadata(w), c.Annotations()...),
		"spec", manifest.Map{
			"scaleTargetRef", manifest.Target(w),
			"minReplicas", c.Min, "maxReplicas", c.Max, "metrics", metrics, "behavior", c.Behavior.Entry(),
		},
	}, comments...)}, manifest.DeploymentPatch(w)}
}

// Annotations say what the custom metrics stand for, so that the object can be read back.
func (c *Config) Annotations() manifest.Map {
	metrics := map[string]controller.Metric{}
	for _, m := range c.Metrics {
		if m.Source != Resource {
			metrics[m.Name] = m.Metric
		}
	}
	return manifest.Signals(metrics)
}

// target is a number where it is whole, as people write it.
func (m Metric) target() any {
	switch {
	case m.Type == Utilization:
		return m.Target
	case m.Target%1000 == 0:
		return fmt.Sprint(m.Target / 1000)
	}
	return resource.NewMilliQuantity(m.Target, resource.DecimalSI).String()
}

var targetKeys = map[TargetType]string{Utilization: "averageUtilization", AverageValue: "averageValue", Value: "value"}

func (m Metric) entry(workload string, old bool) manifest.Map {
	body := manifest.Map{"metric", manifest.Map{"name", m.Name}}
	switch {
	case m.Source == Resource:
		body = manifest.Map{"name", "cpu", "container", m.Container}
	case old:
		body = manifest.Map{"metricName", m.Name}
	case m.Source == Object:
		body = append(body, "describedObject", manifest.Map{"apiVersion", "networking.k8s.io/v1", "kind", "Ingress", "name", workload})
	}
	if key := targetKeys[m.Type]; old {
		body = append(body, "target"+strings.ToUpper(key[:1])+key[1:], m.target())
	} else {
		body = append(body, "target", manifest.Map{"type", m.Type, key, m.target()})
	}
	if m.Container != "" {
		return manifest.Map{"type", "ContainerResource", "containerResource", body}
	}
	return manifest.Map{"type", m.Source, strings.ToLower(string(m.Source)), body}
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
		out = append(out, "tolerance", fmt.Sprintf("%.0fm", 1000**r.Tolerance))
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
	return manifest.Map{"type", map[bool]string{true: "Percent", false: "Pods"}[p.Percent], "value", p.Value, "periodSeconds", controller.Whole(p.Period)}
}

func (c *Config) patch(spec manifest.Node, places []written, tuned *Config) ([]model.File, error) {
	e := manifest.Edit(spec)
	e.Change(spec.Get("minReplicas"), c.Min, tuned.Min)
	e.Change(spec.Get("maxReplicas"), c.Max, tuned.Max)
	next := len(spec.Get("metrics").Items())
	for i, m := range tuned.Metrics {
		switch {
		case c.cpuOnly && (i >= len(places) || m.Source != Resource):
			if i >= len(places) || m != c.Metrics[i] {
				return nil, errors.New("autoscaling/v1 has no field for any metric but CPU")
			}
		case i >= len(places) || !c.cpuOnly && !places[i].target.Exists(): // new, or the default
			if i >= len(places) || m != c.Metrics[i] || len(tuned.Metrics) > 1 {
				e.Set(spec.Get("metrics").Item(next), m.entry("", c.old))
				next++
			}
		case m.Type != c.Metrics[i].Type && c.old:
			return nil, fmt.Errorf("%s needs a target for each pod, in place of one for the whole fleet", m.Name)
		case m.Type != c.Metrics[i].Type:
			e.Set(places[i].kind, string(m.Type))
			e.Set(places[i].target, m.target())
			e.Rename(places[i].target, targetKeys[m.Type])
		default:
			e.Change(places[i].target, c.Metrics[i].target(), m.target())
		}
	}
	c.PatchBehavior(e, spec.Get("behavior"), tuned)
	return e.Done()
}

// PatchBehavior writes the values of a behavior that With changes.
func (c *Config) PatchBehavior(e *manifest.Editor, behavior manifest.Node, tuned *Config) {
	was, now, down := c.Settings(), tuned.Settings(), behavior.Get("scaleDown")
	e.Change(down.Get("stabilizationWindowSeconds"), int(was.ScaleInWindow), int(now.ScaleInWindow))
	e.Change(behavior.Get("scaleUp").Get("policies").Item(0).Get("value"), was.ScaleOutStep, now.ScaleOutStep)
	if policy := down.Get("policies").Item(0); was.ScaleInStep == 0 && now.ScaleInStep > 0 {
		e.Set(policy, tuned.Behavior.Down.Policies[0].entry())
	} else {
		e.Change(policy.Get("value"), was.ScaleInStep, now.ScaleInStep)
	}
}
