package manifest

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Workload is what an autoscaler scales, as far as its file has it.
type Workload struct {
	*controller.Source
	// object, pod and container are the service's. They do not exist if the file lacks them.
	object, pod, container Node
}

// scaledBy names the workload that a field of an object's spec refers to.
func scaledBy(object Node, field string) string {
	ref := object.Get("spec", field)
	if name := ref.Get("name").Text(); name != "" {
		return path.Join(cmp.Or(object.Namespace(), "default"), cmp.Or(ref.Get("kind").Text(), deployment), name)
	}
	return ""
}

// Counted has, for CPU and for memory, the one container that counts, if not all do.
// It lacks a signal that is not scaled on as a share of a request.
type Counted map[model.Signal]string

// Scaled starts a source with what the file says of the workload that an object scales.
func Scaled(object Node, counted Counted) Workload {
	ref := object.Get("spec", "scaleTargetRef")
	if !ref.Get("name").Exists() {
		ref.Get("name").Fail("without it this is only a patch, so give the folder that has its kustomization.yaml")
	}
	namespace := object.Namespace()
	w := Workload{Source: &controller.Source{OnlyContainer: counted[model.CPU], Workload: controller.Workload{
		Name:       ref.Get("name").Text(),
		Namespace:  namespace,
		Container:  counted[model.CPU],
		Autoscaler: object.Names()[0],
		Kind:       ref.Get("kind").Text(),
		APIVersion: ref.Get("apiVersion").Text(),
	}}}
	for _, o := range object.file.Objects {
		own := o.Namespace()
		sameNamespace := own == namespace || own == "" || namespace == ""
		if o.Kind() == kindOf(w.Workload) && o.Names()[0] == w.Workload.Name && sameNamespace {
			w.object = o
			w.pod = o.Get("spec", "template", "spec")
			w.container = ReadPod(w.Source, w.pod, counted)
		}
		if len(counted) > 0 && resizes(o) && scaledBy(o, "targetRef") == scaledBy(object, "scaleTargetRef") {
			w.Has(model.VerticalAutoscaler, o.Names()[0])
		}
	}
	w.Multiplexed = w.multiplexed()
	if w.object.Exists() && w.object.Get("spec", "replicas").Exists() && !w.isFromCluster() {
		w.FixesCount("replicas", w.object.Get("spec", "replicas").Int(0, 0, Most))
	}
	return w
}

var multiplexedPort = regexp.MustCompile(`(?i)^(kubernetes\.io/)?(grpc|h2c?|http2)(-|$)`)

// multiplexed goes by the names of the container's ports, and by the ports of the Services that select its pod.
func (w Workload) multiplexed() bool {
	if !w.object.Exists() {
		return false
	}
	ports := w.container.Get("ports").Items()
	labels := w.object.Get("spec", "template", "metadata", "labels").Strings()
	for _, o := range w.object.file.Objects {
		if o.Kind() != "Service" {
			continue
		}
		selects := o.Get("spec", "selector").Exists()
		for key, value := range o.Get("spec", "selector").Strings() {
			selects = selects && labels[key] == value
		}
		if selects {
			ports = append(ports, o.Get("spec", "ports").Items()...)
		}
	}
	return slices.ContainsFunc(ports, func(port Node) bool {
		return multiplexedPort.MatchString(port.Get("name").Text()) ||
			multiplexedPort.MatchString(port.Get("appProtocol").Text())
	})
}

// isFromCluster is for the output of kubectl get, where the count is only the present one.
func (w Workload) isFromCluster() bool { return w.object.Get("metadata", "uid").Exists() }

func resizes(o Node) bool {
	return o.Kind() == "VerticalPodAutoscaler" && o.Get("spec", "updatePolicy", "updateMode").Text() != "Off"
}

// Grace is the pod's, and zero if that is unknown.
func (w Workload) Grace() time.Duration {
	if w.Workload.Pod == nil {
		return 0
	}
	return w.Workload.Pod.Grace
}

// Edit gives the pod what it needs. It also removes a count that is far under the max. That costs one
// last fall, to a single replica, which is no gain on a count that keeps most of the fleet.
func (w Workload) Edit(e *Editor, needs controller.Workload, grace time.Duration, most int) {
	for _, c := range podChanges(needs, grace) {
		if c.inContainer {
			e.Set(w.container.Get(c.keys...), c.value)
		} else {
			e.Set(w.pod.Get(c.keys...), c.value)
		}
	}
	if fixed, has := w.Problem(model.FixedCount); has && fixed.Seen.Count > 0 && 2*fixed.Seen.Count <= most {
		e.Remove(w.object.Get("spec", "replicas"))
	}
}

const deployment = "Deployment"

