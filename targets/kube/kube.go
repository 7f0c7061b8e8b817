// Package kube runs a fleet as pods, through the API server alone.
//
// One Job, that of the generators, owns all that a run makes. They end when the harness
// goes quiet, and the cluster then removes the Job and the rest by itself.
package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	authorization "k8s.io/api/authorization/v1"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/setpoint/setpoint/internal/model"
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
	// stuck has the cluster's reasons for the pods that it could not place.
	stuck map[string]bool
	// appeared, if set, is told of each pod of a handover.
	appeared func(*pod)
}

// Open checks what the user may do, and reads the Deployment that it is to copy. It makes nothing.
// handOver says that the cluster's own HPA will be used.
func Open(ctx context.Context, spec targets.Spec, handOver bool) (*Backend, error) {
	c := *spec.Cluster
	a, err := connect(c.Context, c.Namespace)
	if err != nil {
		return nil, err
	}
	b := &Backend{api: a, cluster: c, service: spec.Service.Name, run: "setpoint-" + rand.String(6), pods: map[string]*pod{}, stuck: map[string]bool{}}
	if b.kubelet, err = a.may(ctx, authorization.ResourceAttributes{Verb: "get", Resource: "nodes", Subresource: "proxy"}); err != nil {
		return nil, err
	}
	wanted := slices.Clone(needs)
	if c.Deployment != "" {
		wanted = append(wanted, toCopy)
	}
	if slices.ContainsFunc(spec.Dependencies, func(p targets.Program) bool { return p.Postgres != nil && len(p.Postgres.Init) > 0 }) {
		wanted = append(wanted, toInit)
	}
	if handOver {
		wanted = append(wanted, toHandOver...)
	} else if !b.kubelet {
		wanted = append(wanted, toReadUsage)
	}
	if err := a.check(ctx, wanted); err != nil {
		return nil, err
	}
	if _, err := b.fromMetricsAPI(ctx); err != nil && (handOver || !b.kubelet) {
		return nil, model.NewInputError("the cluster's metrics API does not answer, and CPU is read from it: install metrics-server (%w)", err)
	}
	if b.template, err = b.readTemplate(ctx); err == nil {
		err = b.template.complete(&spec)
	}
	b.spec = spec
	if err != nil {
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
	name = strings.ToLower(strings.ReplaceAll(name[:min(len(name), 24)], "_", "-"))
	return meta.ObjectMeta{Name: fmt.Sprintf("%s-%s-%s", b.run, name, rand.String(5)), Labels: b.labels(role), OwnerReferences: []meta.OwnerReference{*b.job}}
}

func (b *Backend) watchPods() {
	ours := func(o meta.ListOptions) *meta.ListOptions { o.LabelSelector = b.selector(); return &o }
	seen := func(object any, gone bool) {
		if last, missed := object.(cache.DeletedFinalStateUnknown); missed {
			object = last.Obj
		}
		b.saw(object.(*core.Pod), gone)
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &core.Pod{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, o meta.ListOptions) (runtime.Object, error) {
				return b.request("GET", pods).SpecificallyVersionedParams(ours(o), meta.ParameterCodec, meta.SchemeGroupVersion).Do(ctx).Get()
			},
			WatchFuncWithContext: func(ctx context.Context, o meta.ListOptions) (watch.Interface, error) {
				o.Watch = true
				return b.request("GET", pods).SpecificallyVersionedParams(ours(o), meta.ParameterCodec, meta.SchemeGroupVersion).Watch(ctx)
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: func(o any) { seen(o, false) }, UpdateFunc: func(_, o any) { seen(o, false) }, DeleteFunc: func(o any) { seen(o, true) },
		},
	})
	informer.RunWithContext(b.ctx)
}

func (b *Backend) saw(object *core.Pod, gone bool) {
	b.mu.Lock()
	p, known := b.pods[object.Name]
	// A Deployment's container that restarts is another instance.
	if fresh := !known || p.restartedIn(object); fresh {
		if known {
			p.update(object, false)
		}
		p, known = b.newPod(object), false
		b.pods[object.Name] = p
	}
	if gone {
		delete(b.pods, object.Name)
	}
	if reason := unplaced(object); reason != "" {
		b.stuck[reason] = true
	}
	appeared := b.appeared
	b.mu.Unlock()
	if !known && appeared != nil && object.Labels[roleLabel] == scaledRole {
		appeared(p)
	}
	p.update(object, gone)
}

// having lists the pods of a role, or all of them.
func (b *Backend) having(role string) []*pod {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(b.pods)), func(p *pod) bool { return role != "" && p.role != role })
}

// Stuck lists the reasons for which any pod had to wait for a node.
func (b *Backend) Stuck() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(maps.Keys(b.stuck))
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
	role, t := replicaRole, b.template
	if program.Name != b.service && program.Name != targets.Setup {
		role, t = dependencyRole, t.bare()
	}
	made := t.running(program, b.labels(role))
	object := &core.Pod{ObjectMeta: b.owned(program.Name, role), Spec: made.Spec}
	object.Annotations, object.Spec.RestartPolicy = made.Annotations, core.RestartPolicyNever
	if err := b.mountInit(ctx, program, &object.Spec); err != nil {
		return nil, err
	}
	p := b.newPod(object)
	p.port, p.ours = program.Port, true
	b.mu.Lock()
	b.pods[object.Name] = p
	b.mu.Unlock()
	if _, err := post(ctx, b.request("POST", pods), object); err != nil {
		b.saw(object, true)
		return nil, err
	}
	return p, nil
}

// Cores implements targets.Backend. A cluster's are not the harness's to know.
func (b *Backend) Cores() units.Cores { return 0 }

// Close implements targets.Backend.
func (b *Backend) Close() (err error) {
	defer b.tasks.Wait()
	defer b.cancel()
	if b.job == nil {
		return nil
	}
	if err := b.remove(b.ctx, jobs, b.job.Name, nil); err != nil {
		return err
	}
	return b.awaitNone("")
}

func (b *Backend) awaitNone(role string) error {
	for began := time.Now(); len(b.having(role)) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			return errors.New("the cluster has not yet removed the pods labelled " + b.selector())
		}
	}
	return nil
}
