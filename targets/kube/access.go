package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorization "k8s.io/api/authorization/v1"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/targets"
)

// need is something that the user must be allowed to do.
type need struct {
	resource
	sub   string
	verbs []string
}

// subject is what a need is for, as kubectl writes it: pods/log, or jobs.batch.
func (n need) subject() string {
	text := n.name
	if n.group != "" {
		text += "." + n.group
	}
	if n.sub != "" {
		text += "/" + n.sub
	}
	return text
}

// needs are those of every run. deploy/role.yaml grants them, and those that follow.
var needs = []need{
	{jobs, "", []string{"create", "list", "delete"}},
	{pods, "", []string{"create", "list", "watch", "delete"}},
	{pods, "portforward", []string{"create", "get"}},
	{pods, "log", []string{"get"}},
	{events, "", []string{"list"}},
}

var (
	toCopy      = need{deployments, "", []string{"get"}}
	toInit      = need{configMaps, "", []string{"create"}}
	toReadUsage = need{podMetrics, "", []string{"list"}}
	toHandOver  = []need{
		{deployments, "", []string{"create", "delete"}},
		{autoscalers, "", []string{"create", "get", "delete"}},
		toReadUsage,
	}
)

// checkAccess finds where CPU can be read, and whether the user may do all that the run will.
func (b *Backend) checkAccess(ctx context.Context, spec targets.Spec, handOver bool) (err error) {
	b.kubelet, err = b.may(ctx, authorization.ResourceAttributes{Verb: "get", Resource: "nodes", Subresource: "proxy"})
	if err != nil {
		return err
	}
	wanted := slices.Clone(needs)
	if b.cluster.Deployment != "" {
		wanted = append(wanted, toCopy)
	}
	if slices.ContainsFunc(spec.Dependencies, hasInitFiles) {
		wanted = append(wanted, toInit)
	}
	if handOver {
		wanted = append(wanted, toHandOver...)
	} else if !b.kubelet {
		wanted = append(wanted, toReadUsage)
	}
	if err := b.check(ctx, wanted); err != nil {
		return err
	}
	needsMetricsAPI := handOver || !b.kubelet
	if _, err := b.fromMetricsAPI(ctx); err != nil && needsMetricsAPI {
		return model.NewInputError("the cluster's metrics API does not answer, and CPU is read from it: "+
			"install metrics-server (%w)", err)
	}
	return nil
}

func (a *api) may(ctx context.Context, what authorization.ResourceAttributes) (bool, error) {
	request := a.client.Post().AbsPath("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews")
	question := authorization.SelfSubjectAccessReviewSpec{ResourceAttributes: &what}
	review, err := post(ctx, request, &authorization.SelfSubjectAccessReview{Spec: question})
	if err != nil {
		return false, fmt.Errorf("the cluster does not answer: %w", err)
	}
	return review.Status.Allowed, nil
}

// check names all that is missing at once.
func (a *api) check(ctx context.Context, needs []need) error {
	var missing []string
	for _, n := range needs {
		for _, verb := range n.verbs {
			allowed, err := a.may(ctx, authorization.ResourceAttributes{
				Namespace:   a.namespace,
				Verb:        verb,
				Group:       n.group,
				Resource:    n.name,
				Subresource: n.sub,
			})
			if err != nil {
				return err
			}
			if !allowed {
				missing = append(missing, verb+" "+n.subject())
			}
		}
	}
	if len(missing) > 0 {
		return model.NewInputError("in namespace %s you may not %s: ask for the Role in Setpoint's deploy/role.yaml",
			a.namespace, strings.Join(missing, ", "))
	}
	return nil
}
