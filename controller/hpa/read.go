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

// find lists a file's HPAs, other than those that KEDA made.
func find(f *manifest.File) []controller.Candidate {
	return f.Candidates(func(o manifest.Node) bool {
		if o.Kind() != "HorizontalPodAutoscaler" {
			return false
		}
		return !o.Get("metadata", "labels", "scaledobject.keda.sh/name").Exists()
	}, read)
}

// MostUtilization is a limit on a target in percent.
const MostUtilization = 100_000

// written is a metric, and where its type and its target are in the file.
type written struct {
	Metric
	kind, target manifest.Node
}

// The API versions that lack fields.
const (
	v1      = "autoscaling/v1"
	v2beta1 = "autoscaling/v2beta1"
)

func read(o manifest.Node, q controller.Query) *controller.Source {
	q = manifest.Annotated(o, q)
	c := Default()
	spec := o.Get("spec")
	version := manifest.OneOf(o.Get("apiVersion"), "autoscaling/v2", "autoscaling/v2beta2", v2beta1, v1)
	c.cpuOnly = version == v1
	c.old = version == v1 || version == v2beta1
	c.Min = spec.Get("minReplicas").Int(1, 0, manifest.Most)
	c.Max = spec.Get("maxReplicas").Int(manifest.Required, max(1, c.Min), manifest.Most)

	metrics, behavior := spec.Get("metrics"), spec.Get("behavior")
	if c.cpuOnly {
		metrics = annotation(o, "metrics")
	}
	all := c.unlistedCPU(spec, metrics)
	if c.old {
		behavior = annotation(o, "behavior")
	}
	for _, item := range metrics.Items() {
		all = append(all, readMetric(item, c.old))
	}
	counted := manifest.Counted{}
	for _, w := range all {
		w.Count(counted)
	}
	var unknown []string
	c.Behavior, unknown = ReadBehavior(behavior)

	scaled := manifest.Scaled(o, counted)
	s := scaled.Source
	s.Config = c
	c.Grace = scaled.Grace()
	s.Unmodelled = slices.Concat(s.Unmodelled, unknown, spec.Unread())
	s.Rules = c.Behavior.Rules()
	c.Behavior.Check(s)
	var modelled []written
	for _, w := range all {
		if c.Add(s, q, w.Metric) {
			modelled = append(modelled, w)
		} else {
			c.Others = append(c.Others, w.Metric)
		}
	}
	s.Patch = func(config controller.Config, needs controller.Workload) (controller.Patched, error) {
		tuned := config.(*Config)
		e := manifest.Edit(spec)
		if err := c.patch(e, spec, modelled, tuned); err != nil {
			return controller.Patched{}, err
		}
		c.PatchAnnotation(e, o, tuned)
		scaled.Edit(e, needs, tuned.Grace, tuned.Max)
		return e.Done()
	}
	return s
}

// Count enters a metric that is a share of a request, or is of one container.
func (m Metric) Count(counted manifest.Counted) {
	if resource := model.Signal(m.Name); m.Source == Resource && (m.Type == Utilization || m.Container != "") {
		counted[resource] = cmp.Or(counted[resource], m.Container)
	}
}

// annotation is where a cluster keeps the fields that an old API version lacks.
func annotation(o manifest.Node, name string) manifest.Node {
	return o.Get("metadata", "annotations", "autoscaling.alpha.kubernetes.io/"+name).Embedded()
}

// unlistedCPU is the target that an HPA has outside its list of metrics, if any: that in v1's own
// field, or the default for an empty list.
func (c *Config) unlistedCPU(spec, metrics manifest.Node) []written {
	var field manifest.Node
	if c.cpuOnly {
		field = spec.Get("targetCPUUtilizationPercentage")
	}
	if !field.Exists() && len(metrics.Items()) > 0 {
		return nil
	}
	percent := field.Int(defaultCPUPercent, 1, MostUtilization)
	return []written{{Metric: cpuAt(int64(percent)), target: field}}
}

func cpuAt(percent int64) Metric {
	return Metric{Name: "cpu", Source: Resource, Type: Utilization, Target: percent}
}

// containerResource is a Resource of one container.
const containerResource Source = "ContainerResource"

// key is the field of a metric that has the rest of it.
func (s Source) key() string { return strings.ToLower(string(s[:1])) + string(s[1:]) }

// targetKeys are the fields that have each type of target, and oldTargetKeys those before v2beta2.
var (
	targetKeys = map[TargetType]string{
		Utilization: "averageUtilization", AverageValue: "averageValue", Value: "value",
	}
	oldTargetKeys = map[TargetType]string{
		Utilization: "targetAverageUtilization", AverageValue: "targetAverageValue", Value: "targetValue",
	}
)

