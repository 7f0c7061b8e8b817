package gcp

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms/row"
	"github.com/setpoint/setpoint/internal/model"
)

// Row is a managed instance group in the table of platforms.
func Row() row.Platform {
	return row.Platform{
		Name:         model.GCP,
		Default:      func() controller.Config { return Default() },
		Target:       model.Target{Signal: model.CPU, Value: 100 * defaultCPUShare},
		HealthChecks: healthChecks,
		InTerraform:  find,
		Resource:     zonalType,
	}
}

// healthChecks has the documented defaults of a load balancer's check.
func healthChecks() model.HealthChecks {
	return model.HealthChecks{Readiness: &model.HealthCheck{Period: 5, Timeout: 5, Failures: 2, Successes: 2}}
}
