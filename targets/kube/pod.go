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

// Limits on what is kept of a pod.
const (
	maxUnreadSamples = 4
	maxLogBytes      = 8192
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

	// running ends with the container, and has its exit as the cause.
	running context.Context
	end     context.CancelCauseFunc
	// wanted ends once the pod is being deleted.
	wanted  context.Context
	dismiss context.CancelFunc
	// open ends at Stop, and with it the listener that forwards to the pod.
	open          context.Context
	stopListening context.CancelFunc
	listen        func() string

	mu     sync.Mutex
	object *core.Pod
	steps  targets.Steps
	usage  usage
}

func (b *Backend) newPod(object *core.Pod) *pod {
	p := &pod{
		b:         b,
		name:      object.Name,
		role:      object.Labels[roleLabel],
		container: object.Annotations[mainAnnotation],
		object:    object,
		samples:   make(chan targets.Sample, maxUnreadSamples),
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

// permanentWaits are the reasons for waiting that more of it will not cure.
var permanentWaits = []string{
	"ImagePullBackOff",
	"ErrImageNeverPull",
	"InvalidImageName",
	"CreateContainerConfigError",
	"CreateContainerError",
}

func (p *pod) update(object *core.Pod, gone bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.object = object
	s := p.status(object)
	if object.Spec.NodeName != "" && p.steps.Scheduled.IsZero() {
		p.steps.Scheduled = time.Now()
	}
	if s.State.Running != nil && p.steps.Started.IsZero() {
		p.steps.Started = time.Now()
	}
	if gone || object.DeletionTimestamp != nil {
		p.dismiss()
	}
	ended := s.State.Terminated
	restarting := s.State.Waiting != nil && !p.steps.Started.IsZero()
	if s.RestartCount > p.restarts || restarting {
		ended = cmp.Or(ended, s.LastTerminationState.Terminated)
	}
	if cause := exitCause(object, ended, gone); cause != nil {
		p.end(cause)
	}
}

// exitCause says why a pod's main container has ended or will never start. It is nil if neither is so.
func exitCause(object *core.Pod, ended *core.ContainerStateTerminated, gone bool) error {
	w := waiting(object)
	switch {
	case object.Status.Phase == core.PodFailed && object.Status.Reason != "":
		return fmt.Errorf("%s: %s", object.Status.Reason, object.Status.Message)
	case ended != nil && ended.Reason == "OOMKilled":
		return errors.New("killed for exceeding its memory limit")
	case ended != nil && ended.ExitCode == 0:
		return errSucceeded
	case ended != nil:
		text := fmt.Sprintf("exit status %d: %s", ended.ExitCode, ended.Message)
		return errors.New(strings.TrimSuffix(text, ": "))
	case object.Status.Phase == core.PodFailed:
		return errors.New("an init container failed")
	case gone:
		return errors.New("its pod was deleted")
	case w != nil && slices.Contains(permanentWaits, w.Reason):
		return fmt.Errorf("%s: %s", w.Reason, w.Message)
	}
	return nil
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
	for _, c := range object.Status.Conditions {
		if c.Type == core.PodReady && c.Status == core.ConditionTrue {
			return nil
		}
	}
	if reason := unplaced(object); reason != "" {
		return errors.New("its pod is Pending: " + reason)
	}
	if w := waiting(object); w != nil {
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
	steps.Pull = pullTime(p.b.listEvents(ctx, "reason=Pulled,involvedObject.name="+p.name))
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
	text, err := p.b.request("GET", pods, p.name, "log").
		Param("container", p.container).
		Param("tailLines", strconv.Itoa(targets.LogLines)).
		Param("limitBytes", strconv.Itoa(maxLogBytes)).
		Timeout(apiTimeout).
		DoRaw(p.b.ctx)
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
	seconds := max(1, int64(grace/time.Second))
	if err := p.b.remove(p.b.ctx, pods, p.name, &seconds); err != nil {
		return err
	}
	select {
	case <-p.Exited():
		return nil
	case <-time.After(grace + apiTimeout):
		return fmt.Errorf("pod %s has not ended", p.name)
	}
}
