package keda

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/hpa"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// scaler has the keys of a kind of trigger's target, the first being the default one.
type scaler struct {
	targets    []string
	activation string
	fallback   float64
	backlog    bool
}

var scalers = map[string]scaler{
	"cpu":              {[]string{"value"}, "", manifest.Required, false},
	"memory":           {[]string{"value"}, "", manifest.Required, false},
	"prometheus":       {[]string{"threshold"}, "activationThreshold", manifest.Required, false},
	"postgresql":       {[]string{"targetQueryValue"}, "activationTargetQueryValue", manifest.Required, false},
	"aws-cloudwatch":   {[]string{"targetMetricValue"}, "activationTargetMetricValue", manifest.Required, false},
	"datadog":          {[]string{"queryValue", "targetValue"}, "activationQueryValue", manifest.Required, false},
	"redis":            {[]string{"listLength"}, "activationListLength", 5, true},
	"redis-streams":    {[]string{"pendingEntriesCount", "streamLength", "lagCount"}, "activationLagCount", 5, true},
	"rabbitmq":         {[]string{"value", "queueLength"}, "activationValue", 20, true},
	"aws-sqs-queue":    {[]string{"queueLength"}, "activationQueueLength", 5, true},
	"kafka":            {[]string{"lagThreshold"}, "activationLagThreshold", 10, true},
	"azure-servicebus": {[]string{"messageCount"}, "activationMessageCount", 5, true},
}

func scalerOf(kind string) scaler {
	if s, known := scalers[kind]; known {
		return s
	}
	return scaler{[]string{"targetValue", "threshold", "value"}, "activationTargetValue", 0, false}
}

// Find lists a file's ScaledObjects.
func Find(f *manifest.File) (all []controller.Candidate) {
	for _, o := range f.Objects {
		if o.Kind() == "ScaledObject" {
			all = append(all, controller.Candidate{Names: o.Names(), Read: func(q controller.Query) *controller.Source { return read(o, manifest.Annotated(o, q)) }})
		}
	}
	return all
}

func read(o manifest.Node, q controller.Query) *controller.Source {
	const most = 1_000_000
	c, spec := Default(), o.Get("spec")
	c.HPA.Min = spec.Get("minReplicaCount").Int(0, 0, most)
	c.HPA.Max = spec.Get("maxReplicaCount").Int(100, max(1, c.HPA.Min), most)
	c.Polling = spec.Get("pollingInterval").Seconds(c.Polling, 1, most)
	c.Cooldown = spec.Get("cooldownPeriod").Seconds(c.Cooldown, 0, most)
	c.InitialCooldown = spec.Get("initialCooldownPeriod").Seconds(0, 0, most)
	c.Idle = spec.Get("idleReplicaCount").Int(-1, 0, 0) == 0
	if f := spec.Get("fallback"); f.Exists() {
		c.Fallback = &Fallback{f.Get("failureThreshold").Int(manifest.Required, 0, most), f.Get("replicas").Int(manifest.Required, 0, most),
			manifest.OneOf(f.Get("behavior"), Static, Current, IfHigher, IfLower)}
	}
	if modifiers := spec.Get("advanced", "scalingModifiers", "formula"); modifiers.Exists() {
		modifiers.Fail("a formula cannot be modelled: leave it out, and keep the trigger that matters")
	}

	var container string
	for _, t := range spec.Get("triggers").Items() {
		container = cmp.Or(container, t.Get("metadata", "containerName").Text())
	}
	s, behavior := manifest.Scaled(o, container), spec.Get("advanced", "horizontalPodAutoscalerConfig", "behavior")
	var unknown []string
	c.HPA.Behavior, unknown = hpa.ReadBehavior(behavior)
	var places []place
	for _, t := range spec.Get("triggers").Items() {
		if t.Get("type").Text() == "cron" {
			c.Crons = append(c.Crons, readCron(t.Get("metadata")))
		} else if at, modelled := c.readTrigger(s, q, t); modelled {
			places = append(places, at)
		}
	}
	s.Config, s.Unmodelled = c, slices.Concat(s.Unmodelled, unknown, spec.Unread(), spec.Get("advanced").Unread("restoreToOriginalReplicaCount"))
	s.Rules = slices.Concat(c.HPA.Behavior.Rules(), controller.Describe(c.Crons))
	if c.HPA.Min == 0 || c.Idle {
		s.Rules = append(s.Rules, fmt.Sprintf("zero after %s with no active trigger", units.InSeconds(c.Cooldown)))
	}
	if c.Fallback != nil {
		s.Rules = append(s.Rules, fmt.Sprintf("fall back to %d when metrics fail", c.Fallback.Replicas))
	}
	for _, key := range []string{"autoscaling.keda.sh/paused", "autoscaling.keda.sh/paused-replicas"} {
		if o.Get("metadata", "annotations", key).Exists() {
			s.Unmodelled = append(s.Unmodelled, key)
		}
	}
	s.Patch = func(config controller.Config) ([]model.File, error) {
		tuned, e := config.(*Config), manifest.Edit(spec)
		c.patch(e, s.Workload, spec, places, tuned)
		c.HPA.PatchBehavior(e, behavior, tuned.HPA)
		return e.Done()
	}
	return s
}

