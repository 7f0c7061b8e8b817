package kube

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	apps "k8s.io/api/apps/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/setpoint/setpoint/internal/model"
)

// Autoscalers has a manifest for each HPA of a namespace, or of all, with as much of its Deployment as bears on
// scaling. Each is in a folder of its own. It only reads.
func Autoscalers(ctx context.Context, kubeContext, namespace string) (files []model.File, err error) {
	a, err := connect(kubeContext, cmp.Or(namespace, core.NamespaceDefault))
	if err != nil {
		return nil, err
	}
	list := func(r resource) *rest.Request {
		if namespace == "" {
			return a.client.Get().AbsPath("/apis", r.group, r.version, r.name)
		}
		return a.request("GET", r)
	}
	hpas, err := read[autoscaling.HorizontalPodAutoscalerList](ctx, list(autoscalers))
	if err != nil {
		return nil, fmt.Errorf("listing the HPAs: %w", err)
	}
	scaled, err := read[apps.DeploymentList](ctx, list(deployments))
	if err != nil {
		return nil, fmt.Errorf("listing the Deployments: %w", err)
	}
	for _, h := range hpas.Items {
		content := manifestOf("autoscaling/v2", "HorizontalPodAutoscaler", h.ObjectMeta, h.Spec)
		i := slices.IndexFunc(scaled.Items, func(d apps.Deployment) bool {
			return d.Namespace == h.Namespace && d.Name == h.Spec.ScaleTargetRef.Name
		})
		if i >= 0 && h.Spec.ScaleTargetRef.Kind == "Deployment" {
			d := scaled.Items[i]
			template := map[string]any{"spec": withoutSecrets(d.Spec.Template.Spec)}
			content += "---\n" + manifestOf("apps/v1", "Deployment", d.ObjectMeta, map[string]any{"template": template})
		}
		files = append(files, model.File{Name: path.Join(h.Namespace, h.Name, "hpa.yaml"), Content: content})
	}
	return files, nil
}

func manifestOf(version, kind string, m meta.ObjectMeta, spec any) string {
	metadata := map[string]any{"name": m.Name, "namespace": m.Namespace}
	if len(m.Labels) > 0 {
		metadata["labels"] = m.Labels
	}
	text, _ := yaml.Marshal(map[string]any{ // API objects always encode
		"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec,
	})
	return string(text)
}

// withoutSecrets keeps a pod's sizes, ports, probes and hooks, and none of its environment, commands or headers.
func withoutSecrets(pod core.PodSpec) core.PodSpec {
	reduced := func(all []core.Container) (out []core.Container) {
		for _, c := range all {
			for _, p := range []*core.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
				if p != nil {
					blank(p.Exec, p.HTTPGet)
				}
			}
			if c.Lifecycle != nil {
				c.Lifecycle = &core.Lifecycle{PreStop: c.Lifecycle.PreStop}
				if hook := c.Lifecycle.PreStop; hook != nil {
					blank(hook.Exec, hook.HTTPGet)
				}
			}
			out = append(out, core.Container{
				Name: c.Name, Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy, Lifecycle: c.Lifecycle,
				StartupProbe: c.StartupProbe, ReadinessProbe: c.ReadinessProbe, LivenessProbe: c.LivenessProbe,
			})
		}
		return out
	}
	return core.PodSpec{
		Containers: reduced(pod.Containers), InitContainers: reduced(pod.InitContainers),
		Resources: pod.Resources, TerminationGracePeriodSeconds: pod.TerminationGracePeriodSeconds,
	}
}

var sleepCommand = regexp.MustCompile(`\bsleep +\d{1,5}\b`)

// blank leaves of an action only its path, or the time that it sleeps.
func blank(exec *core.ExecAction, get *core.HTTPGetAction) {
	if exec != nil {
		exec.Command = strings.Fields(cmp.Or(sleepCommand.FindString(strings.Join(exec.Command, " ")), "hidden"))
	}
	if get != nil {
		get.HTTPHeaders = nil
		get.Path, _, _ = strings.Cut(get.Path, "?")
	}
}
