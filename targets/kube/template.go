package kube

import (
	"maps"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// mainAnnotation names a pod's own container among its sidecars, as kubectl has it.
const mainAnnotation = "kubectl.kubernetes.io/default-container"

// template is what replicas are made from.
type template struct {
	core.PodTemplateSpec
	// main is the index of the service's container.
	main int
}

// bare is a template of one empty container, which can pull what this one can. Given a user, it meets
// the restricted Pod Security level. Many images start as root, and would fail with any of its rules.
func (t template) bare(user int) template {
	spec := core.PodSpec{
		Containers:                   []core.Container{{Name: "main"}},
		ImagePullSecrets:             t.Spec.ImagePullSecrets,
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
	}
	if user > 0 {
		spec.Containers[0].SecurityContext = &core.SecurityContext{
			RunAsNonRoot:             new(true),
			RunAsUser:                new(int64(user)),
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &core.Capabilities{Drop: []core.Capability{"ALL"}},
			SeccompProfile:           &core.SeccompProfile{Type: core.SeccompProfileTypeRuntimeDefault},
		}
	}
	return template{PodTemplateSpec: core.PodTemplateSpec{Spec: spec}}
}

// withProgram is the template with a program in its container, and with only these labels.
func (t template) withProgram(p targets.Program, own map[string]string) core.PodTemplateSpec {
	out := *t.DeepCopy()
	c := &out.Spec.Containers[t.main]
	relabel(&out, own)
	meta.SetMetaDataAnnotation(&out.ObjectMeta, mainAnnotation, c.Name)
	// A node that is taken away in mid-trial would look like a crash.
	meta.SetMetaDataAnnotation(&out.ObjectMeta, "cluster-autoscaler.kubernetes.io/safe-to-evict", "false")
	detach(&out.Spec)

	copied := c.Image != ""
	if p.Port > 0 {
		_, given := p.Env["PORT"]
		p = p.WithPort(p.Port)
		if copied && !given {
			delete(p.Env, "PORT")
		}
	}
	p = p.WithPostgres()
	setCommand(c, p)
	setEnv(c, p.Env)
	if len(longRunning(out.Spec)) == 1 {
		setResources(&c.Resources, p)
	}
	setProbes(c, p, copied)
	return out
}

// detach drops what only the original can have: its name in DNS, its load balancer's gates and its ports on the node.
func detach(spec *core.PodSpec) {
	spec.Hostname = ""
	spec.Subdomain = ""
	spec.ReadinessGates = nil
	for _, c := range spec.Containers {
		for i := range c.Ports {
			c.Ports[i].HostPort = 0
		}
	}
}

func setCommand(c *core.Container, p targets.Program) {
	c.Image = p.Image
	if len(p.Command) > 0 {
		c.Command = literals(p.Command)
		c.Args = nil
	}
	if len(p.Args) > 0 {
		c.Args = literals(p.Args)
	}
}

func setEnv(c *core.Container, env map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		variable := core.EnvVar{Name: name, Value: literal(env[name])}
		if i := slices.IndexFunc(c.Env, func(v core.EnvVar) bool { return v.Name == name }); i >= 0 {
			c.Env[i] = variable
		} else {
			c.Env = append(c.Env, variable)
		}
	}
}

// literal keeps the kubelet from expanding $(NAME), or taking $$ for $.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

func literals(texts []string) (out []string) {
	for _, text := range texts {
		out = append(out, literal(text))
	}
	return out
}

// setProbes gives a readiness check to a container that listens and has none. Setup has no checks at all.
func setProbes(c *core.Container, p targets.Program, copied bool) {
	port := intstr.FromInt(p.Port)
	asked := readinessQuestion(p)
	switch {
	case p.Name == targets.Setup:
		c.StartupProbe = nil
		c.ReadinessProbe = nil
		c.LivenessProbe = nil
	case c.ReadinessProbe != nil || p.Port == 0:
	case asked != nil:
		c.ReadinessProbe = everySecond(*asked)
	case !copied:
		c.ReadinessProbe = everySecond(core.ProbeHandler{TCPSocket: &core.TCPSocketAction{Port: port}})
	}
}

