package hpa

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms/row"
	"github.com/setpoint/setpoint/internal/model"
)

// Row is the HPA in the table of platforms.
func Row() row.Platform {
	return row.Platform{
		Name:         model.HPA,
		Default:      func() controller.Config { return Default() },
		Target:       model.Target{Signal: model.CPU, Value: defaultCPUPercent},
		HealthChecks: row.KubernetesChecks,
		InManifest:   find,
		Object:       "a HorizontalPodAutoscaler",
	}
}
