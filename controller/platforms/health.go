package platforms

import (
	"github.com/setpoint/setpoint/internal/model"
)

// HealthChecks are those that a platform makes unless it is told otherwise. They have no path.
func HealthChecks(p model.Platform) model.HealthChecks {
	// The defaults of an Application Load Balancer's target group.
	balancer := model.HealthCheck{Period: 30, Timeout: 5, Failures: 2, Successes: 5}
	switch p {
	case model.EC2:
		return model.HealthChecks{Readiness: &balancer, FailOpen: true}
	case model.ECS: // it replaces a task that the balancer finds unhealthy
		return model.HealthChecks{Readiness: &balancer, Liveness: new(balancer), FailOpen: true}
	case model.GCP:
		return model.HealthChecks{Readiness: &model.HealthCheck{Period: 5, Timeout: 5, Failures: 2, Successes: 2}}
	default:
		return model.HealthChecks{Readiness: new(model.KubernetesCheck())}
	}
}
