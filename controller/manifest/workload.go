package manifest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Scaled starts a source with what the file says of the workload that an object
// scales. container names the one whose CPU counts, if not all do.
func Scaled(object Node, container string) *controller.Source {
	ref, namespace := object.Get("spec", "scaleTargetRef"), object.Get("metadata", "namespace").Text()
	s := &controller.Source{Workload: controller.Workload{
		Name: ref.Get("name").Text(), Namespace: namespace, Container: container, Autoscaler: object.Names()[0], Kind: ref.Get("kind").Text(), APIVersion: ref.Get("apiVersion").Text(),
	}}
	for _, o := range object.file.Objects {
		own := o.Get("metadata", "namespace").Text()
		if o.Kind() == cmp.Or(s.Workload.Kind, "Deployment") && o.Names()[0] == s.Workload.Name && cmp.Or(own, namespace) == cmp.Or(namespace, own) {
			ReadPod(s, o.Get("spec", "template", "spec"), container)
		}
	}
	return s
}

func cores(container Node, kind string) units.Cores {
	if n := container.Get("resources", kind, "cpu"); n.Exists() {
		return units.Cores(n.Milli(0)) / 1000
	}
	return 0
}

// ReadPod adds a pod's CPU and probes to a source.
func ReadPod(s *controller.Source, pod Node, only string) {
	name := func(c Node) string { return c.Get("name").Text() }
	sidecars := slices.DeleteFunc(pod.Get("initContainers").Items(), func(c Node) bool { return c.Get("restartPolicy").Text() != "Always" })
	all := slices.DeleteFunc(append(pod.Get("containers").Items(), sidecars...), func(c Node) bool { return only != "" && name(c) != only })
	// The service is the container named after its workload, or else the first that is no proxy.
	service := slices.IndexFunc(all, func(c Node) bool { return name(c) == s.Workload.Name })
	if service < 0 {
		service = max(0, slices.IndexFunc(all, func(c Node) bool { return !strings.Contains(name(c), "proxy") && name(c) != "envoy" }))
	}
	for i, c := range all {
		request := cmp.Or(cores(c, "requests"), cores(c, "limits"))
		if s.CPURequest += request; request == 0 {
			s.NoRequest = name(c)
		}
		if i == service {
			s.Workload.CPURequest = request
			readService(s, c)
		} else {
			s.Unmodelled = append(s.Unmodelled, fmt.Sprintf("the CPU that container %s uses (its request is counted)", name(c)))
		}
	}
	if whole := cores(pod, "requests"); whole > 0 {
		s.CPURequest, s.NoRequest = whole, ""
	}
}

func readService(s *controller.Source, c Node) {
	w, startup, readiness := &s.Workload, c.Get("startupProbe"), c.Get("readinessProbe")
	w.Container, w.Image, s.CPULimit = c.Get("name").Text(), c.Get("image").Text(), cores(c, "limits")
	w.HasStartup, w.HasReadiness, w.ReadyPath = startup.Exists(), readiness.Exists(), readiness.Get("httpGet", "path").Text()
	if w.Port, _ = strconv.Atoi(readiness.Get("httpGet", "port").Text()); w.Port == 0 { // a port may go by its name
		w.Port = c.Get("ports").Item(0).Get("containerPort").Int(0, 1, 65535)
	}
	s.Checks.Readiness = healthCheck(readiness)
	s.Checks.Liveness = healthCheck(c.Get("livenessProbe"))
	s.OtherReadiness = readiness.Exists() && s.Checks.Readiness == nil
	for _, probe := range []Node{startup, readiness} {
		if probe.Exists() {
			s.Probe.Delay = max(s.Probe.Delay, probe.Get("initialDelaySeconds").Seconds(0, 0, 86400))
			s.Probe.Period = max(s.Probe.Period, probe.Get("periodSeconds").Seconds(10*time.Second, 0, 86400))
		}
	}
}

// healthCheck is nil unless the probe asks over HTTP.
func healthCheck(probe Node) *model.HealthCheck {
	if !probe.Get("httpGet").Exists() {
		return nil
	}
	// The API server takes zero for the default.
	seconds := func(key string) units.Seconds { return units.InSeconds(probe.Get(key).Seconds(0, 0, 86400)) }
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

// Metadata is an exported autoscaler's. It keeps the user's name for it, so that
// applying it does not make a second one.
func Metadata(w controller.Workload) Map {
	return Map{"name", cmp.Or(w.Autoscaler, w.Name), "namespace", w.Namespace}
}

// Target is what an exported autoscaler scales.
func Target(w controller.Workload) Map {
	kind := cmp.Or(w.Kind, "Deployment")
	if w.APIVersion == "" || kind == "Deployment" { // older versions of that are gone
		w.APIVersion = "apps/v1"
	}
	return Map{"apiVersion", w.APIVersion, "kind", kind, "name", w.Name}
}

// Probes are the container's fields that let it take traffic as soon as it can, and
// restart it only after three times its slowest boot. A probe that it has already
// keeps its own check.
func Probes(w controller.Workload) Map {
	check := map[bool]Map{false: {"tcpSocket", Map{"port", w.Port}}}
	if w.ReadyPath != "" {
		check[false] = Map{"httpGet", Map{"path", w.ReadyPath, "port", w.Port}}
	}
	return Map{
		"startupProbe", slices.Concat(check[w.HasStartup], Map{"initialDelaySeconds", 0, "periodSeconds", 1, "failureThreshold", max(30, 3*controller.Whole(w.Boot))}),
		"readinessProbe", slices.Concat(check[w.HasReadiness], Map{"initialDelaySeconds", 0, "periodSeconds", 2, "timeoutSeconds", 2, "failureThreshold", 5}),
	}
}

// Resources is the CPU request that a target in percent is of, or nil.
func Resources(w controller.Workload) any {
	if w.CPURequest == 0 {
		return nil
	}
	return Map{"requests", Map{"cpu", fmt.Sprintf("%.0fm", 1000*float64(w.CPURequest))}}
}

// DeploymentPatch carries warm-up and draining, which an HPA has no fields for.
func DeploymentPatch(w controller.Workload) model.File {
	// A pod goes on getting requests for a few seconds, until every proxy has heard.
	wait := 5 + controller.Whole(w.Drain)
	container := slices.Concat(Map{"name", cmp.Or(w.Container, w.Name), "resources", Resources(w)}, Probes(w),
		Map{"lifecycle", Map{"preStop", Map{"sleep", Map{"seconds", wait}}}})
	comments := []string{
		fmt.Sprintf("kubectl patch %s %s --patch-file deployment-patch.yaml", strings.ToLower(cmp.Or(w.Kind, "Deployment")), w.Name),
		"The sleep in preStop needs Kubernetes 1.30.",
	}
	switch {
	case w.Queue != nil: // nothing routes to a worker
		container, comments = container[:4], append(comments[:1], "Check the container's name, and that the grace period outlasts your longest job.")
	case w.Image == "" || w.Container == "":
		comments = append(comments, "Check the container's name, its port and the probes' kind against your own.")
	}
	return model.File{Name: "deployment-patch.yaml", Content: YAML(Map{
		"apiVersion", Target(w)[1], "kind", Target(w)[3], "metadata", Map{"name", w.Name, "namespace", w.Namespace},
		"spec", Map{"minReadySeconds", controller.Whole(w.Warming), "template", Map{"spec", Map{
			"terminationGracePeriodSeconds", wait + 25, "containers", []Map{container},
		}}},
	}, comments...)}
}
