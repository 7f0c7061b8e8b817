package keda

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/hpa"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// find lists a file's ScaledObjects.
func find(f *manifest.File) []controller.Candidate {
	return f.Candidates(func(o manifest.Node) bool { return o.Kind() == "ScaledObject" }, read)
}

func read(o manifest.Node, q controller.Query) *controller.Source {
	q = manifest.Annotated(o, q)
	spec := o.Get("spec")
	c := readSpec(spec)
	triggers := spec.Get("triggers").Items()
	var container string
	for _, t := range triggers {
		container = cmp.Or(container, t.Get("metadata", "containerName").Text())
	}
	s := manifest.Scaled(o, container)
	behavior := spec.Get("advanced", "horizontalPodAutoscalerConfig", "behavior")
	var unknown []string
	c.HPA.Behavior, unknown = hpa.ReadBehavior(behavior)
	var places []place
	for _, t := range triggers {
		if t.Get("type").Text() == "cron" {
			c.Crons = append(c.Crons, readCron(t.Get("metadata")))
		} else if at, modelled := c.readTrigger(s, q, t); modelled {
			places = append(places, at)
		}
	}
	s.Config = c
	s.Rules = c.rules()
	s.Unmodelled = slices.Concat(s.Unmodelled, unknown,
		spec.Unread(), spec.Get("advanced").Unread("restoreToOriginalReplicaCount"), pauses(o))
	s.Patch = func(config controller.Config) ([]model.File, error) {
		tuned := config.(*Config)
		e := manifest.Edit(spec)
		c.patch(e, s.Workload, spec, places, tuned)
		c.HPA.PatchBehavior(e, behavior, tuned.HPA)
		return e.Done()
	}
	return s
}

// readSpec reads all but the triggers and the HPA's behavior.
func readSpec(spec manifest.Node) *Config {
	c := Default()
	c.HPA.Min = spec.Get("minReplicaCount").Int(0, 0, manifest.Most)
	c.HPA.Max = spec.Get("maxReplicaCount").Int(defaultMax, max(1, c.HPA.Min), manifest.Most)
	c.Polling = spec.Get("pollingInterval").Seconds(c.Polling, 1, manifest.Most)
	c.Cooldown = spec.Get("cooldownPeriod").Seconds(c.Cooldown, 0, manifest.Most)
	c.InitialCooldown = spec.Get("initialCooldownPeriod").Seconds(0, 0, manifest.Most)
	c.Idle = spec.Get("idleReplicaCount").Int(-1, 0, 0) == 0 // KEDA supports no other count
	if f := spec.Get("fallback"); f.Exists() {
		c.Fallback = &Fallback{
			Threshold: f.Get("failureThreshold").Int(manifest.Required, 0, manifest.Most),
			Replicas:  f.Get("replicas").Int(manifest.Required, 0, manifest.Most),
			Behavior:  manifest.OneOf(f.Get("behavior"), Static, Current, IfHigher, IfLower),
		}
	}
	if formula := spec.Get("advanced", "scalingModifiers", "formula"); formula.Exists() {
		formula.Fail("a formula cannot be modelled: leave it out, and keep the trigger that matters")
	}
	return c
}

// rules describes what is modelled beyond the shared settings.
func (c *Config) rules() []string {
	all := slices.Concat(c.HPA.Behavior.Rules(), controller.Describe(c.Crons))
	if c.goesToZero() {
		all = append(all, fmt.Sprintf("zero after %s with no active trigger", units.InSeconds(c.Cooldown)))
	}
	if c.Fallback != nil {
		all = append(all, fmt.Sprintf("fall back to %d when metrics fail", c.Fallback.Replicas))
	}
	return all
}

// pauses names the annotations that stop an object from scaling.
func pauses(o manifest.Node) (found []string) {
	for _, key := range []string{"autoscaling.keda.sh/paused", "autoscaling.keda.sh/paused-replicas"} {
		if o.Get("metadata", "annotations", key).Exists() {
			found = append(found, key)
		}
	}
	return found
}

func readCron(metadata manifest.Node) controller.Floor {
	cron := func(key string) controller.Cron {
		c, err := controller.ParseCron(metadata.Get(key).Text(), metadata.Get("timezone").Text())
		if err != nil {
			metadata.Get(key).Fail("%v", err)
		}
		return c
	}
	return controller.Floor{
		Start: cron("start"),
		End:   cron("end"),
		Min:   metadata.Get("desiredReplicas").Int(manifest.Required, 0, manifest.Most),
	}
}

// place is where a trigger's type and target are written.
type place struct{ kind, target manifest.Node }

// Limits on a trigger's target and activation. The least is the HPA's unit.
const (
	leastTarget  = 1.0 / hpa.Milli
	largestValue = 1e12
)

var promRange = regexp.MustCompile(`\[(\d+[smh])\]`)

// readTrigger lists a trigger, and keeps it if it can be modelled.
func (c *Config) readTrigger(s *controller.Source, q controller.Query, t manifest.Node) (place, bool) {
	kind, metadata := t.Get("type").Text(), t.Get("metadata")
	scaler := scalerOf(kind)
	at := place{kind: t.Get("metricType"), target: scaler.targetIn(metadata)}
	m := readMetric(t, kind, at)
	if scaler.backlog && metadata.Get("mode").Text() != "MessageRate" {
		m.Metric = controller.Is(model.Backlog)
	}
	said, mapped := q.Metrics[m.Name]
	if found := promRange.FindStringSubmatch(metadata.Get("query").Text()); found != nil {
		m.Window, _ = time.ParseDuration(found[1])
	} else {
		m.Direct = scaler.backlog || kind == "postgresql" || said.Signal == model.Backlog
	}
	if mapped && m.Target == 0 {
		at.target.Fail("the target of a %s trigger is not known to Setpoint", kind)
	}
	if !c.HPA.Add(s, q, m) {
		return at, false
	}
	trigger := Trigger{
		Kind:           kind,
		Cached:         t.Get("useCachedMetrics").Text() == "true",
		Metadata:       scaler.shareable(metadata.Strings()),
		Authentication: t.Get("authenticationRef", "name").Text(),
	}
	if scaler.activation != "" {
		trigger.Activation = metadata.Get(scaler.activation).Number(0, 0, largestValue)
	}
	c.Triggers = append(c.Triggers, trigger)
	return at, true
}

// readMetric is the one that KEDA gives its HPA for a trigger.
func readMetric(t manifest.Node, kind string, at place) hpa.Metric {
	m := hpa.Metric{
		Name:   cmp.Or(t.Get("name").Text(), kind),
		Source: hpa.External,
		Type:   manifest.OneOf(at.kind, hpa.AverageValue, hpa.Value, hpa.Utilization),
	}
	if kind != "cpu" && kind != "memory" {
		target := at.target.Number(scalerOf(kind).fallback, leastTarget, largestValue)
		m.Target = int64(math.Round(hpa.Milli * target))
		return m
	}
	m.Name = kind
	m.Source = hpa.Resource
	targetType := at.kind
	if !targetType.Exists() {
		targetType = t.Get("metadata", "type") // where older releases of KEDA have it
	}
	m.Type = manifest.OneOf(targetType, hpa.Utilization, hpa.AverageValue)
	if m.Type == hpa.Utilization {
		m.Target = int64(at.target.Int(manifest.Required, 1, hpa.MostUtilization))
	} else {
		m.Target = at.target.Milli(1)
	}
	return m
}
