package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/targets"
)

// checkAdmission asks the cluster what it would make of each kind of pod, and makes none.
func (b *Backend) checkAdmission(ctx context.Context) error {
	if err := b.dryRun(ctx, "the generators", b.generatorPod()); err != nil {
		return err
	}
	for _, program := range append([]targets.Program{b.spec.Service}, b.spec.Dependencies...) {
		program, _ = b.Prepare(ctx, program) // it only names an image
		made, _ := b.podFor(program)
		if err := b.dryRun(ctx, program.Name, made); err != nil {
			return err
		}
	}
	return nil
}

// dryRun leaves any refusal but Pod Security's to the real request, which explains it.
func (b *Backend) dryRun(ctx context.Context, name string, t core.PodTemplateSpec) error {
	asked := &core.Pod{ObjectMeta: t.ObjectMeta, Spec: t.Spec}
	asked.Name = b.run
	admitted, err := post(ctx, b.request("POST", pods).Param("dryRun", "All"), asked)
	if err != nil && strings.Contains(err.Error(), "violates PodSecurity") {
		return model.NewInputError("the namespace's Pod Security level refuses %s. Give service.kubernetes.runAsUser "+
			"a user that its image can run as, such as 999 for PostgreSQL and Redis, or use another namespace: %w",
			name, err)
	}
	if err == nil {
		b.injected = append(b.injected, added(name, asked.Spec, admitted.Spec)...)
	}
	return nil
}

func added(name string, asked, admitted core.PodSpec) (all []string) {
	for _, c := range longRunning(admitted) {
		if !slices.ContainsFunc(longRunning(asked), func(own core.Container) bool { return own.Name == c.Name }) {
			all = append(all, fmt.Sprintf("%s to %s", c.Name, name))
		}
	}
	return all
}

// Injected names the containers that the cluster adds, as a mesh does, and the pods that get them.
func (b *Backend) Injected() []string { return b.injected }
