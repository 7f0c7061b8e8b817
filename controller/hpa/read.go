package hpa

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Find lists a file's HPAs, other than those that KEDA made.
func Find(f *manifest.File) (all []controller.Candidate) {
	for _, o := range f.Objects {
		if o.Kind() == "HorizontalPodAutoscaler" && !o.Get("metadata", "labels", "scaledobject.keda.sh/name").Exists() {
			all = append(all, controller.Candidate{Names: o.Names(), Read: func(q controller.Query) *controller.Source { return read(o, manifest.Annotated(o, q)) }})
		}
	}
	return all
}

// MostReplicas bounds every count that is read.
const MostReplicas = 1_000_000

// written is a metric, and where its type and its target are in the file.
type written struct {
	Metric
	kind, target manifest.Node
}

func read(o manifest.Node, q controller.Query) *controller.Source {
	c, spec := Default(), o.Get("spec")
	version := strings.TrimPrefix(manifest.OneOf(o.Get("apiVersion"), "autoscaling/v2", "autoscaling/v2beta2", "autoscaling/v2beta1", "autoscaling/v1"), "autoscaling/")
	c.cpuOnly, c.old = version == "v1", version == "v1" || version == "v2beta1"
	c.Min = spec.Get("minReplicas").Int(1, 0, MostReplicas)
	c.Max = spec.Get("maxReplicas").Int(manifest.Required, max(1, c.Min), MostReplicas)

	var all []written
	metrics, behavior := spec.Get("metrics"), spec.Get("behavior")
	if c.cpuOnly {
		metrics = annotation(o, "metrics")
		if at := spec.Get("targetCPUUtilizationPercentage"); at.Exists() || len(metrics.Items()) == 0 {
			all = append(all, written{Metric: cpuAt(int64(at.Int(80, 1, 100_000))), target: at})
		}
	} else if len(metrics.Items()) == 0 {
		all = append(all, written{Metric: cpuAt(80)})
	}
	if c.old {
		behavior = annotation(o, "behavior")
	}
	var container string
	var unmodelled []string
	for _, item := range metrics.Items() {
		w := readMetric(item, c.old)
		all, container = append(all, w), cmp.Or(container, w.Container)
	}
	c.Behavior, unmodelled = ReadBehavior(behavior)

	s := manifest.Scaled(o, container)
	s.Config, s.Unmodelled = c, slices.Concat(s.Unmodelled, unmodelled, spec.Unread())
	s.Rules = c.Behavior.Rules()
	all = slices.DeleteFunc(all, func(w written) bool { return !c.Add(s, q, w.Metric) })
	s.Patch = func(tuned controller.Config) ([]model.File, error) { return c.patch(spec, all, tuned.(*Config)) }
	return s
}

// annotation is where a cluster keeps the fields that an old API version lacks.
func annotation(o manifest.Node, name string) manifest.Node {
	return o.Get("metadata", "annotations", "autoscaling.alpha.kubernetes.io/"+name).Embedded()
}

func cpuAt(percent int64) Metric {
	return Metric{Name: "cpu", Source: Resource, Type: Utilization, Target: percent}
}

