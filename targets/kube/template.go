package kube

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/yaml"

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

// bare is a template of one empty container, which can pull what this one can.
func (t template) bare() template {
	return template{PodTemplateSpec: core.PodTemplateSpec{Spec: core.PodSpec{
		Containers: []core.Container{{Name: "main"}}, ImagePullSecrets: t.Spec.ImagePullSecrets, AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
	}}}
}

func (b *Backend) readTemplate(ctx context.Context) (t template, err error) {
	var d *apps.Deployment
	switch c := b.cluster; {
	case c.Deployment != "":
		d, err = read[apps.Deployment](ctx, b.request("GET", deployments, c.Deployment))
	case c.Manifest != "":
		d, err = deploymentIn(c.Manifest)
	default:
		return t.bare(), nil
	}
	if err != nil {
		return t, model.NewInputError("the Deployment cannot be copied: %w", err)
	}
	return copyOf(d, b.cluster.Container)
}

func deploymentIn(path string) (*apps.Deployment, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text := transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	var found []unstructured.Unstructured
	for documents := yaml.NewYAMLOrJSONDecoder(text, 4096); ; {
		var object unstructured.Unstructured
		if err := documents.Decode(&object.Object); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all := []unstructured.Unstructured{object}
		if list, err := object.ToList(); err == nil && object.IsList() {
			all = list.Items
		}
		found = append(found, slices.DeleteFunc(all, func(o unstructured.Unstructured) bool { return o.GetKind() != "Deployment" })...)
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s has %s: want one", path, units.Count(len(found), "Deployment"))
	}
	d := new(apps.Deployment)
	return d, runtime.DefaultUnstructuredConverter.FromUnstructured(found[0].Object, d)
}

func copyOf(d *apps.Deployment, container string) (template, error) {
	t := template{PodTemplateSpec: d.Spec.Template}
	var names []string
	for _, c := range t.Spec.Containers {
		names = append(names, c.Name)
	}
	if t.main = slices.Index(names, cmp.Or(container, t.Annotations[mainAnnotation], d.Name)); container == "" && len(names) == 1 {
		t.main = 0
	} else if t.main < 0 {
		return t, model.NewInputError("which container of %s is the service is unknown: want service.kubernetes.container, one of %s", d.Name, names)
	}
	for _, v := range t.Spec.Volumes {
		if claim := v.PersistentVolumeClaim; claim != nil && !claim.ReadOnly {
			return t, model.NewInputError("a copy of %s would write to its claim %s: give a manifest that has an emptyDir in its place", d.Name, claim.ClaimName)
		}
	}
	if t.Spec.HostNetwork {
		return t, model.NewInputError("a copy of %s would take its ports on the nodes, since it has hostNetwork", d.Name)
	}
	return t, nil
}

// beside lists the containers that run as long as the pod does.
func beside(spec core.PodSpec) []core.Container {
	sidecars := slices.DeleteFunc(slices.Clone(spec.InitContainers), func(c core.Container) bool { return c.RestartPolicy == nil })
	return append(sidecars, spec.Containers...)
}

func cores(q *quantity.Quantity) units.Cores { return units.Cores(q.MilliValue()) / 1000 }

// complete gives a spec what it leaves to the template. CPU is that of the whole pod, as an HPA counts it.
func (t template) complete(spec *targets.Spec) error {
	service, c, all := &spec.Service, t.Spec.Containers[t.main], beside(t.Spec)
	service.Image = cmp.Or(service.Image, c.Image)
	if probe := c.ReadinessProbe; probe != nil && probe.HTTPGet != nil && probe.HTTPGet.Scheme != core.URISchemeHTTPS && len(c.Ports) <= 1 {
		if port := probe.HTTPGet.Port; len(c.Ports) == 0 || port.StrVal != "" || port.IntVal == c.Ports[0].ContainerPort {
			service.Ready, service.Port = cmp.Or(service.Ready, probe.HTTPGet.Path), cmp.Or(service.Port, int(port.IntVal))
		}
	}
	if i := slices.IndexFunc(c.Ports, func(p core.ContainerPort) bool { return p.Name == "http" || len(c.Ports) == 1 }); i >= 0 {
		service.Port = cmp.Or(service.Port, int(c.Ports[i].ContainerPort))
	} else if service.Port == 0 && len(c.Ports) > 1 && !spec.Workers {
		return model.NewInputError("container %s has %d ports, and none is named http: want service.port", c.Name, len(c.Ports))
	}
	if grace := t.Spec.TerminationGracePeriodSeconds; grace != nil && spec.Grace == targets.UsualGrace {
		spec.Grace = time.Duration(*grace) * time.Second
	}
	var request, limit units.Cores
	limited := true
	for _, c := range all {
		own := cores(c.Resources.Limits.Cpu())
		request, limit, limited = request+cmp.Or(cores(c.Resources.Requests.Cpu()), own), limit+own, limited && own > 0
	}
	if service.CPURequest > 0 && len(all) > 1 && units.Round(float64(service.CPURequest), 6) != units.Round(float64(request), 6) {
		return model.NewInputError("the pod's %d containers request %s in all, and the scenario has %s: leave service.cpu out", len(all), request, service.CPURequest)
	}
	if service.CPURequest == 0 || len(all) > 1 {
		if service.CPURequest, service.CPULimit = request, 0; limited {
			service.CPULimit = limit
		}
	}
	if service.CPURequest == 0 {
		return model.NewInputError("a replica requests no CPU, so what it gets depends on its neighbours: want service.cpu")
	}
	service.Memory = cmp.Or(service.Memory, units.Bytes(c.Resources.Limits.Memory().Value()))
	return nil
}

