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
	counted := manifest.Counted{}
	for _, t := range triggers {
		if kind := t.Get("type").Text(); isResource(kind) {
			readMetric(t, kind, placeOf(t)).Count(counted)
		}
	}
	scaled := manifest.Scaled(o, counted)
	s := scaled.Source
	c.HPA.Grace = scaled.Grace()
	behavior := spec.Get("advanced", "horizontalPodAutoscalerConfig", "behavior")
	var unknown []string
	c.HPA.Behavior, unknown = hpa.ReadBehavior(behavior)
	var places []place
	for _, t := range triggers {
		if t.Get("type").Text() == "cron" {
			c.Crons = append(c.Crons, readCron(t.Get("metadata")))
		} else if at, modelled := c.readTrigger(s, q, t); modelled {
			places = append(places, at)
			c.readPartitions(s, o, t)
		}
	}
	s.Config = c
	s.Problems = append(s.Problems, c.problems(s.Partitions)...)
	s.Rules = c.rules()
	s.Unmodelled = slices.Concat(s.Unmodelled, unknown,
		spec.Unread(), spec.Get("advanced").Unread("restoreToOriginalReplicaCount"))
	c.HPA.Behavior.Check(s)
	checkPauses(s, o)
	s.Patch = func(config controller.Config, needs controller.Workload) (controller.Patched, error) {
		tuned := config.(*Config)
		e := manifest.Edit(spec)
		c.patch(e, needs, spec, places, tuned)
		c.HPA.PatchAnnotation(e, o, tuned.HPA)
		scaled.Edit(e, needs, tuned.HPA.Grace, tuned.HPA.Max)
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

func checkPauses(s *controller.Source, o manifest.Node) {
	for _, name := range []string{"paused", "paused-replicas", "paused-scale-out"} {
		key := "autoscaling.keda.sh/" + name
		if value := o.Get("metadata", "annotations", key); value.Exists() && value.Text() != "false" {
			s.Has(model.ScalingOff, key)
		}
	}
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

// place is where a trigger's type, target and activation are written.
type place struct{ kind, target, activation manifest.Node }

func placeOf(trigger manifest.Node) place {
	scaler, metadata := scalerOf(trigger.Get("type").Text()), trigger.Get("metadata")
	at := place{kind: trigger.Get("metricType"), target: scaler.targetIn(metadata)}
	if scaler.activation != "" {
		at.activation = metadata.Get(scaler.activation)
	}
	return at
}

func isResource(kind string) bool { return kind == "cpu" || kind == "memory" }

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
	at := placeOf(t)
	m := readMetric(t, kind, at)
	said, mapped := q.Metrics[m.Name]
	switch instead := countsInstead(kind, metadata); {
	case instead == "" && scaler.backlog:
		m.Metric = controller.Is(model.Backlog)
	case instead != "" && !mapped:
		s.Problems = append(s.Problems, model.Reason{
			Code: model.NotABacklog, Name: m.Name, Cause: &model.Reason{Name: instead},
		})
	}
	// Every replica may export the one length of a queue, whose mean is then the whole of it.
	m.Mean = said.Signal != model.Backlog && isMean(metadata.Get("query").Text())
	if m.Mean && m.Type == hpa.AverageValue {
		s.Problems = append(s.Problems, model.Reason{Code: model.AveragedQuery, Name: m.Name})
	}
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
	trigger.Activation = at.activation.Number(0, 0, largestValue)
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
	if !isResource(kind) {
		target := at.target.Number(scalerOf(kind).fallback, leastTarget, largestValue)
		m.Target = int64(math.Round(hpa.Milli * target))
		return m
	}
	m.Name = kind
	m.Source = hpa.Resource
	m.Container = t.Get("metadata", "containerName").Text()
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