func readMetric(item manifest.Node, old bool) (w written) {
	kind := manifest.OneOf(item.Get("type"), Resource, "ContainerResource", PerPod, Object, External)
	body := item.Get(strings.ToLower(string(kind[:1])) + string(kind[1:]))
	if w.Source = kind; kind == "ContainerResource" {
		w.Source, w.Container = Resource, body.Get("container").Text()
	}
	places := map[TargetType]manifest.Node{}
	if old {
		w.Name = cmp.Or(body.Get("name").Text(), body.Get("metricName").Text())
		places[Utilization], places[AverageValue], places[Value] = body.Get("targetAverageUtilization"), body.Get("targetAverageValue"), body.Get("targetValue")
		if kind == Object {
			places[AverageValue] = body.Get("averageValue")
		}
	} else {
		w.Name, w.kind = cmp.Or(body.Get("name").Text(), body.Get("metric", "name").Text()), body.Get("target", "type")
		places[Utilization], places[AverageValue], places[Value] = body.Get("target", "averageUtilization"), body.Get("target", "averageValue"), body.Get("target", "value")
	}
	for _, t := range []TargetType{TargetType(w.kind.Text()), AverageValue, Utilization, Value} {
		if w.Type, w.target = t, places[t]; w.target.Exists() {
			break
		}
	}
	switch {
	case !w.target.Exists() || w.Name == "" || w.Type == Utilization && w.Source != Resource || w.Type == Value && w.perPod():
		item.Fail("want a metric with a name, and a target of a type that it allows")
	case w.Type == Utilization:
		w.Target = int64(w.target.Int(manifest.Required, 1, 100_000))
	default:
		w.Target = w.target.Milli(1)
	}
	return w
}

// Add lists a metric in a source, and keeps it if it can be modelled.
func (c *Config) Add(s *controller.Source, q controller.Query, m Metric) bool {
	target := float64(m.Target) / 1000
	switch request := cmp.Or(s.CPURequest, q.CPURequest); {
	case m.Type == Utilization && m.Name == "cpu":
		m.Metric, target = controller.Is(model.CPU), float64(m.Target)
	case m.Type == Utilization:
		target = float64(m.Target)
	case m.Source == Resource && m.Name == "cpu" && request > 0:
		m.Metric = controller.Metric{Signal: model.CPU, Scale: float64(request) / 100}
	case m.Source == Resource && m.Name == "cpu":
		s.Metrics = append(s.Metrics, controller.Listed{Name: m.Name, Target: target})
		s.Unmodelled = append(s.Unmodelled, "a CPU target in cores, which needs the request: add the Deployment to the file, or give service.cpu")
		return false
	}
	var modelled bool
	if m.Metric, modelled = s.List(q, m.Name, m.Metric, target); modelled {
		c.Metrics = append(c.Metrics, m)
	}
	return modelled
}

// Rules puts a behavior's policies into words.
func (b *Behavior) Rules() (all []string) {
	if b == nil {
		return nil
	}
	for i, r := range []Rules{b.Up, b.Down} {
		for _, p := range r.Policies {
			all = append(all, fmt.Sprintf("scale %s by %d%s in %s", []string{"up", "down"}[i], p.Value, map[bool]string{true: "%"}[p.Percent], units.InSeconds(p.Period)))
		}
	}
	return all
}

// ReadBehavior also names the fields that it does not know.
func ReadBehavior(n manifest.Node) (b *Behavior, unknown []string) {
	if !n.Exists() {
		return nil, nil
	}
	rules := func(n manifest.Node) (r Rules) {
		if window := n.Get("stabilizationWindowSeconds"); window.Exists() {
			r.Window = new(window.Seconds(0, 0, 3600))
		}
		if tolerance := n.Get("tolerance"); tolerance.Exists() {
			r.Tolerance = new(resource.NewMilliQuantity(tolerance.Milli(0), resource.DecimalSI).AsApproximateFloat64())
		}
		if choice := n.Get("selectPolicy"); choice.Exists() {
			r.Select = manifest.OneOf(choice, Max, Min, Disabled)
		}
		for _, p := range n.Get("policies").Items() {
			r.Policies = append(r.Policies, Policy{
				Percent: manifest.OneOf(p.Get("type"), "Pods", "Percent") == "Percent",
				Value:   p.Get("value").Int(manifest.Required, 1, MostReplicas),
				Period:  time.Duration(p.Get("periodSeconds").Int(manifest.Required, 1, 1800)) * time.Second,
			})
		}
		unknown = append(unknown, n.Unread()...)
		return r
	}
	b = &Behavior{rules(n.Get("scaleUp")), rules(n.Get("scaleDown"))}
	return b, append(unknown, n.Unread()...)
}