// running is the template with a program in its container, and with only these labels.
func (t template) running(p targets.Program, own map[string]string) core.PodTemplateSpec {
	out := *t.DeepCopy()
	c := &out.Spec.Containers[t.main]
	relabel(&out, own)
	meta.SetMetaDataAnnotation(&out.ObjectMeta, mainAnnotation, c.Name)
	// A node that is taken away in mid-trial would look like a crash.
	meta.SetMetaDataAnnotation(&out.ObjectMeta, "cluster-autoscaler.kubernetes.io/safe-to-evict", "false")
	out.Spec.Hostname, out.Spec.Subdomain, out.Spec.ReadinessGates = "", "", nil
	for _, other := range out.Spec.Containers {
		for i := range other.Ports {
			other.Ports[i].HostPort = 0
		}
	}
	copied := c.Image != ""
	if p.Port > 0 {
		_, given := p.Env["PORT"]
		if p = p.WithPort(p.Port); copied && !given {
			delete(p.Env, "PORT")
		}
	}
	p = p.WithPostgres()
	if c.Image = p.Image; len(p.Command) > 0 {
		c.Command, c.Args = literal(p.Command...), nil
	}
	if len(p.Args) > 0 {
		c.Args = literal(p.Args...)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		if i := slices.IndexFunc(c.Env, func(v core.EnvVar) bool { return v.Name == name }); i >= 0 {
			c.Env[i] = core.EnvVar{Name: name, Value: literal(p.Env[name])[0]}
		} else {
			c.Env = append(c.Env, core.EnvVar{Name: name, Value: literal(p.Env[name])[0]})
		}
	}
	if len(beside(out.Spec)) == 1 {
		size(&c.Resources, p)
	}
	switch port := intstr.FromInt(p.Port); {
	case p.Name == targets.Setup:
		c.StartupProbe, c.ReadinessProbe, c.LivenessProbe = nil, nil, nil
	case c.ReadinessProbe != nil || p.Port == 0:
	case p.Ready != "":
		c.ReadinessProbe = everySecond(core.ProbeHandler{HTTPGet: &core.HTTPGetAction{Path: p.Ready, Port: port}})
	case !copied:
		c.ReadinessProbe = everySecond(core.ProbeHandler{TCPSocket: &core.TCPSocketAction{Port: port}})
	}
	return out
}

func everySecond(check core.ProbeHandler) *core.Probe {
	return &core.Probe{ProbeHandler: check, PeriodSeconds: 1, TimeoutSeconds: 2, FailureThreshold: 10}
}

// literal keeps the kubelet from expanding $(NAME), or taking $$ for $.
func literal(texts ...string) (out []string) {
	for _, text := range texts {
		out = append(out, strings.ReplaceAll(text, "$", "$$"))
	}
	return out
}

func size(r *core.ResourceRequirements, p targets.Program) {
	milli := func(c units.Cores) quantity.Quantity {
		return *quantity.NewMilliQuantity(int64(1000*c+0.5), quantity.DecimalSI)
	}
	requests, limits := core.ResourceList{}, core.ResourceList{}
	maps.Copy(requests, r.Requests)
	maps.Copy(limits, r.Limits)
	if delete(limits, core.ResourceCPU); p.CPULimit > 0 {
		limits[core.ResourceCPU] = milli(p.CPULimit)
	}
	if p.CPURequest > 0 {
		requests[core.ResourceCPU] = milli(p.CPURequest)
	}
	if p.Memory > 0 {
		if limits[core.ResourceMemory] = *quantity.NewQuantity(int64(p.Memory), quantity.BinarySI); requests.Memory().Value() > int64(p.Memory) {
			requests[core.ResourceMemory] = limits[core.ResourceMemory]
		}
	}
	r.Requests, r.Limits = requests, limits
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
		required, preferred := a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		for i := range required {
			follow(&required[i].LabelSelector)
		}
		for i := range preferred {
			follow(&preferred[i].PodAffinityTerm.LabelSelector)
		}
	}
	t.Labels = own
}

// mountInit gives PostgreSQL the files that it runs on a new database.
func (b *Backend) mountInit(ctx context.Context, p targets.Program, spec *core.PodSpec) error {
	if p.Postgres == nil || len(p.Postgres.Init) == 0 {
		return nil
	}
	files := &core.ConfigMap{ObjectMeta: b.owned(p.Name, dependencyRole), BinaryData: map[string][]byte{}}
	for i, path := range p.Postgres.Init {
		data, err := os.ReadFile(path)
		if files.BinaryData[fmt.Sprintf("%03d.sql", i)] = data; err != nil {
			return err
		}
	}
	if _, err := post(ctx, b.request("POST", configMaps), files); err != nil {
		return fmt.Errorf("postgres.init, which may be 1 MiB in all: %w", err)
	}
	spec.Volumes = []core.Volume{{Name: "init", VolumeSource: core.VolumeSource{ConfigMap: &core.ConfigMapVolumeSource{LocalObjectReference: core.LocalObjectReference{Name: files.Name}}}}}
	spec.Containers[0].VolumeMounts = []core.VolumeMount{{Name: "init", MountPath: "/docker-entrypoint-initdb.d"}}
	return nil
}