func kindOf(w controller.Workload) string { return cmp.Or(w.Kind, deployment) }

// ReadPod adds a pod's requests and probes to a source, and returns the service's container.
func ReadPod(s *controller.Source, pod Node, counted Counted) Node {
	s.CPURequest = units.Cores(request(s, pod, model.CPU, counted)) / milli
	s.MemoryRequest = units.Bytes(request(s, pod, model.Memory, counted) / milli)
	all := containers(pod, counted[model.CPU])
	if len(all) == 0 {
		return Node{}
	}
	whole := containers(pod, "")
	if main := whole[serviceAmong(whole, s.Workload.Name)]; len(all) == 1 && isSidecar(all[0]) && !isSidecar(main) {
		s.Has(model.ScalesOnSidecar, containerName(all[0]))
	}
	service := serviceAmong(all, s.Workload.Name)
	for i, c := range all {
		if i != service {
			s.Unmodelled = append(s.Unmodelled, "what container "+containerName(c)+" uses, which is taken as nothing")
		}
	}
	readService(s, all[service])
	s.Workload.Pod = readPodTimes(pod, all[service])
	return all[service]
}

const milli = 1000

// request is the whole pod's, in thousandths. A container that has only a limit requests that.
func request(s *controller.Source, pod Node, resource model.Signal, counted Counted) (total int64) {
	only, scaledOn := counted[resource]
	if whole := amount(pod, "requests", resource); whole > 0 && only == "" {
		return whole
	}
	for _, c := range containers(pod, only) {
		own := cmp.Or(amount(c, "requests", resource), amount(c, "limits", resource))
		if own == 0 && scaledOn {
			s.Problems = append(s.Problems, model.Reason{Code: model.NoRequest, Name: containerName(c), Signal: resource})
		}
		total += own
	}
	return total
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

// usualSidecars are in the names of containers that help a service.
var usualSidecars = regexp.MustCompile(`proxy|envoy|nginx|sidecar|agent|exporter|collector|fluent|otel|daprd`)

func isSidecar(c Node) bool { return usualSidecars.MatchString(containerName(c)) }

// serviceAmong finds the container that is named after its workload, or else the largest that is no sidecar.
func serviceAmong(all []Node, workload string) (best int) {
	size := func(c Node) units.Cores { return cmp.Or(cores(c, "requests"), cores(c, "limits")) }
	for i, c := range all {
		switch {
		case containerName(c) == workload:
			return i
		case isSidecar(c):
		case isSidecar(all[best]) || size(c) > size(all[best]):
			best = i
		}
	}
	return best
}

func amount(container Node, kind string, resource model.Signal) int64 {
	if n := container.Get("resources", kind, string(resource)); n.Exists() {
		return n.Milli(0)
	}
	return 0
}

func cores(container Node, kind string) units.Cores {
	return units.Cores(amount(container, kind, model.CPU)) / milli
}

// longestProbeSeconds is a limit on each of a probe's times.
const longestProbeSeconds = 24 * 60 * 60

func readService(s *controller.Source, c Node) {
	startup, readiness := c.Get("startupProbe"), c.Get("readinessProbe")
	w := &s.Workload
	w.Container = containerName(c)
	w.Image = c.Get("image").Text()
	s.CPULimit = cores(c, "limits")
	w.CPURequest = cmp.Or(cores(c, "requests"), s.CPULimit)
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

// healthCheck is nil unless the probe asks over HTTP or gRPC.
func healthCheck(probe Node) *model.HealthCheck {
	var asked string
	switch {
	case probe.Get("httpGet").Exists():
		asked = "/" + strings.TrimPrefix(probe.Get("httpGet", "path").Text(), "/")
	case probe.Get("grpc").Exists():
		asked = model.GRPCCheck(probe.Get("grpc", "service").Text())
	default:
		return nil
	}
	check := probeTimes(probe)
	check.Path = asked
	return &check
}

func probeTimes(probe Node) model.HealthCheck {
	// The API server takes zero for the default.
	seconds := func(key string) units.Seconds {
		return units.InSeconds(probe.Get(key).Seconds(0, 0, longestProbeSeconds))
	}
	count := func(key string) int { return probe.Get(key).Int(0, 0, math.MaxInt32) }
	usual := model.KubernetesCheck()
	return model.HealthCheck{
		Delay:     seconds("initialDelaySeconds"),
		Period:    cmp.Or(seconds("periodSeconds"), usual.Period),
		Timeout:   cmp.Or(seconds("timeoutSeconds"), usual.Timeout),
		Failures:  cmp.Or(count("failureThreshold"), usual.Failures),
		Successes: cmp.Or(count("successThreshold"), usual.Successes),
	}
}
