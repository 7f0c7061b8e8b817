// Package kube runs a fleet as pods, through the API server alone.
//
// One Job, that of the generators, owns all that a run makes. They end when the harness
// goes quiet, and the cluster then removes the Job and the rest by itself.
package kube

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// The labels. A pod has no others, so no Service of the user's selects it.
const (
	runLabel   = "setpoint/run"
	ownerLabel = "setpoint/owner"
	roleLabel  = "setpoint/role"
)

// The roles of pods.
const (
	generatorRole  = "generator"
	replicaRole    = "replica"
	dependencyRole = "dependency"
	scaledRole     = "scaled" // a replica that the cluster's own HPA started

	anyRole = "" // asks for the pods of every role
)

// An object's name is the run's, a program's and a suffix. These limits keep it within Kubernetes's 63 characters.
const (
	runIDLength   = 6
	maxNameLength = 24
	suffixLength  = 5
)

// Backend is one run's part of a namespace. It implements targets.Backend.
type Backend struct {
	*api
	cluster targets.Cluster
	spec    targets.Spec
	// service is the name of the program that template is for.
	service  string
	template template
	run      string
	job      *meta.OwnerReference // nil until it is made
	// kubelet is set if CPU may be read there, which is fresher than the metrics API.
	kubelet bool

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	tasks  sync.WaitGroup

	mu   sync.Mutex
	pods map[string]*pod
	// injected says which containers the cluster adds to the pods.
	injected []string
	// stuck has the cluster's reasons for the pods that it could not place.
	stuck map[string]bool
	// appeared, if set, is told of each pod of a handover.
	appeared func(*pod)
}

// Open checks what the user may do, and reads the Deployment that it is to copy. It makes nothing.
// handOver says that the cluster's own HPA will be used.
func Open(ctx context.Context, spec targets.Spec, handOver bool) (*Backend, error) {
	cluster := *spec.Cluster
	a, err := connect(cluster.Context, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	b := &Backend{
		api:     a,
		cluster: cluster,
		service: spec.Service.Name,
		run:     "setpoint-" + rand.String(runIDLength),
		pods:    map[string]*pod{},
		stuck:   map[string]bool{},
	}
	if err := b.checkAccess(ctx, spec, handOver); err != nil {
		return nil, err
	}
	b.template, err = b.readTemplate(ctx)
	if err != nil {
		return nil, err
	}
	if err := b.template.complete(&spec); err != nil {
		return nil, err
	}
	b.spec = spec
	if err := b.checkAdmission(ctx); err != nil {
		return nil, err
	}
	b.ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	b.tasks.Go(b.watchPods)
	b.tasks.Go(b.followUsage)
	return b, nil
}

// Spec has what the scenario left to the Deployment filled in.
func (b *Backend) Spec() targets.Spec { return b.spec }

func (b *Backend) selector() string { return runLabel + "=" + b.run }

func (b *Backend) labels(role string) map[string]string {
	return map[string]string{runLabel: b.run, ownerLabel: string(targets.Self()), roleLabel: role}
}

// owned is the metadata of a new object.
func (b *Backend) owned(name, role string) meta.ObjectMeta {
	name = name[:min(len(name), maxNameLength)]
	name = strings.ToLower(strings.ReplaceAll(name, "_", "-"))
	return meta.ObjectMeta{
		Name:            fmt.Sprintf("%s-%s-%s", b.run, name, rand.String(suffixLength)),
		Labels:          b.labels(role),
		OwnerReferences: []meta.OwnerReference{*b.job},
	}
}

// Prepare implements targets.Backend.
func (b *Backend) Prepare(_ context.Context, p targets.Program) (targets.Program, error) {
	if stock, is := targets.StockImages[p.Image]; is {
		p.Image = stock
	}
	return p, nil
}

// Launch implements targets.Backend.
func (b *Backend) Launch(ctx context.Context, program targets.Program) (targets.Instance, error) {
	made, role := b.podFor(program)
	object := &core.Pod{ObjectMeta: b.owned(program.Name, role), Spec: made.Spec}
	object.Labels = made.Labels
	object.Annotations = made.Annotations
	object.Spec.RestartPolicy = core.RestartPolicyNever
	if err := b.mountInit(ctx, program, &object.Spec); err != nil {
		return nil, err
	}
	p := b.newPod(object)
	p.port = program.Port
	p.ours = true
	b.mu.Lock()
	b.pods[object.Name] = p
	b.mu.Unlock()
	if _, err := post(ctx, b.request("POST", pods), object); err != nil {
		b.observe(object, true)
		return nil, err
	}
	return p, nil
}

func (b *Backend) podFor(program targets.Program) (_ core.PodTemplateSpec, role string) {
	if program.Name == b.service || program.Name == targets.Setup {
		return b.template.withProgram(program, b.labels(replicaRole)), replicaRole
	}
	return b.template.bare(b.cluster.User).withProgram(program, b.labels(dependencyRole)), dependencyRole
}

func hasInitFiles(p targets.Program) bool { return p.Postgres != nil && len(p.Postgres.Init) > 0 }

// mountInit gives PostgreSQL the files that it runs on a new database.
func (b *Backend) mountInit(ctx context.Context, p targets.Program, spec *core.PodSpec) error {
	if !hasInitFiles(p) {
		return nil
	}
	files := &core.ConfigMap{ObjectMeta: b.owned(p.Name, dependencyRole), BinaryData: map[string][]byte{}}
	for i, path := range p.Postgres.Init {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		name := targets.InitName(i)
		files.BinaryData[name] = data
		// A mount of the whole folder would hide the image's own files.
		mount := core.VolumeMount{Name: "init", MountPath: targets.InitDir + name, SubPath: name}
		spec.Containers[0].VolumeMounts = append(spec.Containers[0].VolumeMounts, mount)
	}
	if _, err := post(ctx, b.request("POST", configMaps), files); err != nil {
		return fmt.Errorf("postgres.init, which may be 1 MiB in all: %w", err)
	}
	source := &core.ConfigMapVolumeSource{LocalObjectReference: core.LocalObjectReference{Name: files.Name}}
	spec.Volumes = []core.Volume{{Name: "init", VolumeSource: core.VolumeSource{ConfigMap: source}}}
	return nil
}

// Cores implements targets.Backend. A cluster's are not the harness's to know.
func (b *Backend) Cores() units.Cores { return 0 }

// Close implements targets.Backend.
func (b *Backend) Close() error {
	defer b.tasks.Wait()
	defer b.cancel()
	if b.job == nil {
		return nil
	}
	if err := b.remove(b.ctx, jobs, b.job.Name, nil); err != nil {
		return err
	}
	return b.awaitNone(anyRole)
}

// Clean removes the runs in a namespace that have ended, and returns how many there were.
func Clean(ctx context.Context, context, namespace string) (removed int, err error) {
	a, err := connect(context, namespace)
	if err != nil {
		return 0, err
	}
	list, err := read[batch.JobList](ctx, a.request("GET", jobs).Param("labelSelector", runLabel))
	if err != nil {
		return 0, err
	}
	for _, job := range list.Items {
		generatorEnded := job.Status.Succeeded+job.Status.Failed > 0
		if targets.Owner(job.Labels[ownerLabel]).Gone() || generatorEnded {
			if err := a.remove(ctx, jobs, job.Name, nil); err != nil {
				return removed, err
			}
			removed++
		}
	}
	return removed, nil
}
