package kube

import (
	"context"
	"fmt"
	"strings"

	authorization "k8s.io/api/authorization/v1"

	"github.com/setpoint/setpoint/internal/model"
)

// need is something that the user must be allowed to do.
type need struct {
	resource
	sub   string
	verbs []string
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
	toHandOver  = []need{{deployments, "", []string{"create", "delete"}}, {autoscalers, "", []string{"create", "get", "delete"}}, toReadUsage}
)

func (a *api) may(ctx context.Context, what authorization.ResourceAttributes) (bool, error) {
	review, err := post(ctx, a.client.Post().AbsPath("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"),
		&authorization.SelfSubjectAccessReview{Spec: authorization.SelfSubjectAccessReviewSpec{ResourceAttributes: &what}})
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
			allowed, err := a.may(ctx, authorization.ResourceAttributes{Namespace: a.namespace, Verb: verb, Group: n.group, Resource: n.name, Subresource: n.sub})
			if err != nil {
				return err
			} else if !allowed {
				missing = append(missing, verb+" "+strings.TrimSuffix(strings.TrimSuffix(n.name+"."+n.group, ".")+"/"+n.sub, "/"))
			}
		}
	}
	if len(missing) > 0 {
		return model.NewInputError("in namespace %s you may not %s: ask for the Role in Setpoint's deploy/role.yaml", a.namespace, strings.Join(missing, ", "))
	}
	return nil
}
