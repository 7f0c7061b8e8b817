package platforms

import (
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
)

// HealthChecks are those that a platform makes unless it is told otherwise. They have no path.
func HealthChecks(p result.Platform) profile.HealthChecks {
	// The defaults of an Application Load Balancer's target group.
	balancer := profile.HealthCheck{Period: 30, Timeout: 5, Failures: 2, Successes: 5}
	switch p {
	case result.EC2:
		return profile.HealthChecks{Readiness: &balancer, FailOpen: true}
	case result.ECS: // it replaces a task that the balancer finds unhealthy
		return profile.HealthChecks{Readiness: &balancer, Liveness: new(balancer), FailOpen: true}
	case result.GCP:
		return profile.HealthChecks{Readiness: &profile.HealthCheck{Period: 5, Timeout: 5, Failures: 2, Successes: 2}}
	default:
		return profile.HealthChecks{Readiness: new(profile.KubernetesCheck())}
	}
}
