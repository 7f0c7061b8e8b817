package manifest

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// A pod's times are only ever raised, and only as far as the evidence asks.

// Both are assumed.
const (
	// routingLag is how long a stopping pod goes on getting requests, until every proxy has heard.
	routingLag = 5 * time.Second
	// startupPeriod is that of a new start-up probe, and so the most that it holds a pod back.
	startupPeriod = time.Second
)

// defaultGrace is Kubernetes's documented one.
const defaultGrace = 30 * time.Second

// sleepCommand finds the wait in a hook such as ["sh", "-c", "sleep 15"].
var sleepCommand = regexp.MustCompile(`sleep[\s",]+(\d{1,5})`)

func readPodTimes(pod, container Node) *controller.Pod {
	hook := container.Get("lifecycle", "preStop")
	p := &controller.Pod{
		Grace:      pod.Get("terminationGracePeriodSeconds").Seconds(defaultGrace, 0, Most),
		HasPreStop: hook.Exists(),
		PreStop:    hook.Get("sleep", "seconds").Seconds(0, 0, Most),
		Startup:    readKillingProbe(container.Get("startupProbe")),
		Liveness:   readKillingProbe(container.Get("livenessProbe")),
	}
	if found := sleepCommand.FindStringSubmatch(hook.Get("exec").JSON()); found != nil {
		seconds, _ := strconv.Atoi(found[1]) // they are digits
		p.PreStop = time.Duration(seconds) * time.Second
	}
	return p
}

func readKillingProbe(probe Node) *controller.KillingProbe {
	for _, kind := range []string{"httpGet", "tcpSocket", "grpc", "exec"} {
		if check := probe.Get(kind); check.Exists() {
			times := probeTimes(probe)
			return &controller.KillingProbe{
				Kind: kind, Check: check.JSON(), Failures: times.Failures,
				Delay: times.Delay.Duration(), Period: times.Period.Duration(), Timeout: times.Timeout.Duration(),
			}
		}
	}
	return nil
}

// podChange is a value for a field of the pod, or of the service's container.
type podChange struct {
	inContainer bool
	keys        []string
	value       any
}

// podChanges give a workload the time that it needs to start and to stop, and at least a grace period.
func podChanges(w controller.Workload, grace time.Duration) (all []podChange) {
	if w.Pod == nil {
		return nil
	}
	if change, needed := startupChange(w); needed {
		all = append(all, change)
	}
	if w.DropsWork && w.Queue == nil && !w.Pod.HasPreStop {
		preStop := routingLag + w.Drain
		hook := Map{"sleep", Map{"seconds", controller.Whole(preStop)}}
		all = append(all, podChange{inContainer: true, keys: []string{"lifecycle", "preStop"}, value: hook})
		grace = max(grace, preStop+w.Pod.Grace) // the hook's time comes out of it
	}
	if grace > w.Pod.Grace {
		all = append(all, podChange{keys: []string{"terminationGracePeriodSeconds"}, value: controller.Whole(grace)})
	}
	return all
}

// startupChange keeps a slow start from being taken for a hang. A new probe asks what the liveness
// probe does, which the pod must pass in any case.
func startupChange(w controller.Workload) (_ podChange, needed bool) {
	probe := cmp.Or(w.Pod.Startup, w.Pod.Liveness)
	allowance := controller.BootMargin * w.Boot
	if probe == nil || probe.Allows() >= allowance {
		return podChange{}, false
	}
	if w.Pod.Startup != nil {
		failures := units.Ceil(float64(allowance-probe.Delay) / float64(probe.Period))
		return podChange{inContainer: true, keys: []string{"startupProbe", "failureThreshold"}, value: failures}, true
	}
	return podChange{inContainer: true, keys: []string{"startupProbe"}, value: Map{
		probe.Kind, FromJSON(probe.Check),
		"periodSeconds", controller.Whole(startupPeriod),
		"timeoutSeconds", controller.Whole(probe.Timeout),
		"failureThreshold", controller.Whole(allowance) / controller.Whole(startupPeriod),
	}}, true
}

// DeploymentPatch has those changes by themselves. It has none for a pod that was not seen, and says what to check.
func DeploymentPatch(w controller.Workload, grace time.Duration) model.File {
	const name = "deployment-patch.yaml"
	var pod, container Map
	for _, c := range podChanges(w, grace) {
		entry := Map{c.keys[0], c.value}
		if len(c.keys) > 1 {
			entry = Map{c.keys[0], Map{c.keys[1], c.value}}
		}
		if c.inContainer {
			container = append(container, entry...)
		} else {
			pod = append(pod, entry...)
		}
	}
	if container != nil {
		pod = append(pod, "containers", []Map{append(Map{"name", w.Container}, container...)})
	}
	metadata := Map{"name", w.Name, "namespace", w.Namespace}
	patch := Map{"apiVersion", apiVersionOf(w), "kind", kindOf(w), "metadata", metadata}
	comments := []string{fmt.Sprintf("kubectl patch %s %s --patch-file %s", strings.ToLower(kindOf(w)), w.Name, name)}
	if pod != nil {
		patch = append(patch, "spec", Map{"template", Map{"spec", pod}})
	} else {
		comments = append(comments, "It changes nothing.")
	}
	return model.File{Name: name, Content: YAML(patch, append(comments, podAdvice(w)...)...)}
}

// podAdvice is what the user must see to, since it is not safe to change.
func podAdvice(w controller.Workload) (all []string) {
	wait := units.InSeconds(routingLag + w.Drain)
	switch {
	case w.Pod == nil:
	case w.Queue == nil && w.Pod.HasPreStop && w.Pod.PreStop < wait.Duration():
		return []string{fmt.Sprintf("Your hook before a stop is left as it is. It should wait about %s.", wait)}
	case w.Queue == nil && w.DropsWork && !w.Pod.HasPreStop:
		return []string{"The sleep in the hook needs Kubernetes 1.30."}
	default:
		return nil
	}
	all = []string{"Put the workload into autoscaler.file to have these checked, and raised where they fall short:"}
	if w.CPURequest > 0 {
		all = append(all, fmt.Sprintf("- A CPU target in percent is of a request of %s.", w.CPURequest))
	}
	if w.Boot > 0 {
		start := units.InSeconds(controller.BootMargin * w.Boot)
		all = append(all, fmt.Sprintf("- A probe that restarts the container should allow it %s to start.", start))
	}
	if w.Queue != nil {
		return append(all, fmt.Sprintf("- The grace period should be at least %s.", units.InSeconds(w.Drain)))
	}
	return append(all, fmt.Sprintf("- A pod that is stopped should go on serving for %s, as by a hook that sleeps.", wait))
}
