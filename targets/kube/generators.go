package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// generatorPort is on a generator's loopback, so only those who may forward a port reach it.
const generatorPort = 7070

// Generators makes the Job, and returns a way to connect to each of its pods. It comes before any Launch.
func (b *Backend) Generators(ctx context.Context, timeout time.Duration) (dials []func() (io.ReadWriteCloser, error), err error) {
	g := b.cluster.Generators
	t := b.template.bare().running(targets.Program{Image: g.Image, Args: []string{"generator", "--listen", fmt.Sprint("127.0.0.1:", generatorPort)}, CPURequest: g.CPU}, b.labels(generatorRole))
	c := &t.Spec.Containers[0]
	c.Resources.Requests[core.ResourceMemory] = quantity.MustParse("128Mi")
	c.SecurityContext = &core.SecurityContext{
		RunAsNonRoot: new(true), RunAsUser: new(int64(65532)), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities: &core.Capabilities{Drop: []core.Capability{"ALL"}}, SeccompProfile: &core.SeccompProfile{Type: core.SeccompProfileTypeRuntimeDefault},
	}
	t.Spec.RestartPolicy = core.RestartPolicyNever
	// An interrupted request may still make it, and nobody would then know its name.
	job, err := post(context.WithoutCancel(ctx), b.request("POST", jobs), &batch.Job{
		ObjectMeta: meta.ObjectMeta{Name: b.run, Labels: b.labels(generatorRole)},
		Spec: batch.JobSpec{
			CompletionMode: new(batch.IndexedCompletion), Completions: new(int32(g.Count)), Parallelism: new(int32(g.Count)),
			BackoffLimit: new(int32(0)), TTLSecondsAfterFinished: new(int32(10)), Template: t,
			ActiveDeadlineSeconds: new(int64(14 * 24 * 60 * 60)), // for a pod that never starts, and so never ends
		},
	})
	if apierrors.IsNotFound(err) {
		return nil, model.NewInputError("%w", err)
	} else if err != nil {
		return nil, err
	}
	b.job = &meta.OwnerReference{APIVersion: "batch/v1", Kind: "Job", Name: job.Name, UID: job.UID}

	all, err := b.awaitReady(ctx, generatorRole, g.Count, timeout)
	for _, p := range all {
		p.port, dials = generatorPort, append(dials, p.dial)
	}
	return dials, err
}

// awaitReady waits for the pods that a Job or a Deployment makes.
func (b *Backend) awaitReady(ctx context.Context, role string, count int, timeout time.Duration) ([]*pod, error) {
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		all := b.having(role)
		var waiting error
		for _, p := range all {
			if p.running.Err() != nil {
				return nil, &targets.StartError{Program: "a " + role + " pod", Problem: "ended before it was ready: " + context.Cause(p.running).Error(), Logs: p.Logs()}
			}
			waiting = cmp.Or(waiting, p.Ready())
		}
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case waiting == nil && len(all) == count:
			return all, nil
		case waiting == nil && time.Since(began) > 3*time.Second:
			if refusal := b.refusal(ctx); refusal != nil {
				return nil, fmt.Errorf("the cluster refuses the %s pods: %w", role, refusal)
			}
			time.Sleep(time.Second)
		}
		if time.Since(began) > timeout {
			return nil, fmt.Errorf("the %s pods were not ready after %s (service.readyTimeout): %w", role, units.InSeconds(timeout), cmp.Or(waiting, errors.New("the cluster has not made them")))
		}
	}
}

// refusal is what a quota or an admission rule has said to one of the run's controllers.
func (b *Backend) refusal(ctx context.Context) error {
	list, err := read[core.EventList](ctx, b.request("GET", events).Param("fieldSelector", "reason=FailedCreate"))
	if err != nil {
		return nil
	}
	if i := slices.IndexFunc(list.Items, func(e core.Event) bool { return strings.HasPrefix(e.InvolvedObject.Name, b.run) }); i >= 0 {
		return errors.New(list.Items[i].Message)
	}
	return nil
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
		if targets.Owner(job.Labels[ownerLabel]).Gone() || job.Status.Succeeded+job.Status.Failed > 0 {
			if err := a.remove(ctx, jobs, job.Name, nil); err != nil {
				return removed, err
			}
			removed++
		}
	}
	return removed, nil
}
