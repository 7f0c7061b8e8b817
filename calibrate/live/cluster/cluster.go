// Package cluster runs a fleet, and the generators that load it, on Kubernetes.
package cluster

import (
	"context"
	"errors"
	"math"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen/distributed"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/targets"
	"github.com/setpoint/setpoint/targets/kube"
)

type environment struct {
	fleet targets.Spec
	// These are nil until it is open.
	backend   *kube.Backend
	generator *distributed.Generator
	note      func(string)
}

// New starts nothing. The fleet must have a Cluster.
func New(fleet targets.Spec) live.Environment { return &environment{fleet: fleet} }

func (e *environment) Describe() (result.Runtime, *result.Machine) {
	return result.Kubernetes, &result.Machine{Cluster: e.fleet.Cluster.Context}
}

func (e *environment) Open(ctx context.Context, o live.Options) (site live.Site, err error) {
	c, ownAutoscaler := e.fleet.Cluster, o.Spec.Autoscaler.Real
	e.note = o.Note
	e.backend, err = kube.Open(ctx, e.fleet, ownAutoscaler)
	if err != nil {
		return site, err
	}
	if injected := e.backend.Injected(); len(injected) > 0 {
		o.Note(text.ContainersInjected(injected))
	}
	o.Progress(text.StartingGenerators(c.Generators.Count, c.Namespace, c.Context))
	dials, err := e.backend.Generators(ctx, e.fleet.Service.ReadyTimeout)
	if err != nil {
		return site, err
	}
	e.generator, err = distributed.Join(ctx, dials, o.Spec.Traffic, o.Seed, o.Abort)
	if err != nil {
		return site, err
	}
	site = live.Site{
		Fleet:    e.backend.Spec(),
		Backends: func(context.Context, targets.Program) (targets.Backend, error) { return e.backend, nil },
		Resources: spec.Resources{
			Replicas: c.MaxReplicas,
			// The scheduler says when memory runs out.
			FreeMemory: math.MaxInt64 / 4,
			// A generator sends from one core.
			Generators: units.Cores(c.Generators.Count) * min(1, c.Generators.CPU),
		},
		DelayedUsage: true,
		Generator:    e.generator,
	}
	if ownAutoscaler {
		site.Autoscaler = &hpa{backend: e.backend}
	}
	return site, nil
}

func (e *environment) Close() error {
	if e.generator != nil {
		e.generator.Close()
	}
	if e.backend == nil {
		return nil
	}
	if reasons := e.backend.Stuck(); len(reasons) > 0 {
		e.note(text.PodsPending(reasons))
	}
	return e.backend.Close()
}

// hpa is the cluster's own autoscaler, on a Deployment that is made anew for each load.
type hpa struct {
	backend *kube.Backend
	*kube.Handover
}

func (h *hpa) Adopt(ctx context.Context, fleet *targets.Fleet, replicas int) (err error) {
	if h.Handover != nil {
		err = errors.Join(h.Close(), fleet.Await(ctx))
	}
	fleet.Scale(0, 0)
	if err := errors.Join(err, fleet.Await(ctx)); err != nil {
		return err
	}
	h.Handover, err = h.backend.HandOver(ctx, fleet, replicas)
	if err != nil {
		return err
	}
	return fleet.Await(ctx)
}
