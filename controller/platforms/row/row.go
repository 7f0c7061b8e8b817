// Package row says what a platform's package supplies to the table in package platforms.
package row

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
)

// Platform is all that the rest of Setpoint knows of a platform before it has a config.
type Platform struct {
	Name model.Platform
	// Default makes a config with the platform's own defaults, no target and no max.
	Default func() controller.Config
	// Target is the one that it takes when it is given none. It is zero if there is no such default.
	Target model.Target
	// HealthChecks makes those that it has unless it is told otherwise. They have no path.
	HealthChecks func() model.HealthChecks
	// RequestsOnly is set if it sees only requests, and so cannot scale workers on a queue.
	RequestsOnly bool

	// InManifest and InTerraform list its autoscalers. Each is nil if it is not written that way.
	InManifest  func(*manifest.File) []controller.Candidate
	InTerraform func(*terraform.Module) []controller.Candidate
	// Object and Resource are what they look for, as an error says when nothing is found: an object
	// with its article, such as "a Knative Service", and a type of resource.
	Object, Resource string
}

// KubernetesChecks are a readiness probe with the defaults of Kubernetes.
func KubernetesChecks() model.HealthChecks {
	return model.HealthChecks{Readiness: new(model.KubernetesCheck())}
}
