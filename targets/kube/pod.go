package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	core "k8s.io/api/core/v1"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// pod is one start of a pod's main container. It implements targets.Instance and targets.Managed.
type pod struct {
	b                     *Backend
	name, role, container string
	port                  int
	// ours is set if it is Stop that deletes it.
	ours     bool
	restarts int32
	samples  chan targets.Sample

	// Each context ends with what it is named for.
	running, wanted, open  context.Context
	end                    context.CancelCauseFunc
	dismiss, stopListening context.CancelFunc
	listen                 func() string

	mu     sync.Mutex
	object *core.Pod
	steps  targets.Steps
	usage  usage
}

func (b *Backend) newPod(object *core.Pod) *pod {
	p := &pod{
		b: b, name: object.Name, role: object.Labels[roleLabel], container: object.Annotations[mainAnnotation],
		object: object, samples: make(chan targets.Sample, 4),
	}
	p.restarts = p.status(object).RestartCount
	p.running, p.end = context.WithCancelCause(context.Background())
	p.wanted, p.dismiss = context.WithCancel(context.Background())
	p.open, p.stopListening = context.WithCancel(b.ctx)
	p.listen = sync.OnceValue(p.forward)
	return p
}

func (p *pod) status(object *core.Pod) core.ContainerStatus {
	all := object.Status.ContainerStatuses
	if i := slices.IndexFunc(all, func(s core.ContainerStatus) bool { return s.Name == p.container }); i >= 0 {
		return all[i]
	}
	return core.ContainerStatus{}
}

func (p *pod) restartedIn(object *core.Pod) bool {
	s := p.status(object)
	return s.RestartCount > p.restarts && s.State.Running != nil
}

var errSucceeded = errors.New("exit status 0")

// hopeless are the reasons for waiting that more of it will not cure.
var hopeless = []string{"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError", "CreateContainerError"}

func (p *pod) update(object *core.Pod, gone bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.status(object)
	if p.object = object; object.Spec.NodeName != "" && p.steps.Scheduled.IsZero() {
		p.steps.Scheduled = time.Now()
	}
	if s.State.Running != nil && p.steps.Started.IsZero() {
		p.steps.Started = time.Now()
	}
	if gone || object.DeletionTimestamp != nil {
		p.dismiss()
	}
	ended := s.State.Terminated
	if s.RestartCount > p.restarts || s.State.Waiting != nil && !p.steps.Started.IsZero() {
		ended = cmp.Or(ended, s.LastTerminationState.Terminated)
	}
	switch {
	case object.Status.Phase == core.PodFailed && object.Status.Reason != "":
		p.end(fmt.Errorf("%s: %s", object.Status.Reason, object.Status.Message))
	case ended != nil && ended.Reason == "OOMKilled":
		p.end(errors.New("killed for exceeding its memory limit"))
	case ended != nil && ended.ExitCode == 0:
		p.end(errSucceeded)
	case ended != nil:
		p.end(errors.New(strings.TrimSuffix(fmt.Sprintf("exit status %d: %s", ended.ExitCode, ended.Message), ": ")))
	case object.Status.Phase == core.PodFailed:
		p.end(errors.New("an init container failed"))
	case gone:
		p.end(errors.New("its pod was deleted"))
	case waiting(object) != nil && slices.Contains(hopeless, waiting(object).Reason):
		p.end(fmt.Errorf("%s: %s", waiting(object).Reason, waiting(object).Message))
	}
}

func waiting(object *core.Pod) *core.ContainerStateWaiting {
	for _, s := range slices.Concat(object.Status.InitContainerStatuses, object.Status.ContainerStatuses) {
		if w := s.State.Waiting; w != nil && w.Message != "" {
			return w
		}
	}
	return nil
}

// unplaced is the scheduler's reason for leaving a pod Pending.
func unplaced(object *core.Pod) string {
	for _, c := range object.Status.Conditions {
		if c.Type == core.PodScheduled && c.Status == core.ConditionFalse {
			reason, _, _ := strings.Cut(c.Message, " preemption:")
			return strings.TrimSuffix(reason, ".")
		}
	}
	return ""
}

func (p *pod) latest() *core.Pod {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.object
}

func (p *pod) Ready() error {
	object := p.latest()
	switch w := waiting(object); {
	case slices.ContainsFunc(object.Status.Conditions, func(c core.PodCondition) bool { return c.Type == core.PodReady && c.Status == core.ConditionTrue }):
		return nil
	case unplaced(object) != "":
		return errors.New("its pod is Pending: " + unplaced(object))
	case w != nil:
		return fmt.Errorf("its pod is waiting: %s: %s", w.Reason, w.Message)
	}
	return fmt.Errorf("its pod %s is %s, and not Ready", p.name, cmp.Or(object.Status.Phase, core.PodPending))
}

// Only the kubelet's event says how long a pull took.
var pulled = regexp.MustCompile(`^Successfully pulled image .* in [\d.a-zµ]+ \(([\d.a-zµ]+) including waiting\)`)

func (p *pod) Steps(ctx context.Context) targets.Steps {
	p.mu.Lock()
	steps := p.steps
	p.mu.Unlock()
	if list, err := read[core.EventList](ctx, p.b.request("GET", events).Param("fieldSelector", "reason=Pulled,involvedObject.name="+p.name)); err == nil {
		steps.Pull = pullTime(list.Items)
	}
	return steps
}

func pullTime(all []core.Event) (total time.Duration) {
	for _, e := range all {
		if m := pulled.FindStringSubmatch(e.Message); m != nil {
			took, _ := time.ParseDuration(m[1])
			total += took
		}
	}
	return total
}

func (p *pod) Addr() string {
	if p.port == 0 {
		return ""
	}
	return p.listen()
}

func (p *pod) Peer() string { return net.JoinHostPort(p.latest().Status.PodIP, strconv.Itoa(p.port)) }

// LimitCPU has nothing to do, since a pod has its limit from the start.
func (p *pod) LimitCPU(context.Context, units.Cores) error { return nil }

func (p *pod) Throttle(context.Context, units.Share) error { return errors.ErrUnsupported }

func (p *pod) Exited() <-chan struct{} { return p.running.Done() }

func (p *pod) Exit() error {
	if err := context.Cause(p.running); !errors.Is(err, errSucceeded) {
		return err
	}
	return nil
}

func (p *pod) Logs() string {
	text, err := p.b.request("GET", pods, p.name, "log").Param("container", p.container).Param("tailLines", "20").Param("limitBytes", "8192").Timeout(patience).DoRaw(p.b.ctx)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(text))
}

func (p *pod) Stop(grace time.Duration) error {
	defer p.stopListening()
	if !p.ours {
		return nil
	}
	// With no grace at all, the pod would be forgotten while it still ran.
	if err := p.b.remove(p.b.ctx, pods, p.name, new(max(1, int64(grace/time.Second)))); err != nil {
		return err
	}
	select {
	case <-p.Exited():
		return nil
	case <-time.After(grace + patience):
		return fmt.Errorf("pod %s has not ended", p.name)
	}
}
