package manifest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// The probes and waits of an exported pod, in seconds or in tries. All are assumed.
const (
	// The startup probe asks each second, so that its failures count seconds.
	startupPeriod        = 1
	leastStartupFailures = 30

	readinessPeriod   = 2
	readinessTimeout  = 2
	readinessFailures = 5

	// routingLag is how long a stopping pod goes on getting requests, until every proxy has heard.
	routingLag = 5
	// shutdownTime is what it then has to exit in.
	shutdownTime = 25
)

// Metadata is an exported autoscaler's. It keeps the user's name for it, so that
// applying it does not make a second one.
func Metadata(w controller.Workload) Map {
	return Map{"name", cmp.Or(w.Autoscaler, w.Name), "namespace", w.Namespace}
}

// Target is what an exported autoscaler scales.
func Target(w controller.Workload) Map {
	return Map{"apiVersion", apiVersionOf(w), "kind", kindOf(w), "name", w.Name}
}

func apiVersionOf(w controller.Workload) string {
	if w.APIVersion == "" || kindOf(w) == deployment { // older versions of that are gone
		return "apps/v1"
	}
	return w.APIVersion
}

// Probes are the container's fields that let it take traffic as soon as it can, and
// restart it only well after its slowest boot.
func Probes(w controller.Workload) Map {
	startup := append(probeCheck(w, w.HasStartup),
		"initialDelaySeconds", 0,
		"periodSeconds", startupPeriod,
		"failureThreshold", max(leastStartupFailures, controller.BootMargin*controller.Whole(w.Boot)))
	readiness := append(probeCheck(w, w.HasReadiness),
		"initialDelaySeconds", 0,
		"periodSeconds", readinessPeriod,
		"timeoutSeconds", readinessTimeout,
		"failureThreshold", readinessFailures)
	return Map{"startupProbe", startup, "readinessProbe", readiness}
}

// probeCheck is what a probe asks. One that the container has already keeps its own.
func probeCheck(w controller.Workload, exists bool) Map {
	switch {
	case exists:
		return nil
	case w.ReadyPath == "":
		return Map{"tcpSocket", Map{"port", w.Port}}
	}
	return Map{"httpGet", Map{"path", w.ReadyPath, "port", w.Port}}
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
	const name = "deployment-patch.yaml"
	wait := routingLag + controller.Whole(w.Drain)
	container := Map{"name", cmp.Or(w.Container, w.Name), "resources", Resources(w)}
	comments := []string{fmt.Sprintf("kubectl patch %s %s --patch-file %s", strings.ToLower(kindOf(w)), w.Name, name)}
	if w.Queue != nil { // nothing routes to a worker
		comments = append(comments, "Check the container's name, and that the grace period outlasts your longest job.")
	} else {
		container = append(container, Probes(w)...)
		container = append(container, "lifecycle", Map{"preStop", Map{"sleep", Map{"seconds", wait}}})
		comments = append(comments, "The sleep in preStop needs Kubernetes 1.30.")
		if w.Image == "" || w.Container == "" {
			comments = append(comments, "Check the container's name, its port and the probes' kind against your own.")
		}
	}
	pod := Map{"terminationGracePeriodSeconds", wait + shutdownTime, "containers", []Map{container}}
	patch := Map{
		"apiVersion", apiVersionOf(w),
		"kind", kindOf(w),
		"metadata", Map{"name", w.Name, "namespace", w.Namespace},
		"spec", Map{"minReadySeconds", controller.Whole(w.Warming), "template", Map{"spec", pod}},
	}
	return model.File{Name: name, Content: YAML(patch, comments...)}
}
