package aws

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms/row"
	"github.com/setpoint/setpoint/internal/model"
)

// EC2Row is EC2 Auto Scaling in the table of platforms.
func EC2Row() row.Platform { return ec2Dialect.row(ec2Checks) }

// ECSRow is ECS in the table of platforms.
func ECSRow() row.Platform { return ecsDialect.row(ecsChecks) }

func (d *dialect) row(checks func() model.HealthChecks) row.Platform {
	return row.Platform{
		Name:         d.platform,
		Default:      func() controller.Config { return Default(d.platform) },
		HealthChecks: checks,
		InTerraform:  d.find,
		Resource:     d.policyType,
	}
}

// balancerCheck has the documented defaults of an Application Load Balancer's target group.
func balancerCheck() *model.HealthCheck {
	return &model.HealthCheck{Period: 30, Timeout: 5, Failures: 2, Successes: 5}
}

func ec2Checks() model.HealthChecks {
	return model.HealthChecks{Readiness: balancerCheck(), FailOpen: true}
}

// ecsChecks has a liveness check, since ECS replaces a task that the balancer finds unhealthy.
func ecsChecks() model.HealthChecks {
	return model.HealthChecks{Readiness: balancerCheck(), Liveness: balancerCheck(), FailOpen: true}
}
