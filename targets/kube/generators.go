package kube

import (
	"context"
	"fmt"
	"io"
	"maps"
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

const (
	// generatorPort is on a generator's loopback, so only those who may forward a port reach it.
	generatorPort = 7070
	// generatorMemory is what one requests, and generatorMemoryLimit holds tens of thousands of connections. Assumed.
	generatorMemory      = "128Mi"
	generatorMemoryLimit = units.Bytes(1 << 30)
	// nonRootUser is the id that images with no shell have by convention.
	nonRootUser = 65532
	// jobTTLSeconds is how long the cluster keeps an ended Job, and so all that it owns. Assumed.
	jobTTLSeconds = 10
	// jobDeadlineSeconds is a limit, for a pod that never starts, and so never ends.
	jobDeadlineSeconds = 14 * 24 * 60 * 60
)

// Dial connects to a generator.
type Dial = func() (io.ReadWriteCloser, error)

// Generators makes the Job, and returns a way to connect to each of its pods. It comes before any Launch.
func (b *Backend) Generators(ctx context.Context, timeout time.Duration) (dials []Dial, err error) {
	// An interrupted request may still make it, and nobody would then know its name.
	job, err := post(context.WithoutCancel(ctx), b.request("POST", jobs), b.generatorJob())
	if apierrors.IsNotFound(err) {
		return nil, model.NewInputError("%w", err)
	}
	if err != nil {
		return nil, err
	}
	b.job = &meta.OwnerReference{APIVersion: "batch/v1", Kind: "Job", Name: job.Name, UID: job.UID}

	all, err := b.awaitReady(ctx, generatorRole, b.cluster.Generators.Count, timeout)
	for _, p := range all {
		p.port = generatorPort
		dials = append(dials, p.dial)
	}
	return dials, err
}

func (b *Backend) generatorJob() *batch.Job {
	count := int32(b.cluster.Generators.Count)
	return &batch.Job{
		ObjectMeta: meta.ObjectMeta{Name: b.run, Labels: b.labels(generatorRole)},
		Spec: batch.JobSpec{
			Template:                b.generatorPod(),
			CompletionMode:          new(batch.IndexedCompletion),
			Completions:             new(count),
			Parallelism:             new(count),
			BackoffLimit:            new(int32(0)),
			TTLSecondsAfterFinished: new(int32(jobTTLSeconds)),
			ActiveDeadlineSeconds:   new(int64(jobDeadlineSeconds)),
		},
	}
}

func (b *Backend) generatorPod() core.PodTemplateSpec {
	program := targets.Program{
		Image:      b.cluster.Generators.Image,
		Args:       []string{"generator", "--listen", fmt.Sprint("127.0.0.1:", generatorPort)},
		CPURequest: b.cluster.Generators.CPU,
		CPULimit:   b.cluster.Generators.CPULimit,
		Memory:     generatorMemoryLimit,
	}
	labels := map[string]string{}
	maps.Copy(labels, b.cluster.Generators.Labels)
	maps.Copy(labels, b.labels(generatorRole))
	t := b.template.bare(nonRootUser).withProgram(program, labels)
	maps.Copy(t.Annotations, b.cluster.Generators.Annotations)
	t.Spec.RestartPolicy = core.RestartPolicyNever
	c := &t.Spec.Containers[0]
	c.Resources.Requests[core.ResourceMemory] = quantity.MustParse(generatorMemory)
	c.SecurityContext.ReadOnlyRootFilesystem = new(true)
	return t
}
