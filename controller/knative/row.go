package knative

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms/row"
	"github.com/setpoint/setpoint/internal/model"
)

// Row is Knative in the table of platforms.
func Row() row.Platform {
	return row.Platform{
		Name:         model.Knative,
		Default:      func() controller.Config { return Default() },
		Target:       model.Target{Signal: model.Concurrency, Value: defaultConcurrency * defaultUtilization / 100},
		HealthChecks: row.KubernetesChecks,
		RequestsOnly: true,
		InManifest:   find,
		Object:       "a Knative Service",
	}
}
