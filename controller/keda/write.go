package keda

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/hpa"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Export implements controller.Config.
func (c *Config) Export(w controller.Workload) []model.File {
	var triggers []manifest.Map
	for i := range c.HPA.Metrics {
		triggers = append(triggers, c.entry(i, w))
	}
	for _, f := range controller.AllFloors(c.Crons, c.added) {
		triggers = append(triggers, cronEntry(f))
	}
	var comments []string
	if slices.ContainsFunc(c.HPA.Metrics, func(m hpa.Metric) bool { return m.Source != hpa.Resource }) {
		comments = append(comments,
			"Put in each trigger's connection settings, and check that it gives the total for this workload alone.")
	}
	content := manifest.YAML(manifest.Map{
		"apiVersion", "keda.sh/v1alpha1",
		"kind", "ScaledObject",
		"metadata", append(manifest.Metadata(w), c.HPA.Annotations()...),
		"spec", append(c.spec(w), "triggers", triggers),
	}, comments...)
	return []model.File{{Name: "scaledobject.yaml", Content: content}, manifest.DeploymentPatch(w, c.HPA.Grace)}
}

// spec has all but the triggers.
func (c *Config) spec(w controller.Workload) manifest.Map {
	spec := manifest.Map{
		"scaleTargetRef", manifest.Target(w),
		"minReplicaCount", c.HPA.Min,
		"maxReplicaCount", c.HPA.Max,
		"pollingInterval", controller.Whole(c.Polling),
		"cooldownPeriod", controller.Whole(c.Cooldown),
	}
	if c.InitialCooldown > 0 {
		spec = append(spec, "initialCooldownPeriod", controller.Whole(c.InitialCooldown))
	}
	if c.Idle {
		spec = append(spec, "idleReplicaCount", 0)
	}
	if f := c.Fallback; f != nil {
		fallback := manifest.Map{"failureThreshold", f.Threshold, "replicas", f.Replicas, "behavior", f.Behavior}
		spec = append(spec, "fallback", fallback)
	}
	if b := c.HPA.Behavior; b != nil {
		advanced := manifest.Map{"horizontalPodAutoscalerConfig", manifest.Map{"behavior", b.Entry()}}
		spec = append(spec, "advanced", advanced)
	}
	return spec
}

func target(m hpa.Metric) string {
	if m.Type == hpa.Utilization {
		return strconv.FormatInt(m.Target, 10)
	}
	return units.Exact(float64(m.Target) / hpa.Milli)
}

// entry is a trigger as it is written.
func (c *Config) entry(i int, w controller.Workload) manifest.Map {
	m, t := c.HPA.Metrics[i], c.Triggers[i]
	kind, metadata := t.Kind, maps.Clone(t.Metadata)
	if kind == "" {
		kind, metadata = c.newTrigger(m, w)
	}
	scaler := scalerOf(kind)
	metadata[scaler.targetKey(metadata)] = target(m)
	if metadata[scaler.activation] != "" {
		metadata[scaler.activation] = units.Exact(t.Activation)
	}
	entry := manifest.Map{"type", kind}
	if m.Name != kind && m.Source != hpa.Resource {
		entry = append(entry, "name", m.Name)
	}
	entry = append(entry, "metricType", m.Type, "metadata", metadata)
	if t.Cached {
		entry = append(entry, "useCachedMetrics", true)
	}
	if t.Authentication != "" {
		entry = append(entry, "authenticationRef", manifest.Map{"name", t.Authentication})
	}
	return entry
}

// newTrigger reads a metric that came from no file.
func (c *Config) newTrigger(m hpa.Metric, w controller.Workload) (kind string, metadata map[string]string) {
	switch {
	case m.Source == hpa.Resource:
		return m.Name, map[string]string{}
	case m.Signal == model.Backlog:
		queue := cmp.Or(w.Queue, &model.Counter{Kind: model.Metric, Name: m.Name})
		return queueTrigger(*queue)
	}
	return prometheusTrigger(query(m, c.HPA.Window, w))
}

const prometheusAddress = "http://prometheus.monitoring.svc:9090"

func prometheusTrigger(query string) (kind string, metadata map[string]string) {
	return "prometheus", map[string]string{"serverAddress": prometheusAddress, "query": query}
}

// query gives the whole workload's total, as KEDA needs.
func query(m hpa.Metric, window time.Duration, w controller.Workload) string {
	series, scraped := m.Signal.Selector()
	if !scraped {
		name := m.Name
		if m.Signal == model.RPS {
			name = "http_requests_total"
		}
		series = fmt.Sprintf("%s{service=%q}", name, w.Name)
	}
	if m.Signal.Counts() {
		return fmt.Sprintf("sum(rate(%s[%ds]))", series, controller.Whole(window))
	}
	return fmt.Sprintf("sum(avg_over_time(%s[%ds]))", series, controller.Whole(window))
}

func cronEntry(f controller.Floor) manifest.Map {
	return manifest.Map{"type", "cron", "metadata", manifest.Map{
		"timezone", cmp.Or(f.Start.Zone, "UTC"),
		"start", f.Start.Text,
		"end", f.End.Text,
		"desiredReplicas", strconv.Itoa(f.Min),
	}}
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
		e.Change(places[i].activation, units.Exact(c.Triggers[i].Activation), units.Exact(tuned.Triggers[i].Activation))
	}
	for _, f := range controller.AllFloors(nil, tuned.added) {
		added = append(added, cronEntry(f))
	}
	triggers := spec.Get("triggers")
	next := len(triggers.Items())
	for i, entry := range added {
		e.Set(triggers.Item(next+i), entry)
	}
}