func readMetric(item manifest.Node, old bool) (w written) {
	w.Source = manifest.OneOf(item.Get("type"), Resource, containerResource, PerPod, Object, External)
	body := item.Get(w.Source.key())
	if w.Source == containerResource {
		w.Source = Resource
		w.Container = body.Get("container").Text()
	}
	if old {
		w.Name = cmp.Or(body.Get("name").Text(), body.Get("metricName").Text())
		w.Selector = cmp.Or(body.Get("selector").JSON(), body.Get("metricSelector").JSON())
		w.Described = body.Get("target").JSON()
	} else {
		w.Name = cmp.Or(body.Get("name").Text(), body.Get("metric", "name").Text())
		w.kind = body.Get("target", "type")
		w.Selector = body.Get("metric", "selector").JSON()
		w.Described = body.Get("describedObject").JSON()
	}
	// The type that is named comes first, and then whichever has a value.
	for _, t := range []TargetType{TargetType(w.kind.Text()), AverageValue, Utilization, Value} {
		w.Type = t
		w.target = targetOf(body, w.Metric, old)
		if w.target.Exists() {
			break
		}
	}
	switch {
	case w.Source == Resource && w.Name != "cpu" && w.Name != "memory":
		body.Get("name").Fail("want cpu or memory")
	case !w.target.Exists() || w.Name == "" || !w.allowsType():
		item.Fail("want a metric with a name, and a target of a type that it allows")
	case w.Type == Utilization:
		w.Target = int64(w.target.Int(manifest.Required, 1, MostUtilization))
	default:
		w.Target = w.target.Milli(1)
	}
	return w
}

// targetOf is where a metric of this source has a target of this type.
func targetOf(body manifest.Node, m Metric, old bool) manifest.Node {
	key, known := targetKeys[m.Type]
	switch {
	case !known:
		return manifest.Node{}
	case !old:
		return body.Get("target", key)
	case m.Source == Object && m.Type == AverageValue:
		return body.Get(key)
	}
	return body.Get(oldTargetKeys[m.Type])
}

func (m Metric) allowsType() bool {
	switch m.Type {
	case Utilization:
		return m.Source == Resource
	case Value:
		return !m.perPod()
	}
	return true
}

// Add lists a metric in a source, and keeps it if it can be modelled.
func (c *Config) Add(s *controller.Source, q controller.Query, m Metric) bool {
	target := float64(m.Target) / Milli
	if m.Type == Utilization {
		target = float64(m.Target)
	}
	request := cmp.Or(s.CPURequest, q.CPURequest)
	switch {
	case m.Source == Resource && m.Type == Utilization:
		m.Metric = controller.Is(model.Signal(m.Name))
	case m.Source == Resource && m.Name == "memory":
		s.MemoryRequest = cmp.Or(s.MemoryRequest, units.Bytes(target)) // with no request, the target stands for one
		m.Metric = controller.Metric{Signal: model.Memory, Scale: float64(s.MemoryRequest) / 100}
	case m.Name == "cpu" && m.Source == Resource && request > 0:
		m.Metric = controller.Metric{Signal: model.CPU, Scale: float64(request) / 100}
		s.CPUInCores = true
	case m.Name == "cpu" && m.Source == Resource:
		s.Metrics = append(s.Metrics, controller.Listed{Name: m.Name, Target: target})
		s.Unmodelled = append(s.Unmodelled,
			"a CPU target in cores, which needs the request: add the Deployment to the file, or give service.cpu")
		return false
	}
	metric, modelled := s.List(q, m.Name, m.Metric, target)
	if modelled {
		m.Metric = metric
		c.Metrics = append(c.Metrics, m)
	}
	return modelled
}

// Check finds a behavior that never scales out.
func (b *Behavior) Check(s *controller.Source) {
	if b != nil && b.Up.Select == Disabled {
		s.Has(model.ScalingOff, "scaleUp.selectPolicy: Disabled")
	}
}

// Rules puts a behavior's policies into words.
func (b *Behavior) Rules() []string {
	if b == nil {
		return nil
	}
	return append(b.Up.describe("up"), b.Down.describe("down")...)
}

func (r Rules) describe(direction string) (all []string) {
	for _, p := range r.Policies {
		amount := controller.Amount(p.Value, p.Percent)
		all = append(all, fmt.Sprintf("scale %s by %s in %s", direction, amount, units.InSeconds(p.Period)))
	}
	return all
}

// ReadBehavior also names the fields that it does not know.
func ReadBehavior(n manifest.Node) (b *Behavior, unknown []string) {
	if !n.Exists() {
		return nil, nil
	}
	up, unknownUp := readRules(n.Get("scaleUp"))
	down, unknownDown := readRules(n.Get("scaleDown"))
	return &Behavior{Up: up, Down: down}, slices.Concat(unknownUp, unknownDown, n.Unread())
}

func readRules(n manifest.Node) (r Rules, unknown []string) {
	if window := n.Get("stabilizationWindowSeconds"); window.Exists() {
		r.Window = new(window.Seconds(0, 0, longestWindowSeconds))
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
			Value:   p.Get("value").Int(manifest.Required, 1, manifest.Most),
			Period:  time.Duration(p.Get("periodSeconds").Int(manifest.Required, 1, longestPolicySeconds)) * time.Second,
		})
	}
	return r, n.Unread()
}
