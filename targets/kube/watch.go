package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

const (
	// podPoll is how often a wait looks at the pods that the watch has seen. Assumed.
	podPoll = 50 * time.Millisecond
	// Pods that are missing after refusalDelay may have been refused, which is then asked every refusalPoll. Assumed.
	refusalDelay = 3 * time.Second
	refusalPoll  = time.Second
	// removeTimeout is a limit on the wait for pods to go.
	removeTimeout = 2 * time.Minute
)

// watchPods keeps the run's pods up to date until the back end is closed.
func (b *Backend) watchPods() {
	ours := func(o meta.ListOptions) *rest.Request {
		o.LabelSelector = b.selector()
		return b.request("GET", pods).SpecificallyVersionedParams(&o, meta.ParameterCodec, meta.SchemeGroupVersion)
	}
	seen := func(object any, gone bool) {
		if last, missed := object.(cache.DeletedFinalStateUnknown); missed {
			object = last.Obj
		}
		b.observe(object.(*core.Pod), gone)
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &core.Pod{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, o meta.ListOptions) (runtime.Object, error) {
				return ours(o).Do(ctx).Get()
			},
			WatchFuncWithContext: func(ctx context.Context, o meta.ListOptions) (watch.Interface, error) {
				o.Watch = true
				return ours(o).Watch(ctx)
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(o any) { seen(o, false) },
			UpdateFunc: func(_, o any) { seen(o, false) },
			DeleteFunc: func(o any) { seen(o, true) },
		},
	})
	informer.RunWithContext(b.ctx)
}

// observe takes in the latest state of a pod.
func (b *Backend) observe(object *core.Pod, gone bool) {
	b.mu.Lock()
	p, known := b.pods[object.Name]
	// A Deployment's container that restarts is another instance.
	fresh := !known || p.restartedIn(object)
	if fresh {
		if known {
			p.update(object, false)
		}
		p = b.newPod(object)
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
	if fresh && appeared != nil && object.Labels[roleLabel] == scaledRole {
		appeared(p)
	}
	p.update(object, gone)
}

// podsOf lists the pods of a role.
func (b *Backend) podsOf(role string) (all []*pod) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, p := range b.pods {
		if role == anyRole || p.role == role {
			all = append(all, p)
		}
	}
	return all
}

// Stuck lists the reasons for which any pod had to wait for a node.
func (b *Backend) Stuck() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(maps.Keys(b.stuck))
}

func (b *Backend) awaitNone(role string) error {
	began := time.Now()
	for len(b.podsOf(role)) > 0 {
		if time.Since(began) > removeTimeout {
			return errors.New("the cluster has not yet removed the pods labelled " + b.selector())
		}
		time.Sleep(podPoll)
	}
	return nil
}

// awaitReady waits for the pods that a Job or a Deployment makes.
func (b *Backend) awaitReady(ctx context.Context, role string, count int, timeout time.Duration) ([]*pod, error) {
	began := time.Now()
	for {
		all := b.podsOf(role)
		waiting, failure := readiness(all)
		switch {
		case failure != nil:
			return nil, failure
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case waiting == nil && len(all) == count:
			return all, nil
		case waiting == nil && time.Since(began) > refusalDelay:
			if refusal := b.refusal(ctx); refusal != nil {
				return nil, fmt.Errorf("the cluster refuses the %s pods: %w", role, refusal)
			}
			time.Sleep(refusalPoll)
		}
		if time.Since(began) > timeout {
			waiting = cmp.Or(waiting, errors.New("the cluster has not made them"))
			return nil, fmt.Errorf("the %s pods were not ready after %s (service.readyTimeout): %w",
				role, units.InSeconds(timeout), waiting)
		}
		time.Sleep(podPoll)
	}
}

// readiness says what the first pod that is not ready waits for, or fails if one has ended.
func readiness(all []*pod) (waiting, failure error) {
	for _, p := range all {
		if p.running.Err() != nil {
			return nil, &targets.StartError{
				Program: "a " + p.role + " pod",
				Problem: "ended before it was ready: " + context.Cause(p.running).Error(),
				Logs:    p.Logs(),
			}
		}
		waiting = cmp.Or(waiting, p.Ready())
	}
	return waiting, nil
}

// refusal is what a quota or an admission rule has said to one of the run's controllers.
func (b *Backend) refusal(ctx context.Context) error {
	for _, e := range b.listEvents(ctx, "reason=FailedCreate") {
		if strings.HasPrefix(e.InvolvedObject.Name, b.run) {
			return errors.New(e.Message)
		}
	}
	return nil
}