// readinessQuestion is nil where a kubelet cannot ask: it speaks gRPC only in the clear, has no client
// certificate, and speaks HTTP/2 only over TLS.
func readinessQuestion(p targets.Program) *core.ProbeHandler {
	t := p.Transport
	service, isGRPC := model.GRPCService(p.Ready)
	switch {
	case isGRPC && t.TLS == nil && service != "": // the whole server may have no health check
		return &core.ProbeHandler{GRPC: &core.GRPCAction{Port: int32(p.Port), Service: &service}}
	case isGRPC, p.Ready == "", t.TLS != nil && len(t.TLS.Cert) > 0, t.TLS == nil && t.Protocol == model.HTTP2:
		return nil
	}
	get := &core.HTTPGetAction{Path: p.Ready, Port: intstr.FromInt(p.Port)}
	if t.TLS != nil {
		get.Scheme = core.URISchemeHTTPS
	}
	return &core.ProbeHandler{HTTPGet: get}
}

// everySecond is the shortest period that Kubernetes allows.
func everySecond(check core.ProbeHandler) *core.Probe {
	// Both are assumed, and lenient, so that a replica is not taken out for being busy.
	const (
		timeoutSeconds = 2
		failures       = 10
	)
	return &core.Probe{
		ProbeHandler:     check,
		PeriodSeconds:    1,
		TimeoutSeconds:   timeoutSeconds,
		FailureThreshold: failures,
	}
}

func setResources(r *core.ResourceRequirements, p targets.Program) {
	requests, limits := core.ResourceList{}, core.ResourceList{}
	maps.Copy(requests, r.Requests)
	maps.Copy(limits, r.Limits)
	delete(limits, core.ResourceCPU)
	if p.CPULimit > 0 {
		limits[core.ResourceCPU] = millicores(p.CPULimit)
	}
	if p.CPURequest > 0 {
		requests[core.ResourceCPU] = millicores(p.CPURequest)
	}
	if p.Memory > 0 {
		memory := *quantity.NewQuantity(int64(p.Memory), quantity.BinarySI)
		limits[core.ResourceMemory] = memory
		if requests.Memory().Value() > int64(p.Memory) {
			requests[core.ResourceMemory] = memory
		}
	}
	r.Requests, r.Limits = requests, limits
}

func millicores(c units.Cores) quantity.Quantity {
	return *quantity.NewMilliQuantity(int64(1000*c+0.5), quantity.DecimalSI)
}

// relabel also has the copies spread among themselves as the originals do.
func relabel(t *core.PodTemplateSpec, own map[string]string) {
	follow := func(s **meta.LabelSelector) {
		if selector, err := meta.LabelSelectorAsSelector(*s); err == nil && selector.Matches(labels.Set(t.Labels)) {
			*s = &meta.LabelSelector{MatchLabels: own}
		}
	}
	for i := range t.Spec.TopologySpreadConstraints {
		follow(&t.Spec.TopologySpreadConstraints[i].LabelSelector)
	}
	if a := t.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		required := a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		for i := range required {
			follow(&required[i].LabelSelector)
		}
		preferred := a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		for i := range preferred {
			follow(&preferred[i].PodAffinityTerm.LabelSelector)
		}
	}
	kept := maps.Clone(own)
	for _, key := range injectionLabels {
		if value, has := t.Labels[key]; has {
			kept[key] = value
		}
	}
	t.Labels = kept
}

// injectionLabels say whether a mesh adds its sidecar, which is a part of what a copy should measure.
var injectionLabels = []string{"sidecar.istio.io/inject", "istio.io/rev", "kuma.io/sidecar-injection"}