func readCron(m manifest.Node) controller.Floor {
	cron := func(key string) controller.Cron {
		c, err := controller.ParseCron(m.Get(key).Text(), m.Get("timezone").Text())
		if err != nil {
			m.Get(key).Fail("%v", err)
		}
		return c
	}
	return controller.Floor{Start: cron("start"), End: cron("end"), Min: m.Get("desiredReplicas").Int(manifest.Required, 0, hpa.MostReplicas)}
}

// place is where a trigger's type and target are written.
type place struct{ kind, target manifest.Node }

var promRange = regexp.MustCompile(`\[(\d+[smh])\]`)

func (c *Config) readTrigger(s *controller.Source, q controller.Query, t manifest.Node) (place, bool) {
	kind, metadata := t.Get("type").Text(), t.Get("metadata")
	scaler := scalerOf(kind)
	at := place{t.Get("metricType"), metadata.Get(scaler.targets[0])}
	for _, key := range scaler.targets {
		if metadata.Get(key).Exists() {
			at.target = metadata.Get(key)
		}
	}
	m := hpa.Metric{Name: cmp.Or(t.Get("name").Text(), kind), Source: hpa.External, Type: manifest.OneOf(at.kind, hpa.AverageValue, hpa.Value, hpa.Utilization)}
	if kind == "cpu" || kind == "memory" {
		m.Name, m.Source = kind, hpa.Resource
		m.Type = hpa.TargetType(cmp.Or(at.kind.Text(), metadata.Get("type").Text(), string(hpa.Utilization)))
	}
	switch {
	case m.Source == hpa.Resource && m.Type == hpa.Utilization:
		m.Target = int64(at.target.Int(manifest.Required, 1, 100_000))
	case m.Source == hpa.Resource:
		m.Target = at.target.Milli(1)
	default:
		m.Target = int64(math.Round(1000 * at.target.Number(scaler.fallback, 0.001, 1e12)))
	}
	if scaler.backlog && metadata.Get("mode").Text() != "MessageRate" {
		m.Metric = controller.Is(model.Backlog)
	}
	if found := promRange.FindStringSubmatch(metadata.Get("query").Text()); found != nil {
		m.Window, _ = time.ParseDuration(found[1])
	} else {
		m.Direct = scaler.backlog || kind == "postgresql" || q.Metrics[m.Name].Signal == model.Backlog
	}
	if _, mapped := q.Metrics[m.Name]; mapped && m.Target == 0 {
		at.target.Fail("the target of a %s trigger is not known to Setpoint", kind)
	}
	if !c.HPA.Add(s, q, m) {
		return at, false
	}
	trigger := Trigger{Kind: kind, Cached: t.Get("useCachedMetrics").Text() == "true", Metadata: metadata.Strings(), Authentication: t.Get("authenticationRef", "name").Text()}
	// The rest says how to connect, and an export goes into the report.
	maps.DeleteFunc(trigger.Metadata, func(key, _ string) bool {
		return !slices.Contains(scaler.targets, key) && !slices.Contains([]string{scaler.activation, "containerName", "query", "mode", "queueName", "listName", "stream", "consumerGroup", "topic"}, key)
	})
	if scaler.activation != "" {
		trigger.Activation = metadata.Get(scaler.activation).Number(0, 0, 1e12)
	}
	c.Triggers = append(c.Triggers, trigger)
	return at, true
}

func target(m hpa.Metric) string {
	if m.Type == hpa.Utilization {
		return strconv.FormatInt(m.Target, 10)
	}
	return units.Exact(float64(m.Target) / 1000)
}

