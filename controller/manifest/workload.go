package manifest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Scaled starts a source with what the file says of the workload that an object
// scales. container names the one whose CPU counts, if not all do.
func Scaled(object Node, container string) *controller.Source {
	ref := object.Get("spec", "scaleTargetRef")
	namespace := object.Namespace()
	s := &controller.Source{Workload: controller.Workload{
		Name:       ref.Get("name").Text(),
		Namespace:  namespace,
		Container:  container,
		Autoscaler: object.Names()[0],
		Kind:       ref.Get("kind").Text(),
		APIVersion: ref.Get("apiVersion").Text(),
	}}
	for _, o := range object.file.Objects {
		own := o.Namespace()
		sameNamespace := own == namespace || own == "" || namespace == ""
		if o.Kind() == kindOf(s.Workload) && o.Names()[0] == s.Workload.Name && sameNamespace {
			ReadPod(s, o.Get("spec", "template", "spec"), container)
		}
	}
	return s
}

const deployment = "Deployment"

func kindOf(w controller.Workload) string { return cmp.Or(w.Kind, deployment) }

// ReadPod adds a pod's CPU and probes to a source.
func ReadPod(s *controller.Source, pod Node, only string) {
	all := containers(pod, only)
	service := serviceAmong(all, s.Workload.Name)
	for i, c := range all {
		request := cmp.Or(cores(c, "requests"), cores(c, "limits"))
		s.CPURequest += request
		if request == 0 {
			s.NoRequest = containerName(c)
		}
		if i == service {
			s.Workload.CPURequest = request
			readService(s, c)
			continue
		}
		unmodelled := fmt.Sprintf("the CPU that container %s uses (its request is counted)", containerName(c))
		s.Unmodelled = append(s.Unmodelled, unmodelled)
	}
	if whole := cores(pod, "requests"); whole > 0 {
		s.CPURequest = whole
		s.NoRequest = ""
	}
}

func containerName(c Node) string { return c.Get("name").Text() }

// containers lists those that run for as long as a pod does, or only the one that is named.
func containers(pod Node, only string) []Node {
	var sidecars []Node
	for _, c := range pod.Get("initContainers").Items() {
		if c.Get("restartPolicy").Text() == "Always" {
			sidecars = append(sidecars, c)
		}
	}
	all := append(pod.Get("containers").Items(), sidecars...)
	return slices.DeleteFunc(all, func(c Node) bool { return only != "" && containerName(c) != only })
}

// serviceAmong finds the container that is named after its workload, or else the first that is no proxy.
func serviceAmong(all []Node, workload string) int {
	for i, c := range all {
		if containerName(c) == workload {
			return i
		}
	}
	for i, c := range all {
		if name := containerName(c); !strings.Contains(name, "proxy") && name != "envoy" {
			return i
		}
	}
	return 0
}

func cores(container Node, kind string) units.Cores {
	if n := container.Get("resources", kind, "cpu"); n.Exists() {
		return units.Cores(n.Milli(0)) / 1000
	}
	return 0
}

// longestProbeSeconds is a limit on each of a probe's times.
const longestProbeSeconds = 24 * 60 * 60

func readService(s *controller.Source, c Node) {
	startup, readiness := c.Get("startupProbe"), c.Get("readinessProbe")
	w := &s.Workload
	w.Container = containerName(c)
	w.Image = c.Get("image").Text()
	s.CPULimit = cores(c, "limits")
	w.HasStartup, w.HasReadiness = startup.Exists(), readiness.Exists()
	w.ReadyPath = readiness.Get("httpGet", "path").Text()
	w.Port, _ = strconv.Atoi(readiness.Get("httpGet", "port").Text())
	if w.Port == 0 { // a port may go by its name
		w.Port = c.Get("ports").Item(0).Get("containerPort").Int(0, 1, math.MaxUint16)
	}
	s.Checks.Readiness = healthCheck(readiness)
	s.Checks.Liveness = healthCheck(c.Get("livenessProbe"))
	s.OtherReadiness = readiness.Exists() && s.Checks.Readiness == nil
	usualPeriod := model.KubernetesCheck().Period.Duration()
	for _, probe := range []Node{startup, readiness} {
		if probe.Exists() {
			delay := probe.Get("initialDelaySeconds").Seconds(0, 0, longestProbeSeconds)
			period := probe.Get("periodSeconds").Seconds(usualPeriod, 0, longestProbeSeconds)
			s.Probe.Delay = max(s.Probe.Delay, delay)
			s.Probe.Period = max(s.Probe.Period, period)
		}
	}
}

// healthCheck is nil unless the probe asks over HTTP.
func healthCheck(probe Node) *model.HealthCheck {
	if !probe.Get("httpGet").Exists() {
		return nil
	}
	// The API server takes zero for the default.
	seconds := func(key string) units.Seconds {
		return units.InSeconds(probe.Get(key).Seconds(0, 0, longestProbeSeconds))
	}
	count := func(key string) int { return probe.Get(key).Int(0, 0, math.MaxInt32) }
	usual := model.KubernetesCheck()
	return &model.HealthCheck{
		Path:      "/" + strings.TrimPrefix(probe.Get("httpGet", "path").Text(), "/"),
		Delay:     seconds("initialDelaySeconds"),
		Period:    cmp.Or(seconds("periodSeconds"), usual.Period),
		Timeout:   cmp.Or(seconds("timeoutSeconds"), usual.Timeout),
		Failures:  cmp.Or(count("failureThreshold"), usual.Failures),
		Successes: cmp.Or(count("successThreshold"), usual.Successes),
	}
}
