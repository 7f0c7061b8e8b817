package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	apps "k8s.io/api/apps/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/setpoint/setpoint/targets"
)

// Handover is a Deployment of the service for the cluster's own HPA to scale. A fleet only follows it.
type Handover struct {
	b    *Backend
	meta meta.ObjectMeta
}

// HandOver returns once so many replicas are ready. The fleet must have none of its own.
func (b *Backend) HandOver(ctx context.Context, fleet *targets.Fleet, replicas int) (*Handover, error) {
	spec := fleet.Spec()
	b.mu.Lock()
	b.appeared = func(p *pod) {
		p.port = spec.Service.Port
		leave := fleet.Adopt(p)
		context.AfterFunc(p.wanted, leave)
	}
	b.mu.Unlock()

	h := &Handover{b: b, meta: b.owned("service", scaledRole)}
	if _, err := post(ctx, b.request("POST", deployments), h.deployment(spec, replicas)); err != nil {
		return nil, err
	}
	_, err := b.awaitReady(ctx, scaledRole, replicas, spec.Service.ReadyTimeout)
	return h, err
}

// deployment has pods that stop as the spec says that production's do.
func (h *Handover) deployment(spec targets.Spec, replicas int) *apps.Deployment {
	t := h.b.template.withProgram(spec.Service, h.meta.Labels)
	t.Spec.TerminationGracePeriodSeconds = new(int64((spec.PreStop + spec.Grace) / time.Second))
	if spec.PreStop > 0 {
		roundedUp := int64((spec.PreStop + time.Second - 1) / time.Second)
		sleep := &core.LifecycleHandler{Sleep: &core.SleepAction{Seconds: roundedUp}}
		t.Spec.Containers[h.b.template.main].Lifecycle = &core.Lifecycle{PreStop: sleep}
	}
	return &apps.Deployment{
		ObjectMeta: h.meta,
		Spec: apps.DeploymentSpec{
			Replicas: new(int32(replicas)),
			Selector: &meta.LabelSelector{MatchLabels: h.meta.Labels},
			Template: t,
		},
	}
}

// Measured is the window of the metrics API's oldest reading of a replica, and zero if one has none.
func (h *Handover) Measured(ctx context.Context) (oldest targets.Span) {
	all, _ := h.b.fromMetricsAPI(ctx)
	for i, p := range h.b.podsOf(scaledRole) {
		if r := all[p.name][p.container]; i == 0 || r.at.Before(oldest.To) {
			oldest = targets.Span{From: r.at.Add(-r.window), To: r.at}
		}
	}
	return oldest
}

// Apply creates an HPA from its manifest, with this Deployment as its target.
func (h *Handover) Apply(ctx context.Context, manifest string) error {
	var hpa autoscaling.HorizontalPodAutoscaler
	if err := yaml.Unmarshal([]byte(manifest), &hpa); err != nil {
		return err
	}
	hpa.ObjectMeta = h.meta
	hpa.Spec.ScaleTargetRef = autoscaling.CrossVersionObjectReference{
		APIVersion: "apps/v1",
		Kind:       "Deployment",
		Name:       h.meta.Name,
	}
	if _, err := post(ctx, h.b.request("POST", autoscalers), &hpa); err != nil {
		return fmt.Errorf("applying the HPA: %w", err)
	}
	return nil
}

// Wanted is the HPA's latest count, which is zero before its first, and its account of that.
func (h *Handover) Wanted(ctx context.Context) (replicas int, reason string, err error) {
	hpa, err := read[autoscaling.HorizontalPodAutoscaler](ctx, h.b.request("GET", autoscalers, h.meta.Name))
	if err != nil {
		return 0, "", err
	}
	reason = "the cluster's HPA"
	for _, m := range hpa.Status.CurrentMetrics {
		if r := m.Resource; r != nil && r.Current.AverageUtilization != nil {
			reason += fmt.Sprintf(" read cpu at %d%%", *r.Current.AverageUtilization)
		}
	}
	for _, c := range hpa.Status.Conditions {
		limited := c.Type == autoscaling.ScalingLimited && c.Status == core.ConditionTrue
		inactive := c.Type == autoscaling.ScalingActive && c.Status == core.ConditionFalse
		if limited || inactive {
			reason += ": " + c.Message
		}
	}
	return int(hpa.Status.DesiredReplicas), reason, nil
}

// Close returns once the replicas are gone.
func (h *Handover) Close() error {
	b := h.b
	hpaErr := b.remove(b.ctx, autoscalers, h.meta.Name, nil)
	deploymentErr := b.remove(b.ctx, deployments, h.meta.Name, nil)
	if err := errors.Join(hpaErr, deploymentErr); err != nil {
		return err
	}
	return b.awaitNone(scaledRole)
}