func (c *Config) entry(i int, w controller.Workload) manifest.Map {
	m, t := c.HPA.Metrics[i], c.Triggers[i]
	metadata := maps.Clone(t.Metadata)
	switch {
	case t.Kind != "":
	case m.Source == hpa.Resource:
		t.Kind, metadata = "cpu", map[string]string{}
	case m.Signal == model.Backlog:
		t.Kind, metadata = queueTrigger(*cmp.Or(w.Queue, &model.Counter{Kind: model.Metric, Name: m.Name}))
	default:
		t.Kind, metadata = "prometheus", map[string]string{"serverAddress": prometheusAddress, "query": query(m, c.HPA.Window, w)}
	}
	keys := scalerOf(t.Kind).targets
	metadata[keys[max(0, slices.IndexFunc(keys, func(key string) bool { return metadata[key] != "" }))]] = target(m)
	entry := manifest.Map{"type", t.Kind, "metricType", m.Type, "metadata", metadata}
	if m.Name != t.Kind && m.Source != hpa.Resource {
		entry = slices.Insert(entry, 2, "name", any(m.Name))
	}
	if t.Cached {
		entry = append(entry, "useCachedMetrics", true)
	}
	if t.Authentication != "" {
		entry = append(entry, "authenticationRef", manifest.Map{"name", t.Authentication})
	}
	return entry
}

// query gives the whole workload's total, as KEDA needs.
func query(m hpa.Metric, window time.Duration, w controller.Workload) string {
	series, scraped := m.Signal.Selector()
	if !scraped {
		series = fmt.Sprintf("%s{service=%q}", map[bool]string{true: "http_requests_total", false: m.Name}[m.Signal == model.RPS], w.Name)
	}
	if m.Signal.Counts() {
		return fmt.Sprintf("sum(rate(%s[%ds]))", series, controller.Whole(window))
	}
	return fmt.Sprintf("sum(avg_over_time(%s[%ds]))", series, controller.Whole(window))
}

func cronEntry(f controller.Floor) manifest.Map {
	return manifest.Map{"type", "cron", "metadata", manifest.Map{
		"timezone", cmp.Or(f.Start.Zone, "UTC"), "start", f.Start.Text, "end", f.End.Text, "desiredReplicas", strconv.Itoa(f.Min),
	}}
}

// Export implements controller.Config.
func (c *Config) Export(w controller.Workload) []model.File {
	var triggers []manifest.Map
	var comments []string
	for i, m := range c.HPA.Metrics {
		if triggers = append(triggers, c.entry(i, w)); m.Source != hpa.Resource {
			comments = []string{"Put in each trigger's connection settings, and check that it gives the total for this workload alone."}
		}
	}
	for _, f := range controller.AllFloors(c.Crons, c.added) {
		triggers = append(triggers, cronEntry(f))
	}
	spec := manifest.Map{
		"scaleTargetRef", manifest.Target(w), "minReplicaCount", c.HPA.Min, "maxReplicaCount", c.HPA.Max,
		"pollingInterval", controller.Whole(c.Polling), "cooldownPeriod", controller.Whole(c.Cooldown),
	}
	if c.InitialCooldown > 0 {
		spec = append(spec, "initialCooldownPeriod", controller.Whole(c.InitialCooldown))
	}
	if c.Idle {
		spec = append(spec, "idleReplicaCount", 0)
	}
	if f := c.Fallback; f != nil {
		spec = append(spec, "fallback", manifest.Map{"failureThreshold", f.Threshold, "replicas", f.Replicas, "behavior", f.Behavior})
	}
	if b := c.HPA.Behavior; b != nil {
		spec = append(spec, "advanced", manifest.Map{"horizontalPodAutoscalerConfig", manifest.Map{"behavior", b.Entry()}})
	}
	return []model.File{{Name: "scaledobject.yaml", Content: manifest.YAML(manifest.Map{
		"apiVersion", "keda.sh/v1alpha1", "kind", "ScaledObject", "metadata", append(manifest.Metadata(w), c.HPA.Annotations()...),
		"spec", append(spec, "triggers", triggers),
	}, comments...)}, manifest.DeploymentPatch(w)}
}

func (c *Config) patch(e *manifest.Editor, w controller.Workload, spec manifest.Node, places []place, tuned *Config) {
	e.Change(spec.Get("minReplicaCount"), c.HPA.Min, tuned.HPA.Min)
	e.Change(spec.Get("maxReplicaCount"), c.HPA.Max, tuned.HPA.Max)
	var added []manifest.Map
	for i, m := range tuned.HPA.Metrics {
		if i >= len(places) {
			added = append(added, tuned.entry(i, w))
			continue
		}
		e.Change(places[i].kind, string(c.HPA.Metrics[i].Type), string(m.Type))
		e.Change(places[i].target, target(c.HPA.Metrics[i]), target(m))
	}
	for _, f := range controller.AllFloors(nil, tuned.added) {
		added = append(added, cronEntry(f))
	}
	for i, entry := range added {
		e.Set(spec.Get("triggers").Item(len(spec.Get("triggers").Items())+i), entry)
	}
}
